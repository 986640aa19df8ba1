#include "importers/capture/capture_record.h"

#include <algorithm>

#include "base/digest.h"
#include "importers/capture/captured_launch.h"
#include "importers/capture/captured_program.h"
#include "importers/capture/journal.h"
#include "model/launch/launch_spec.h"
#include "model/launch/workload.h"
#include "model/program/include_scanner.h"
#include "model/program/program.h"

namespace clharvest {
namespace {

// Its functions throw if an entry of the journal is malformed.
class CaptureRecorder {
 public:
  CaptureRecorder(CaptureJournal& journal, const CaptureFiles& files,
                  ImportContext& context)
      : journal_(journal),
        record_(journal.record),
        files_(files),
        context_(context),
        origin_(!journal.origin.empty()             ? journal.origin
                : !context.options.origin().empty() ? context.options.origin()
                                                    : "capture") {}

  Status Run() {
    record_.warnings = journal_.Omissions();
    for (CaptureJournal::Group& group : journal_.groups)
      RETURN_IF_ERROR(AddGroup(group));
    RETURN_IF_ERROR(AddSnapshots());
    // A journal only grows, so of two copies the longer replaces the other.
    record_.likeness.place = Digest()
                                 .AddField("capture", journal_.id)
                                 .AddField("origin", origin_)
                                 .FinishShort();
    record_.likeness.first_times = {1};
    record_.digest =
        Digest().Add(record_.likeness.place).Add(record_.digest).FinishShort();
    return context_.sink(std::move(record_));
  }

 private:
  // Returns null if the program has no source that can be stored.
  StatusOr<std::shared_ptr<Source>> SourceOf(int program) {
    const auto [known, is_new] = sources_.try_emplace(program);
    const nlohmann::json& entry = journal_.programs.at(program);
    if (!is_new || !entry.contains("units")) return known->second;
    const StatusOr<std::shared_ptr<Source>> source =
        SourceOfCapture(entry, files_, context_.limits);
    if (absl::IsNotFound(source.status())) return source.status();
    if (!source.ok())
      record_.problems.push_back(
          {0, "SOURCE",
           "a source is left out, so its kernels cannot be replayed: " +
               MessageOf(source.status())});
    if (source.ok() && (*source)->program.headers().empty() &&
        ScanIncludes((*source)->program.source()).has_computed_include)
      record_.warnings.emplace_back(
          "a source names a header through a macro, and the capture has no "
          "header for it, so it may not build");
    return known->second = source.value_or(nullptr);
  }

  // Returns the kernel's place in the record.
  StatusOr<size_t> PlaceOfKernel(int id) {
    const auto [place, is_new] =
        places_.try_emplace(id, record_.kernels.size());
    if (!is_new) return place->second;
    const CaptureJournal::Kernel& captured = journal_.kernels.at(id);
    ASSIGN_OR_RETURN(const std::shared_ptr<Source> source,
                     SourceOf(captured.program));
    KernelRecord& kernel = record_.kernels.emplace_back(
        KernelRecord{.rule = KernelRecord::kCertain});
    kernel.kernel.set_origin(origin_);
    kernel.kernel.set_kernel_name(captured.name);
    kernel.kernel.set_path(journal_.application);
    if (source != nullptr) kernel.candidates = {source};
    // No source of that name that comes later is known to be this kernel's.
    if (source == nullptr) kernel.slot = "captured without source";
    return place->second;
  }

  Status AddGroup(CaptureJournal::Group& group) {
    const CaptureJournal::Device& device = journal_.devices.at(group.device);
    ASSIGN_OR_RETURN(const size_t kernel, PlaceOfKernel(group.kernel));
    ASSIGN_OR_RETURN(*group.result.mutable_opencl_env(),
                     context_.devices.NameFor({"", device.name}));
    group.result.set_driver(v1::Result::CAPTURE);
    group.result.set_hostname(journal_.hostname);
    for (LaunchSet& set : group.sets) {
      set.transferred_bytes = device.buffer_bytes;
      set.transfer_time_ns = device.transfer_time_ns;
    }
    record_.measurements.push_back(
        {Measurement::kPooled, kernel, group.result, std::move(group.sets)});
    return OkStatus();
  }

  Status AddSnapshots() {
    std::vector<nlohmann::json> steps;
    for (const nlohmann::json& snapshot : journal_.snapshots) {
      ASSIGN_OR_RETURN(const size_t kernel,
                       PlaceOfKernel(snapshot.at("kernel")));
      if (record_.kernels[kernel].candidates.empty()) continue;
      if (snapshot.contains("step")) {
        steps.push_back(snapshot);
      } else {
        RETURN_IF_ERROR(Keep({snapshot}, LaunchOfSnapshot(snapshot, data_)));
      }
    }
    if (steps.empty()) return OkStatus();
    // Commands may end in any order.
    std::ranges::sort(steps, {}, [](const nlohmann::json& step) {
      return step.at("step").get<int64_t>();
    });
    return Keep(steps, SequenceOfSnapshots(steps, data_));
  }

  // Gives a launch to the kernel of its first step.
  Status Keep(const std::vector<nlohmann::json>& steps,
              StatusOr<v1::LaunchSpec> launch) {
    const auto kernel_of = [&](int step) -> KernelRecord& {
      return record_
          .kernels[places_.at(steps[static_cast<size_t>(step)].at("kernel"))];
    };
    KernelRecord& first = kernel_of(0);
    for (int i = 0; launch.ok() && i < launch->steps_size(); ++i) {
      v1::LaunchSpec& step = *launch->mutable_steps(i);
      step.set_kernel_name(kernel_of(i).kernel.kernel_name());
      if (kernel_of(i).candidates != first.candidates)
        step.set_program_digest(
            ProgramDigest(kernel_of(i).candidates.front()->program));
    }
    if (launch.ok()) {
      launch->set_captured(true);
      launch = CanonicalSpec(*std::move(launch), context_.limits);
      if (!launch.ok())
        launch = InvalidArgument("{}", MessageOf(launch.status()));
    }
    if (launch.ok()) *first.kernel.add_own_launches() = *launch;
    if (!absl::IsInvalidArgument(launch.status())) return launch.status();
    record_.warnings.push_back(
        fmt::format("1 launch of {} cannot be replayed: {}",
                    first.kernel.kernel_name(), MessageOf(launch.status())));
    return OkStatus();
  }

  CaptureJournal& journal_;
  Record& record_;
  const CaptureFiles& files_;
  ImportContext& context_;
  std::string origin_;
  const CapturedData data_ = [this](const std::string& sha256) {
    return files_.Admit(sha256, context_.data_sink);
  };
  // These are by the journal's ids.
  std::map<int, std::shared_ptr<Source>> sources_;
  std::map<int, size_t> places_;
};

}  // namespace

Status ReadCapturedProcess(const CaptureFiles& files,
                           const CaptureFiles::HeldJournal& held,
                           ImportContext& context) {
  ASSIGN_OR_RETURN(ByteStream text, ByteStream::OpenFile(held.copy));
  ASSIGN_OR_RETURN(CaptureJournal journal,
                   ReadCaptureJournal(text, held.file.path, context.limits));
  if (journal.groups.empty() && journal.record.problems.empty())
    return UnknownFormat("its process launched no kernel");
  try {
    return CaptureRecorder(journal, files, context).Run();
  } catch (const nlohmann::json::exception& error) {
    return InvalidArgument("a program or a snapshot in it is malformed: {}",
                           error.what());
  } catch (const std::out_of_range&) {
    return InvalidArgument(
        "a snapshot in it names a buffer or a setting that there is not");
  }
}

}  // namespace clharvest
