// An OpenCL application for the capture tests. Its argument names what it does,
// and it prints the sums of what it reads back.

#include <sys/wait.h>
#include <unistd.h>

#include <CL/opencl.hpp>
#include <csignal>
#include <iostream>
#include <map>
#include <mutex>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr size_t kItems = 256;
constexpr size_t kBytes = kItems * sizeof(int);

constexpr const char* kSource = R"(
kernel void twice(global int* a) { a[get_global_id(0)] *= 2; }
kernel void add(global const int* a, global const int* b, global int* sum, int more) {
  size_t i = get_global_id(0);
  sum[i] = a[i] + (b ? b[i] : more);
}
kernel void turn(global int* a, local int* room) {
  room[get_local_id(0)] = a[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  a[get_global_id(0)] = room[get_local_size(0) - 1 - get_local_id(0)];
}
kernel void clear(global int* a) { a[get_global_id(0)] = 0; }
kernel void peek(global const int* table, global int* out) {
  out[get_global_id(0)] = table[get_global_id(0) + 1];
}
kernel void shade(read_only image2d_t in, sampler_t sampler, write_only image2d_t out) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  write_imageui(out, at, read_imageui(in, sampler, at + 1) + 1);
}
kernel void vectors(global int4* a) { a[get_global_id(0)] = 7; }
kernel void vectors_in_part(global int4* a) { ((global int*)a)[4 * get_global_id(0)] = 9; })";

struct Application {
  cl::Context context{CL_DEVICE_TYPE_ALL};
  cl::CommandQueue queue{context};
  cl::Program program{context, kSource, true};

  cl::Buffer Ramp(cl_mem_flags flags = CL_MEM_READ_WRITE) const {
    std::vector<int> numbers(kItems);
    std::iota(numbers.begin(), numbers.end(), 0);
    return {context, flags | CL_MEM_COPY_HOST_PTR, kBytes, numbers.data()};
  }

  template <typename... Arguments>
  static cl::Kernel Kernel(const cl::Program& from, const char* name,
                           const Arguments&... arguments) {
    cl::Kernel kernel(from, name);
    cl_uint index = 0;
    (kernel.setArg(index++, arguments), ...);
    return kernel;
  }

