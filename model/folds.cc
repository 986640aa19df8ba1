#include "model/folds.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

#include "base/digest.h"
#include "base/strings.h"

namespace clharvest {
namespace {

struct TiedGroup {
  int64_t rows = 0;
  std::string rank;
  std::vector<size_t> members;
};

std::vector<TiedGroup> TiedGroups(const std::vector<FoldMember>& members,
                                  int64_t seed) {
  std::vector<size_t> leader(members.size());
  std::iota(leader.begin(), leader.end(), 0);
  const auto find = [&](size_t i) {
    while (leader[i] != i) i = leader[i] = leader[leader[i]];
    return i;
  };
  std::map<std::string, size_t> holders;
  for (size_t i = 0; i < members.size(); ++i) {
    for (const std::string& tie : members[i].ties) {
      const size_t holder = find(holders.try_emplace(tie, i).first->second);
      leader[find(i)] = holder;
    }
  }
  std::vector<TiedGroup> groups(members.size());
  for (size_t i = 0; i < members.size(); ++i) {
    TiedGroup& group = groups[find(i)];
    group.rows += members[i].rows;
    group.members.push_back(i);
  }
  for (const auto& [tie, holder] : holders) {
    std::string& rank = groups[find(holder)].rank;
    if (rank.empty()) rank = Sha256(fmt::format("{} {}", seed, tie));
  }
  std::erase_if(groups,
                [](const TiedGroup& group) { return group.members.empty(); });
  return groups;
}

}  // namespace

StatusOr<std::vector<int>> AssignFolds(const std::vector<FoldMember>& members,
                                       int folds, int64_t seed) {
  if (folds < 2) return InvalidArgument("there must be at least 2 folds");
  std::vector<TiedGroup> groups = TiedGroups(members, seed);
  if (std::ssize(groups) < folds) {
    return FailedPrecondition(
        "{} folds cannot be made of {} that must each stay together", folds,
        Count(std::ssize(groups), "group"));
  }
  // The largest first, so that the small ones can even out the folds.
  std::ranges::sort(groups, [](const TiedGroup& a, const TiedGroup& b) {
    return std::tie(b.rows, a.rank) < std::tie(a.rows, b.rank);
  });
  std::vector<int64_t> rows(static_cast<size_t>(folds));
  std::vector<int> assigned(members.size());
  for (const TiedGroup& group : groups) {
    const auto least = std::ranges::min_element(rows);
    *least += group.rows;
    for (const size_t member : group.members)
      assigned[member] = static_cast<int>(least - rows.begin());
  }
  return assigned;
}

}  // namespace clharvest
