#include "symbols/module.h"

#include <dwarf.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/text.h"
#include "isa/instruction.h"
#include "mangling/demangle.h"
#include "symbols/debug_files.h"

namespace rafter::symbols {
namespace {

bool names_mpi(std::string_view name) {
  constexpr std::array<std::string_view, 18> stems{
      "libmpi",  "libmpich", "libmpichfort", "libmpichcxx", "libmpifort", "libmpicxx",
      "libmca",  "mca",      "libopen-pal",  "libopen-rte", "libpmi",     "libpmi2",
      "libpmix", "libucp",   "libucs",       "libuct",      "libfabric",  "libpsm2"};
  const std::string_view stem = name.substr(0, name.find_first_of("._"));
  return name.find(".so") != std::string_view::npos && std::ranges::count(stems, stem) != 0;
}

std::vector<UnwindRules::Step> steps_of(const Dwarf_Op* operations, std::size_t count) {
  std::vector<UnwindRules::Step> steps;
  for (const Dwarf_Op& each : std::span(operations, count)) {
    steps.push_back({each.atom, each.number, each.number2});
  }
  return steps;
}

// libdw says where a register is kept, and a rule says what its value is.
std::vector<UnwindRules::Step> value_at(std::vector<UnwindRules::Step> location) {
  if (location.empty()) return location;
  if (location.back().operation == DW_OP_stack_value) {
    location.pop_back();
  } else if (location.back().operation == DW_OP_regx) {
    location.back() = {DW_OP_bregx, location.back().first, 0};
  } else {
    location.push_back({DW_OP_deref});
  }
  return location;
}

std::optional<UnwindRules> read_rules(Dwarf_CFI* information, std::uint64_t address) {
  Dwarf_Frame* frame = nullptr;
  if (dwarf_cfi_addrframe(information, address, &frame) != 0) return std::nullopt;
  const std::unique_ptr<Dwarf_Frame, decltype(&std::free)> owner(frame, &std::free);
  UnwindRules rules;
  dwarf_frame_info(frame, nullptr, nullptr, &rules.signal_frame);
  Dwarf_Op* operations = nullptr;
  std::size_t count = 0;
  if (dwarf_frame_cfa(frame, &operations, &count) != 0) return std::nullopt;
  rules.frame_address = steps_of(operations, count);
  for (int number = 0; number <= return_address; ++number) {
    Dwarf_Op storage[3];
    if (dwarf_frame_register(frame, number, storage, &operations, &count) != 0) continue;
    if (count != 0) rules.changed.push_back({number, value_at(steps_of(operations, count))});
    // AArch64's link register is kept until a function saves it; libdw tells that from "lost".
    if (count == 0 && number == return_address)
      rules.outermost = isa::host_is_x86 || operations != nullptr;
  }
  return rules;
}

bool is_yield(std::string_view symbol) {
  return symbol == "sched_yield" || symbol == "__sched_yield" || symbol == "pthread_yield";
}

}  // namespace

Module::Module(std::string path, std::unique_ptr<ElfFile> file)
    : path_(std::move(path)),
      name_(path_.substr(path_.rfind('/') + 1)),
      is_of_mpi_(names_mpi(name_)),
      file_(std::move(file)) {}

Module::Module(std::string path, JitCode& code) : Module(std::move(path), nullptr) { jit_ = &code; }

Module::~Module() {
  if (frame_info_ != nullptr) dwarf_cfi_end(frame_info_);
}

std::span<const std::uint8_t> Module::bytes() const {
  return file_ ? file_->bytes() : jit_ != nullptr ? jit_->bytes() : std::span<const std::uint8_t>();
}

bool Module::belongs_to_system() const {
  return (path_.starts_with("/usr/") && !path_.starts_with("/usr/local/")) ||
         path_.starts_with("/lib") || path_.starts_with("/bin/") || path_.starts_with('[');
}

bool Module::is_library() const {
  constexpr std::array starts{"libc.",       "libm.",   "libstdc++", "libc++",    "libgcc_s",
                              "libgfortran", "libgomp", "libomp",    "libiomp",   "libtbb",
                              "libopenblas", "libblis", "libmkl",    "libfftw",   "libpython",
                              "libjulia",    "libjvm",  "libkokkos", "librafter-"};
  return jit_ == nullptr &&
         (!file_ || belongs_to_system() || is_of_mpi_ || has(path_, "-packages/") ||
          std::ranges::any_of(starts, [&](const char* start) { return name_.starts_with(start); }));
}

void Module::release_pages() const {
  if (file_) file_->release_pages();
  if (debug_file_) debug_file_->release_pages();
}

FunctionTable& Module::functions() {
  if (!functions_) {
    if (file_->section(".debug_info") == nullptr) {
      debug_file_ = find_debug_file(*file_);
      // A server is slow, so it is asked about the system's libraries only once they prove hot.
      if (!debug_file_ && !(is_library() && has(name_, ".so")))
        debug_file_ = fetch_debug_file(*file_);
    }
    functions_.emplace(*file_, debug_file_.get());
    release_pages();
  }
  return *functions_;
}

void Module::add_call_target(std::uint64_t offset) {
  if (file_) functions().add_call_target(offset);
}

const Function& Module::function_at(std::uint64_t offset) {
  const Function* named = jit_ != nullptr ? jit_->function_at(offset) : nullptr;
  return file_ ? functions().at(offset) : named != nullptr ? *named : whole_;
}

const std::string& Module::name_of(const Function& function) {
  if (&function == &whole_) return name_;
  const auto [entry, added] = names_.try_emplace(&function);
  if (added) {
    entry->second =
        function.symbol.empty()
            ? fmt::format("{}+{:#x}", name_, function.code.front().begin)
            : mangling::demangle(function.symbol) + (function.is_import_stub ? "@plt" : "");
  }
  return entry->second;
}

DebugInfo& Module::debug_info() {
  if (debug_info_) return *debug_info_;
  functions();
  if (!debug_file_ && file_->section(".debug_info") == nullptr)
    debug_file_ = fetch_debug_file(*file_);
  const ElfFile& source = debug_file_ ? *debug_file_ : *file_;
  unpacked_file_ = without_zstd(source);
  return debug_info_.emplace(unpacked_file_ ? *unpacked_file_ : source);
}

bool Module::has_lines() { return jit_ != nullptr || (file_ && !debug_info().is_empty()); }

bool Module::lacks_split_units() const { return debug_info_ && debug_info_->lacks_split_units(); }

std::string Module::producer_at(std::uint64_t offset) {
  const auto address = debug_info_ ? file_->address_of(offset) : std::nullopt;
  const std::string producer = address ? debug_info_->producer_at(*address) : "";
  return producer.empty() && mangling::is_of_rust(function_at(offset).symbol) ? "rustc" : producer;
}

std::vector<Dwarf_Die> Module::entries_at(std::uint64_t offset) {
  const auto address = file_ ? file_->address_of(offset) : std::nullopt;
  return address ? debug_info().entries_at(*address) : std::vector<Dwarf_Die>();
}

std::string_view Module::import_called_by(std::uint64_t last_byte) {
  for (const std::uint64_t length : {5, 6, 4}) {
    const std::uint64_t start = last_byte + 1 - length;
    if (!file_ || start >= bytes().size()) continue;
    const isa::Instruction call = isa::decode(bytes(), start);
    if (call.length != length) continue;
    if (call.flow == isa::Flow::indirect_call) return functions().import_used_at(start);
    if (call.flow != isa::Flow::call) continue;
    const Function& target = function_at(call.target(start));
    return target.is_import_stub ? target.symbol : "";
  }
  return "";
}

std::vector<Frame> Module::frames_at(std::uint64_t offset) {
  const std::string& name = name_of(function_at(offset));
  std::vector<Frame> frames;
  if (jit_ != nullptr) frames = {jit_->place_at(offset)};
  if (const auto address = file_ ? file_->address_of(offset) : std::nullopt)
    frames = debug_info().frames_at(*address);
  if (frames.empty()) frames.emplace_back();
  if (frames.front().name.empty()) frames.front().name = name;
  return frames;
}

const UnwindRules* Module::unwind_rules(std::uint64_t offset) {
  const auto [entry, added] = unwind_rules_.try_emplace(offset);
  if (const auto address = added && file_ ? file_->address_of(offset) : std::nullopt) {
    if (frame_info_ == nullptr) frame_info_ = dwarf_getcfi_elf(file_->handle());
    entry->second = read_rules(frame_info_, *address);
  }
  return entry->second ? &*entry->second : nullptr;
}

bool Module::calls_yield(std::uint64_t offset) {
  const isa::Instruction call = isa::decode(bytes(), offset);
  return is_yield(call.flow == isa::Flow::call ? function_at(call.target(offset)).symbol
                                               : functions().import_used_at(offset));
}

bool Module::is_spin_wait(std::uint64_t offset) {
  // The vDSO pauses only to retry a reading of the clock.
  return file_ && path_ != "[vdso]" &&
         (is_yield(function_at(offset).symbol) || (isa::host_is_x86 && spin_waits_.has(offset)));
}

}  // namespace rafter::symbols
