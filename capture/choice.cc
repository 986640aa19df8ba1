#include "capture/choice.h"

#include <fnmatch.h>

#include <algorithm>
#include <cstdlib>

#include "capture/folder.h"
#include "capture/format.h"
#include "capture/layer.h"

namespace clharvest::capture {
namespace {

Choice ReadChoice() {
  const char* text = std::getenv(kChoiceVariable);
  const Json given = Json::parse(text == nullptr ? "{}" : text);
  const Choice none;
  return {given.value("origin", none.origin),
          given.value("kernels", none.kernels),
          given.value("launches", none.launches),
          given.value("shapes", none.shapes),
          given.value("sequence", none.sequence),
          given.value("bytes", none.bytes)};
}

struct SequenceSoFar {
  std::mutex mutex;
  int64_t steps = 0;
};

}  // namespace

const Choice& TheChoice() {
  static const auto* const choice = new Choice(ReadChoice());
  return *choice;
}

LaunchChooser::LaunchChooser(const std::string& kernel_name)
    : is_wanted_(TheChoice().kernels.empty() ||
                 std::ranges::any_of(
                     TheChoice().kernels, [&](const std::string& pattern) {
                       return fnmatch(pattern.c_str(), kernel_name.c_str(),
                                      0) == 0;
                     })) {}

std::optional<int64_t> LaunchChooser::Choose(const std::vector<size_t>& shape) {
  const Choice& choice = TheChoice();
  const std::scoped_lock lock(mutex_);
  const bool is_chosen =
      is_wanted_ &&
      (choice.launches.empty()
           ? shapes_.size() < choice.shapes && shapes_.insert(shape).second
           : choice.launches.contains(++launches_));
  if (choice.sequence == 0) return is_chosen ? std::optional(0) : std::nullopt;
  auto& so_far = PerProcess<SequenceSoFar>();
  const std::scoped_lock in_order(so_far.mutex);
  if (so_far.steps == choice.sequence || (so_far.steps == 0 && !is_chosen))
    return std::nullopt;
  return so_far.steps++;
}

void LaunchChooser::Withdraw(const std::vector<size_t>& shape,
                             std::optional<int64_t> step) {
  const std::scoped_lock lock(mutex_);
  --launches_;
  if (!step) return;
  shapes_.erase(shape);
  auto& so_far = PerProcess<SequenceSoFar>();
  const std::scoped_lock in_order(so_far.mutex);
  if (so_far.steps == *step + 1) --so_far.steps;
}

}  // namespace clharvest::capture
