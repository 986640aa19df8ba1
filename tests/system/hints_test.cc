// --hints gives rules for the arguments of a whole corpus.

#include "tests/support/testing.h"
#include "tests/support/workspace.h"

namespace clharvest {
namespace {

class Hinted : public testing::Test {
 protected:
  Hinted() {
    here.Write("k.cl", R"(
        typedef struct { int Radius; float gain; } Options;
        kernel void A(global const int* keys, global float* out, int width,
                      ulong out_offset, float x_offset, Options options) {
          int x = get_global_id(0), y = get_global_id(1);
          for (int k = 0; k < options.Radius; ++k)
            out[out_offset + y * width + x] += keys[x] * options.gain + x_offset;
        })");
  }

  Output RunWith(const std::string& hints, const Arguments& more = {}) {
    here.Write("hints.json", hints);
    Arguments command = {"run", "k.cl", "--runs", "1", "--hints", "hints.json"};
    command.insert(command.end(), more.begin(), more.end());
    return here.Try(command);
  }

  // For each result, the first number of one argument.
  Lines Numbers(int argument) {
    return here.Sql(fmt::format(
        "SELECT plan ->> '$.arguments[{}].fills[0].values.numbers[0]'"
        " FROM results ORDER BY id",
        argument));
  }

  Workspace here;
};

TEST_F(Hinted, RulesGoByNameAndTypeAndFollowTheRange) {
  const Output output = RunWith(
      R"([{"name": "radius", "value": 3},
          {"name": "*_offset", "type": "float", "value": 0.25},
          {"name": "*_offset", "value": 16},
          {"name": "width", "value": "global_x + 8"},
          {"name": "keys", "type": "int*", "fill": 7},
          {"name": "height", "value": 1},
          {"name": "width", "value": 1}])",
      {"--size", "1024", "--size", "16384"});
  EXPECT_EQ(output.exit_code, 0);
  EXPECT_THAT(Numbers(0), ElementsAre("7", "7"));
  EXPECT_THAT(Numbers(2), ElementsAre("40", "136"));
  EXPECT_THAT(Numbers(3), ElementsAre("16", "16"));
  EXPECT_THAT(Numbers(4), ElementsAre("0.25", "0.25"));
  EXPECT_THAT(Numbers(5), ElementsAre("3", "3"));
  EXPECT_THAT(here.Sql("SELECT DISTINCT outcome, plan_warnings FROM results"),
              ElementsAre("PASS,"));
  EXPECT_THAT(output.err, AllOf(HasSubstr("rule 6 (height) matches no"),
                                HasSubstr("rule 7 (width) matches no"),
                                Not(HasSubstr("rule 1 "))));
}

TEST_F(Hinted, RulesCountInTheKeyAndYieldToALaunchFile) {
  RunWith(R"([{"name": "out_offset", "value": 4}])");
  RunWith(R"([ {"value": 4.0, "name": "out_offset"} ])");
  RunWith(R"([{"name": "out_offset", "value": 5}])");
  here.Write("launch.json", R"({"arguments": {"out_offset": 6}})");
  RunWith(R"([{"name": "out_offset", "value": 5}])",
          {"--launch", "launch.json"});
  here.Run({"drive", "--runs", "1"});
  EXPECT_THAT(Numbers(3), ElementsAre("4", "5", "6", "0"));
}

TEST_F(Hinted, NumberThatATypeCannotHoldIsNotRounded) {
  EXPECT_THAT(RunWith(R"([{"name": "out_offset", "value": -1}])").err,
              HasSubstr("rule 1 (out_offset) matches no"));
  EXPECT_THAT(Numbers(3), ElementsAre("0"));
}

TEST_F(Hinted, BadRuleIsNamedBeforeAnythingRuns) {
  for (const auto& [hints, message] : {
           std::pair{R"({"radius": 3})", "a list of rules"},
           {R"([{"name": "a", "valeu": 3}])", "rule 1: \"valeu\""},
           {R"([{"name": "a"}])", "needs a value or a fill"},
           {R"([{"name": "a", "value": "width"}])", "may be global_x"},
           {R"([{"name": "a", "fill": {"file": "x"}}])", "needs --launch"},
       }) {
    const Output output = RunWith(hints);
    EXPECT_NE(output.exit_code, 0);
    EXPECT_THAT(output.err, HasSubstr(message));
  }
  EXPECT_THAT(here.Sql("SELECT id FROM results"), IsEmpty());
}

}  // namespace
}  // namespace clharvest
