// SQL that can only read a profile, and that ends.
#pragma once

#include "model/grid.h"
#include "store/database.h"

namespace rafter::query {

class Engine {
 public:
  explicit Engine(store::Database database);

  // One SELECT. Throws Error, whose cause is SQLite's or a limit.
  Grid run(const std::string& sql) const;

 private:
  store::Database database_;
};

}  // namespace rafter::query
