// A check against arrays, a stored result or a sequence, and at other shapes.

#include "base/strings.h"
#include "tests/support/testing.h"
#include "tests/support/workspace.h"

namespace clharvest {
namespace {

constexpr const char* kScaleSource = R"(
    kernel void scale(global const float* x, global float* y, float a, int n) {
      int i = get_global_id(0);
      if (i < n) y[i] = a * x[i];
    })";
constexpr const char* kReluSource = R"(
    kernel void relu(global const float* in, global float* out, int n) {
      int i = get_global_id(0);
      if (i < n) out[i] = fmax(in[i], 0);
    })";

class Judging : public testing::Test {
 protected:
  Judging() { here.Write("scale.cl", kScaleSource); }

  void WriteEdited(const std::string& name, const std::string& before,
                   const std::string& after) const {
    here.Write(name, ReplaceAll(kScaleSource, before, after));
  }

  // Returns those columns of the new verdicts, in the order of the candidates.
  Lines Judge(Arguments flags, const std::string& columns = "verdict") {
    flags.insert(flags.begin(), {"check", "--runs", "2", "--seeds", "1"});
    here.Run(flags);
    return here.Sql("SELECT " + columns +
                    " FROM verdicts WHERE job_id = (SELECT max(id) FROM jobs) "
                    "ORDER BY candidate_index");
  }

  Workspace here;
};

TEST_F(Judging, ArraysAreTheReferenceForTheGivenInputs) {
  const std::array<float, 3> numbers = {2, -4, 7};
  here.Write("y.bin",
             {reinterpret_cast<const char*>(numbers.data()), sizeof numbers});
  here.Write("launch.json", R"({"global": 4, "local": 4, "arguments":
      {"x": {"values": [1, -2, 3.5]}, "a": 2, "n": 3}})");
  WriteEdited("abs.cl", "x[i]", "fabs(x[i])");
  WriteEdited("over.cl", "i < n", "i <= n");
  EXPECT_THAT(
      Judge({"scale.cl", "abs.cl", "over.cl", "--expect", "y=y.bin", "--launch",
             "launch.json"},
            "verdict, element, expected, run_count, reference_id, speedup"),
      ElementsAre("MATCH,,,2,,", testing::StartsWith("MISMATCH,1,"),
                  "FAILED,,,0,,"));
  EXPECT_THAT(
      Judge({"scale.cl", "--expect", "z=y.bin", "--launch", "launch.json"},
            "detail"),
      ElementsAre(HasSubstr("'z' is not among the buffers x, y")));
  EXPECT_THAT(Join(Judge({"scale.cl", "--expect", "y=y.bin"}, "detail"), "\n"),
              HasSubstr("leaves these to the planner: "));
  EXPECT_THAT(here.Try({"check", "scale.cl", "--expect", "y=lost.npy"}).err,
              HasSubstr("lost.npy"));
}

TEST_F(Judging, AResultLendsItsLaunchItsDataAndItsOptions) {
  WriteEdited("biased.cl", "a * x[i]", "a * x[i] + BIAS");
  WriteEdited("folded.cl", "a * x[i]", "fma(a, x[i], BIAS)");
  here.Write("launch.json", R"({"global": 4, "local": 2, "arguments":
      {"x": {"values": [1, 2, 3, 4]}, "a": 10, "n": 4}})");
  here.Run({"run", "biased.cl", "-DBIAS=5", "--launch", "launch.json", "--runs",
            "1"});
  EXPECT_THAT(Judge({"--from", "1", "folded.cl", "scale.cl"},
                    "verdict, requested_size, expected, actual"),
              ElementsAre("MATCH,4/2,,", "MISMATCH,4/2,15,10"));
  EXPECT_THAT(
      here.Try({"check", "--from", "1", "scale.cl", "--size", "64"}).err,
      HasSubstr("a result has its own launch"));
}

