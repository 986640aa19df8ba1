#include "driver/driver.h"

#include <algorithm>

#include "base/launch_size.h"
#include "base/scalar_type.h"
#include "base/statistics.h"
#include "base/strings.h"
#include "base/version.h"
#include "driver/launch_spec.h"
#include "driver/verdict.h"

namespace clharvest {
namespace {

// Bounds what a runtime's leaks and caches can grow to.
constexpr int kUsesPerWorker = 500;

worker::DriverRequest BuildRequestFor(const Task& task, const Limits& limits) {
  worker::DriverRequest request;
  worker::BuildRequest& build = *request.mutable_build();
  *build.mutable_program() = task.program;
  build.set_max_log_bytes(limits.log_bytes);
  for (const KernelTask& kernel : task.kernels) {
    if (!kernel.signature) continue;
    for (const v1::Argument& argument : kernel.signature->arguments()) {
      // An anonymous type's name holds a parenthesis, and cannot be spelled.
      const std::string& name = argument.type_name();
      if (ElementBytes(argument) != 0 && !ParseVectorType(name) &&
          name != "void" && name.find('(') == std::string::npos) {
        (*build.mutable_type_sizes())[name] = ElementBytes(argument);
      }
    }
  }
  return request;
}

void SetTimes(const worker::Timings& timings, v1::Result& result) {
  std::vector<int64_t> kernel_times;
  std::vector<int64_t> transfer_times;
  for (const v1::Sample& sample : timings.samples()) {
    kernel_times.push_back(sample.kernel_time_ns());
    transfer_times.push_back(sample.transfer_time_ns());
  }
  const Summary kernel = Summarize(kernel_times);
  result.set_kernel_time_ns(kernel.mean);
  result.set_kernel_time_median_ns(kernel.median);
  result.set_kernel_time_min_ns(kernel.minimum);
  if (kernel.standard_deviation) {
    result.set_kernel_time_stddev_ns(*kernel.standard_deviation);
  }
  result.set_transfer_time_ns(Summarize(transfer_times).mean);
  result.set_run_count(timings.samples_size());
  result.set_dropped_samples(timings.dropped_samples());
  result.set_clock(v1::Result::START_TO_END);
  result.set_transferred_bytes(TransferredBytes(result.plan()));
}

// One task from start to end, in as many workers as it takes.
class TaskRun {
 public:
  struct Context {
    const v1::Device& device;
    const DeviceAddress& address;
    const Task& task;
    const ResultSink& sink;
    const Limits& limits;
    Turnstile& machine;
    IdlePool<CheckerProcess>& idle_checkers;
    const std::stop_token& stop;
  };

  // `worker` may be null, and is replaced as needed.
  TaskRun(const Context& context, std::unique_ptr<DeviceWorker>& worker)
      : in_(context),
        worker_(worker),
        checker_(context.task.program, context.limits, context.idle_checkers),
        launch_digest_(SpecDigest(context.task.launch)) {}

  StatusOr<std::vector<std::string>> Run() {
    ASSIGN_OR_RETURN(const std::optional<Verdict> failure, EnsureBuilt());
    // A later worker may fail where this one did not, so keep its answer.
    const worker::BuildReport report = report_;
    for (const KernelTask& kernel : in_.task.kernels) {
      RETURN_IF_ERROR(failure ? FailBuild(kernel, *failure)
                              : RunKernel(kernel, report));
    }
    std::vector<std::string> names;
    for (const auto& built : report.kernels()) names.push_back(built.name());
    return names;
  }

 private:
  // An earlier kernel can damage a worker without crashing it. A failure that
  // this could explain is blamed on nothing until a fresh worker shows it too.
  bool MayBeInherited(const Verdict& failure, int own_uses) const {
    return failure.outcome != v1::DRIVER_TIMEOUT && worker_->uses() > own_uses;
  }

  // Leaves a healthy worker that holds the program, or says why there is none.
  StatusOr<std::optional<Verdict>> EnsureBuilt() {
    if (built_ && worker_->healthy()) return std::nullopt;
    built_ = false;
    ASSIGN_OR_RETURN(const auto pass, in_.machine.Enter(in_.stop));
    while (true) {
      if (worker_ == nullptr || !worker_->healthy()) {
        worker_.reset();
        ASSIGN_OR_RETURN(worker_, DeviceWorker::Start(in_.device, in_.address,
                                                      in_.limits, in_.stop));
      }
      ASSIGN_OR_RETURN(const Answer answer,
                       worker_->Ask(BuildRequestFor(in_.task, in_.limits),
                                    in_.task.build_timeout, in_.stop));
      if (answer.failure && MayBeInherited(*answer.failure, 1)) continue;
      if (answer.failure) return answer.failure;
      report_ = answer.reply.build();
      complaint_ = answer.complaint.empty() ? "" : "\n" + answer.complaint;
      built_ = report_.built();
      if (built_) return std::nullopt;
      return Verdict{v1::PROGRAM_COMPILATION_FAILURE, report_.log()};
    }
  }

