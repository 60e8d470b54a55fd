// Figures that no machine could have given.
#pragma once

#include <string>
#include <vector>

#include "import/reading.h"

namespace rafter::import {

class Absurdities {
 public:
  // Makes them unknown. The raw counters stay.
  void remove_from(Entry& entry);
  std::vector<Warning> warnings() const;

 private:
  std::vector<std::string> too_large_;
  std::vector<std::string> zero_;
};

}  // namespace rafter::import
