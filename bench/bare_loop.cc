// bare-loop SOURCE ITEMS
//
// Prints the median time, in nanoseconds, of the kernel `A(a, b, c)` in SOURCE
// on the first OpenCL device, as a plain program would measure it: launches are
// queued back to back on three buffers of floats. It shares no code with
// clharvest, whose hot times bench/timing_modes.py sets against it.

#include <CL/opencl.hpp>
#include <algorithm>
#include <cstdio>
#include <fstream>
#include <sstream>
#include <vector>

namespace {

constexpr size_t kGroupItems = 128;
constexpr size_t kWarmUpRuns = 50;
constexpr size_t kTimedRuns = 101;

cl_ulong MedianTime(const std::string& source, size_t items) {
  std::vector<cl::Device> devices;
  cl::Platform::getDefault().getDevices(CL_DEVICE_TYPE_ALL, &devices);
  const cl::Context context(devices.at(0));
  const cl::CommandQueue queue(context, CL_QUEUE_PROFILING_ENABLE);
  cl::Kernel kernel(cl::Program(context, source, true), "A");
  const std::vector<float> content(items, 0.5F);
  std::vector<cl::Buffer> buffers;
  for (cl_uint i = 0; i < 3; ++i) {
    const size_t bytes = items * sizeof(float);
    kernel.setArg(i, buffers.emplace_back(context, CL_MEM_READ_WRITE, bytes));
    queue.enqueueWriteBuffer(buffers.back(), CL_TRUE, 0, bytes, content.data());
  }
  std::vector<cl::Event> events(kWarmUpRuns + kTimedRuns);
  for (cl::Event& event : events) {
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, items, kGroupItems,
                               nullptr, &event);
  }
  queue.finish();
  std::vector<cl_ulong> times;
  for (size_t i = kWarmUpRuns; i < events.size(); ++i) {
    times.push_back(events[i].getProfilingInfo<CL_PROFILING_COMMAND_END>() -
                    events[i].getProfilingInfo<CL_PROFILING_COMMAND_START>());
  }
  std::ranges::sort(times);
  return times[kTimedRuns / 2];
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("usage: bare-loop SOURCE ITEMS");
  std::ostringstream source;
  source << std::ifstream(argv[1]).rdbuf();
  std::puts(
      std::to_string(MedianTime(source.str(), std::stoul(argv[2]))).c_str());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
