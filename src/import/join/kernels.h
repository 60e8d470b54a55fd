// Joins the entries of several readings that are the same kernel.
#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "import/reading.h"

namespace rafter::import {

struct Joined {
  Entry entry;
  int device = 0;
  bool joinable = true;  // as in Kernel
  bool adds_up = true;   // as in Reading
  bool is_scaled = false;
};

class Kernels {
 public:
  // `devices` has the device of each entry. What came first wins a conflict. Returns the id that
  // each entry's kernel will have.
  std::vector<int> add(Reading& reading, const std::vector<int>& devices);

  std::vector<Joined>& joined() { return joined_; }
  std::vector<Warning> warnings() const;

 private:
  using Key = std::tuple<int, std::string, std::map<std::string, std::string>>;

  void merge(Joined& into, Entry more, const std::string& file);
  void rederive(Entry& entry, const Entry& more, const counters::Counts& own,
                const std::string& file);

  std::vector<Joined> joined_;
  std::map<Key, std::vector<std::size_t>> by_name_;
  std::map<Key, std::vector<std::size_t>> by_bare_name_;
  std::vector<std::string> conflicts_;
  std::vector<std::string> scaled_;
};

}  // namespace rafter::import
