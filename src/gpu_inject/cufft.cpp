// cuFFT is told the extents when a plan is made, and only the plan when it runs.
#include <map>
#include <mutex>
#include <vector>

#include "gpu_inject/library_calls.h"
#include "gpu_inject/operators.h"

namespace rafter::gpu_inject {
namespace {

struct Plan {
  std::vector<std::int64_t> extents;
  std::int64_t batch = 1;
  const char* in = "";
  const char* out = "";
};

std::mutex plans_mutex;
auto& plans = *new std::map<int, std::string>();

Plan typed(std::vector<std::int64_t> extents, std::int64_t batch, int type) {
  const bool is_double = (type & 0x40) != 0;
  const char* real = is_double ? "f64" : "f32";
  const char* complex = is_double ? "c128" : "c64";
  return {std::move(extents), batch, (type & 0xf) == 0xa ? real : complex,
          (type & 0xf) == 0xc ? real : complex};
}

// Real data has a spectrum of half its last extent.
std::string text_of(const Plan& plan) {
  std::string text;
  for (const char* type : {plan.in, plan.out}) {
    std::vector<std::int64_t> extents = plan.extents;
    if (*plan.in != *plan.out && *type == 'c') extents.back() = extents.back() / 2 + 1;
    extents.insert(extents.begin(), plan.batch);
    text += "\t" + tensor_text(type, extents);
  }
  text += "\t=";
  for (const std::int64_t extent : plan.extents) text += std::to_string(extent) + ",";
  return text;
}

template <class Number>
std::vector<std::int64_t> listed_extents(const Intercepted& call) {
  return {call.pointer<Number>(2), call.pointer<Number>(2) + call.integer(1)};
}

void intercept_planning(const std::string& symbol, Plan (*read)(const Intercepted&)) {
  const bool makes_handle = symbol.starts_with("cufftPlan");
  intercept(symbol, [=](const Intercepted& call) {
    const int status = call.forward();
    if (status != 0) return status;
    const std::scoped_lock lock(plans_mutex);
    plans[makes_handle ? *call.pointer<int>(0) : call.integer(0)] = text_of(read(call));
    return status;
  });
}

}  // namespace

void intercept_cufft() {
  using Call = const Intercepted&;
  for (const std::string start : {"cufftPlan", "cufftMakePlan"}) {
    intercept_planning(start + "1d",
                       [](Call c) { return typed({c.integer(1)}, c.integer(3), c.integer(2)); });
    intercept_planning(start + "2d",
                       [](Call c) { return typed({c.integer(1), c.integer(2)}, 1, c.integer(3)); });
    intercept_planning(start + "3d", [](Call c) {
      return typed({c.integer(1), c.integer(2), c.integer(3)}, 1, c.integer(4));
    });
    intercept_planning(start + "Many", [](Call c) {
      return typed(listed_extents<int>(c), c.integer(10), c.integer(9));
    });
  }
  intercept_planning("cufftMakePlanMany64", [](Call c) {
    return typed(listed_extents<long long>(c), c.wide(10), c.integer(9));
  });
  intercept("cufftDestroy", [](Call call) {
    std::unique_lock lock(plans_mutex);
    plans.erase(call.integer(0));
    lock.unlock();
    return call.forward();
  });
  for (const std::string kind : {"C2C", "R2C", "C2R", "Z2Z", "D2Z", "Z2D"}) {
    intercept_operator("cufftExec" + kind, [](Call call) {
      const std::scoped_lock lock(plans_mutex);
      return plans[call.integer(0)];
    });
  }
}

}  // namespace rafter::gpu_inject
