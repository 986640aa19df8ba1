#include "model/launch/plan_digest.h"

#include "base/strings.h"
#include "tests/support/testing.h"
#include "tests/support/text_proto.h"

namespace clharvest {
namespace {

constexpr std::string_view kSamplePlan = R"(
    global_shape: 64 local_shape: 8 seed: 1
    arguments {
      argument { name: "a" kind: GLOBAL type_name: "int" scalar_type: SCALAR_TYPE_INT lanes: 1 }
      elements: 66 fills { uniform { low: 1 high: 100 } } role: "data"
    }
    arguments {
      argument { name: "b" kind: GLOBAL scalar_type: SCALAR_TYPE_CHAR lanes: 1 }
      elements: 2 fills { data { content: "xy" sha256: "abc" } }
    }
    check { checked_items: 17 })";

std::string DigestAfter(std::string_view from, std::string_view to) {
  EXPECT_THAT(std::string(kSamplePlan), HasSubstr(std::string(from)));
  return PlanDigest(
      FromText<v1::LaunchPlan>(ReplaceAll(kSamplePlan, from, to)));
}

// Databases hold these.
constexpr std::string_view kSampleDigest = "3cab9d504d3adf0e6c5415c831461c3c";

TEST(PlanDigest, IgnoresNamesProseFindingsAndWhereDataIsKept) {
  for (const auto& [from, to] : {std::pair{R"("a")", R"("c")"},
                                 {R"("int")", R"("count_t")"},
                                 {R"("data")", R"("indices")"},
                                 {"checked_items: 17", "race: 'x'"},
                                 {R"(content: "xy")", ""}})
    EXPECT_EQ(DigestAfter(from, to), kSampleDigest) << from;
}

TEST(PlanDigest, CoversShapesTypesLengthsAndContent) {
  for (const auto& [from, to] :
       {std::pair{"global_shape: 64", "global_shape: 32"},
        {"local_shape: 8", "local_shape: 4"},
        {"seed: 1", "seed: 2"},
        {"TYPE_INT", "TYPE_UINT"},
        {"lanes: 1", "lanes: 2"},
        {"elements: 66", "elements: 65"},
        {"high: 100", "high: 99"},
        {"abc", "abd"},
        {"elements: 66", "elements: 66 random_stream: 5"}})
    EXPECT_NE(DigestAfter(from, to), kSampleDigest) << from;
}

}  // namespace
}  // namespace clharvest