  Status FailBuild(const KernelTask& kernel, const Verdict& failure) {
    v1::Result result = NewResult(kernel);
    result.set_phase(v1::Result::BUILD);
    if (failure.outcome == v1::PROGRAM_COMPILATION_FAILURE) {
      return Emit(result, failure);
    }
    for (const v1::DynamicParams& size : kernel.sizes) {
      RETURN_IF_ERROR(Emit(AtSize(result, size), failure));
    }
    return OkStatus();
  }

  Status RunKernel(const KernelTask& kernel,
                   const worker::BuildReport& report) {
    v1::Result result = NewResult(kernel);
    if (report.kernels().empty()) {
      return Emit(result, {v1::NO_KERNELS, "the program holds no kernel"});
    }
    if (kernel.name.empty()) return OkStatus();
    const auto built = std::find_if(
        report.kernels().begin(), report.kernels().end(),
        [&](const auto& other) { return other.name() == kernel.name; });
    if (built == report.kernels().end()) {
      return Emit(result, {v1::NO_KERNELS,
                           "as this device builds it, the "
                           "program holds no such kernel"});
    }
    if (!built->opencl_error().empty()) {
      return FailBuild(kernel,
                       {v1::CL_ERROR, built->opencl_error() + complaint_});
    }
    result.set_work_item_local_mem_size(built->local_memory_bytes());
    result.set_work_item_private_mem_size(built->private_memory_bytes());
    const std::optional<v1::Signature> signature =
        ChooseSignature(kernel.signature, *built, report);
    if (!signature) {
      return Emit(result, {v1::UNSUPPORTED_ARGUMENTS,
                           "neither the front end nor the runtime can say what "
                           "the arguments are on this device"});
    }
    if (const auto refusal = RefuseSignature(*signature, in_.task.inputs)) {
      return Emit(result, *refusal);
    }
    worker::PlanRequest request;
    request.set_kernel_name(kernel.name);
    *request.mutable_signature() = *signature;
    request.set_inputs(in_.task.inputs);
    request.set_seed(in_.task.seed);
    request.set_max_launch_bytes(in_.limits.launch_bytes);
    // The job has tried this already, but only with the front end's signature.
    const auto bound = BindSpec(in_.task.launch, kernel.name, *signature);
    if (bound.ok()) *request.mutable_launch() = *bound;
    for (const v1::DynamicParams& size : kernel.sizes) {
      *request.mutable_size() = size;
      RETURN_IF_ERROR(
          bound.ok() ? PlanAndRun(request, *built, AtSize(result, size))
                     : Emit(AtSize(result, size), {v1::INVALID_DYNAMIC_PARAMS,
                                                   MessageOf(bound.status())}));
    }
    return OkStatus();
  }

  StatusOr<worker::Planned> Plan(const worker::PlanRequest& request) {
    ASSIGN_OR_RETURN(const auto pass, in_.machine.Enter(in_.stop));
    return checker_.Plan(request, in_.stop);
  }

  Status PlanAndRun(const worker::PlanRequest& request,
                    const worker::BuiltKernel& built, v1::Result result) {
    ASSIGN_OR_RETURN(const worker::Planned planned, Plan(request));
    if (!planned.misfit().empty()) {
      return Emit(result, {v1::INVALID_DYNAMIC_PARAMS, planned.misfit()});
    }
    const v1::LaunchPlan& plan = *result.mutable_plan() = planned.plan();
    // The kernel or the launch spec may have set the group's size.
    result.set_wgsize(ShapeVolume(plan.local_shape()));
    if (const auto refusal = RefusePlan(plan, built, in_.device, in_.limits)) {
      return Emit(result, *refusal);
    }
    RecordCheck(result);
    if (!plan.check().invalid_access().empty()) {
      return Emit(result, {v1::OUT_OF_BOUNDS, plan.check().invalid_access()});
    }
    return RunLaunch(result, built.runtime_name());
  }

  Status RunLaunch(const v1::Result& planned, const std::string& runtime_name) {
    while (true) {
      v1::Result result = planned;
      ASSIGN_OR_RETURN(const std::optional<Verdict> unbuilt, EnsureBuilt());
      if (unbuilt && unbuilt->outcome == v1::PROGRAM_COMPILATION_FAILURE) {
        return Unavailable("{} built a program once but not again: {}",
                           in_.device.name(), unbuilt->detail);
      }
      if (unbuilt) {
        result.set_phase(v1::Result::BUILD);
        return Emit(result, *unbuilt);
      }
      std::vector<v1::Sample> samples;
      ASSIGN_OR_RETURN(const Verdict verdict,
                       CheckAndTime(runtime_name, result, samples));
      if (worker_->healthy() || !MayBeInherited(verdict, 2)) {
        return Emit(result, verdict, samples);
      }
    }
  }

