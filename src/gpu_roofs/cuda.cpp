// NVIDIA's driver, loaded at run time. Its few types are plain, so no header is needed.
#include <fmt/format.h>

#include <array>
#include <bit>
#include <filesystem>

#include "base/install.h"
#include "base/library.h"
#include "gpu_roofs/accelerator.h"

namespace rafter::gpu_roofs {
namespace {

constexpr int clock_attribute = 13;
constexpr int units_attribute = 16;
constexpr int l2_attribute = 38;

class Cuda : public Accelerator {
 public:
  Cuda(Library driver, int device) : driver_(driver), device_(device) {
    const std::string image = injected_file("roofs.fatbin");
    if (!std::filesystem::exists(image))
      throw Error(ExitStatus::own_failure, "this Rafter was built without nvcc",
                  "build it again with the CUDA toolkit");
    void* context = nullptr;
    call("cuDevicePrimaryCtxRetain", &context, device);
    call("cuCtxSetCurrent", context);
    call("cuModuleLoad", &module_, image.c_str());
    units = attribute(units_attribute);
    clock_hz = 1e3 * attribute(clock_attribute);
    l2_bytes = attribute(l2_attribute);
    std::size_t free = 0;
    std::size_t all = 0;
    call("cuMemGetInfo_v2", &free, &all);
    buffer_bytes = std::bit_floor(std::min<std::size_t>(free / 3, std::size_t{1} << 31));
    call("cuMemAlloc_v2", &input_, buffer_bytes);
    call("cuMemAlloc_v2", &output_, buffer_bytes);
    call("cuMemAllocHost_v2", &pinned_, transfer_bytes);
  }
  Cuda(const Cuda&) = delete;
  // The last release frees all that the context holds.
  ~Cuda() override { release_(device_); }

  bool has(const std::string& kernel) override {
    void* function = nullptr;
    return driver_.call("cuModuleGetFunction", &function, module_, kernel.c_str()) == 0;
  }
  void write(std::span<const std::uint32_t> words, bool to_output) override {
    call("cuMemcpyHtoD_v2", to_output ? output_ : input_, words.data(), words.size_bytes());
  }
  std::vector<std::uint32_t> read(std::size_t words) override {
    std::vector<std::uint32_t> values(words);
    call("cuMemcpyDtoH_v2", values.data(), output_, 4 * words);
    return values;
  }

  void run(const Launch& launch, int times) override {
    void* function = nullptr;
    call("cuModuleGetFunction", &function, module_, launch.kernel.c_str());
    std::array<const void*, 4> parameters{&input_, &output_, &launch.count, &launch.repeats};
    auto* start =
        driver_.function<int(void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                             unsigned, void*, const void**, void**)>("cuLaunchKernel");
    for (int time = 0; time < times; ++time)
      check("cuLaunchKernel", start(function, launch.blocks, 1, 1, launch.lanes, 1, 1, 0, nullptr,
                                    parameters.data(), nullptr));
    call("cuCtxSynchronize");
  }
  void copy(std::size_t bytes, int times) override {
    for (int time = 0; time < times; ++time) call("cuMemcpyDtoD_v2", output_, input_, bytes);
    call("cuCtxSynchronize");
  }
  void transfer(bool to_device, int times) override {
    for (int time = 0; time < times; ++time) {
      to_device ? call("cuMemcpyHtoD_v2", output_, pinned_, transfer_bytes)
                : call("cuMemcpyDtoH_v2", pinned_, output_, transfer_bytes);
    }
    call("cuCtxSynchronize");
  }

 private:
  void check(const char* name, int status) const {
    if (status == 0) return;
    const char* reason = "an unknown error";
    driver_.call("cuGetErrorString", status, &reason);
    throw Error(ExitStatus::own_failure,
                fmt::format("{} failed: {}", name, reason != nullptr ? reason : ""),
                "see that the GPU is free, and its driver as new as CUDA 13");
  }
  void call(const char* name, auto... arguments) const {
    check(name, driver_.call(name, arguments...));
  }
  int attribute(int which) const {
    int value = 0;
    call("cuDeviceGetAttribute", &value, which, device_);
    return value;
  }

  Library driver_;
  int (*release_)(int) = driver_.function<int(int)>("cuDevicePrimaryCtxRelease_v2");
  int device_;
  void* module_ = nullptr;
  std::uint64_t input_ = 0;
  std::uint64_t output_ = 0;
  void* pinned_ = nullptr;
};

}  // namespace

std::vector<Found> cuda_devices() {
  const Library driver("libcuda.so.1");
  int count = 0;
  if (!driver || driver.call("cuInit", 0U) != 0 || driver.call("cuDeviceGetCount", &count) != 0)
    return {};
  std::vector<Found> found;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    int device = 0;
    std::array<char, 256> name{};
    if (driver.call("cuDeviceGet", &device, ordinal) != 0 ||
        driver.call("cuDeviceGetName", name.data(), 255, device) != 0)
      continue;
    found.push_back({name.data(), [=] { return std::make_unique<Cuda>(driver, device); }});
  }
  return found;
}

}  // namespace rafter::gpu_roofs
