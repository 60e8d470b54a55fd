#include "made_trace.h"

namespace rafter::test {

using nlohmann::json;

MadeTrace::MadeTrace(const std::string& card) {
  root["deviceProperties"][0] = {{"id", 0}, {"name", card}};
}

json& MadeTrace::event(const char* category, const std::string& name, double start, double length) {
  root["traceEvents"].push_back({{"ph", "X"},
                                 {"cat", category},
                                 {"name", name},
                                 {"pid", 1},
                                 {"tid", 1},
                                 {"ts", start},
                                 {"dur", length}});
  return root["traceEvents"].back()["args"] = json::object();
}

json& MadeTrace::op(const std::string& name, const std::vector<Operand>& inputs, double start,
                    double length) {
  json& arguments = event("cpu_op", name, start, length);
  for (const Operand& input : inputs) {
    arguments["Input type"].push_back(input.type);
    arguments["Input Dims"].push_back(input.extents);
    arguments["Concrete Inputs"].push_back(input.value);
  }
  return arguments;
}

json& MadeTrace::launch(const std::string& kernel, double call, double start, double length) {
  event("cuda_runtime", "cudaLaunchKernel", call, 2)["correlation"] = ++correlation_;
  return event("kernel", kernel, start, length) = {
             {"correlation", correlation_}, {"device", 0}, {"stream", 7}};
}

MadeTrace& MadeTrace::run(const std::string& name, const std::vector<Operand>& inputs,
                          double length, const std::string& kernel) {
  op(name, inputs, host_time_);
  launch(kernel, host_time_ + 2, gpu_time_, length);
  host_time_ += 10;
  gpu_time_ += length;
  return *this;
}

json operator_in(const json& report, const std::string& name) {
  for (const json& row : report["kernels"]) {
    if (row["kind"] == "operator" && row["name"] == name) return row;
  }
  throw std::runtime_error("there is no operator " + name);
}

json advice_in(const json& report, const std::string& id) {
  for (const json& advice : report["fix_first"]) {
    if (advice["id"] == id) return advice;
  }
  return {};
}

}  // namespace rafter::test
