#include "collect/places/unwinder.h"

#include <sys/uio.h>

#include <cstring>

#include "isa/instruction.h"

namespace rafter::collect {
namespace {

using symbols::CodeAddress;
using symbols::Registers;

constexpr std::size_t deepest = 512;
constexpr std::size_t longest_stack = 8 << 20;
constexpr std::size_t live_bytes = 4096;
constexpr int most_guesses = 48;

class Unwinder {
 public:
  Unwinder(symbols::Catalog& catalog, const AddressSpace& space, std::uint64_t base,
           std::string_view stack, int thread, std::vector<Registers>* registers)
      : catalog_(catalog),
        space_(space),
        base_(base),
        stack_(stack),
        thread_(thread),
        registers_(registers) {}

  // Extends `path`, from the frame that `registers` describe.
  void walk(Registers registers, bool follows_call, CallPath& path) {
    const symbols::ReadWord read = [this](std::uint64_t address) {
      const auto copied = word_at(address);
      return copied ? copied : live_word_at(address);
    };
    while (path.frames.size() < deepest) {
      const auto address =
          space_.locate(*registers[symbols::program_counter] - (follows_call ? 1 : 0));
      if (!address) return;
      path.frames.push_back(*address);
      if (registers_ != nullptr) {
        registers_->resize(path.frames.size());
        registers_->back() = registers;
      }
      const symbols::UnwindRules* rules = catalog_[address->module].unwind_rules(address->offset);
      if (rules != nullptr && rules->outermost) {
        path.complete = true;
        return;
      }
      const auto caller = rules != nullptr ? rules->caller(registers, read) : std::nullopt;
      if (!caller || !(*caller)[symbols::stack_pointer] ||
          !space_.locate(*(*caller)[symbols::program_counter])) {
        if (rules == nullptr && isa::host_is_x86) search(registers, path);
        return;
      }
      follows_call = !rules->signal_frame;
      registers = *caller;
    }
  }

 private:
  std::optional<std::uint64_t> word_at(std::uint64_t address) const {
    std::uint64_t word = 0;
    if (stack_.size() < sizeof word || address - base_ > stack_.size() - sizeof word) return {};
    std::memcpy(&word, stack_.data() + (address - base_), sizeof word);
    return word;
  }

  std::optional<std::uint64_t> live_word_at(std::uint64_t address) {
    if (stack_.empty() || thread_ == 0 || address - base_ > longest_stack) return {};
    std::uint64_t word = 0;
    if (address - live_base_ >= live_.size()) {
      live_base_ = address - address % live_bytes;
      live_ = read_thread_memory(thread_, live_base_, live_bytes);
    }
    if (address - live_base_ + sizeof word > live_.size()) return {};
    std::memcpy(&word, live_.data() + (address - live_base_), sizeof word);
    return word;
  }

  // Whether the instruction before `after` is a call that can have led to `callee`.
  bool may_have_called(CodeAddress after, CodeAddress callee) {
    symbols::Module& module = catalog_[after.module];
    if (module.file() == nullptr || after.offset > module.bytes().size()) return false;
    for (std::uint64_t length = 2; length <= 8 && length <= after.offset; ++length) {
      const isa::Instruction call =
          isa::decode(module.bytes().subspan(after.offset - length, length));
      if (call.length != length) continue;
      if (call.flow == isa::Flow::indirect_call) return true;
      if (call.flow != isa::Flow::call) continue;
      const symbols::Function& target = module.function_at(call.target(after.offset - length));
      if (target.is_import_stub || &target == &catalog_[callee.module].function_at(callee.offset)) {
        return true;
      }
    }
    return false;
  }

  // Julia, V8 and its builtins keep a frame pointer. Another JIT's may be any number, but will not
  // lead to the thread's first function.
  void follow_frame_pointer(Registers registers, CallPath& path) {
    const std::uint64_t frame = registers[symbols::frame_pointer].value_or(0);
    if (frame < *registers[symbols::stack_pointer] || !word_at(frame + 8)) return;
    const std::size_t depth = path.frames.size();
    registers[symbols::program_counter] = word_at(frame + 8);
    registers[symbols::frame_pointer] = word_at(frame);
    registers[symbols::stack_pointer] = frame + 16;
    walk(registers, true, path);
    if (path.complete) return;
    path.frames.resize(depth);
    guesses_ += most_guesses / 4;
  }

  // Hand-written kernels and generated code have no unwind rules. Their caller is taken to be the
  // nearest return address on the stack from which the path leads to the thread's first function.
  void search(Registers registers, CallPath& path) {
    const CodeAddress last = path.frames.back();
    if (last.module == symbols::jit_module ||
        catalog_[last.module].function_at(last.offset).symbol.starts_with("Builtins_"))
      follow_frame_pointer(registers, path);
    if (path.complete) return;
    const std::size_t depth = path.frames.size();
    for (std::uint64_t slot = *registers[symbols::stack_pointer] & ~7UL; guesses_ < most_guesses;
         slot += 8) {
      const auto word = word_at(slot);
      if (!word) return;
      const auto after = *word < 4096 || *word >> 47 != 0 ? std::nullopt : space_.locate(*word);
      if (!after || !may_have_called(*after, path.frames.back())) continue;
      ++guesses_;
      registers[symbols::program_counter] = word;
      registers[symbols::stack_pointer] = slot + 8;
      Registers caller = registers;
      if (registers[symbols::frame_pointer] == slot - 8) {
        caller[symbols::frame_pointer] = word_at(slot - 8);
      }
      walk(caller, true, path);
      if (path.complete) return;
      path.frames.resize(depth);
    }
  }

  symbols::Catalog& catalog_;
  const AddressSpace& space_;
  std::uint64_t base_;
  std::string_view stack_;
  int thread_;
  std::vector<Registers>* registers_;
  std::uint64_t live_base_ = 0;
  std::string live_;
  int guesses_ = 0;
};

}  // namespace

std::string read_thread_memory(int thread, std::uint64_t address, std::size_t size) {
  std::string bytes(size, '\0');
  const iovec local{bytes.data(), size};
  const iovec remote{reinterpret_cast<void*>(address), size};
  bytes.resize(std::max(process_vm_readv(thread, &local, 1, &remote, 1, 0), 0L));
  return bytes;
}

CallPath unwind(symbols::Catalog& catalog, const AddressSpace& space, const Registers& registers,
                std::string_view stack, int thread, std::vector<Registers>* of_frames) {
  CallPath path;
  Unwinder(catalog, space, *registers[symbols::stack_pointer], stack, thread, of_frames)
      .walk(registers, false, path);
  return path;
}

}  // namespace rafter::collect
