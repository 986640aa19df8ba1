#include "cli/output/progress.h"

#include <fmt/core.h>

#include <cmath>

#include "base/strings.h"
#include "cli/output/terminal.h"

namespace clharvest {

std::string ProgressText(int64_t done, int64_t total, double seconds,
                         std::string_view unit) {
  std::string text = total > 0 ? fmt::format("{}/{} {}", done, total, unit)
                               : fmt::format("{} {}", done, unit);
  if (done == 0 || seconds <= 0) return text;
  const double rate = static_cast<double>(done) / seconds;
  text += fmt::format(", {:.{}f}/s", rate, rate < 1 ? 2 : 1);
  if (total <= done) return text;
  const double left = std::ceil(static_cast<double>(total - done) / rate);
  return fmt::format(
      "{}, {} left", text,
      left < 60 ? fmt::format("{:.0f} s", left) : ReadableDuration(left * 1e9));
}

Progress::~Progress() { ShowProgress(""); }

void Progress::Update(int64_t done, int64_t total) {
  const std::chrono::duration<double> elapsed =
      std::chrono::steady_clock::now() - start_;
  ShowProgress(ProgressText(done, total, elapsed.count(), unit_));
}

}  // namespace clharvest
