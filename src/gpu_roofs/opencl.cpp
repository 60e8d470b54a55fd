// Any accelerator that the OpenCL loader knows.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <fmt/format.h>

#include <array>
#include <bit>
#include <fstream>
#include <map>
#include <sstream>

#include "base/install.h"
#include "base/library.h"
#include "base/text.h"
#include "gpu_roofs/accelerator.h"

#define OPENCL(name) loader_.function<decltype(name)>(#name)

namespace rafter::gpu_roofs {
namespace {

constexpr cl_uint nvidia = 0x10de;

void check(cl_int status, const char* what) {
  if (status != CL_SUCCESS)
    throw Error(ExitStatus::own_failure,
                fmt::format("OpenCL could not {} (error {})", what, status),
                "check its driver with clinfo");
}

template <class Value>
Value fact_of(const Library& loader_, cl_device_id device,
              cl_device_info which) {  // NOLINT(*-identifier-naming): for OPENCL
  Value value{};
  OPENCL(clGetDeviceInfo)(device, which, sizeof value, &value, nullptr);
  return value;
}

class OpenCl : public Accelerator {
 public:
  OpenCl(Library loader, cl_device_id device) : loader_(loader) {
    units = static_cast<int>(fact_of<cl_uint>(loader, device, CL_DEVICE_MAX_COMPUTE_UNITS));
    clock_hz = 1e6 * fact_of<cl_uint>(loader, device, CL_DEVICE_MAX_CLOCK_FREQUENCY);
    // Some drivers give the size of L1 here.
    l2_bytes = std::max<cl_ulong>(
        fact_of<cl_ulong>(loader, device, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE), 2 << 20);
    const bool is_cpu =
        fact_of<cl_device_type>(loader, device, CL_DEVICE_TYPE) == CL_DEVICE_TYPE_CPU;
    buffer_bytes = std::bit_floor(
        std::min<cl_ulong>({fact_of<cl_ulong>(loader, device, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
                            fact_of<cl_ulong>(loader, device, CL_DEVICE_GLOBAL_MEM_SIZE) / 4,
                            is_cpu ? 1UL << 27 : 1UL << 31}));
    cl_int status = 0;
    context_ = own(OPENCL(clCreateContext)(nullptr, 1, &device, nullptr, nullptr, &status),
                   OPENCL(clReleaseContext));
    check(status, "open the device");
    queue_ = own(OPENCL(clCreateCommandQueue)(context_, device, 0, &status),
                 OPENCL(clReleaseCommandQueue));
    check(status, "make a queue");
    std::ostringstream file;
    file << std::ifstream(data_file("gpu/roofs.cl")).rdbuf();
    const std::string text = file.str();
    const char* source = text.c_str();
    program_ = own(OPENCL(clCreateProgramWithSource)(context_, 1, &source, nullptr, &status),
                   OPENCL(clReleaseProgram));
    check(OPENCL(clBuildProgram)(program_, 1, &device, "-w", nullptr, nullptr),
          "compile the kernels");
    input_ = buffer(CL_MEM_READ_WRITE, buffer_bytes);
    output_ = buffer(CL_MEM_READ_WRITE, buffer_bytes);
    pinned_ = OPENCL(clEnqueueMapBuffer)(queue_, buffer(CL_MEM_ALLOC_HOST_PTR, transfer_bytes),
                                         CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, transfer_bytes, 0,
                                         nullptr, nullptr, &status);
    check(status, "pin memory");
  }

  bool has(const std::string& kernel) override {
    if (!kernels_.contains(kernel))
      kernels_[kernel] =
          own(OPENCL(clCreateKernel)(program_, kernel.c_str(), nullptr), OPENCL(clReleaseKernel));
    return kernels_[kernel] != nullptr;
  }
  void write(std::span<const std::uint32_t> words, bool to_output) override {
    check(OPENCL(clEnqueueWriteBuffer)(queue_, to_output ? output_ : input_, CL_TRUE, 0,
                                       words.size_bytes(), words.data(), 0, nullptr, nullptr),
          "write");
  }
  std::vector<std::uint32_t> read(std::size_t words) override {
    std::vector<std::uint32_t> values(words);
    read_into(values.data(), 4 * words);
    return values;
  }

  void run(const Launch& launch, int times) override {
    cl_kernel kernel = has(launch.kernel) ? kernels_[launch.kernel] : nullptr;
    const std::array<std::pair<std::size_t, const void*>, 4> parameters{{{sizeof(void*), &input_},
                                                                         {sizeof(void*), &output_},
                                                                         {4, &launch.count},
                                                                         {4, &launch.repeats}}};
    for (cl_uint index = 0; const auto& [size, value] : parameters)
      check(OPENCL(clSetKernelArg)(kernel, index++, size, value), "set a parameter");
    const std::size_t lanes = launch.lanes;
    const std::size_t threads = lanes * launch.blocks;
    auto* start = OPENCL(clEnqueueNDRangeKernel);
    for (int time = 0; time < times; ++time)
      check(start(queue_, kernel, 1, nullptr, &threads, &lanes, 0, nullptr, nullptr),
            "launch a kernel");
    check(OPENCL(clFinish)(queue_), "run a kernel");
  }
  void copy(std::size_t bytes, int times) override {
    for (int time = 0; time < times; ++time)
      check(OPENCL(clEnqueueCopyBuffer)(queue_, input_, output_, 0, 0, bytes, 0, nullptr, nullptr),
            "copy");
    check(OPENCL(clFinish)(queue_), "copy");
  }
  void transfer(bool to_device, int times) override {
    for (int time = 0; time < times; ++time)
      to_device ? write({static_cast<std::uint32_t*>(pinned_), transfer_bytes / 4}, true)
                : read_into(pinned_, transfer_bytes);
  }

 private:
  template <class Handle>
  Handle own(Handle handle, cl_int (*release)(Handle)) {
    if (handle != nullptr) owned_.emplace_back(handle, release);
    return handle;
  }
  cl_mem buffer(cl_mem_flags flags, std::size_t bytes) {
    cl_int status = 0;
    cl_mem memory = own(OPENCL(clCreateBuffer)(context_, flags, bytes, nullptr, &status),
                        OPENCL(clReleaseMemObject));
    check(status, "allocate memory");
    return memory;
  }
  void read_into(void* to, std::size_t bytes) {
    check(OPENCL(clEnqueueReadBuffer)(queue_, output_, CL_TRUE, 0, bytes, to, 0, nullptr, nullptr),
          "read");
  }

  Library loader_;
  std::vector<std::shared_ptr<void>> owned_;
  cl_context context_;
  cl_command_queue queue_;
  cl_program program_;
  cl_mem input_;
  cl_mem output_;
  void* pinned_;
  std::map<std::string, cl_kernel> kernels_;
};

}  // namespace

std::vector<Found> opencl_devices(bool with_cpus, bool with_nvidia) {
  const Library loader_("libOpenCL.so.1");  // NOLINT(*-identifier-naming): for OPENCL
  std::array<cl_platform_id, 16> platforms{};
  cl_uint count = 0;
  if (!loader_ ||
      OPENCL(clGetPlatformIDs)(platforms.size(), platforms.data(), &count) != CL_SUCCESS)
    return {};
  std::vector<Found> found;
  for (cl_platform_id platform : platforms) {
    std::array<cl_device_id, 64> devices{};
    const cl_device_type types =
        CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR | (with_cpus ? CL_DEVICE_TYPE_CPU : 0);
    if (platform == nullptr || OPENCL(clGetDeviceIDs)(platform, types, devices.size(),
                                                      devices.data(), &count) != CL_SUCCESS)
      continue;
    for (cl_device_id device :
         std::span(devices).first(std::min<std::size_t>(count, devices.size()))) {
      if (!with_nvidia && fact_of<cl_uint>(loader_, device, CL_DEVICE_VENDOR_ID) == nvidia)
        continue;
      found.push_back(
          {std::string(
               trimmed(fact_of<std::array<char, 1024>>(loader_, device, CL_DEVICE_NAME).data())),
           [=] { return std::make_unique<OpenCl>(loader_, device); }});
    }
  }
  return found;
}

}  // namespace rafter::gpu_roofs
