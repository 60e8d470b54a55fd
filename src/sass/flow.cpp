#include "sass/flow.h"

#include <algorithm>

namespace rafter::sass {

Flow::Flow(const std::vector<Instruction>& code, std::uint64_t start)
    : code_(code), start_(start), block_of_(code.size()) {
  std::set<int> leaders{0};
  for (int index = 0; index < std::ssize(code); ++index) {
    const std::string& name = code[index].opcode;
    if (const auto target = target_of(index)) {
      leaders.insert(*target);
      predecessors_[*target].push_back(index);
      if (name == "CALL") functions_.insert(*target), calls_[*target].push_back(index);
    }
    if (name == "BRA" || name == "CALL" || name == "RET" || name == "EXIT" || name == "BRX")
      leaders.insert(index + 1);
  }
  std::vector<int> jump_tables;
  for (int index = 0; index < std::ssize(code); ++index) {
    block_of_[index] = leaders.contains(index) ? index : block_of_[index - 1];
    const std::string& name = code[index].opcode;
    if (name == "RET") returns_[function_of(index)].push_back(index);
    if (code[index].is_guarded && (name == "BRA" || name == "EXIT")) decisions_.push_back(index);
    if (name == "BRX") jump_tables.push_back(index);
    if (!leaders.contains(index + 1)) continue;
    const bool ends = !code[index].is_guarded &&
                      (name == "BRA" || name == "RET" || name == "EXIT" || name == "BRX");
    if (!ends) predecessors_[index + 1].push_back(index);
    // What nothing else leads to is a case of the last switch.
    if (ends && !jump_tables.empty() && !predecessors_.contains(index + 1))
      predecessors_[index + 1].push_back(jump_tables.back());
  }
}

std::optional<int> Flow::target_of(int index) const {
  const auto target = code_[index].target();
  if (!target || (*target - start_) / instruction_bytes >= code_.size()) return std::nullopt;
  return (*target - start_) / instruction_bytes;
}

std::vector<int> Flow::deciders(int index) const {
  std::vector<int> found;
  std::ranges::copy_if(decisions_, std::back_inserter(found), [&](int branch) {
    const int target = target_of(branch).value_or(static_cast<int>(code_.size()));
    return branch < index ? index < target : target <= index;
  });
  return found;
}

bool Flow::changes(int function, Register value) {
  if (!changed_.contains(function)) {
    std::set<Register>& changed = changed_[function];
    for (int index = function; index < std::ssize(code_) && function_of(index) == function;
         ++index) {
      changed.insert(code_[index].written.begin(), code_[index].written.end());
      const auto callee = code_[index].opcode == "CALL" ? target_of(index) : std::nullopt;
      if (!callee || *callee == function) continue;
      changes(*callee, value);
      changed.insert(changed_[*callee].begin(), changed_[*callee].end());
    }
  }
  return value < first_stack_word && changed_[function].contains(value);
}

bool Flow::scan(int end, Register value, std::set<int>& found) const {
  for (int index = end; index >= block_of_[end]; --index) {
    if (std::ranges::count(code_[index].written, value) == 0) continue;
    found.insert(index);
    if (!code_[index].is_guarded) return true;
  }
  return false;
}

// What a callee leaves alone goes past it, and so does not mix with other calls' values.
std::vector<int> Flow::before(int block, Register value) {
  std::vector<int> ends;
  for (const int end : predecessors_[block]) {
    const auto callee =
        code_[end].opcode == "CALL" && end + 1 == block ? target_of(end) : std::nullopt;
    const bool is_changed = callee && *callee != block && changes(*callee, value);
    if (is_changed) ends.insert(ends.end(), returns_[*callee].begin(), returns_[*callee].end());
    if (!is_changed || code_[end].is_guarded) ends.push_back(end);
  }
  return ends;
}

const std::vector<int>& Flow::writers(int reader, Register value) {
  const auto [entry, added] = writers_.try_emplace({reader, value});
  if (!added) return entry->second;
  std::set<int> found;
  const int block = block_of_[reader];
  if (reader == block || !scan(reader - 1, value, found)) {
    const auto [known, is_new] = at_entry_.try_emplace({block, value});
    std::set<int> seen;
    for (std::vector<int> pending = is_new ? before(block, value) : std::vector<int>();
         !pending.empty();) {
      const int end = pending.back();
      pending.pop_back();
      if (seen.insert(end).second && !scan(end, value, known->second))
        std::ranges::copy(before(block_of_[end], value), std::back_inserter(pending));
    }
    found.insert(known->second.begin(), known->second.end());
  }
  return entry->second = {found.begin(), found.end()};
}

const std::vector<int>& Flow::inputs(int reader) {
  const auto [entry, added] = inputs_.try_emplace(reader);
  if (!added) return entry->second;
  std::set<int> found;
  for (const Register value : code_[reader].read)
    found.insert(writers(reader, value).begin(), writers(reader, value).end());
  return entry->second = {found.begin(), found.end()};
}

}  // namespace rafter::sass
