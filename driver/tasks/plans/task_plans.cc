#include "driver/tasks/plans/task_plans.h"

#include <algorithm>
#include <functional>

#include "driver/judging/borrowed_launch.h"
#include "driver/judging/soundness.h"
#include "driver/tasks/plans/sequence_plans.h"
#include "driver/tasks/plans/task_dialects.h"
#include "model/launch/launch_data.h"
#include "model/launch/launch_plan.h"
#include "model/launch/launch_size.h"
#include "model/launch/launch_spec.h"
#include "model/launch/plan_digest.h"
#include "model/launch/sequence_spec.h"
#include "model/launch/workload.h"

namespace clharvest {
namespace {

// A task's plans must fit in one message of the broker, which by default has 1
// MiB.
constexpr size_t kMostExpectedBytesInAFleet = 32 << 10;

bool IsChecked(const worker::Planned& planned) {
  return planned.plan().check().checked_items() > 0 ||
         !planned.misfit().empty();
}

// If the dialect is not known, it is one that no simulated plan can have.
Dialect DialectOf(const ProgramTask& program) {
  if (program.dialect) return *program.dialect;
  Dialect unknown;
  if (!TestedMacros(program.program).empty())
    unknown.Add()->set_name("CLHARVEST_UNKNOWN_DIALECT");
  return unknown;
}

bool HasCheckedPlan(const KernelTask& kernel, const v1::DynamicParams& size,
                    const Dialect& dialect) {
  const auto stored = kernel.plans.find(PlanKey(SizeName(size), dialect));
  return stored != kernel.plans.end() && IsChecked(stored->second);
}

// The task's plan for the request, unless this device sees another signature.
std::optional<worker::Planned> StoredPlan(const KernelTask& kernel,
                                          const worker::PlanRequest& request) {
  const auto stored =
      kernel.plans.find(PlanKey(SizeName(request.size()), request.dialect()));
  if (stored == kernel.plans.end()) return std::nullopt;
  worker::Planned planned = stored->second;
  // A machine that can simulate looks again, since its planner may be newer.
  if (!planned.misfit().empty())
    return HasChecker() ? std::nullopt : std::optional(planned);
  v1::LaunchPlan& plan = *planned.mutable_plan();
  if (!IsSoundPlan(plan) || StepCount(plan) != StepCount(request) ||
      !RestoreDataContent(request.launch(), plan))
    return std::nullopt;
  for (int number = 0; number < StepCount(plan); ++number) {
    const worker::PlanRequest& wanted = StepOf(request, number);
    v1::LaunchPlan& step = MutableStep(plan, number);
    if (!SuitsSignature(step, wanted.signature()) ||
        PlanKey("", step.dialect()) != PlanKey("", wanted.dialect()))
      return std::nullopt;
    for (int i = 0; i < step.arguments_size(); ++i)
      step.mutable_arguments(i)->mutable_argument()->set_is_const(
          wanted.signature().arguments(i).is_const());
  }
  return planned;
}

// Plans one request, or checks a stored plan for it; see CheckerClient::Plan().
using PlanMaker = std::function<StatusOr<worker::Planned>(
    const std::optional<worker::Planned>&)>;

// What a plan should write is not stored with it, so the launch is simulated
// again.
Status AddExpectedOutput(const PlanMaker& make, worker::Planned& stored) {
  const v1::LaunchCheck& check = stored.plan().check();
  if (!HasChecker() || stored.has_expected() || !stored.misfit().empty() ||
      !check.invalid_access().empty() || !check.race().empty() ||
      !check.unset_read().empty())
    return OkStatus();
  ASSIGN_OR_RETURN(const worker::Planned again, make(stored));
  if (again.has_expected() &&
      PlanDigest(again.plan()) == PlanDigest(stored.plan()))
    *stored.mutable_expected() = again.expected();
  return OkStatus();
}

}  // namespace

StatusOr<worker::PlanRequest> PlanRequestFor(
    const std::vector<ProgramTask>& programs, const StepKernels& steps,
    const v1::DriveSettings& settings, const Limits& limits) {
  if (std::ssize(steps) != StepCount(settings.launch()))
    return InvalidArgument("the task lacks a kernel of its sequence");
  std::vector<worker::PlanRequest> requests;
  std::vector<v1::Signature> signatures;
  for (const StepKernel& step : steps) {
    worker::PlanRequest& request = requests.emplace_back();
    request.set_kernel_name(step.name);
    *request.mutable_signature() =
        signatures.emplace_back(step.signature.value());
    request.set_inputs(settings.inputs());
    *request.mutable_dialect() = DialectOf(programs.at(step.program));
    request.set_seed(settings.seed());
    *request.mutable_hints() = settings.hints();
    // A lower limit refuses a plan, and does not change it.
    request.set_max_launch_bytes(
        std::max(limits.launch_bytes, Limits().launch_bytes));
    request.set_program(static_cast<int>(step.program));
  }
  worker::PlanRequest whole = requests.front();
  ASSIGN_OR_RETURN(
      *whole.mutable_launch(),
      BindSteps(settings.launch(), whole.kernel_name(), signatures));
  if (IsComposite(settings.launch()))
    whole.mutable_steps()->Add(requests.begin(), requests.end());
  return whole;
}

StatusOr<std::optional<worker::Planned>> FindPlan(
    const std::vector<ProgramTask>& programs, const KernelTask& kernel,
    const worker::PlanRequest& request, const v1::DriveSettings& settings,
    CheckerClient& checker, Machine& machine, const std::stop_token& stop) {
  const PlanMaker make = [&](const std::optional<worker::Planned>& unchecked)
      -> StatusOr<worker::Planned> {
    ASSIGN_OR_RETURN(const auto pass, machine.Share(stop));
    return request.steps().empty()
               ? checker.Plan(request, unchecked, stop)
               : PlanSequence(programs, request, unchecked, checker, stop);
  };
  const bool borrows = settings.has_plans_of_build_options();
  std::optional<worker::Planned> stored = StoredPlan(kernel, request);
  if (stored && IsChecked(*stored))
    RETURN_IF_ERROR(AddExpectedOutput(make, *stored));
  if (stored ? IsChecked(*stored) : borrows) return stored;
  ASSIGN_OR_RETURN(worker::Planned planned, make(stored));
  *planned.mutable_plan()->mutable_dialect() = request.dialect();
  if (borrows && stored &&
      (!IsChecked(planned) ||
       !planned.plan().check().invalid_access().empty() ||
       PlanDigest(planned.plan()) != PlanDigest(stored->plan())))
    return std::nullopt;
  return planned;
}

bool LacksPlans(const Task& task) {
  for (const ProgramTask& program : task.programs) {
    const Dialect dialect = DialectOf(program);
    for (const KernelTask& kernel : program.kernels) {
      for (const v1::DynamicParams& size : kernel.sizes) {
        if (kernel.signature && !HasCheckedPlan(kernel, size, dialect))
          return true;
      }
    }
  }
  return false;
}

StatusOr<TaskReport> RunPlanTask(const Task& task, const Limits& limits,
                                 Machine& machine,
                                 IdlePool<CheckerProcess>& idle_checkers,
                                 const std::stop_token& stop) {
  TaskReport report;
  for (size_t place = 0; place < task.programs.size(); ++place) {
    const ProgramTask& program = task.programs[place];
    CheckerClient checker(ProgramToSimulate(program), limits, idle_checkers,
                          task.read_data);
    for (const KernelTask& kernel : program.kernels) {
      ASSIGN_OR_RETURN(const StepKernels steps,
                       StepKernelsOf(task.programs, place, kernel));
      // The device's task gives these kernels their outcomes.
      if (std::ranges::any_of(steps, [&](const StepKernel& step) {
            return !step.signature ||
                   RefuseSignature(*step.signature, task.settings.inputs(),
                                   steps.size() == 1);
          }))
        continue;
      StatusOr<worker::PlanRequest> request =
          PlanRequestFor(task.programs, steps, task.settings, limits);
      for (const v1::DynamicParams& size : kernel.sizes) {
        if (!request.ok() || HasCheckedPlan(kernel, size, request->dialect()))
          continue;
        *request->mutable_size() = size;
        ASSIGN_OR_RETURN(std::optional<worker::Planned> planned,
                         FindPlan(task.programs, kernel, *request,
                                  task.settings, checker, machine, stop));
        if (!planned) continue;
        worker::MadePlan& made = *report.add_plans();
        made.set_kernel_id(kernel.id);
        made.set_requested_size(SizeName(size));
        DropDataContent(*planned->mutable_plan());
        if (planned->expected().ByteSizeLong() > kMostExpectedBytesInAFleet)
          planned->clear_expected();
        *made.mutable_planned() = *std::move(planned);
      }
    }
  }
  return report;
}

}  // namespace clharvest
