#include "importers/cldrive/cldrive_results.h"

#include <algorithm>

#include "base/digest.h"
#include "db/results/packed_times.h"
#include "importers/tables/numbers.h"

namespace clharvest {
namespace {

Status CheckLine(const CldriveLine& line) {
  const v1::Result& result = line.result;
  if (result.gsize() < 0 || result.wgsize() < 0 ||
      result.transferred_bytes() < 0) {
    return InvalidArgument("a size is negative");
  }
  if (result.outcome() != v1::PASS) return OkStatus();
  if (line.kernel.empty() || !result.has_gsize() || !result.has_wgsize() ||
      !result.has_transferred_bytes() || !result.has_transfer_time_ns() ||
      !result.has_kernel_time_ns()) {
    return InvalidArgument("a PASS lacks its kernel, sizes, bytes or times");
  }
  RETURN_IF_ERROR(CheckTime(result.kernel_time_ns()));
  return CheckTime(result.transfer_time_ns());
}

}  // namespace

Status CldriveResults::Add(CldriveLine line) {
  if (const Status sound = CheckLine(line); !sound.ok()) {
    AddProblem(problems(), line.line, sound);
    return OkStatus();
  }
  v1::Result& result = line.result;
  ASSIGN_OR_RETURN(*result.mutable_opencl_env(),
                   context_.devices.NameFor(line.device));
  v1::Sample sample;
  sample.set_kernel_time_ns(result.kernel_time_ns());
  sample.set_transfer_time_ns(result.transfer_time_ns());
  result.clear_kernel_time_ns();
  result.clear_transfer_time_ns();
  const bool timed = result.outcome() == v1::PASS;
  if (!timed) result.clear_transferred_bytes();
  // Padded, so that instances come out in order.
  const std::string key = fmt::format(
      "{:08} {:08}\n{}\n{}\n{}\n{:020} {} {} {}", line.section, line.instance,
      line.build_options, line.kernel, result.opencl_env(), result.gsize(),
      result.wgsize(), v1::Outcome_Name(result.outcome()),
      result.transferred_bytes());
  const auto [entry, is_new] = groups_.try_emplace(key, Group{std::move(line)});
  if (timed) entry->second.samples.push_back(sample);
  Likeness& likeness = record_.likeness;
  ++likeness.fullness;
  if (timed && likeness.first_times.size() < Likeness::kFirstTimes) {
    likeness.first_times.push_back(sample.kernel_time_ns());
  }
  held_bytes_ += is_new ? 2048 + 2 * std::ssize(key) : int64_t{sizeof(sample)};
  if (held_bytes_ <= context_.limits.record_bytes) return OkStatus();
  return OverLimit(context_.limits, &Limits::record_bytes,
                   "the memory for its results");
}

void CldriveResults::SetSource(int64_t instance, v1::Program program) {
  programs_[instance] = std::move(program);
}

std::string CldriveResults::Origin() const {
  const std::string& origin = context_.options.origin();
  return origin.empty() ? "cldrive" : origin;
}

KernelRecord CldriveResults::KernelOf(const CldriveLine& line) {
  KernelRecord kernel{.rule = line.kernel.empty() ? KernelRecord::kWholeProgram
                                                  : KernelRecord::kNamed,
                      .build_options = line.build_options};
  kernel.kernel.set_origin(Origin());
  kernel.kernel.set_kernel_name(line.kernel);
  const auto program = programs_.find(line.instance);
  if (program == programs_.end()) return kernel;
  kernel.kernel.set_path(program->second.path());
  const auto [source, is_new] =
      sources_.try_emplace({line.instance, line.build_options});
  if (is_new) {
    auto made =
        MakeSource(program->second, line.build_options, context_.limits);
    if (made.ok()) {
      source->second = *std::move(made);
    } else {
      problems().push_back(
          {line.line, "SOURCE",
           fmt::format("the source of instance {} is left out: {}",
                       line.instance, MessageOf(made.status()))});
    }
  }
  if (source->second != nullptr) kernel.candidates = {source->second};
  return kernel;
}

Status CldriveResults::Emit() {
  if (groups_.empty() && problems().empty()) {
    return UnknownFormat("it is cldrive's, but holds no result");
  }
  Digest digest;
  const std::string whose = Origin() + "\n" + context_.options.hostname();
  digest.AddField("cldrive", whose);
  bool any_timed = false;
  std::vector<std::string> slots;
  for (auto& [key, group] : groups_) {
    Measurement measurement{.kernel = record_.kernels.size(),
                            .result = group.first.result};
    measurement.result.set_driver(v1::Result::CLDRIVE);
    measurement.result.set_inputs(v1::INPUTS_CLDRIVE);
    measurement.result.set_hostname(context_.options.hostname());
    if (!group.samples.empty()) {
      any_timed = true;
      measurement.launches = {
          {0, std::ssize(group.samples), measurement.result.transferred_bytes(),
           std::nullopt, record_.spool->Put(PackSamples(group.samples))}};
    }
    // A spreadsheet may have sorted the rows.
    std::ranges::sort(group.samples, {}, [](const v1::Sample& sample) {
      return std::pair(sample.kernel_time_ns(), sample.transfer_time_ns());
    });
    digest.AddField("group", key).AddField("runs", PackSamples(group.samples));
    record_.measurements.push_back(std::move(measurement));
    record_.kernels.push_back(KernelOf(group.first));
    slots.push_back(fmt::format(":{}:{}:{}", group.first.section,
                                group.first.instance,
                                group.first.build_options));
  }
  Likeness& likeness = record_.likeness;
  if (!file_.full_path.empty())
    likeness.place = Sha256(whose + "\n" + file_.full_path);
  Digest sources;
  for (const auto& [instance, source] : sources_) {
    if (source != nullptr)
      sources.AddField(std::to_string(instance.first),
                       source->program.source());
  }
  if (!sources_.empty()) likeness.sources = sources.Finish();
  // Times make a file unlike any other. Outcomes alone do not, so the file is
  // then known by its sources, or else by its place.
  const std::string content = digest.Finish();
  const std::string unsourced =
      any_timed ? content : Sha256(content + likeness.place);
  record_.digest = any_timed || sources_.empty()
                       ? unsourced
                       : Sha256(content + likeness.sources);
  for (size_t i = 0; i < slots.size(); ++i) {
    record_.kernels[i].slot = unsourced.substr(0, 32) + slots[i];
  }
  record_.path = file_.path;
  return context_.sink(std::move(record_));
}

}  // namespace clharvest