TEST_F(Judging, EitherSideMayBeASequence) {
  here.Write("two.cl", std::string(kScaleSource) + kReluSource);
  const std::string steps = R"({"buffers": {"t": {LENGTH}}, "steps": [
      {"kernel": "scale", "arguments": {"y": {"buffer": "t"}}},
      {"kernel": "relu", "arguments": {"in": {"buffer": "t"}}}]})";
  here.Write("steps.json", ReplaceAll(steps, "LENGTH", ""));
  here.Write("own.json", ReplaceAll(steps, "LENGTH", R"("length": "n")"));
  const std::string unclamped = ReplaceAll(
      ReplaceAll(kScaleSource, "y[i]", "out[i]"), "float* y", "float* out");
  here.Write("unclamped.cl", unclamped);
  here.Write("fused.cl",
             ReplaceAll(unclamped, "a * x[i]", "fmax(a * x[i], 0)"));
  EXPECT_THAT(
      Judge({"--reference", "two.cl", "--launch", "steps.json", "fused.cl",
             "unclamped.cl", "scale.cl"},
            "verdict, family, speedup > 0"),
      ElementsAre("MATCH,,1", "MISMATCH,signs,", "SIGNATURE_MISMATCH,,"));
  EXPECT_THAT(Judge({"--reference", "fused.cl", "--candidate-launch",
                     "own.json", "two.cl"},
                    "verdict, shapes_matched > 3"),
              ElementsAre("MATCH,1"));
}

TEST_F(Judging, AFusedKernelMayAssumeOnlyTheValuesThatAreGiven) {
  here.Write("two.cl", std::string(kScaleSource) + kReluSource);
  here.Write("fused.cl", R"(
      kernel void A(global const float* x, global float* out, float a) {
        out[get_global_id(0)] = fmax(a * x[get_global_id(0)], 0);
      })");
  const auto verdict = [&](const std::string& given) {
    here.Write("steps.json", ReplaceAll(R"({"buffers": {"t": {}}, "steps": [
        {"kernel": "scale", "arguments": {"y": {"buffer": "t"} N}},
        {"kernel": "relu", "arguments": {"in": {"buffer": "t"} N}}]})",
                                        "N", given));
    return Judge(
               {"--reference", "two.cl", "--launch", "steps.json", "fused.cl"},
               "verdict = 'MATCH', detail LIKE '%does not take n%'")
        .at(0);
  };
  EXPECT_EQ(verdict(""), "0,1");
  EXPECT_THAT(verdict(R"(, "n": 1024)"), testing::StartsWith("1,"));
}

TEST_F(Judging, AnOwnLaunchFollowsTheShapeByAnExpression) {
  WriteEdited("fours.cl", "int i = get_global_id(0);",
              "for (int i = 4 * get_global_id(0), k = 0; k < 4; i++, k++)");
  const auto verdict = [&](const std::string& global, Arguments flags = {}) {
    here.Write("own.json", R"({"local": 16, "global": )" + global + "}");
    flags.insert(flags.end(), {"--reference", "scale.cl", "fours.cl",
                               "--candidate-launch", "own.json"});
    return Judge(flags, "verdict, only_given_sizes, shape IS NOT NULL").at(0);
  };
  EXPECT_EQ(verdict("\"ceil(n / 64) * 16\""), "MATCH,0,0");
  EXPECT_EQ(verdict("256"), "MISMATCH,0,1");
  EXPECT_EQ(verdict("256", {"--only-given-sizes"}), "MATCH,1,0");
  EXPECT_EQ(verdict(R"("m / 4")"), "FAILED,0,0");
}

