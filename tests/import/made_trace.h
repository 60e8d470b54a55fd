// Writes a trace as PyTorch's profiler does. Times are in microseconds.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace rafter::test {

// A tensor, or a value as the profiler spells it.
struct Operand {
  std::string type;
  std::vector<long> extents;
  std::string value;
};
inline Operand bf16(std::vector<long> extents) { return {"c10::BFloat16", std::move(extents)}; }
inline Operand f32(std::vector<long> extents) { return {"float", std::move(extents)}; }
inline Operand scalar(std::string value) { return {"Scalar", {}, std::move(value)}; }

class MadeTrace {
 public:
  explicit MadeTrace(const std::string& card = "NVIDIA H100 80GB HBM3");

  // Each returns the event's "args".
  nlohmann::json& event(const char* category, const std::string& name, double start, double length);
  nlohmann::json& op(const std::string& name, const std::vector<Operand>& inputs, double start,
                     double length = 8);
  // A call at `call`, of 2 microseconds, and the kernel that it launches.
  nlohmann::json& launch(const std::string& kernel, double call, double start, double length);
  // An operator whose kernel follows the last one's without a gap.
  MadeTrace& run(const std::string& name, const std::vector<Operand>& inputs, double length = 100,
                 const std::string& kernel = "kernel");

  std::string text() const { return root.dump(); }

  nlohmann::json root;

 private:
  int correlation_ = 0;
  double host_time_ = 0;
  double gpu_time_ = 10;
};

// The first operator's row of that name. Throws if there is none.
nlohmann::json operator_in(const nlohmann::json& report, const std::string& name);
// Null if it is not given.
nlohmann::json advice_in(const nlohmann::json& report, const std::string& id);

}  // namespace rafter::test