  StatusOr<Verdict> CheckAndTime(const std::string& runtime_name,
                                 v1::Result& result,
                                 std::vector<v1::Sample>& samples) {
    worker::LaunchRequest launch;
    launch.set_kernel_name(runtime_name);
    *launch.mutable_plan() = result.plan();
    launch.set_runs(in_.task.runs);
    launch.set_inputs(in_.task.inputs);

    worker::DriverRequest request;
    *request.mutable_check() = launch;
    Seconds time_left = in_.task.timeout;
    ASSIGN_OR_RETURN(const Answer checked, Launch(request, time_left));
    result.set_printf_output(checked.printed);
    if (checked.failure) {
      result.set_phase(v1::Result::CHECK);
      return *checked.failure;
    }
    const worker::Observations& seen = checked.reply.observations();
    const Verdict verdict = JudgeOutput(seen, in_.task.inputs);
    if (verdict.outcome == v1::OUT_OF_BOUNDS) {
      // What was written beyond the guard regions may have damaged the worker.
      worker_->Retire();
      return verdict;
    }
    result.set_output_digest(seen.output_digest());
    if (verdict.outcome != v1::PASS) return verdict;

    *request.mutable_time() = launch;
    ASSIGN_OR_RETURN(const Answer timed, Launch(request, time_left));
    if (timed.failure) {
      result.set_phase(v1::Result::TIMING);
      return *timed.failure;
    }
    const worker::Timings& timings = timed.reply.timings();
    if (timings.samples_size() != launch.runs()) {
      return Internal("a worker returned the wrong number of timed runs");
    }
    SetTimes(timings, result);
    samples.assign(timings.samples().begin(), timings.samples().end());
    return verdict;
  }

  // Waiting for the machine does not count against `time_left`.
  StatusOr<Answer> Launch(const worker::DriverRequest& request,
                          Seconds& time_left) {
    ASSIGN_OR_RETURN(const auto pass, request.has_time()
                                          ? in_.machine.EnterAlone(in_.stop)
                                          : in_.machine.Enter(in_.stop));
    const auto start = std::chrono::steady_clock::now();
    StatusOr<Answer> answer = worker_->Ask(request, time_left, in_.stop);
    time_left -= std::chrono::steady_clock::now() - start;
    return answer;
  }

  v1::Result NewResult(const KernelTask& kernel) const {
    v1::Result result;
    result.set_static_features_id(kernel.id);
    result.set_kernel_name(kernel.name);
    result.set_driver(v1::Result::CLDRIVE);
    result.set_opencl_env(in_.device.name());
    result.set_hostname(in_.device.hostname());
    result.set_inputs(in_.task.inputs);
    result.set_clharvest_version(Version());
    return result;
  }

  v1::Result AtSize(v1::Result result, const v1::DynamicParams& size) const {
    result.set_gsize(size.global_size());
    result.set_wgsize(size.local_size());
    result.set_requested_size(SizeName(size));
    result.set_requested_runs(in_.task.runs);
    result.set_seed(in_.task.seed);
    result.set_launch_digest(launch_digest_);
    return result;
  }

  Status Emit(v1::Result result, const Verdict& verdict,
              const std::vector<v1::Sample>& samples = {}) const {
    result.set_outcome(verdict.outcome);
    result.set_detail(verdict.detail);
    if (verdict.outcome == v1::DRIVER_TIMEOUT) {
      const Seconds limit = result.phase() == v1::Result::BUILD
                                ? in_.task.build_timeout
                                : in_.task.timeout;
      result.set_detail(
          fmt::format("after {:g} s, {}", limit.count(), verdict.detail));
    }
    if (result.memory_check() != v1::Result::MEMORY_CHECK_UNSPECIFIED) {
      std::vector<std::string> lines = Remarks(result.plan().check());
      if (!result.detail().empty())
        lines.insert(lines.begin(), result.detail());
      result.set_detail(Join(lines, "\n"));
    }
    return in_.sink(std::move(result), samples);
  }

  Context in_;
  std::unique_ptr<DeviceWorker>& worker_;
  CheckerClient checker_;
  std::string launch_digest_;
  worker::BuildReport report_;
  std::string complaint_;
  // The worker holds this task's program.
  bool built_ = false;
};

}  // namespace

StatusOr<DeviceCatalog> Driver::Devices(const std::stop_token& stop) {
  {
    const std::scoped_lock lock(mutex_);
    if (catalog_) return *catalog_;
  }
  ASSIGN_OR_RETURN(DeviceCatalog catalog, DiscoverDevices(limits_, stop));
  const std::scoped_lock lock(mutex_);
  if (catalog.warnings.empty()) catalog_ = catalog;
  return catalog;
}

StatusOr<std::vector<std::string>> Driver::Run(const v1::Device& device,
                                               const DeviceAddress& address,
                                               const Task& task,
                                               const ResultSink& sink,
                                               const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  IdlePool<DeviceWorker>& idle = idle_[fmt::format(
      "{} {} {}", address.library, address.position, device.name())];
  lock.unlock();

  std::unique_ptr<DeviceWorker> worker = idle.Take();
  StatusOr<std::vector<std::string>> names =
      TaskRun({device, address, task, sink, limits_, machine_, idle_checkers_,
               stop},
              worker)
          .Run();
  if (worker != nullptr && worker->healthy() &&
      worker->uses() < kUsesPerWorker) {
    idle.Return(std::move(worker));
  }
  return names;
}

}  // namespace clharvest
