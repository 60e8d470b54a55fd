// What the benchmarks need of CUDA or OpenCL. Every member throws Error.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace rafter::gpu_roofs {

struct Launch {
  std::string kernel;  // of data/gpu/roofs.cl
  std::uint32_t blocks = 1;
  std::uint32_t lanes = 1;  // in each block
  std::uint32_t count = 0;
  std::uint32_t repeats = 1;
};

// It has one input and one output, of `buffer_bytes` each.
class Accelerator {
 public:
  virtual ~Accelerator() = default;

  virtual bool has(const std::string& kernel) = 0;
  virtual void write(std::span<const std::uint32_t> words, bool to_output) = 0;
  virtual std::vector<std::uint32_t> read(std::size_t words) = 0;
  // Each returns when all is done.
  virtual void run(const Launch& launch, int times) = 0;
  virtual void copy(std::size_t bytes, int times) = 0;   // by the driver, from input to output
  virtual void transfer(bool to_device, int times) = 0;  // `transfer_bytes` of pinned memory

  static constexpr std::size_t transfer_bytes = 32 << 20;
  int units = 1;
  double clock_hz = 0;
  std::size_t l2_bytes = 0;
  std::size_t buffer_bytes = 0;  // a power of two
};

struct Found {
  std::string name;
  std::function<std::unique_ptr<Accelerator>()> open;
};

std::vector<Found> cuda_devices();
std::vector<Found> opencl_devices(bool with_cpus, bool with_nvidia);

}  // namespace rafter::gpu_roofs
