#include "attribute/code/kernel_tree.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "attribute/code/code_traits.h"
#include "attribute/code/culprits.h"
#include "attribute/code/source_loops.h"
#include "coresim/simulator.h"

namespace rafter::attribute {
namespace {

using symbols::Frame;

void set_place(Kernel& kernel, const std::string& file, int line) {
  if (file.empty() || line <= 0) return;
  kernel.file = file;
  kernel.line = line;
}

// To a line of source or of assembly.
void add_counts(auto& line, const collect::InstructionCounts* counts, bool has_misses) {
  if (counts == nullptr) return;
  const bool has_flops = counts->arithmetic && counts->arithmetic->precision != Precision::int8;
  add_known(line.flops, has_flops ? static_cast<double>(counts->flops) : 0);
  add_known(line.bytes, static_cast<double>(counts->loaded_bytes + counts->stored_bytes));
  if (has_misses) add_known(line.misses, std::round(counts->load_misses[0]));
  if (counts->finding == nullptr) return;
  add_known(line.mispredictions, std::round(static_cast<double>(counts->executions) *
                                            counts->finding->modelled.mispredictions));
}

// Of the loop whose code this is.
void add_dependences(const FunctionBody& body, const std::vector<bool>& indirect,
                     std::span<const Observed> observed, CodeTraits& traits) {
  for (const Observed& each : observed) {
    const int at = body.index_at(each.offset);
    traits.stores_indirectly =
        traits.stores_indirectly || (indirect[at] && body.statements[at].stores);
    if (each.counts == nullptr || each.counts->finding == nullptr) continue;
    if (const int trips = each.counts->finding->carried_trips; trips != 0)
      traits.carried_trips = std::min(trips, traits.carried_trips.value_or(trips));
  }
}

}  // namespace

int KernelTree::add_row(Kernel kernel) {
  kernel.id = static_cast<int>(result.kernels.size()) + 1;
  kernel.self = nothing_;
  result.kernels.push_back(std::move(kernel));
  result.addresses.emplace_back();
  return result.kernels.back().id - 1;
}

// A jump back to the function's first instruction is a trip of a loop, not a call.
int KernelTree::add_function(const ObservedFunction& function) {
  symbols::Module& module = catalog_[function.module];
  Kernel kernel{.name = module.name_of(*function.function), .module = module.name()};
  const std::vector<std::uint64_t>& entries = function.function->entries;
  for (const Observed& each : function.observed) {
    if (each.counts == nullptr || each.counts->is_sum) continue;
    if (std::ranges::count(entries, each.offset) != 0) {
      add_known(kernel.calls, static_cast<double>(each.counts->executions));
    }
    if (!kernel.calls || each.counts->taken == 0) continue;
    const isa::Instruction jump = isa::decode(module.bytes(), each.offset);
    if (jump.flow != isa::Flow::call &&
        std::ranges::count(entries, jump.target(each.offset)) != 0) {
      *kernel.calls -= static_cast<double>(each.counts->taken);
    }
  }
  return add_row(std::move(kernel));
}

int KernelTree::child(int parent, KernelKind kind, const Frame& frame, int distinction) {
  const bool is_loop = kind == KernelKind::loop;
  const std::string& file = is_loop ? frame.file : frame.declared_file;
  const int line = is_loop ? frame.line : frame.declared_line;
  const auto [entry, added] =
      children_.try_emplace({parent, kind, frame.name, file, line, distinction});
  if (added) {
    Kernel kernel{.parent = parent + 1,
                  .kind = kind,
                  .name = frame.name,
                  .module = result.kernels[parent].module};
    set_place(kernel, file, line);
    entry->second = add_row(std::move(kernel));
  }
  return entry->second;
}

// From the row of the code at `from` to that of the function inlined at `to`. An instruction that
// the compiler moved into a loop from another function stays with the loop. Of a library's
// frames, only the one that the user called has a row.
int KernelTree::descend(int row, std::span<const Frame> from, std::span<const Frame> to) {
  if (to.size() < from.size() || to[from.size() - 1].copy != from.back().copy) return row;
  for (std::size_t depth = from.size(); depth < to.size(); ++depth) {
    if (to[depth].is_users || to[depth - 1].is_users)
      row = child(row, KernelKind::inlined, to[depth], 0);
  }
  return row;
}

void KernelTree::charge(int row, symbols::ModuleId module, const Observed& observed) {
  Kernel& kernel = result.kernels[row];
  int threads = 0;
  if (observed.time != nullptr) {
    collect::add_to(kernel.self, *observed.time);
    threads = observed.time->threads;
  }
  if (observed.counts != nullptr) {
    collect::add_to(kernel.self, *observed.counts);
    threads = observed.counts->threads;
  }
  result.addresses[row].push_back({module, observed.offset});
  for (std::optional<int> id = kernel.id; id && threads > 0; id = result.kernels[*id - 1].parent) {
    std::optional<int>& most = result.kernels[*id - 1].threads;
    most = std::max(most.value_or(0), threads);
  }
}

void KernelTree::add_plain(const ObservedFunction& function) {
  const int row = add_function(function);
  for (const Observed& each : function.observed) charge(row, function.module, each);
}

void KernelTree::add_cold(const ObservedFunction& function) {
  const auto [entry, added] = cold_rows_.try_emplace(function.module);
  if (added)
    entry->second = add_row(
        {.name = Name::of(Role::cold_functions), .module = catalog_[function.module].name()});
  for (const Observed& each : function.observed) charge(entry->second, function.module, each);
}

// A library's nested loops, as over tiles, may all be named after one line. They are one row, which
// the outermost enters and the innermost takes round.
std::vector<KernelTree::LoopRow> KernelTree::add_loops(const FunctionBody& body,
                                                       const SourceLoops& source, int top,
                                                       const Frames& guest) {
  std::vector<LoopRow> rows;
  for (const SourceLoops::Loop& loop : source.loops) {
    Frames place = shown_place(body, loop, guest);
    const Frame& head = place.back();
    const LoopRow outer =
        loop.parent != symbols::FlowGraph::none ? rows[loop.parent] : LoopRow{top, {place.front()}};
    const Frame& outer_head = outer.place.back();
    const bool is_renamed =
        head.copy != loop.place.back().copy || head.line != loop.place.back().line;
    if (is_renamed && outer.row != top && head.copy == outer_head.copy &&
        head.line == outer_head.line) {
      std::optional<double>& trips = result.kernels[outer.row].trips;
      trips = std::max(trips, loop.trips);
      rows.push_back(outer);
      continue;
    }
    const int row = child(descend(outer.row, outer.place, place), KernelKind::loop, head,
                          head.line == 0 ? loop.parts.front() : 0);
    add_known(result.kernels[row].calls, loop.calls);
    add_known(result.kernels[row].trips, loop.trips);
    rows.push_back({row, std::move(place)});
  }
  return rows;
}

// Each of the function's addresses has a place and a row.
void KernelTree::add_chains(const ObservedFunction& function, std::span<const Frames* const> places,
                            std::span<const int> rows) {
  const auto users_in = [](const Frames* frames) {
    return std::max<std::ptrdiff_t>(
        std::find_if(frames->rbegin(), frames->rend(), std::mem_fn(&Frame::is_users)).base() -
            frames->begin(),
        1);
  };
  if (catalog_[function.module].is_library() ||
      std::ranges::none_of(places, [&](const Frames* frames) { return users_in(frames) > 1; }))
    return;
  std::map<std::pair<std::uint64_t, int>, int> known;
  for (std::size_t index = 0; index < places.size(); ++index) {
    const std::span frames = std::span(*places[index]).first(users_in(places[index]));
    const Kernel* row = &result.kernels[rows[index]];
    const auto [entry, added] =
        known.try_emplace({frames.back().copy, row->id}, result.chains.size());
    result.chain_at[{function.module, function.observed[index].offset}] = entry->second;
    if (!added) continue;
    Frame& last = result.chains.emplace_back(frames.begin(), frames.end()).back();
    while (row->name != last.name && row->parent) row = &result.kernels[*row->parent - 1];
    const bool is_own = row->name == last.name && row->line;
    last.file = is_own ? *row->file : last.declared_file;
    last.line = is_own ? *row->line : last.declared_line;
  }
}

void KernelTree::add_detailed(const ObservedFunction& function) {
  symbols::Module& module = catalog_[function.module];
  const FunctionBody body(module, *function.function, function.observed);
  if (body.statements.empty()) return add_plain(function);
  const int top = add_function(function);
  const std::vector<std::uint64_t>& entries = function.function->entries;
  const std::vector<Frame> outermost{
      body.statements[entries.empty() ? 0 : body.index_at(entries.front())].frames.front()};
  const Frame& own = outermost.front();
  result.kernels[top].name = own.name;
  set_place(result.kernels[top], own.file, own.line);
  set_place(result.kernels[top], own.declared_file, own.declared_line);

  SourceLoops source = find_source_loops(body, sources_);
  // The translator does not count which way generated code branches.
  for (SourceLoops::Loop& loop : source.loops) {
    if (module.file() == nullptr) loop.calls.reset();
  }
  const Frames guest = guest_of(body);
  const std::vector<LoopRow> loops = add_loops(body, source, top, guest);
  const LoopRow no_loop{top, outermost};

  const std::vector<bool> indirect = indirect_accesses(body);
  std::map<int, std::vector<Observed>> by_row;
  std::map<int, std::vector<Observed>> own_code;
  std::vector<const Frames*> places;
  std::vector<int> rows;
  for (const Observed& each : function.observed) {
    const int at = body.index_at(each.offset);
    const bool is_in_loop = source.loop_of[at] != symbols::FlowGraph::none;
    const LoopRow& around = is_in_loop ? loops[source.loop_of[at]] : no_loop;
    const Frames& frames = body.statements[at].frames;
    const bool serves_guest = !guest.empty() && std::ranges::none_of(frames, &Frame::is_users);
    const Frames& place = *places.emplace_back(!serves_guest ? &frames
                                               : is_in_loop  ? &around.place
                                                             : &guest);
    const int row = rows.emplace_back(descend(around.row, around.place, place));
    const symbols::Operation& operation = body.operations[at];
    if (is_in_loop &&
        (operation.flow == isa::Flow::call || operation.flow == isa::Flow::indirect_call))
      result.loop_lines[{function.module, operation.offset + operation.length - 1}] =
          around.place.back().line;
    charge(row, function.module, each);
    own_code[row].push_back(each);
    std::optional<double>& indirect_bytes = result.kernels[row].self.indirect_bytes;
    if (indirect[at]) result.indirect.insert({function.module, each.offset});
    if (indirect[at] && body.statements[at].loads && each.counts != nullptr && indirect_bytes) {
      *indirect_bytes += each.counts->moved_bytes[0];
    }
    // A loop's listing takes in what is inlined into it.
    by_row[is_in_loop ? around.row : row].push_back(each);
  }
  add_chains(function, places, rows);
  for (const auto& [row, observed] : by_row) list(row, module, body, observed);
  const CodeTraits traits = traits_of(module, body);
  for (Kernel& kernel : std::span(result.kernels).subspan(top)) kernel.code = traits;
  std::map<int, std::vector<int>> parts;
  for (std::size_t loop = 0; loop < loops.size(); ++loop)
    std::ranges::copy(source.loops[loop].parts, std::back_inserter(parts[loops[loop].row]));
  for (const auto& [row, of_row] : parts) {
    add_loop_traits(module, body, of_row, result.kernels[row].code);
    add_dependences(body, indirect, by_row[row], result.kernels[row].code);
  }
  for (const auto& [row, observed] : own_code)
    add_culprits(body, observed, core_width_, result.kernels[row]);
}

void KernelTree::list(int row, symbols::Module& module, const FunctionBody& body,
                      std::span<const Observed> observed) {
  constexpr std::size_t longest_listing = 2000;
  const auto seconds_of = [](const Observed& each) { return each.time ? each.time->seconds : 0; };
  const auto if_timed = [&](double seconds) {
    return nothing_.seconds ? std::optional(seconds) : std::nullopt;
  };
  double weight = 0;
  for (const Observed& each : observed)
    weight += nothing_.seconds ? seconds_of(each) : static_cast<double>(each.counts->executions);
  if (weight <= 0 || weight < least_listed_) return;

  Kernel& kernel = result.kernels[row];
  std::map<std::pair<std::string, int>, SourceLine> lines;
  if (kernel.file) lines[{*kernel.file, *kernel.line}];
  const bool has_misses = nothing_.l1_misses.has_value();
  for (const Observed& each : observed) {
    const Frame& frame = own_frame(body.statements[body.index_at(each.offset)].frames);
    if (frame.line > 0) {
      SourceLine& line = lines[{frame.file, frame.line}];
      if (each.time != nullptr) add_known(line.seconds, each.time->seconds);
      add_counts(line, each.counts, has_misses);
    }
    if (!keep_source_ || !isa::host_is_x86 || kernel.kind != KernelKind::loop) continue;
    if (kernel.assembly.size() == longest_listing) continue;
    kernel.assembly.push_back({each.offset, isa::disassemble(module.bytes(), each.offset),
                               std::nullopt, if_timed(seconds_of(each))});
    if (each.counts != nullptr) kernel.assembly.back().executions = each.counts->executions;
    add_counts(kernel.assembly.back(), each.counts, has_misses);
  }
  for (auto& [place, line] : lines) {
    std::tie(line.file, line.line) = place;
    const bool is_first = line.file == kernel.file && line.line == kernel.line;
    if (kernel.kind != KernelKind::loop && nothing_.seconds && !line.seconds && !is_first) continue;
    line.seconds = if_timed(line.seconds.value_or(0));
    if (keep_source_) line.text = sources_.line(line.file, line.line);
    kernel.source.push_back(std::move(line));
  }
}

}  // namespace rafter::attribute
