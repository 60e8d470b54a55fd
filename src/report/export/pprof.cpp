// The message Profile of pprof's profile.proto, whose field numbers these are.
#include "report/export/export.h"
#include "report/export/stacks.h"
#include "report/names.h"
#include "report/table.h"

namespace rafter::report {
namespace {

class Message {
 public:
  Message& number(unsigned field, std::uint64_t value) { return varint(field << 3).varint(value); }

  Message& bytes(unsigned field, const std::string& value) {
    varint(field << 3 | 2).varint(value.size()).encoded += value;
    return *this;
  }

  Message& varint(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7) encoded += static_cast<char>(value | 0x80);
    encoded += static_cast<char>(value);
    return *this;
  }

  std::string encoded;
};

const char* pprof_unit(const std::string& measure) {
  return measure == "seconds"                              ? "nanoseconds"
         : measure == "flops" || measure == "instructions" ? "count"
                                                           : "bytes";
}

}  // namespace

std::string pprof(const Profile& profile) {
  const Stacks all = stacks_of(profile);
  Message root;
  std::map<std::string, std::size_t> strings;
  const auto index_of = [&](const std::string& text) {
    const auto [known, added] = strings.try_emplace(text, strings.size());
    if (added) root.bytes(6, text);
    return known->second;
  };
  index_of("");
  for (const auto& [measure, is_of_gpu] : all.columns) {
    const std::size_t type = index_of((is_of_gpu ? "gpu_" : "") + measure);
    root.bytes(1, Message().number(1, type).number(2, index_of(pprof_unit(measure))).encoded);
    if (&measure == &all.columns.front().measure) root.number(14, type);
  }
  for (const Stacks::Stack& stack : all.stacks) {
    Message locations;
    for (std::size_t at = stack.frames.size(); at-- > 0;) locations.varint(stack.frames[at] + 1);
    Message values;
    for (std::size_t column = 0; column < all.columns.size(); ++column)
      values.varint(whole_amount(all, stack, column));
    root.bytes(2, Message().bytes(1, locations.encoded).bytes(2, values.encoded).encoded);
  }
  // One mapping, which has its functions, files, lines and inlining: pprof need seek no symbols.
  Message mapping;
  mapping.number(1, 1).number(5, index_of(title_of(profile, 80)));
  root.bytes(3, mapping.number(7, 1).number(8, 1).number(9, 1).number(10, 1).encoded);
  std::map<std::pair<std::string, std::string>, std::size_t> functions;
  for (std::size_t id = 0; const StackFrame& frame : all.frames) {
    const auto [known, added] =
        functions.try_emplace({frame.name, frame.file}, functions.size() + 1);
    if (added) {
      Message function;
      function.number(1, known->second).number(2, index_of(short_name(frame.name, 400)));
      function.number(3, index_of(frame.name)).number(4, index_of(frame.file));
      root.bytes(5, function.encoded);
    }
    const std::string line = Message().number(1, known->second).number(2, frame.line).encoded;
    root.bytes(4, Message().number(1, ++id).number(2, 1).bytes(4, line).encoded);
  }
  for (const std::string& note : method_notes(profile)) root.number(13, index_of(note));
  return root.encoded;
}

}  // namespace rafter::report
