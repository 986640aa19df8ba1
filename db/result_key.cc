#include "db/result_key.h"

#include "base/digest.h"

namespace clharvest {
namespace {

// 128 bits: each row holds three of these, and two indices hold more.
std::string Shorten(Digest& digest) { return digest.Finish().substr(0, 32); }

}  // namespace

std::string ScopeOf(const v1::Result& result) {
  return Shorten(Digest()
                     .AddField("driver", std::to_string(result.driver()))
                     .AddField("device", result.opencl_env())
                     .AddField("dataset", result.dataset())
                     .AddField("inputs", std::to_string(result.inputs())));
}

std::string SeriesOf(const v1::Result& result) {
  if (result.requested_size().empty()) return ScopeOf(result);
  return Shorten(Digest()
                     .AddField("scope", ScopeOf(result))
                     .AddField("size", result.requested_size())
                     .AddField("runs", std::to_string(result.requested_runs()))
                     .AddField("seed", std::to_string(result.seed())));
}

std::string ImportedSeriesOf(const v1::Result& result,
                             const std::string& source) {
  const auto number = [](bool known, int64_t value) {
    return known ? std::to_string(value) : "";
  };
  return Shorten(
      Digest()
          .AddField("imported", ScopeOf(result))
          .AddField("host", result.hostname())
          .AddField("gsize", number(result.has_gsize(), result.gsize()))
          .AddField("wgsize", number(result.has_wgsize(), result.wgsize()))
          .AddField("outcome", std::to_string(result.outcome()))
          .AddField("source", source));
}

std::string ResultKey(int64_t kernel_id, const std::string& series,
                      int64_t attempt) {
  return Shorten(Digest()
                     .AddField("kernel", std::to_string(kernel_id))
                     .AddField("series", series)
                     .AddField("attempt", std::to_string(attempt)));
}

}  // namespace clharvest
