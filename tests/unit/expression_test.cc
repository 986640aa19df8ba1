#include "model/expression.h"

#include "tests/support/testing.h"

namespace clharvest {
namespace {

TEST(Expression, RoundsARangeUpToWholeGroups) {
  for (int64_t n = 1; n < 70; ++n)
    EXPECT_EQ(EvaluateSize("ceil(n / 16) * 16", {{"n", n}}).value(),
              (n + 15) / 16 * 16);
}

TEST(Expression, HasRemaindersAndChoices) {
  EXPECT_EQ(
      EvaluateExpression("n % 4 == 1 ? max(n, 2^3) : 0", {{"n", 5}}).value(),
      8);
}

TEST(Expression, ASizeMustBeAWholeNumberAboveZero) {
  for (const std::string text :
       {"n / 2", "n - n", "n / 0", "m", "n +", "", "1, 2", "n = 3"})
    EXPECT_THAT(Failure(EvaluateSize(text, {{"n", 5}})),
                AllOf(HasSubstr("INVALID_ARGUMENT"), HasSubstr(text)));
}

TEST(Expression, ALongOneIsRefused) {
  EXPECT_THAT(Failure(EvaluateSize(
                  std::string(600, '(') + "1" + std::string(600, ')'), {})),
              HasSubstr("characters"));
}

}  // namespace
}  // namespace clharvest
