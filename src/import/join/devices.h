// The devices of an import. Files describe the same one unless their kinds or names differ.
#pragma once

#include <vector>

#include "import/reading.h"

namespace rafter::import {

class Devices {
 public:
  // Its index. Machines that have kernels must be placed before those that have only roofs.
  int place(const Machine& machine);
  void add_facts(const Machine& machine, const Device& facts, std::vector<Warning>& warnings);
  // The roofs of --machine, which take the place of a file's own.
  void impose(const Machine& machine, const Device& facts, std::vector<Warning>& warnings);

  DeviceKind kind(int index) const { return machines_[index].kind.value_or(DeviceKind::cpu); }
  std::vector<Device> finish();

 private:
  std::vector<Machine> machines_;
  std::vector<Device> devices_;
};

}  // namespace rafter::import
