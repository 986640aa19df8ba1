#include "driver/tasks/checks/oracle.h"

#include <algorithm>
#include <array>

#include "base/digest.h"
#include "model/launch/buffer_content.h"
#include "model/launch/workload.h"
#include "model/program/program.h"

namespace clharvest {
namespace {

using worker::TrialRequest;

// A longer launch is simulated only in part.
constexpr int64_t kErrorInstructions = 400'000;
// Random errors partly cancel where a device's may add up, so a float may be
// this many times as far off as a run was.
constexpr double kRandomWeight = 4;
// Errors that all go one way add up as a device's hardly can, and each is
// several times a device's.
constexpr double kBiasedWeight = 0.125;
// Nothing measures the errors of expected arrays. They are taken to be this
// share of what rtol allows a typical element.
constexpr double kArraysOwnShare = 0.1;
constexpr int kRunsOfAFirstLook = 4;
// A run flips a comparison that a device flips about every second time. A long
// launch gets fewer runs, down to the least.
constexpr int kLeastRunsOfASecondLook = 10;
constexpr int kMostRunsOfASecondLook = 32;
constexpr int64_t kSecondLookInstructions = 3'000'000;
constexpr int64_t kSecondLookBytes = int64_t{64} << 20;
// If the first look leaves so many lanes, and most of the disputed ones, then
// no rare flips explain them.
constexpr int64_t kHopelessLanes = 8;

std::pair<TrialRequest::Rounding, double> RoundingOfRun(int run) {
  constexpr std::array<std::pair<TrialRequest::Rounding, double>, 3> kLater = {
      {{TrialRequest::FLUSHED, kRandomWeight},
       {TrialRequest::UP, kBiasedWeight},
       {TrialRequest::DOWN, kBiasedWeight}}};
  const auto later = static_cast<size_t>(run - kRunsOfAFirstLook);
  return run >= kRunsOfAFirstLook && later < kLater.size()
             ? kLater[later]
             : std::pair(TrialRequest::RANDOM, kRandomWeight);
}

// The cost of one run is in the unit of the budget.
int64_t RunsOfASecondLook(int64_t budget, int64_t cost) {
  return std::clamp<int64_t>(budget / std::max<int64_t>(cost, 1),
                             kLeastRunsOfASecondLook, kMostRunsOfASecondLook);
}

void WidenAll(const worker::Workload& workload, const LaunchOutput& usual,
              const LaunchOutput& other, double weight,
              std::vector<LaneErrors>& errors) {
  for (size_t i = 0; i < errors.size(); ++i)
    WidenErrors(workload.buffers(static_cast<int>(i)), usual.at(i), other.at(i),
                weight, errors[i]);
}

}  // namespace

Oracle::Oracle(const TaskContext& context, const v1::Tolerance& tolerance,
               TrialRunner& runner, TrialSimulator& simulator,
               ReferenceCache& cache)
    : in_(context),
      tolerance_(tolerance),
      runner_(runner),
      simulator_(simulator),
      cache_(cache) {
  Digest digest;
  digest.AddField("device", context.device.name())
      .AddField("runtime", context.device.runtime_digest());
  for (const StepKernel& step : runner.steps())
    digest
        .AddField("program",
                  ProgramDigest(context.programs[step.program].program))
        .AddField("kernel", step.name);
  identity_ = digest.Finish();
}

std::string Oracle::Key(const std::string& more) const {
  return Digest().Add(identity_).Add(more).Finish();
}

StatusOr<std::shared_ptr<const LaunchOutput>> Oracle::Output(
    const v1::LaunchPlan& plan, Ending* failure) {
  const std::string key = Key(WorkloadOf(plan).SerializeAsString());
  if (auto known = cache_.outputs.Find(key)) return known;
  ASSIGN_OR_RETURN(Replay replay, runner_.Run(plan));
  if (!replay.failure)
    return cache_.outputs.Add(key, std::move(replay.output),
                              TransferredBytes(plan) / 2 + std::ssize(key));
  if (failure != nullptr) *failure = *replay.failure;
  return nullptr;
}

StatusOr<LaunchOutput> Oracle::Content(
    const v1::LaunchPlan& plan,
    const std::vector<worker::WrittenBytes>& written) {
  const worker::Workload workload = WorkloadOf(plan);
  DataLengths missing = LargeFilesOf(workload);
  std::erase_if(missing,
                [&](const auto& file) { return files_.contains(file.first); });
  ASSIGN_OR_RETURN(DataFiles more, ReadDataFiles(missing, in_.read_data));
  files_.merge(more);
  LaunchOutput content;
  for (const worker::Workload::Buffer& buffer : workload.buffers())
    content.push_back(
        ArgumentBytes(buffer.content(), plan.seed(), InputSet::kMain, &files_));
  Overlay(written, content);
  return content;
}

StatusOr<Agreement> Oracle::Compare(const v1::LaunchPlan& plan,
                                    const std::vector<BufferPair>& pairs,
                                    const LaunchOutput& actual,
                                    const LaunchOutput* arrays) {
  std::shared_ptr<const LaunchOutput> own;
  if (arrays == nullptr) {
    Ending failure;
    ASSIGN_OR_RETURN(own, Output(plan, &failure));
    if (own == nullptr)
      return FailedPrecondition(
          "the reference ends in {} when it is run again: {}",
          v1::Outcome_Name(failure.outcome), failure.detail);
  }
  const LaunchOutput& expected = arrays == nullptr ? *own : *arrays;
  const worker::Workload workload = WorkloadOf(plan);
  Agreement agreement;
  const auto compare = [&](const Errors* errors) {
    agreement = {};
    for (const auto& [buffer, other] : pairs) {
      const auto place = static_cast<size_t>(buffer.place);
      const LaneErrors none{.is_input = buffer.is_input};
      agreement.comparison.worst_beyond_rtol = 0;
      CompareLanes(
          workload.buffers(buffer.place), expected.at(place),
          actual.at(static_cast<size_t>(other)), tolerance_,
          errors == nullptr || buffer.is_input ? none : errors->at(place),
          agreement.comparison);
      const double excess =
          kRandomWeight * agreement.comparison.worst_beyond_rtol;
      agreement.atols.push_back(
          excess == 0 || agreement.comparison.difference
              ? 0
              : std::min(excess,
                         TypicalTolerance(workload.buffers(buffer.place),
                                          expected[place], tolerance_)));
    }
    return agreement.comparison.difference
               ? agreement.comparison.difference->lanes
               : 0;
  };
  const int64_t disputed = compare(nullptr);
  if (disputed == 0 || tolerance_.has_atol() ||
      agreement.comparison.difference->in_input)
    return agreement;
  for (const Look look : {Look::kFirst, Look::kSecond}) {
    ASSIGN_OR_RETURN(const auto errors, ErrorsOf(plan, look, arrays));
    const int64_t left = compare(errors.get());
    if (left == 0 || (left >= kHopelessLanes && 2 * left > disputed)) break;
  }
  return agreement;
}

StatusOr<std::shared_ptr<const Oracle::Errors>> Oracle::ErrorsOf(
    const v1::LaunchPlan& plan, Look look, const LaunchOutput* arrays) {
  const worker::Workload workload = WorkloadOf(plan);
  const std::string key = Key(fmt::format("{} {} {}", static_cast<int>(look),
                                          tolerance_.ShortDebugString(),
                                          workload.SerializeAsString()));
  if (auto known = arrays == nullptr ? cache_.errors.Find(key) : nullptr)
    return known;
  Errors errors(static_cast<size_t>(workload.buffers_size()));
  ASSIGN_OR_RETURN(const bool is_whole, AddSimulatedErrors(plan, look, errors));
  // Arrays have the errors of whatever made them, in whatever precision.
  if (!is_whole || arrays != nullptr) {
    Errors jittered(errors.size());
    RETURN_IF_ERROR(AddJitteredErrors(plan, look, jittered));
    ASSIGN_OR_RETURN(const auto output, Output(plan));
    for (size_t i = 0; i < errors.size() && output != nullptr; ++i) {
      const worker::Workload::Buffer& buffer =
          workload.buffers(static_cast<int>(i));
      // The sample shows errors that do not come from the inputs, as in
      // 1 - cos(x). Other elements may have them too.
      const double unseen =
          is_whole ? 0
                   : WorstUncovered(buffer, output->at(i), tolerance_,
                                    errors[i], jittered[i]);
      if (unseen > 0)
        errors[i].floor = std::min(
            unseen, TypicalTolerance(buffer, output->at(i), tolerance_));
      std::vector<double>& lanes = errors[i].by_lane;
      lanes.resize(std::max(lanes.size(), jittered[i].by_lane.size()));
      std::ranges::transform(jittered[i].by_lane, lanes, lanes.begin(),
                             std::ranges::max);
    }
  }
  int64_t bytes = std::ssize(key);
  for (size_t i = 0; i < errors.size(); ++i) {
    bytes += std::ssize(errors[i].by_lane) * int64_t{sizeof(double)};
    if (arrays == nullptr) continue;
    errors[i].cap = TypicalTolerance(workload.buffers(static_cast<int>(i)),
                                     arrays->at(i), tolerance_);
    errors[i].floor =
        std::max(errors[i].floor, kArraysOwnShare * errors[i].cap);
  }
  return arrays == nullptr ? cache_.errors.Add(key, std::move(errors), bytes)
                           : std::make_shared<const Errors>(std::move(errors));
}

StatusOr<bool> Oracle::AddSimulatedErrors(const v1::LaunchPlan& plan, Look look,
                                          Errors& errors) {
  ASSIGN_OR_RETURN(
      const Simulation usual,
      simulator_.Simulate(plan, {.instructions = kErrorInstructions,
                                 .rounding = TrialRequest::WATCHED}));
  if (!usual.written) return false;
  if (!usual.could_round) return usual.is_whole();
  ASSIGN_OR_RETURN(const LaunchOutput exact, Content(plan, *usual.written));
  const worker::Workload workload = WorkloadOf(plan);
  const int64_t runs =
      look == Look::kFirst
          ? kRunsOfAFirstLook
          : RunsOfASecondLook(kSecondLookInstructions, usual.instructions);
  for (int run = 0; run < runs; ++run) {
    const auto [rounding, weight] = RoundingOfRun(run);
    ASSIGN_OR_RETURN(const Simulation rounded,
                     simulator_.Simulate(
                         plan, {.instructions = kErrorInstructions,
                                .rounding = rounding,
                                .rounding_seed = static_cast<uint64_t>(run)}));
    // A run of other work-items says nothing of these.
    if (!rounded.written || rounded.plan().check().checked_items() !=
                                usual.plan().check().checked_items())
      continue;
    ASSIGN_OR_RETURN(const LaunchOutput output,
                     Content(plan, *rounded.written));
    WidenAll(workload, exact, output, weight, errors);
  }
  return usual.is_whole();
}

Status Oracle::AddJitteredErrors(const v1::LaunchPlan& plan, Look look,
                                 Errors& errors) {
  ASSIGN_OR_RETURN(const auto usual, Output(plan));
  const worker::Workload workload = WorkloadOf(plan);
  const int64_t runs =
      look == Look::kFirst
          ? kRunsOfAFirstLook
          : RunsOfASecondLook(kSecondLookBytes, TransferredBytes(plan));
  for (int run = 1; run <= runs && usual != nullptr; ++run) {
    ASSIGN_OR_RETURN(const Replay moved,
                     runner_.Run(plan, static_cast<uint64_t>(run)));
    if (moved.failure) break;
    WidenAll(workload, *usual, moved.output, kRandomWeight, errors);
  }
  return OkStatus();
}

}  // namespace clharvest
