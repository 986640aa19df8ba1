// Intervals, folds and the comparison of outputs.

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "driver/judging/output_comparison.h"
#include "model/folds.h"
#include "model/statistics.h"
#include "tests/support/testing.h"

namespace clharvest {
namespace {

TEST(MedianInterval, TakesTheRanksOfTheBinomialTable) {
  for (const auto& [count, confidence, rank] : {std::tuple{5, 0.95, 0},
                                                {6, 0.95, 1},
                                                {10, 0.95, 2},
                                                {30, 0.95, 10},
                                                {7, 0.99, 0},
                                                {8, 0.99, 1},
                                                {30, 0.99, 8},
                                                {10000, 0.95, 4902}}) {
    std::vector<double> values(static_cast<size_t>(count));
    std::iota(values.rbegin(), values.rend(), 1);
    const MedianEstimate estimate = EstimateMedian(values, confidence);
    EXPECT_EQ(estimate.median, (count + 1) / 2.0);
    EXPECT_EQ(estimate.low.value_or(0), rank) << count;
    EXPECT_EQ(estimate.high.value_or(count + 1), count + 1 - rank) << count;
  }
}

RC_GTEST_PROP(Folds, KeepTiesTogetherWhateverTheOrder,
              (const std::vector<std::pair<uint8_t, uint8_t>>& ties,
               int64_t seed)) {
  std::vector<FoldMember> members = {{1, {"x"}}, {1, {"y"}}, {1, {"z"}}};
  for (const auto& [kernel, hash] : ties)
    members.push_back({1 + kernel % 5,
                       {fmt::format("k{}", kernel), fmt::format("h{}", hash)}});
  const std::vector<int> folds = AssignFolds(members, 3, seed).value();
  std::map<std::string, int> fold_of;
  for (size_t i = 0; i < members.size(); ++i) {
    for (const std::string& tie : members[i].ties)
      RC_ASSERT(fold_of.try_emplace(tie, folds[i]).first->second == folds[i]);
  }
  for (const int fold : {0, 1, 2})
    RC_ASSERT(std::ranges::count(folds, fold) > 0);
  std::ranges::reverse(members);
  RC_ASSERT(AssignFolds(members, 3, seed).value() ==
            std::vector(folds.rbegin(), folds.rend()));
}

// The buffer is given as sevens. Empty if the two agree.
template <typename Lane>
std::string Differs(v1::ScalarType type, const std::vector<Lane>& expected,
                    const std::vector<Lane>& actual) {
  v1::LaunchPlan plan;
  v1::ArgumentPlan& buffer = *plan.add_arguments();
  buffer.mutable_argument()->set_name("b");
  buffer.mutable_argument()->set_kind(v1::Argument::GLOBAL);
  buffer.mutable_argument()->set_scalar_type(type);
  buffer.mutable_argument()->set_lanes(1);
  buffer.set_elements(std::ssize(expected));
  buffer.add_fills()->mutable_values()->add_numbers("7");
  const auto bytes = [](const std::vector<Lane>& lanes) {
    return std::string(reinterpret_cast<const char*>(lanes.data()),
                       lanes.size() * sizeof(Lane));
  };
  const OutputComparison found =
      CompareOutputs(plan, {}, {bytes(expected)}, {bytes(actual)}, {});
  return found.difference
             ? DescribeDifference(*found.difference, found.worst_error)
             : "";
}

TEST(OutputComparison, IntegersMatchToTheLastBit) {
  EXPECT_EQ(Differs<uint64_t>(v1::SCALAR_TYPE_ULONG, {1, UINT64_MAX},
                              {1, UINT64_MAX - 1}),
            "b[1] is 18446744073709551614, not 18446744073709551615; 1 value "
            "differs, by at most 1");
}

TEST(OutputComparison, FloatToleranceFollowsWhatWasWritten) {
  const auto differs = [](const std::vector<float>& a,
                          const std::vector<float>& b) {
    return !Differs(v1::SCALAR_TYPE_FLOAT, a, b).empty();
  };
  EXPECT_FALSE(differs({1e9F, 2e9F}, {1.00001e9F, 2e9F}));
  EXPECT_FALSE(differs({1, 2, 3, 4, 5, 6, 8, 9, 10, 11, 1e-7F},
                       {1, 2, 3, 4, 5, 6, 8, 9, 10, 11, -1e-7F}))
      << "cancellation";
  EXPECT_FALSE(differs({NAN, 0.0F, INFINITY}, {-NAN, -0.0F, INFINITY}));
  EXPECT_TRUE(differs({1, 2}, {1, 2.001F}));
  EXPECT_TRUE(differs({7, 7, 7, 1e-8F}, {7, 7, 7, 0}))
      << "the sevens were not written";
  EXPECT_TRUE(differs({1e30F, 1, 1}, {1e30F, 1, 2}))
      << "one huge value excuses nothing";
  EXPECT_TRUE(differs({1, 1}, {1, NAN}));
  EXPECT_TRUE(differs({1, INFINITY}, {1, -INFINITY}));
  EXPECT_TRUE(differs({7, 7}, {7, 7.000001F})) << "an input";
}

}  // namespace
}  // namespace clharvest
