// What each process has mapped, as the kernel's performance events tell it.
#pragma once

#include <unordered_map>

#include "collect/places/address_space.h"
#include "collect/sampling/perf_rings.h"
#include "symbols/catalog.h"

namespace rafter::collect {

class ProcessImages {
 public:
  explicit ProcessImages(symbols::Catalog& catalog) : catalog_(catalog) {}

  // Takes a process as it is now, from /proc.
  void read(int process);
  void follow(const PerfEvent& event);

  AddressSpace& operator[](int process) { return images_[process].space; }
  const AddressSpace* find(int process) const;  // null if it is not known

 private:
  struct Image {
    AddressSpace space;
    int threads = 1;
  };

  symbols::Catalog& catalog_;
  std::unordered_map<int, Image> images_;
};

}  // namespace rafter::collect
