// Adds up the profiles of ranks that ran at the same time.
#pragma once

#include <set>

#include "attribute/join/union.h"
#include "base/ranges.h"

namespace rafter::attribute {

class RankSum {
 public:
  // In the order of their ranks.
  void add(Profile part);
  // Throws Error if nothing was added.
  Profile finish();

 private:
  void add_run(const Profile& part);
  void count_sockets_once(Profile& part);
  void drop_partial_sockets();
  void share_wall_time();
  void share_devices();
  void add_warnings();

  Union union_;
  std::optional<Profile> only_;  // a single part stays as it is
  int parts_ = 0;
  bool is_uneven_ = false;       // in what the parts know
  std::vector<double> longest_;  // of each kernel's own seconds in a part
  double longest_busy_ = 0;      // of a part: at work, or in MPI
  std::set<std::string> node_types_;
  std::map<std::string, int> gpus_;  // how many of each name
  // Of each figure and counter of whole sockets: by host, the most that a rank read.
  std::map<std::string, std::map<std::string, double>> socket_readings_;
  struct Noted {
    Warning first;
    NumberRanges ranks;
    int parts = 0;
  };
  std::vector<Noted> warnings_;
};

}  // namespace rafter::attribute
