// Adds profiles together row by row. Rows are the same if their names and places are.
#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "model/profile.h"

namespace rafter::attribute {

class Union {
 public:
  // Takes the part's devices, kernels, objects, callers, windows and total. Returns the id in
  // `sum` of each of its kernels.
  std::vector<int> add(Profile& part);

  Profile sum;

 private:
  using Text = std::optional<std::string>;

  std::vector<int> add_devices(Profile& part);
  std::vector<int> add_objects(Profile& part);
  Kernel& place(const Kernel& kernel);
  void add_callers(const Profile& part, const std::vector<int>& devices);

  std::map<std::tuple<std::optional<int>, KernelKind, int, std::string, Text>, std::vector<int>>
      kernels_;
  std::vector<int> last_part_;  // that added to each kernel
  int parts_ = 0;
  std::map<std::tuple<std::string, ObjectKind, Text, Text, std::optional<int>, int>, int> objects_;
  std::map<std::tuple<std::optional<int>, int, std::string, Text, std::optional<int>>, int>
      callers_;
  int threads_ = 0;  // of the timeline
};

}  // namespace rafter::attribute
