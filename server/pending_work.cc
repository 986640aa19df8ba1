#include "server/pending_work.h"

#include <algorithm>

#include "base/launch_size.h"
#include "db/result_key.h"
#include "driver/launch_spec.h"

namespace clharvest {

DeviceWork::DeviceWork(SelectedDevice selected,
                       const v1::DriveSettings& settings)
    : selected_(std::move(selected)), settings_(settings) {
  v1::Result pattern;
  pattern.set_driver(v1::Result::CLDRIVE);
  pattern.set_opencl_env(device().name());
  pattern.set_inputs(settings.inputs());
  pattern.set_requested_runs(settings.runs());
  pattern.set_seed(settings.seed());
  pattern.set_launch_digest(SpecDigest(settings.launch()));
  scope_ = ScopeOf(pattern);
  for (const v1::DynamicParams& size : settings.dynamic_params()) {
    pattern.set_requested_size(SizeName(size));
    series_.push_back(SeriesOf(pattern));
  }
}

DeviceWork::Remaining DeviceWork::FindRemaining(
    const std::vector<Attempt>& attempts) const {
  Remaining remaining;
  for (int i = 0; i < settings_.dynamic_params_size(); ++i) {
    const Attempt* standing =
        Standing(attempts, series_[static_cast<size_t>(i)]);
    if (standing == nullptr || settings_.again() ||
        std::count(settings_.retry().begin(), settings_.retry().end(),
                   standing->outcome) > 0) {
      remaining.sizes.push_back(settings_.dynamic_params(i));
    } else {
      remaining.stored_ids.insert(standing->result_id);
    }
  }
  return remaining;
}

int64_t DeviceWork::NextAttempt(const std::vector<Attempt>& attempts,
                                const v1::Result& result) const {
  return NextAttemptNumber(attempts, scope_, SeriesOf(result));
}

const Attempt* DeviceWork::Standing(const std::vector<Attempt>& attempts,
                                    const std::string& series) const {
  const Attempt* standing = nullptr;
  for (const Attempt& attempt : attempts) {
    if (attempt.series != series && attempt.series != scope_) continue;
    const bool ours = attempt.hostname == device().hostname();
    // Another host's later attempt does not undo the work asked of this one.
    const bool counts =
        selected_.on_this_host
            ? ours && (!attempt.superseded || attempt.series == series)
            : !attempt.superseded;
    if (counts) standing = &attempt;
  }
  return standing;
}

}  // namespace clharvest
