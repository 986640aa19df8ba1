#include "importers/source_matching.h"

#include <algorithm>

namespace clharvest {
namespace {

const worker::Analysis& AnalysisOf(const Source& source) {
  return source.analysis.value();
}

const v1::Kernel* FindKernel(const Source& source, const std::string& name) {
  for (const v1::Kernel& kernel : AnalysisOf(source).kernels()) {
    if (kernel.kernel_name() == name) return &kernel;
  }
  return nullptr;
}

void Give(KernelRecord& record, const std::shared_ptr<Source>& source,
          const v1::Kernel* parsed) {
  record.source = source;
  if (parsed == nullptr) return;
  record.kernel.set_kernel_name(parsed->kernel_name());
  *record.kernel.mutable_signature() = parsed->signature();
  record.kernel.set_structure_hash(parsed->structure_hash());
  if (parsed->has_grewe() && !record.counts_imported) {
    *record.kernel.mutable_grewe() = parsed->grewe();
  }
}

void GiveDraft(KernelRecord& record, const std::shared_ptr<Source>& source) {
  record.source = source;
  record.source_is_draft = true;
  if (record.match != KernelRecord::kByOrigin) {
    record.slot = source->digest;
  }
}

void SettleLogged(KernelRecord& record) {
  const std::string& name = record.kernel.kernel_name();
  std::shared_ptr<Source> draft;
  for (auto source = record.candidates.rbegin();
       source != record.candidates.rend(); ++source) {
    const v1::Kernel* parsed = FindKernel(**source, name);
    if (parsed != nullptr && parsed->has_grewe())
      return Give(record, *source, parsed);
    if (draft == nullptr && AnalysisOf(**source).status() != v1::PARSED &&
        (*source)->program.source().find(name) != std::string::npos) {
      draft = *source;
    }
  }
  if (draft != nullptr) GiveDraft(record, draft);
}

void SettleNamed(KernelRecord& record, std::vector<Problem>& problems) {
  const std::shared_ptr<Source>& source = record.candidates.front();
  const std::string& name = record.kernel.kernel_name();
  const v1::Kernel* parsed = FindKernel(*source, name);
  if (parsed != nullptr ||
      source->program.source().find(name) != std::string::npos) {
    return Give(record, source, parsed);
  }
  const std::string message = fmt::format(
      "the source {} has no kernel '{}', so it is not attached; are the "
      "sources "
      "in cldrive's order?",
      source->program.path(), name);
  if (std::ranges::count(problems, message, &Problem::message) == 0) {
    problems.push_back({0, "SOURCE", message});
  }
  record.kernel.clear_path();
}

void SettleOnlyKernel(KernelRecord& record) {
  const std::shared_ptr<Source>& source = record.candidates.front();
  const auto& kernels = AnalysisOf(*source).kernels();
  const v1::Kernel* parsed =
      kernels.size() == 1 ? &kernels[0]
                          : FindKernel(*source, record.kernel.kernel_name());
  if (parsed != nullptr) return Give(record, source, parsed);
  // Like a source that is added and does not parse, it can be offered to
  // devices.
  if (kernels.empty() && record.kernel.kernel_name().empty()) {
    return Give(record, source, nullptr);
  }
  GiveDraft(record, source);
}

// What befell a program befell each of its kernels.
void SettleWholeProgram(Record& record, size_t index) {
  const KernelRecord unsettled = record.kernels[index];
  const std::shared_ptr<Source>& source = unsettled.candidates.front();
  const auto& kernels = AnalysisOf(*source).kernels();
  Give(record.kernels[index], source, kernels.empty() ? nullptr : &kernels[0]);
  const auto measured =
      std::ranges::find(record.measurements, index, &Measurement::kernel);
  if (measured == record.measurements.end()) return;
  Measurement measurement = *measured;
  for (int i = 1; i < kernels.size(); ++i) {
    measurement.kernel = record.kernels.size();
    record.measurements.push_back(measurement);
    Give(record.kernels.emplace_back(unsettled), source, &kernels[i]);
  }
}

}  // namespace

void SettleKernels(Record& record) {
  for (size_t i = 0, count = record.kernels.size(); i < count; ++i) {
    KernelRecord& kernel = record.kernels[i];
    if (kernel.candidates.empty()) continue;
    switch (kernel.rule) {
      case KernelRecord::kLogged:
        SettleLogged(kernel);
        break;
      case KernelRecord::kNamed:
        SettleNamed(kernel, record.problems);
        break;
      case KernelRecord::kCertain:
        Give(kernel, kernel.candidates.front(),
             FindKernel(*kernel.candidates.front(),
                        kernel.kernel.kernel_name()));
        break;
      case KernelRecord::kOnlyKernel:
        SettleOnlyKernel(kernel);
        break;
      case KernelRecord::kWholeProgram:
        SettleWholeProgram(record, i);
        break;
      case KernelRecord::kSettled:
        break;
    }
  }
  for (KernelRecord& kernel : record.kernels) {
    kernel.rule = KernelRecord::kSettled;
    kernel.candidates.clear();
  }
}

}  // namespace clharvest
