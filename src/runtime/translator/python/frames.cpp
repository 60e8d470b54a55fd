#include "runtime/translator/python/frames.h"

#include <algorithm>

#include "runtime/translator/core/pages.h"

namespace rafter::runtime::python {
namespace {

constexpr int deepest_walk = 4096;
constexpr int type_of_object = 8;

}  // namespace

Caches& caches_of(Thread& thread) {
  if (thread.python_caches == nullptr)
    thread.python_caches = static_cast<Caches*>(pages::allocate(sizeof(Caches)));
  return *thread.python_caches;
}

// The interpreter may have freed the state that the thread had, and given it another.
Frames::Frames(Thread& thread, const PythonLayout& layout)
    : layout_(layout), caches_(caches_of(thread)) {
  State& own = thread.python;
  const std::uint64_t pointer = thread_pointer();
  const auto use = [&](std::uint64_t state) {
    state_ = state != 0 && word(state + layout.thread_id) == pointer ? state : 0;
    top_ = frame_ = state_ != 0 ? word(frame_word(state_)) : 0;
  };
  use(own.interpreter_state);
  if (top_ != 0 || own.patience == 0) return;
  --own.patience;
  use(own.interpreter_state = python_thread(layout, pointer));
}

std::uint64_t Frames::frame_word(std::uint64_t state) const {
  return (layout_.native_frame != 0 ? word(state + layout_.native_frame) : state) +
         layout_.current_frame;
}

// 0 for a frame that only marks where the interpreter was entered. That has no code, or some that
// Python itself supplies.
std::uint64_t Frames::code_of(std::uint64_t frame) const {
  const std::uint64_t code = word(frame + layout_.code) & ~7UL;
  return code != 0 && word(code + type_of_object) == python_code_type() ? code : 0;
}

std::uint64_t Frames::main_file() const {
  constexpr std::uint8_t first_owner_in_c = 3;
  std::uint64_t file = 0;
  std::uint64_t frame = frame_;
  for (int count = 0; frame != 0 && count < deepest_walk; ++count) {
    const std::uint64_t code = code_of(frame);
    if (code != 0 && (layout_.owner == 0 ||
                      static_cast<std::uint8_t>(word(frame + layout_.owner)) < first_owner_in_c))
      file = word(code + layout_.file_name);
    frame = word(frame + layout_.previous);
  }
  return file;
}

const Stretches* Frames::stretches_in(std::uint64_t code) {
  const CodeKey key{code, word(code + layout_.file_name), word(code + layout_.name),
                    word(code + layout_.line_table), word(code + layout_.first_line) & UINT32_MAX};
  auto& [known, stretches] = caches_.code[(code >> 4 ^ code >> 15) % caches_.code.size()];
  if (known != key) stretches = stretches_of(known = key, layout_, main_file());
  return stretches;
}

UserFrame Frames::next() {
  while (frame_ != 0 && walked_++ < deepest_walk) {
    const std::uint64_t code = code_of(frame_);
    const Stretches* stretches = code != 0 ? stretches_in(code) : nullptr;
    const std::uint64_t frame = std::exchange(frame_, word(frame_ + layout_.previous));
    if (stretches == nullptr || stretches->front().statement->merged_into != nullptr) continue;
    const std::int64_t index = layout_.index_at(word(frame + layout_.position), code);
    return {frame, code, stretches,
            &*std::ranges::upper_bound(stretches->begin(), stretches->end() - 1, index, {},
                                       &Stretch::end)};
  }
  return {};
}

std::uint64_t Frames::key() const {
  constexpr int most_hashed = 128;
  std::uint64_t key = 0;
  std::uint64_t frame = top_;
  for (int count = 0; frame != 0 && count < most_hashed; ++count) {
    if (const std::uint64_t code = code_of(frame)) {
      key = (key + code + layout_.index_at(word(frame + layout_.position), code)) *
            0x9e3779b97f4a7c15;
      key ^= key >> 29;
    }
    frame = word(frame + layout_.previous);
  }
  return key;
}

Watches Frames::watches(const UserFrame& user, std::int64_t begin, std::int64_t end) const {
  Watches all;
  auto* next = all.begin();
  // A word that is null cannot be told from one that is not there.
  bool is_sound = true;
  const auto keep = [&](std::uint64_t address) {
    *next++ = {pointer_to<std::uint64_t>(address), word(address)};
    is_sound = is_sound && next[-1].low != 0;
  };
  if (state_ == 0) return all;
  if (layout_.native_frame != 0) keep(state_ + layout_.native_frame);
  if (std::uint64_t none = 0; top_ == 0) {
    *next = {pointer_to<std::uint64_t>(frame_word(state_))};
    return is_sound && copy_in(none, frame_word(state_)) ? all : never_holding;
  }
  keep(frame_word(state_));
  keep(top_ + layout_.code);
  if (user.address != 0) {
    if (layout_.instructions == 0) keep(user.address + layout_.code);
    keep(user.address + layout_.position);
    next[-1].low = layout_.position_of(begin, user.code);
    next[-1].span = layout_.position_of(end, user.code) - next[-1].low - 1;
  }
  return is_sound && (user.address == 0 || begin < end) ? all : never_holding;
}

}  // namespace rafter::runtime::python
