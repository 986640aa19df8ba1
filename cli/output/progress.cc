#include "cli/output/progress.h"

#include <fmt/core.h>

#include <cmath>

#include "base/io/text_encoding.h"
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
  done_ = done;
  total_ = total;
  ShowProgress(ProgressText(done, total, elapsed.count(), unit_) +
               (activity_.empty() ? "" : "; " + activity_));
}

void Progress::ShowActivity(const std::string& activity) {
  // A line that wraps could not be erased.
  constexpr size_t kLongestActivity = 32;
  activity_ = ToValidUtf8(activity.substr(0, kLongestActivity));
  Update(done_, total_);
}

}  // namespace clharvest
