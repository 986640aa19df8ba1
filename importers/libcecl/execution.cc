#include "importers/libcecl/execution.h"

#include <algorithm>

#include "base/io/text_encoding.h"
#include "base/strings.h"
#include "db/results/packed_times.h"
#include "importers/tables/numbers.h"

namespace clharvest {
namespace {

// Bounds both the launches in memory and the size of one row of sample_set.
constexpr int64_t kOpenRuns = 1 << 18;
// About what a group takes by the time that it is a Measurement.
constexpr size_t kGroupBytes = 1536;

}  // namespace

Status Execution::Totals::Add(const Totals& more) {
  const int64_t bytes = transferred_bytes.value_or(0);
  if (more.transferred_bytes.value_or(0) > INT64_MAX / 2 - bytes)
    return InvalidArgument("the buffers' total size is out of range");
  const int64_t time =
      transfer_time_ns.value_or(0) + more.transfer_time_ns.value_or(0);
  RETURN_IF_ERROR(CheckTime(time));
  if (more.transferred_bytes)
    transferred_bytes = bytes + *more.transferred_bytes;
  if (more.transfer_time_ns) transfer_time_ns = time;
  return OkStatus();
}

Status Execution::Hold(size_t bytes) {
  held_bytes_ += static_cast<int64_t>(bytes);
  if (held_bytes_ <= limits_.record_bytes) return OkStatus();
  return OverLimit(limits_, &Limits::record_bytes,
                   "the memory for its sources and distinct launches");
}

StatusOr<size_t> Execution::Group(std::string_view kernel, int64_t global_size,
                                  int64_t local_size,
                                  std::optional<Totals> own) {
  SettleOpening();
  const std::string name = BoundedLog(kernel, limits_.line_bytes);
  const auto [entry, is_new] = group_of_.try_emplace(
      {name, global_size, local_size, own}, groups_.size());
  if (is_new) {
    RETURN_IF_ERROR(Hold(kGroupBytes + 3 * name.size() +
                         sources_.size() * sizeof(sources_[0])));
    groups_.push_back({name, global_size, local_size, own, sources_.size(),
                       parts_.size() - 1});
  }
  return entry->second;
}

void Execution::AddQueue() {
  // What came before may be an execution that ended before its first launch.
  if (opening_ && opening_->has_queue && opening_->has_build &&
      opening_->totals.transferred_bytes)
    SettleOpening();
  Opening().has_queue = true;
}

void Execution::SettleOpening() {
  const Part part = std::exchange(opening_, std::nullopt).value_or(Part());
  if (parts_.empty()) return parts_.push_back(part);
  Part& current = parts_.back();
  if (extent_ == Extent::kPerhapsSeveral && part.has_queue &&
      part.totals.transferred_bytes && (part.has_build || !current.has_build)) {
    parts_.push_back(part);
    group_of_.clear();
    // The record then replaces one that took the same log for one execution.
    ++events_;
    return;
  }
  current.totals.Add(part.totals).IgnoreError();
  current.has_build = current.has_build || part.has_build;
}

void Execution::AddLaunch(size_t group, int64_t time_ns) {
  if (opening_) SettleOpening();
  LaunchGroup& launches = groups_[group];
  std::vector<int64_t>& first = record_.likeness.first_times;
  if (first.size() < Likeness::kFirstTimes) first.push_back(time_ns);
  if (launches.open.runs++ == 0) open_groups_.push_back(group);
  AppendKernelTime(launches.tail, time_ns);
  ++events_;
  if (++open_runs_ == kOpenRuns) CloseSets();
}

void Execution::CloseSets() {
  for (const size_t index : open_groups_) {
    LaunchGroup& group = groups_[index];
    content_.AddField(std::to_string(index), group.tail);
    group.open.times = record_.spool->Put(std::exchange(group.tail, {}));
    const LaunchSet next{group.open.runs_before + group.open.runs};
    group.sets.push_back(std::exchange(group.open, next));
  }
  open_groups_.clear();
  open_runs_ = 0;
}

Status Execution::AddBuffer(int64_t bytes) {
  RETURN_IF_ERROR(all_.Add({bytes, 0}));
  ++events_;
  return Opening().totals.Add({bytes, 0});
}

Status Execution::AddTransfer(int64_t time_ns) {
  const Totals transfer{std::nullopt, time_ns};
  RETURN_IF_ERROR(all_.Add(transfer));
  ++events_;
  return (opening_ || parts_.empty() ? Opening() : parts_.back())
      .totals.Add(transfer);
}

Status Execution::AddSource(std::string_view text,
                            std::string_view build_options, int64_t line) {
  v1::Program program;
  // Records hold the text without the last line's end, and logs with it.
  while (text.ends_with('\n')) text.remove_suffix(1);
  // libcecl prints its mark before each of the program's strings.
  program.set_source_bytes(ReplaceAll(text, "[CECL] ", "") + "\n");
  auto source = MakeSource(std::move(program), build_options, limits_);
  if (!source.ok()) {
    record_.problems.push_back(
        {line, "SOURCE",
         "a source is left out: " + MessageOf(source.status())});
    return Hold(kGroupBytes);
  }
  // An application may build one program again and again.
  const auto known = std::ranges::find_if(sources_, [&](const auto& other) {
    return other->program.source() == (*source)->program.source() &&
           other->program.build_options() == (*source)->program.build_options();
  });
  const bool is_new = known == sources_.end();
  if (!is_new && *known == sources_.back()) return OkStatus();
  sources_.push_back(is_new ? *std::move(source) : *known);
  group_of_.clear();
  return Hold(is_new ? kGroupBytes + text.size() : sizeof(*known));
}

void Execution::AddProblem(int64_t line, const Status& what,
                           std::string_view text) {
  record_.complete = false;
  clharvest::AddProblem(record_.problems, line, what, text);
}

void Execution::AddFailure(int64_t line, std::string_view message) {
  ++events_;
  SettleOpening();
  const size_t before = record_.problems.size();
  AddProblem(line, Internal("the execution failed: {}", message));
  if (record_.problems.size() > before) {
    record_.problems.back().kind = "FAILED_EXECUTION";
  }
}

void Execution::LearnFrom(const Execution& log) {
  if (sources_.empty()) sources_ = log.sources_;
  device_ = log.device_;
  for (const Problem& problem : log.record_.problems) {
    if (problem.kind != "FAILED_EXECUTION") continue;
    record_.problems.push_back(problem);
    record_.complete = false;
  }
}

KernelRecord Execution::KernelOf(const LaunchGroup& group,
                                 const Setting& setting, const ImportFile& file,
                                 const std::string& origin) const {
  const Benchmark& benchmark = setting.benchmark;
  KernelRecord kernel{.rule = KernelRecord::kLogged,
                      .match = benchmark.name.empty()
                                   ? KernelRecord::kByName
                                   : KernelRecord::kByOrigin};
  kernel.candidates.assign(
      sources_.begin(),
      sources_.begin() + static_cast<std::ptrdiff_t>(group.sources_before));
  kernel.kernel.set_kernel_name(group.kernel);
  kernel.kernel.set_path(file.path);
  kernel.kernel.set_origin(
      benchmark.name.empty()
          ? origin
          : BenchmarkOrigin(benchmark.suite, benchmark.name, group.kernel));
  return kernel;
}

// For a log with no source and no origin. A run that ended early has only some
// of its application's kernels, but two logs that each have kernels of their
// own are likely from two applications.
Status Execution::CheckSameApplication(const ImportFile& file,
                                       ImportContext& context) const {
  const auto names = std::make_shared<std::set<std::string>>();
  for (const LaunchGroup& group : groups_) names->insert(group.kernel);
  std::set<const std::set<std::string>*> compared;
  for (const std::string& name : *names) {
    const auto known = context.bare_logs.find(name);
    if (known == context.bare_logs.end()) continue;
    const std::set<std::string>& others = *known->second.kernel_names;
    if (!compared.insert(&others).second ||
        std::ranges::includes(others, *names) ||
        std::ranges::includes(*names, others))
      continue;
    return InvalidArgument(
        "it shares the kernel name '{}' with {}, which may be from another "
        "application, and neither has a source; import each application's logs "
        "with an --origin of its own",
        name, known->second.path);
  }
  for (const std::string& name : *names) {
    ImportContext::BareLog& fullest = context.bare_logs[name];
    if (fullest.kernel_names == nullptr ||
        fullest.kernel_names->size() < names->size())
      fullest = {file.path, names};
  }
  return OkStatus();
}

Status Execution::Emit(const Setting& setting, const ImportFile& file,
                       ImportContext& context) {
  if (groups_.empty() && record_.problems.empty()) {
    return UnknownFormat("it is a libcecl log, but holds no launch");
  }
  if (sources_.empty() && setting.benchmark.name.empty() &&
      context.options.origin().empty())
    RETURN_IF_ERROR(CheckSameApplication(file, context));
  SettleOpening();
  if (parts_.size() > 1) {
    record_.warnings.push_back(
        fmt::format("it sets up a queue and buffers {} times, so it is read as "
                    "that many executions, each with its own totals",
                    parts_.size()));
  }
  CloseSets();
  const v1::ImportOptions& options = context.options;
  const std::string origin =
      options.origin().empty() ? "libcecl" : options.origin();
  v1::Result pattern;
  pattern.set_driver(v1::Result::LIBCECL);
  pattern.set_outcome(v1::PASS);
  ASSIGN_OR_RETURN(*pattern.mutable_opencl_env(),
                   context.devices.NameFor(device_));
  pattern.set_hostname(setting.hostname.empty() ? options.hostname()
                                                : setting.hostname);
  pattern.set_dataset(setting.benchmark.dataset);

  std::map<std::pair<std::string, size_t>, size_t> kernels;
  for (LaunchGroup& group : groups_) {
    const auto [kernel, is_new] = kernels.try_emplace(
        {group.kernel, group.sources_before}, record_.kernels.size());
    if (is_new)
      record_.kernels.push_back(KernelOf(group, setting, file, origin));
    const Totals totals = group.own.value_or(parts_[group.execution].totals);
    content_.Add(fmt::format("{} {} {} {} {};", group.kernel, group.global_size,
                             group.local_size,
                             totals.transferred_bytes.value_or(0),
                             totals.transfer_time_ns.value_or(0)));
    for (LaunchSet& set : group.sets) {
      set.transferred_bytes = totals.transferred_bytes;
      set.transfer_time_ns = totals.transfer_time_ns;
    }
    pattern.set_gsize(group.global_size);
    pattern.set_wgsize(group.local_size);
    record_.measurements.push_back(
        {Measurement::kPooled, kernel->second, pattern, std::move(group.sets)});
  }

  const Benchmark& benchmark = setting.benchmark;
  const std::string whose =
      fmt::format("{}\n{}\n{}\n{}",
                  benchmark.name.empty()
                      ? origin
                      : BenchmarkOrigin(benchmark.suite, benchmark.name, ""),
                  pattern.dataset(), pattern.opencl_env(), pattern.hostname());
  Likeness& likeness = record_.likeness;
  likeness.content = content_.AddField("whose", whose)
                         .AddField("incomplete", record_.complete ? "" : "1")
                         .FinishShort();
  // Of two copies with the same events, the one without damage is the fuller.
  likeness.fullness = 2 * events_ + (record_.complete ? 1 : 0);
  if (setting.run.empty()) {
    std::map<std::string, int64_t>& twins = context.twins[likeness.content];
    likeness.twin =
        twins
            .try_emplace(file.full_path.empty() ? file.path : file.full_path,
                         twins.size() + 1)
            .first->second;
  }
  record_.digest = Digest()
                       .Add(fmt::format("{} {} {}", likeness.content,
                                        likeness.twin, setting.run))
                       .FinishShort();
  const std::string& where = setting.run.empty() ? file.full_path : setting.run;
  if (!where.empty())
    likeness.place = Digest().Add(whose + "\n" + where).FinishShort();
  record_.path = file.path;
  return context.sink(std::move(record_));
}

}  // namespace clharvest
