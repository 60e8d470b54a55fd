// The arguments of NCCL's calls. Those between ncclGroupStart and ncclGroupEnd launch at the end.
#include <unistd.h>

#include <map>
#include <mutex>
#include <utility>

#include "gpu_inject/imports.h"
#include "gpu_inject/operators.h"

namespace rafter::gpu_inject {
namespace {

// Where a function has its count, which its type follows, and its communicator.
struct Collective {
  const char* name;
  std::size_t count;
  std::size_t communicator;
  bool gives_all_in = false;  // the count is of each rank's part
  bool gives_all_out = false;
};

std::mutex groups_mutex;
auto& groups = *new std::map<void*, std::size_t>();  // a hash of each communicator's unique id

thread_local int group_depth = 0;
thread_local int grouped_calls = 0;
thread_local std::array<char, 200> grouped_text{};

std::string text_of(const Collective& kind, const Intercepted& call) {
  constexpr std::array types{"i8",  "u8",  "i32", "i32",  "i64", "i64",
                             "f16", "f32", "f64", "bf16", "f8",  "f8"};
  static auto* const count_ranks =
      reinterpret_cast<int (*)(void*, int*)>(call.sibling("ncclCommCount"));
  void* communicator = call.pointer(kind.communicator);
  const auto type = static_cast<std::size_t>(call.integer(kind.count + 1));
  int ranks = 0;
  if (type >= types.size() || count_ranks == nullptr || count_ranks(communicator, &ranks) != 0)
    return kind.name;
  std::string text = kind.name;
  for (const bool is_of_all : {kind.gives_all_in, kind.gives_all_out})
    text += "\t" +
            tensor_text(types[type], std::array{call.wide(kind.count) * (is_of_all ? ranks : 1)});
  const std::scoped_lock lock(groups_mutex);
  const auto group = groups.find(communicator);
  // One that was split off is matched with no other process's.
  return text + "\t=" + std::to_string(ranks) + "\t@" +
         (group != groups.end() ? std::to_string(group->second) : "of " + std::to_string(getpid()));
}

int on_collective(const Collective& kind, const Intercepted& call) {
  OpenOperator open;
  const int status = call.forward();
  const bool has_launched = open.close();
  const std::string text = status == 0 ? text_of(kind, call) : kind.name;
  if (has_launched) open.write(text);
  if (group_depth > 0 && ++grouped_calls == 1)
    grouped_text[text.copy(grouped_text.data(), grouped_text.size() - 1)] = '\0';
  return status;
}

// Several calls share their kernels, so those have no one size.
int on_group_end(const Intercepted& call) {
  OpenOperator open;
  const int status = call.forward();
  if (open.close()) open.write(grouped_calls == 1 ? grouped_text.data() : "ncclGroupEnd");
  group_depth = std::max(group_depth - 1, 0);
  if (group_depth == 0) grouped_calls = 0;
  return status;
}

// The id is passed by value, and so follows the six words that are in registers.
int on_new_communicator(const Intercepted& call) {
  constexpr std::size_t id_bytes = 128;
  const int status = call.forward();
  const std::scoped_lock lock(groups_mutex);
  if (call.pointer(0) != nullptr)
    groups[*call.pointer<void*>(0)] =
        std::hash<std::string_view>()({reinterpret_cast<const char*>(&call.words[6]), id_bytes});
  return status;
}

}  // namespace

void intercept_nccl() {
  for (const Collective& kind : {Collective{"ncclAllReduce", 2, 5},
                                 {"ncclBroadcast", 2, 5},
                                 {"ncclReduce", 2, 6},
                                 {"ncclAllGather", 2, 4, false, true},
                                 {"ncclReduceScatter", 2, 5, true, false},
                                 {"ncclAlltoAll", 2, 4, true, true},
                                 {"ncclSend", 1, 4},
                                 {"ncclRecv", 1, 4}})
    intercept(kind.name, [kind](const Intercepted& call) { return on_collective(kind, call); });
  intercept("ncclGroupStart",
            [](const Intercepted& call) { return ++group_depth, call.forward(); });
  intercept("ncclGroupEnd", on_group_end);
  intercept("ncclCommInitRank", on_new_communicator);
  intercept("ncclCommInitRankConfig", on_new_communicator);
}

}  // namespace rafter::gpu_inject
