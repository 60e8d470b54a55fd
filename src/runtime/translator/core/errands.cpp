#include "runtime/translator/core/errands.h"

#include "runtime/translator/core/arena.h"

namespace rafter::runtime::errands {

void hear_host() {
  if (arena::head().lets_go) {
    wanted |= go_native;
  } else if (arena::is_behind_host()) {
    wanted |= renew;
  }
}

void give_up(wire::Refusal reason, std::string_view where) {
  if ((wanted.fetch_or(go_native) & go_native) == 0) arena::note_refusal(reason, where);
}

}  // namespace rafter::runtime::errands
