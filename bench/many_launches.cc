// Launches a small kernel many times on the first device, and prints the
// nanoseconds that took and the process's peak memory in KiB.
//
//   many-launches COUNT WAIT_EVERY

#include <sys/resource.h>

#include <CL/opencl.hpp>
#include <chrono>
#include <iostream>
#include <string>

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("usage: COUNT WAIT_EVERY");
  const int count = std::stoi(argv[1]);
  const int wait_every = std::stoi(argv[2]);
  const cl::Context context(CL_DEVICE_TYPE_ALL);
  const cl::CommandQueue queue(context);
  cl::Kernel kernel(
      cl::Program(
          context,
          "kernel void A(global int* a, int b) { a[get_global_id(0)] += b; }",
          true),
      "A");
  const cl::Buffer buffer(context, CL_MEM_READ_WRITE, 1024 * sizeof(int));
  const auto launch = [&](int number) {
    kernel.setArg(0, buffer);
    kernel.setArg(1, number);
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, 1024, 128);
    if (number % wait_every == 0) queue.finish();
  };
  launch(0);
  const auto start = std::chrono::steady_clock::now();
  for (int i = 1; i <= count; ++i) launch(i);
  queue.finish();
  const std::chrono::nanoseconds time =
      std::chrono::steady_clock::now() - start;
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::cout << time.count() << " " << usage.ru_maxrss << "\n";
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