TEST_F(Judging, ASumInTwoStepsIsTriedWithATail) {
  here.Write("two.cl", R"(
      kernel void square(global const float* x, global float* t, int n) {
        int i = get_global_id(0);
        t[i] = i < n ? x[i] * x[i] : 0;
      }
      kernel void total(global const float* t, global float* y) {
        y[0] = 0;
        for (int i = 0; i < 256; i++) y[0] += t[i];
      })");
  here.Write("steps.json", R"({"buffers": {"t": {"length": 256}}, "steps": [
      {"kernel": "square", "global": 256, "local": 16,
       "arguments": {"t": {"buffer": "t"}}},
      {"kernel": "total", "global": 1, "local": 1,
       "arguments": {"t": {"buffer": "t"}}}]})");
  const std::string fused = R"(
      kernel void A(global const float* x, global float* y, int n) {
        if (get_global_id(0) > 0) return;
        y[0] = 0;
        for (int i = 0; i < (n); i++) y[0] += x[i] * x[i];
      })";
  here.Write("whole.cl", fused);
  here.Write("fours.cl", ReplaceAll(fused, "(n)", "(n & ~3)"));
  EXPECT_THAT(Judge({"--reference", "two.cl", "--launch", "steps.json",
                     "whole.cl", "fours.cl"}),
              ElementsAre("MATCH", "MISMATCH"));
}

TEST_F(Judging, ASumTooLongToSimulateMayBeMoreAccurate) {
  const std::string sum = R"(
      kernel void A(global const float* x, global float* y, int n) {
        float sum = 0;
        for (int i = 0; i < n; i++) sum += x[i];
        y[0] = sum;
      })";
  here.Write("floats.cl", sum);
  here.Write("doubles.cl", ReplaceAll(sum, "float sum", "double sum"));
  here.Write("launch.json",
             R"({"global": 1, "local": 1, "arguments": {"n": 262144}})");
  EXPECT_THAT(Judge({"--reference", "floats.cl", "--launch", "launch.json",
                     "doubles.cl"}),
              ElementsAre("MATCH"));
}

TEST_F(Judging, AGivenStrideIsVariedWithinTheGivenBuffers) {
  const std::string strided =
      ReplaceAll(kScaleSource, "int n", "int n, int step");
  here.Write("dense.cl", strided);
  here.Write("strided.cl", ReplaceAll(strided, "x[i]", "x[i * step]"));
  here.Write("launch.json", R"({"global": 4096, "local": 128, "arguments":
      {"x": {"length": 4096}, "n": 4096, "step": 1}})");
  EXPECT_THAT(Judge({"--reference", "strided.cl", "--launch", "launch.json",
                     "dense.cl"},
                    "shape"),
              ElementsAre(HasSubstr("step = 32")));
}

TEST_F(Judging, AReproRepeatsTheInputThatFailed) {
  WriteEdited("capped.cl", "x[i]", "fmin(x[i], 50)");
  const Lines failure = Judge({"--reference", "scale.cl", "capped.cl"},
                              "verdict, element, expected, actual");
  ASSERT_THAT(here.Sql("SELECT family FROM verdicts"), ElementsAre("large"));
  here.Run({"repro", "--verdict", "1", "-o", "r"});
  EXPECT_EQ(Judge({"r/kernel.cl", "--candidate-launch", "r/own.json",
                   "--reference", "r/reference/kernel.cl", "--launch",
                   "r/reference/launch.json", "--only-given-sizes"},
                  "verdict, element, expected, actual"),
            failure);
}

TEST_F(Judging, TheSummaryCountsVerdictsAndGivesFastP) {
  WriteEdited("wrong.cl", "a *", "a +");
  here.Write("prose.cl", "Here is the kernel that you asked for.");
  WriteEdited("same.cl", "a * x[i]", "x[i] * a");
  EXPECT_THAT(
      here.Run({"check", "--reference", "scale.cl", "scale.cl", "same.cl",
                "wrong.cl", "prose.cl", "--runs", "2"})
          .err,
      AllOf(HasSubstr("2 of 4 verdicts are a match; 1 MISMATCH, 1 FAILED"),
            HasSubstr("fast_0 0.50")));
}

}  // namespace
}  // namespace clharvest
