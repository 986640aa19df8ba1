#include "db/results/result_pairs.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "db/results/attempts.h"
#include "db/results/result_key.h"
#include "db/results/results.h"
#include "model/launch/launch_spec.h"

namespace clharvest {
std::vector<int64_t> Variants(Connection& connection, int64_t id,
                              const std::string& options) {
  return connection.SelectIntegers(R"sql(
      SELECT other.id FROM kernel k
      JOIN program p ON p.id = k.program_id
      JOIN program q ON q.text_id = p.text_id
      JOIN kernel other ON other.program_id = q.id AND +other.origin = k.origin
      WHERE k.id = ?1
        AND ifnull(other.kernel_name = k.kernel_name, 1)
        AND q.build_options IN (?2, trim(?2 || ' ' || other.inferred_options))
        AND NOT EXISTS (
          SELECT 1 FROM header a JOIN header b USING (path)
          WHERE a.program_id = p.id AND b.program_id = q.id
            AND a.text_id != b.text_id))sql",
                                   {id, options});
}

namespace {

bool IsOn(const v1::Result& result, const DeviceResults& device) {
  return result.opencl_env() == device.name &&
         (device.hostname.empty() || result.hostname() == device.hostname);
}

// By what was asked for: first what holds for every size, then the size.
using Launches =
    std::map<std::pair<std::string, std::string>, std::vector<v1::Result>>;
using Pair = std::pair<v1::Result, v1::Result>;

Pair BestPair(const std::vector<v1::Result>& firsts,
              const std::vector<v1::Result>& seconds) {
  const auto rank = [](const v1::Result& a, const v1::Result& b) {
    return std::tuple(a.runtime_digest().empty(), b.runtime_digest().empty(),
                      a.plan_digest() == b.plan_digest(), Preference(a),
                      Preference(b));
  };
  std::pair best = {&firsts.front(), &seconds.front()};
  for (const v1::Result& first : firsts) {
    for (const v1::Result& second : seconds) {
      if (rank(first, second) > rank(*best.first, *best.second))
        best = {&first, &second};
    }
  }
  return {*best.first, *best.second};
}

Launches LaunchesOf(Connection& connection, int64_t kernel_id,
                    const Sides& sides, size_t side) {
  const bool by_device = sides.build_options.empty();
  Launches launches;
  for (v1::Result& result : LoadLatestResults(connection, kernel_id)) {
    const bool on_device =
        by_device ? IsOn(result, sides.devices.at(side))
                  : sides.devices.empty() ||
                        std::ranges::any_of(sides.devices,
                                            [&](const DeviceResults& device) {
                                              return IsOn(result, device);
                                            });
    if (!on_device ||
        (!sides.result_ids.empty() && !sides.result_ids.contains(result.id())))
      continue;
    const std::string scope = fmt::format(
        "{} {} {} {} {}", int{result.driver()}, int{result.inputs()},
        result.has_job_id(), result.dataset(),
        by_device ? "" : result.opencl_env() + " " + result.runtime_digest());
    const std::string size =
        !result.has_gsize() ? ""
        : result.requested_size().empty()
            ? fmt::format("{}/{}", result.gsize(), result.wgsize())
            : fmt::format("{} {} {} {} {} {}", result.requested_size(),
                          result.seed(), result.step(), LaunchDigestOf(result),
                          TimingModeOf(result), result.disturbed());
    launches[{scope, size}].push_back(std::move(result));
  }
  return launches;
}

}  // namespace

std::vector<std::pair<v1::Result, v1::Result>> PairResults(
    Connection& connection, int64_t kernel_id, const Sides& sides) {
  std::vector<int64_t> partners = {kernel_id};
  if (!sides.build_options.empty()) {
    if (std::ranges::count(
            Variants(connection, kernel_id, sides.build_options[0]),
            kernel_id) == 0)
      return {};
    partners = Variants(connection, kernel_id, sides.build_options[1]);
  }
  std::vector<std::pair<v1::Result, v1::Result>> pairs;
  const Launches firsts = LaunchesOf(connection, kernel_id, sides, 0);
  for (const int64_t partner : partners) {
    const Launches seconds = LaunchesOf(connection, partner, sides, 1);
    for (const auto& [key, second] : seconds) {
      for (const auto& [other, first] : firsts) {
        // An outcome for every size yields to its side's own result at a size.
        const bool meets = key == other ||
                           (key.second.empty() && !seconds.contains(other)) ||
                           (other.second.empty() && !firsts.contains(key));
        if (key.first != other.first || !meets) continue;
        Pair pair = BestPair(first, second);
        if (pair.first.id() != pair.second.id())
          pairs.push_back(std::move(pair));
      }
    }
  }
  std::ranges::stable_sort(pairs, {}, [](const auto& pair) {
    return std::max(pair.first.gsize(), pair.second.gsize());
  });
  return pairs;
}

}  // namespace clharvest
