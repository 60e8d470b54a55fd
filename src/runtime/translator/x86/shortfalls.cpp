#include "runtime/translator/x86/shortfalls.h"

#include <algorithm>

#include "runtime/translator/core/program_memory.h"

namespace rafter::runtime {

void log_shortfall(const Trace& trace, std::uint16_t begin, std::uint16_t end,
                   wire::CounterId counter) {
  std::vector<std::uint8_t> text(end - begin);
  if (!copy_in(text.data(), trace.start + begin, text.size())) return;
  for (std::uint16_t from = begin, to = 0; from < end; from = to) {
    const auto next = std::ranges::upper_bound(trace.derived_at, from);
    const bool falls_on = next != trace.derived_at.end() && *next <= end;
    to = falls_on ? *next : end;
    arena::log({.kind = wire::EntryKind::shortfall,
                .is_traced = trace.is_traced,
                .module = trace.module,
                .counter = counter,
                .not_taken = falls_on ? counter : 0,
                .offset = trace.offset + from},
               {}, std::span(text).subspan(from - begin, to - from));
  }
}

}  // namespace rafter::runtime
