#include "runtime/translator/code/python_code.h"

#include <algorithm>
#include <array>
#include <span>

namespace rafter::runtime::python_code {
namespace {

// They are read without the lock. CPython never unloads a module.
template <std::size_t Capacity>
class Ranges {
 public:
  void add(std::uint64_t begin, std::uint64_t end) {
    if (size_ == Capacity) return;
    all_[size_] = {begin, end};
    ++size_;
  }
  bool empty() const { return size_ == 0; }
  bool contain(std::uint64_t address) const {
    return std::ranges::any_of(std::span(all_).first(size_), [&](const auto& range) {
      return address >= range.first && address < range.second;
    });
  }

 private:
  std::array<std::pair<std::uint64_t, std::uint64_t>, Capacity> all_{};
  std::atomic<std::size_t> size_ = 0;
};

Ranges<8> interpreter;
Ranges<4096> extensions;

}  // namespace

void add_interpreter(std::uint64_t begin, std::uint64_t end) { interpreter.add(begin, end); }
void add_extension(std::uint64_t begin, std::uint64_t end) { extensions.add(begin, end); }

bool is_followed() { return !interpreter.empty(); }
bool is_interpreter(std::uint64_t address) { return interpreter.contain(address); }
bool is_extension(std::uint64_t address) { return extensions.contain(address); }

}  // namespace rafter::runtime::python_code
