// A libFuzzer target for every parser that we wrote. scripts/fuzz runs it.

#include <google/protobuf/stubs/common.h>
#include <google/protobuf/stubs/logging.h>
#include <google/protobuf/text_format.h>

#include <cstdlib>

#include "base/io/text_encoding.h"
#include "db/results/packed_times.h"
#include "importers/libcecl/log_layout.h"
#include "importers/tables/numbers.h"
#include "model/launch/files/hints_file.h"
#include "model/launch/files/launch_file.h"
#include "model/launch/launch_size.h"
#include "model/launch/launch_spec.h"
#include "model/launch/sequence_spec.h"
#include "model/launch/workload.h"
#include "model/program/build_options.h"
#include "model/program/include_scanner.h"
#include "model/tuning/search_space.h"
#include "tests/support/read_records.h"

namespace clharvest {
namespace {

void Require(bool holds) {
  if (!holds) std::abort();
}

void RequireUtf8(const std::string& text) {
  Require(google::protobuf::internal::IsStructurallyValidUTF8(text));
}

// What the writer relies on.
void CheckRecord(const Record& record) {
  Require(!record.digest.empty());
  for (const KernelRecord& kernel : record.kernels) {
    RequireUtf8(kernel.kernel.origin() + " " + kernel.kernel.kernel_name());
  }
  for (const Problem& problem : record.problems) {
    RequireUtf8(problem.message + " " + problem.text);
  }
  for (const Measurement& measurement : record.measurements) {
    Require(measurement.kernel < record.kernels.size());
    RequireUtf8(measurement.result.opencl_env() + " " +
                measurement.result.dataset());
    for (const LaunchSet& set : measurement.launches) {
      int64_t runs = 0;
      const std::string times = record.spool->Get(set.times);
      Require(times.find('-') == std::string::npos &&
              set.transferred_bytes.value_or(0) >= 0);
      ForEachRun(times, set.transfer_time_ns,
                 [&](int64_t kernel, std::optional<int64_t> transfer) {
                   Require(CheckTime(kernel).ok() &&
                           CheckTime(transfer.value_or(0)).ok());
                   ++runs;
                 });
      Require(runs == set.runs);
    }
  }
}

// A launch or a sequence, up to its binding to a kernel.
void CheckLaunchFile(std::string_view text) {
  const auto file = ParseLaunchFile(
      text, [](const std::string& /*path*/) { return std::string(16, '\0'); });
  if (!file.ok()) return;
  const auto spec = CanonicalSpec(file->spec, {});
  if (!spec.ok()) return;
  v1::Signature signature;
  Require(google::protobuf::TextFormat::ParseFromString(
      R"pb(arguments {
             name: "a"
             kind: GLOBAL
             scalar_type: SCALAR_TYPE_INT
             lanes: 1
           }
           arguments {
             name: "n"
             kind: VALUE
             scalar_type: SCALAR_TYPE_INT
             lanes: 1
           })pb",
      &signature));
  BindSteps(*spec, "A",
            std::vector(static_cast<size_t>(StepCount(*spec)), signature))
      .IgnoreError();
}

void CheckSearchSpace(std::string_view text) {
  v1::TuneRequest request;
  if (!google::protobuf::TextFormat::ParseFromString(ToValidUtf8(text),
                                                     &request))
    return;
  const auto variants = ChooseVariants(request, {.variants = 100});
  Require(!variants.ok() || !variants->empty());
}

void Check(std::string_view bytes) {
  CheckLaunchFile(bytes);
  CheckSearchSpace(bytes);
  // The journal among the seeds names these two.
  const auto records = ReadRecords(
      bytes, "file",
      {"kernel void A(global int* a, int n) {}", std::string(16, '\0')});
  if (records.ok()) {
    for (const Record& record : *records) CheckRecord(record);
  }
  if (const auto text = DecodeText(bytes); text.ok()) {
    RequireUtf8(*text);
    ScanIncludes(*text);
  }
  if (const auto hints = ParseHintsFile(bytes); hints.ok())
    CheckHints(*hints, {}).IgnoreError();
  const std::string_view word = bytes.substr(0, 64);
  if (const auto options = SplitBuildOptions(word); options.ok()) {
    Require(SplitBuildOptions(JoinBuildOptions(*options)).value() == *options);
  }
  const TableNumbers numbers(',');
  Require(numbers.Count(word).value_or(0) >= 0);
  Require(numbers.Milliseconds(word).value_or(0) >= 0);
  ParseSizes(word).IgnoreError();
  PlaceOfLog(word);
}

}  // namespace
}  // namespace clharvest

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const google::protobuf::LogSilencer quiet;
  clharvest::Check({reinterpret_cast<const char*>(data), size});
  return 0;
}