  void Launch(const cl::Kernel& kernel, size_t items = kItems) const {
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, items, 16);
  }

  void PrintSum(const cl::Buffer& buffer) const {
    std::vector<int> numbers(kItems);
    queue.enqueueReadBuffer(buffer, CL_TRUE, 0, kBytes, numbers.data());
    std::cout << std::accumulate(numbers.begin(), numbers.end(), 0)
              << std::endl;
  }

  void Repeat() const {
    const cl::Buffer a = Ramp();
    for (const size_t items : {64U, 64U, 64U, 128U, 32U, 16U})
      Launch(Kernel(program, "twice", a), items);
    PrintSum(a);
    Launch(Kernel(program, "clear", a));
    cl::Event event;
    queue.enqueueMarkerWithWaitList(nullptr, &event);
    event.wait();
    cl_ulong time = 0;
    std::cout << queue.getInfo<CL_QUEUE_PROPERTIES>() << " "
              << clGetEventProfilingInfo(event(), CL_PROFILING_COMMAND_END,
                                         sizeof time, &time, nullptr)
              << "\n";
  }

  void Arguments() const {
    cl::Buffer a = Ramp();
    const cl_buffer_region upper{kBytes / 2, kBytes / 2};
    const cl::Buffer half =
        a.createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &upper);
    Launch(Kernel(program, "twice", half), kItems / 2);
    Launch(Kernel(program, "add", a, a, a, 0));
    const cl::Buffer hidden = Ramp(CL_MEM_HOST_NO_ACCESS);
    Launch(Kernel(program, "add", a, hidden, half, 0), kItems / 2);
    cl::Kernel add = Kernel(program, "add", a, a, a, 7);
    add.setArg(1, sizeof(cl_mem), nullptr);
    queue.enqueueNDRangeKernel(add, 5, 100, cl::NullRange);
    Launch(Kernel(program, "turn", a, cl::Local(16 * sizeof(int))));
    PrintSum(a);

    std::vector<int> host(kItems);
    const cl::Buffer mapped(context, CL_MEM_USE_HOST_PTR, kBytes, host.data());
    auto* numbers = static_cast<int*>(
        queue.enqueueMapBuffer(mapped, CL_TRUE, CL_MAP_WRITE, 0, kBytes));
    std::fill_n(numbers, kItems, 3);
    queue.enqueueUnmapMemObject(mapped, numbers);
    Launch(Kernel(program, "twice", mapped));
    PrintSum(mapped);

    const cl::ImageFormat format(CL_RGBA, CL_UNSIGNED_INT8);
    const cl::Image2D in(context, CL_MEM_COPY_HOST_PTR, format, 16, 16, 0,
                         host.data());
    const cl::Image2D out(context, CL_MEM_WRITE_ONLY, format, 16, 16);
    const cl::Sampler sampler(context, CL_FALSE, CL_ADDRESS_CLAMP,
                              CL_FILTER_NEAREST);
    queue.enqueueNDRangeKernel(Kernel(program, "shade", in, sampler, out),
                               cl::NullRange, {16, 16});
    queue.finish();
  }

  // The test writes the headers that these programs include.
  void Builds() const {
    const cl::Buffer a = Ramp();
    const cl::Program parts(
        context, cl::Program::Sources{
                     "#include <outer.h>\nkernel void parts(global int* a) {",
                     " a[get_global_id(0)] += OUTER + GIVEN; }"});
    parts.build(" -I include -D GIVEN=100 ");
    Launch(Kernel(parts, "parts", a));

    const cl::Program header(context, "int step_of(int x);\n");
    const cl::Program caller(context,
                             "#define EXTRA 3\n"
                             "#include \"given.h\"\nkernel void linked(global "
                             "int* a) { a[get_global_id(0)] += step_of(N); }");
    const cl::Program callee(context,
                             "#ifndef EXTRA\n#define EXTRA 50\n#endif\n"
                             "int step_of(int x) { return x * N + EXTRA; }");
    const char* name = "given.h";
    clCompileProgram(caller(), 0, nullptr, "-DN=2", 1, &header(), &name,
                     nullptr, nullptr);
    callee.compile("-DN=5");
    Launch(Kernel(cl::linkProgram(caller, callee), "linked", a));

    const cl::Program cached(context, context.getInfo<CL_CONTEXT_DEVICES>(),
                             program.getInfo<CL_PROGRAM_BINARIES>());
    cached.build();
    Launch(Kernel(cached, "twice", a));
    PrintSum(a);
  }

  // Takes a binary from stdin, so that the layer has never seen its source.
  void Unreplayable() const {
    const cl::Buffer a = Ramp();
    std::vector<unsigned char> binary(
        (std::istreambuf_iterator<char>(std::cin)), {});
    const cl::Program foreign(context, context.getInfo<CL_CONTEXT_DEVICES>(),
                              {binary});
    foreign.build();
    Launch(Kernel(foreign, "twice", a));
    void* shared = clSVMAlloc(context(), CL_MEM_READ_WRITE, kBytes, 0);
    const cl::Kernel clear(program, "clear");
    clSetKernelArgSVMPointer(clear(), 0, shared);
    Launch(clear);
    queue.finish();
    clSVMFree(context(), shared);
  }

  void PrintBinary() const {
    const std::vector<unsigned char> binary =
        program.getInfo<CL_PROGRAM_BINARIES>().at(0);
    std::cout << std::string(binary.begin(), binary.end());
  }

  // Nothing can run until the last line but two.
  void Gated() const {
    const cl::CommandQueue loose(context,
                                 CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    const cl::Buffer a = Ramp();
    const cl::Buffer b = Ramp();
    cl::UserEvent gate(context);
    std::vector<cl::Event> after = {gate};
    for (const cl::Kernel& kernel :
         {Kernel(program, "twice", a), Kernel(program, "add", a, b, a, 0)}) {
      cl::Event event;
      loose.enqueueNDRangeKernel(kernel, cl::NullRange, kItems, 16, &after,
                                 &event);
      after = {event};
    }
    gate.setStatus(CL_COMPLETE);
    loose.finish();
    PrintSum(a);
  }

  // A callback waits for a lock that is held during the next launch.
  void Locked() const {
    const cl::Buffer a = Ramp();
    static std::mutex mutex;
    {
      const std::scoped_lock lock(mutex);
      cl::UserEvent gate(context);
      const std::vector<cl::Event> after = {gate};
      cl::Event event;
      queue.enqueueNDRangeKernel(Kernel(program, "twice", a), cl::NullRange,
                                 kItems, 16, &after, &event);
      event.setCallback(CL_COMPLETE, [](cl_event, cl_int, void*) {
        const std::scoped_lock again(mutex);
      });
      gate.setStatus(CL_COMPLETE);
      Launch(Kernel(program, "add", a, a, a, 0));
    }
    PrintSum(a);
  }

  // The runtime refuses a second build, and the first three launches.
  void Refused() const {
    const cl::Buffer a = Ramp();
    const cl::Program set(
        context, "kernel void set(global int* a) { a[get_global_id(0)] = V; }");
    set.build("-DV=1");
    const cl::Kernel first(set, "set");
    std::cout << clBuildProgram(set(), 0, nullptr, "-DV=2", nullptr, nullptr)
              << "\n";
    const cl::Kernel kernel = Kernel(set, "set", a);
    for (const size_t items : {1U << 20U, 1U << 21U, 1U << 22U})
      std::cout << clEnqueueNDRangeKernel(queue(), kernel(), 1, nullptr, &items,
                                          &items, 0, nullptr, nullptr)
                << "\n";
    Launch(kernel);
    PrintSum(a);
  }

  void Threads() const {
    std::vector<std::jthread> threads;
    threads.reserve(4);
    while (threads.size() < 4) {
      threads.emplace_back([this] {
        const cl::CommandQueue own(context);
        const cl::Buffer a = Ramp();
        const cl::Kernel kernel = Kernel(program, "twice", a);
        for (int i = 0; i < 500; ++i)
          own.enqueueNDRangeKernel(kernel, cl::NullRange, kItems, 16);
        own.finish();
      });
    }
  }

  void Pipeline() const {
    const cl::Buffer a = Ramp();
    const cl::Buffer b = Ramp();
    const cl::Program other(
        context,
        "kernel void twice(global int* a) { a[get_global_id(0)] += 9; }", true);
    Launch(Kernel(program, "clear", b));
    Launch(Kernel(program, "twice", a));
    Launch(Kernel(other, "twice", a));
    const std::vector<int> ones(kItems, 1);
    queue.enqueueWriteBuffer(b, CL_TRUE, 0, kBytes, ones.data());
    Launch(Kernel(program, "add", a, b, a, 0));
    PrintSum(a);
  }

  void Overrun() const {
    const cl::Buffer table = Ramp();
    const cl::Buffer out = Ramp();
    // The table is the first half of a longer buffer, so the device is safe.
    const cl_buffer_region lower{0, kBytes / 2};
    const cl::Buffer part = cl::Buffer(table).createSubBuffer(
        0, CL_BUFFER_CREATE_TYPE_REGION, &lower);
    Launch(Kernel(program, "peek", part, out), kItems / 2);
    // These end within their last vector, of which one kernel writes only what
    // there is.
    const cl_buffer_region odd{0, 17 * sizeof(int)};
    const cl::Buffer vectors =
        cl::Buffer(out).createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &odd);
    for (const char* name : {"vectors", "vectors_in_part"})
      queue.enqueueNDRangeKernel(Kernel(program, name, vectors), cl::NullRange,
                                 5, 1);
    queue.finish();
  }

  void Hang() const {
    const cl::Buffer a = Ramp();
    for (int i = 0; i < 5; ++i) Launch(Kernel(program, "twice", a));
    PrintSum(a);
    pause();
  }
};

}  // namespace

int main(int argc, char** argv) try {
  const std::map<std::string, void (Application::*)() const> parts = {
      {"repeat", &Application::Repeat},
      {"arguments", &Application::Arguments},
      {"builds", &Application::Builds},
      {"unreplayable", &Application::Unreplayable},
      {"binary", &Application::PrintBinary},
      {"gated", &Application::Gated},
      {"locked", &Application::Locked},
      {"refused", &Application::Refused},
      {"threads", &Application::Threads},
      {"pipeline", &Application::Pipeline},
      {"overrun", &Application::Overrun},
      {"hang", &Application::Hang}};
  (Application().*parts.at(argv[argc - 1]))();
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
