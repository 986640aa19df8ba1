// The variants of a tuning, and the choice of its winner.

#include "base/strings.h"
#include "model/tuning/ranking.h"
#include "model/tuning/variants.h"
#include "tests/support/testing.h"
#include "tests/support/text_proto.h"

namespace clharvest {
namespace {

using Standings = v1::CandidateVerdict;

// Returns each variant as its values and group, or else the failure.
std::vector<std::string> VariantsOf(const std::string& text) {
  const auto variants = ChooseVariants(FromText<v1::TuneRequest>(text), {});
  if (!variants.ok()) return {MessageOf(variants.status())};
  std::vector<std::string> names;
  for (const Variant& variant : *variants) {
    std::string& name = names.emplace_back();
    for (const auto& [parameter, value] : variant.values) name += value + " ";
    for (const int64_t extent : variant.group)
      name += fmt::format("/{}", extent);
  }
  return names;
}

TEST(SearchSpace, GroupsFollowParametersWhoseNamesHoldAnX) {
  EXPECT_THAT(
      VariantsOf(R"pb(
        parameters {
          name: "size_x"
          values: [ "8", "16" ]
        }
        groups: "8X8, size_xxmax(1,size_x/4)"
        groups: "size_x x size_x")pb"),
      ElementsAre("8 /8/8", "8 /8/2", "16 /8/8", "16 /16/4", "16 /16/16"));
}

TEST(SearchSpace, RestrictionsSeeTheGroupAndMayRuleOutAFractionalOne) {
  const std::string space = R"pb(
    parameters {
      name: "T"
      values: [ "4", "6", "64" ]
    }
    groups: "T/4")pb";
  EXPECT_THAT(
      VariantsOf(space + R"( restrictions: ["T % 4 == 0", "group_x < 16"])"),
      ElementsAre("4 /1"));
  EXPECT_THAT(VariantsOf(space),
              ElementsAre(HasSubstr("the group 'T/4': 'T/4' is 1.5")));
  EXPECT_THAT(VariantsOf(space + R"( restrictions: "T > 99")"),
              ElementsAre(HasSubstr("rule out all")));
  EXPECT_THAT(VariantsOf(space + R"( restrictions: "TT > 1")"),
              ElementsAre(HasSubstr("its names may be T")));
}

TEST(SearchSpace, BudgetKeepsTheFirstAndASampleOfAnySpace) {
  std::string space;
  for (int i = 0; i < 30; ++i)
    space += fmt::format(
        R"(parameters {{ name: "P{}" values: ["1", "2", "3"] }})", i);
  EXPECT_THAT(VariantsOf(space), ElementsAre(HasSubstr("--budget")));
  space += "budget: 5 ";
  const auto sample = VariantsOf(space);
  ASSERT_EQ(sample.size(), 5);
  EXPECT_THAT(sample.front(), testing::MatchesRegex("(1 )+"));
  EXPECT_EQ(VariantsOf(space), sample);
  EXPECT_NE(VariantsOf(space + "settings { seed: 1 }"), sample);
}

TEST(Variants, ParameterTakesThePlaceOfEveryDefinitionButADefault) {
  v1::Program program;
  program.set_source(
      "  # define WGS 64\n#define WGS2 1\n#ifndef WGS\n#define WGS 8\n#endif");
  program.set_build_options("-DWGS=1 -DWGS2");
  program = ProgramOfVariant(program, {{{"WGS", "32"}}});
  EXPECT_EQ(program.source(),
            "  # define WGS_UNTUNED 64\n#define WGS2 1\n#ifndef WGS\n#define "
            "WGS 8\n#endif");
  EXPECT_EQ(program.build_options(), "-DWGS2 -DWGS=32");
}

TEST(Variants, CommentsHideNoDefinitionAndAreNoUse) {
  for (const char* source : {"#define U/*c*/1", "/* tile */ #define U 1",
                             "#define U\\\n 1", "#/**/undef \\\nU"}) {
    v1::Program program;
    program.set_source(source + std::string("\n// U is unused."));
    EXPECT_THAT(ProgramOfVariant(program, {{{"U", "3"}}}).source(),
                HasSubstr("U_UNTUNED"));
    EXPECT_FALSE(UsesParameter({}, program, "U")) << source;
  }
}

TEST(Variants, OnlyPlainNumbersLoseTheirQuotes) {
  EXPECT_EQ(ParametersJson(
                {{{"Z", "8"}, {"A", "float4"}, {"B", "010"}, {"C", "0.5"}}}),
            R"({"Z":8,"A":"float4","B":"010","C":0.5})");
}

TEST(Ranking, FinalHasTheFastestAndThoseThatMayBe) {
  EXPECT_THAT(ChooseFinalists({{0, {1, 0.9, 1.1}},
                               {1, {3, 2.9, 3.1}},
                               {2, {1.2, 0.5, 3}},
                               {3, {2.5, 2.4, 2.6}}}),
              ElementsAre(1, 3, 2));
}

TEST(Ranking, DriftAndOneLuckyRunDecideNothing) {
  std::vector<std::vector<double>> times(4);
  for (int turn = 1; turn <= 20; ++turn) {
    times[0].push_back(turn == 3 ? 1 : 1200 * turn);
    times[1].push_back(1000 * turn);
    times[3].push_back((turn % 3 == 0 ? 950 : 1050) * turn);
  }
  EXPECT_THAT(RankFinalists(times),
              ElementsAre(Standings::SLOWER, Standings::WINNER,
                          Standings::REJECTED, Standings::TIED));
}

}  // namespace
}  // namespace clharvest
