// A process between Rafter and the program. It adopts the program's orphans, so every process of a
// run stays under it, and it can still end a hidden run when Rafter has been killed.
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include <functional>
#include <optional>

#include "launch/pipe.h"

namespace rafter::launch {

class Keeper {
 public:
  // `become_program` is called in the keeper's child, and must not return. Throws Error.
  Keeper(bool ends_with_rafter, const std::function<void()>& become_program);
  Keeper(const Keeper&) = delete;
  // What is still running goes on, unless it is to end with Rafter.
  ~Keeper();

  pid_t id() const { return id_; }
  pid_t program() const { return program_; }

  // One comes when the program ends. If others were left, one more comes when the last has ended.
  struct Report {
    int status = 0;  // the program's, as `wait` gives it
    bool others_are_left = false;
    rusage usage{};  // of the processes that have ended
  };
  int descriptor() const { return reports_.reader.get(); }  // readable when `next` will not wait
  std::optional<Report> next() const;                       // nothing if the keeper is gone

 private:
  bool ends_with_rafter_;
  Pipe reports_;
  pid_t id_ = -1;
  pid_t program_ = -1;
};

}  // namespace rafter::launch
