// A shared library that the machine may not have.
#pragma once

#include <dlfcn.h>

#include <string>

#include "base/error.h"

namespace rafter {

// It stays loaded: drivers do not survive being unloaded.
class Library {
 public:
  explicit Library(const char* name) : handle_(dlopen(name, RTLD_LAZY | RTLD_LOCAL)) {}

  explicit operator bool() const { return handle_ != nullptr; }

  template <class Function>
  Function* function(const char* name) const {
    void* address = dlsym(handle_, name);
    if (address == nullptr)
      throw Error(ExitStatus::own_failure, std::string("the driver has no ") + name, "update it");
    return reinterpret_cast<Function*>(address);
  }

  // For a function that returns a status, and whose parameters have just these types.
  template <class... Arguments>
  int call(const char* name, Arguments... arguments) const {
    return function<int(Arguments...)>(name)(arguments...);
  }

 private:
  void* handle_;
};

}  // namespace rafter
