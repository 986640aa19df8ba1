// Judging candidates against a reference.

#include <csignal>

#include "base/strings.h"
#include "tests/support/testing.h"
#include "tests/support/workspace.h"

namespace clharvest {
namespace {

constexpr const char* kCheckCases = CLHARVEST_SOURCE_DIR "/tests/cases/check";

class Check : public testing::Test {
 protected:
  void WriteKernel(const std::string& name, const std::string& body) const {
    here.Write(name,
               "kernel void A(global float* a, global float* b) {\n  int i = "
               "get_global_id(0);\n  " +
                   body + "\n}\n");
  }

  Output Judge(Arguments more) {
    more.insert(more.begin(), {"check", "--reference", "reference.cl", "--runs",
                               "2", "--size", "64/16"});
    return here.Try(more);
  }

  Lines Verdicts(const std::string& columns) {
    return here.Sql("SELECT " + columns +
                    " FROM verdicts ORDER BY job_id, path");
  }

  Workspace here;
};

TEST_F(Check, EachMatrixProductGetsItsVerdict) {
  here.Run({"check", "--reference", std::string(kCheckCases) + "/reference.cl",
            kCheckCases, "--size", "256/64", "--runs", "8"});
  EXPECT_THAT(
      Verdicts("path || ' ' || iif(verdict = 'FAILED', outcome, verdict)"),
      testing::UnorderedElementsAreArray(Expectations(kCheckCases)));
  EXPECT_THAT(
      here.Sql("SELECT argument, element, expected != actual, worst_error > 0 "
               "FROM verdicts WHERE verdict = 'MISMATCH' ORDER BY path"),
      ElementsAre("c,240,1,1"));
  EXPECT_THAT(
      here.Sql("SELECT plan ->> '$.local_shape[0]', seeds_matched, run_count, "
               "speedup BETWEEN speedup_low AND speedup_high, memory_check, "
               "worst_error > 0 FROM verdicts WHERE kernel_name = 'tiled'"),
      ElementsAre("4,3,8,1,FULL,1"));

  // Verdicts are merged once, and go with their import.
  const Lines stored = Verdicts("path, verdict, speedup, plan, created_at");
  here.Shell("mv clharvest.db first.db");
  here.Run({"import", "first.db"});
  here.Run({"import", "first.db"});
  EXPECT_EQ(Verdicts("path, verdict, speedup, plan, created_at"), stored);
  EXPECT_THAT(here.Run({"remove", "--import", "1"}).out,
              HasSubstr("6 verdicts"));
}

TEST_F(Check, TheLeastChangeToAnInputIsAMismatch) {
  WriteKernel("reference.cl", "b[i] = a[i];");
  WriteKernel("nudges.cl", "b[i] = a[i]; a[i] = nextafter(a[i], 9.0f);");
  Judge({"nudges.cl"});
  EXPECT_THAT(Verdicts("verdict, argument"), ElementsAre("MISMATCH,a"));
}

TEST_F(Check, ZerosDoNotPassForTinyValues) {
  // Most of b is left as it was, near 1.
  WriteKernel("reference.cl", "b[4 * i] = tanh(a[i]) * 1e-8f;");
  WriteKernel("rounded.cl", "b[4 * i] = tanh(a[i]) / 1e8f;");
  WriteKernel("zeros.cl", "b[4 * i] = 0;");
  EXPECT_EQ(
      Judge({"rounded.cl", "zeros.cl", "--seeds", "1", "--fail-unless-match"})
          .exit_code,
      1);
  EXPECT_EQ(Judge({"zeros.cl", "--seeds", "1", "--atol", "1e-6",
                   "--fail-unless-match"})
                .exit_code,
            0);
  EXPECT_THAT(Verdicts("verdict, actual, atol"),
              ElementsAre("MATCH,,", "MISMATCH,0,", "MATCH,,1e-06"));
}

TEST_F(Check, AnswersThatFitOnlyTheFirstSeedAreCaught) {
  WriteKernel("reference.cl", "b[i] = a[i] + a[0];");
  // A mismatch shows what the first seed puts in a[0].
  WriteKernel("peek.cl", "a[i] = -1;");
  Judge({"peek.cl"});
  WriteKernel("recalls.cl",
              "b[i] = a[i] + " + Verdicts("expected").at(0) + "f;");
  Judge({"recalls.cl"});
  EXPECT_EQ(Verdicts("verdict, seed, seeds_matched").back(), "MISMATCH,1,1");
}

TEST_F(Check, FamiliesHaveBothSignsWhereTheReferenceAllows) {
  const auto verdict = [&](const std::string& type, const std::string& right,
                           const std::string& other) {
    for (const auto& [file, value] :
         {std::pair{"reference.cl", right}, {"other.cl", other}}) {
      here.Write(
          file,
          fmt::format("kernel void A(global {0}* a, global {0}* b, float s, "
                      "float t) {{ int i = get_global_id(0); b[i] = {1}; }}",
                      type, value));
    }
    Judge({"other.cl", "--seeds", "1"});
    return Verdicts("verdict, family").back();
  };
  EXPECT_EQ(verdict("float", "fmax(a[i], 0)", "a[i]"), "MISMATCH,signs");
  EXPECT_EQ(verdict("float", "s * a[i] + t", "t * a[i] + s"), "MISMATCH,");
  EXPECT_EQ(verdict("int", "a[i] / 2", "a[i] >> 1"), "MISMATCH,signs");
  // Negative numbers are outside this reference's domain.
  EXPECT_EQ(verdict("float", "sqrt(a[i])", "sqrt(fabs(a[i]))"), "MATCH,");
}

TEST_F(Check, EachFieldOfAStructIsWidenedByItsOwnRole) {
  const std::string source = R"(
      typedef struct { int at; int amount; } Entry;
      kernel void A(global const Entry* e, global const int* table, global int* o) {
        int i = get_global_id(0);
        o[i] = table[e[i].at] + (e[i].amount >> 2);
      })";
  here.Write("reference.cl", source);
  here.Write("divides.cl", ReplaceAll(source, ">> 2", "/ 4"));
  Judge({"divides.cl", "reference.cl", "--seeds", "2"});
  EXPECT_THAT(Verdicts("verdict, family"),
              ElementsAre("MISMATCH,signs", "MATCH,"));
  // The stored plans are widened too, where nothing can simulate them.
  here.SetVariable("CLHARVEST_OCLGRIND", "");
  Judge({"divides.cl", "--seeds", "2"});
  EXPECT_EQ(Verdicts("verdict, family").back(), "MISMATCH,signs");
}

TEST_F(Check, RaceThatHappensToGiveTheRightAnswerIsNoMatch) {
  const std::string body =
      "local float s[16]; s[i % 16] = a[i]; BARRIER; b[i] = s[0];";
  WriteKernel("reference.cl",
              ReplaceAll(body, "BARRIER", "barrier(CLK_LOCAL_MEM_FENCE)"));
  WriteKernel("racy.cl", ReplaceAll(body, "BARRIER", ""));
  Judge({"racy.cl", "--device", "oclgrind"});
  EXPECT_THAT(Verdicts("verdict, outcome, has_race"),
              ElementsAre("FAILED,NONDETERMINISTIC,1"));
}

TEST_F(Check, NothingToCompareIsRefused) {
  WriteKernel("reference.cl", "b[i] = a[i];");
  EXPECT_THAT(Judge({"reference.cl", "--outputs", "a", "--seeds", "1"}).err,
              HasSubstr("writes no finite number"));
  WriteKernel("reference.cl", "b[i] = a[i] * NAN;");
  EXPECT_THAT(Judge({"reference.cl", "--seeds", "1"}).err,
              HasSubstr("writes no finite number"));
  EXPECT_THAT(Verdicts("id"), IsEmpty());
}

TEST_F(Check, LargeOutputsDoNotExcuseSmallOnes) {
  WriteKernel("reference.cl", "b[i] = i < 40 ? 1e6f * a[i] : a[i];");
  WriteKernel("zeros.cl", "b[i] = i < 40 ? 1e6f * a[i] : 0;");
  Judge({"zeros.cl", "--seeds", "1"});
  EXPECT_THAT(Verdicts("verdict, element"), ElementsAre("MISMATCH,40"));
}

TEST_F(Check, OutputsNarrowWhatIsCompared) {
  WriteKernel("reference.cl", "b[i] = 2 * a[i];");
  WriteKernel("scratches.cl", "b[i] = 2 * a[i]; a[i] = 0;");
  Judge({"scratches.cl", "--seeds", "1"});
  Judge({"scratches.cl", "--seeds", "1", "--outputs", "b"});
  EXPECT_THAT(Verdicts("verdict, compared"),
              ElementsAre("MISMATCH,", "MATCH,b"));
  EXPECT_THAT(Judge({"scratches.cl", "--seeds", "1", "--outputs", "c"}).err,
              HasSubstr("the output 'c' is no buffer or image of A("));
}

TEST_F(Check, CandidateBringsItsOwnShapeButNotItsOwnInputs) {
  WriteKernel("reference.cl", "b[i] = 2 * a[i];");
  WriteKernel("pairs.cl", "vstore2(2 * vload2(i, a), i, b);");
  here.Write(
      "all.jsonl",
      R"({"path": "pairs.cl", "launch": {"global": "range_x / 2", "local": 8}, "labels": {"n": 1}})"
      "\n"
      R"({"path": "pairs.cl", "labels": {"n": 2}})"
      "\n"
      R"({"path": "pairs.cl", "launch": {"arguments": {"a": {"fill": 0}}}})");
  here.Serve();
  const Output output = Judge({"all.jsonl", "--seeds", "1"});
  EXPECT_EQ(output.exit_code, 3);
  EXPECT_THAT(
      output.err,
      HasSubstr(
          "all.jsonl:3: pairs.cl: a candidate gets the reference's inputs"));
  EXPECT_THAT(
      Verdicts("labels ->> 'n', verdict, outcome"),
      testing::UnorderedElementsAre("1,MATCH,PASS", "2,FAILED,OUT_OF_BOUNDS"));
}

TEST_F(Check, StructsAndImagesAreLentWhole) {
  const std::string source = R"(
      typedef struct { char tag; float2 place; int count; } Item;
      kernel void A(global Item* items, Item shift, read_only image2d_t image, sampler_t how) {
        int i = get_global_id(0);
        items[i].place += shift.place + read_imagef(image, how, (int2)(i % 8, i / 8)).xy;
      })";
  here.Write("reference.cl", source);
  here.Write("renamed.cl", ReplaceAll(ReplaceAll(source, "place", "at"), "A(",
                                      "A(local int* spare, "));
  here.Write("wrong.cl", ReplaceAll(source, ".xy", ".xz"));
  Judge({"renamed.cl", "wrong.cl", "--seeds", "1"});
  EXPECT_THAT(Verdicts("verdict, substr(detail, 1, 17)"),
              ElementsAre("MATCH,", "MISMATCH,items[0].place[1]"));
}

TEST_F(Check, KilledCheckIsCarriedOnWithoutRepeatingAVerdict) {
  WriteKernel("reference.cl", "b[i] = 2 * a[i];");
  for (int i = 1; i <= 12; ++i)
    WriteKernel(fmt::format("k/{:02}.cl", i),
                fmt::format("b[i] = {} * a[i];", i));
  const Arguments check = {"check",    "--reference", "reference.cl", "k",
                           "--size",   "64/16",       "--seeds",      "1",
                           "--runs",   "2",           "--workers",    "1",
                           "--format", "jsonl"};
  const auto first = here.Start(check);
  ASSERT_TRUE(Eventually([&] { return LinesOf(first->Stdout()).size() >= 2; }));
  first->Signal(SIGKILL);
  first->Wait();
  const Lines before = Verdicts("id, path, created_at");
  ASSERT_THAT(before, SizeIs(testing::Lt(12)));
  EXPECT_THAT(here.Run({"jobs", "--format", "csv"}).out,
              AllOf(HasSubstr("INTERRUPTED"), HasSubstr(",CHECK")));

  const Output second = here.Run(check);
  EXPECT_THAT(second.err, AllOf(HasSubstr("Carrying on job"),
                                HasSubstr("1 of 12 verdicts")));
  EXPECT_THAT(Verdicts("id, path, created_at"),
              AllOf(SizeIs(12), testing::IsSupersetOf(before)));
  EXPECT_THAT(
      here.Sql(
          "SELECT count(DISTINCT path), count(DISTINCT job_id) FROM verdicts"),
      ElementsAre("12,1"));
}

TEST_F(Check, ReferenceKeepsItsPlanWhereNothingCouldMakeIt) {
  WriteKernel("reference.cl", "b[i] = a[50 * i];");
  Judge({"reference.cl", "--seeds", "1"});
  here.SetVariable("CLHARVEST_OCLGRIND", "");
  Judge({"reference.cl", "--seeds", "1"});
  here.Run({"drive", "--size", "64/16", "--runs", "1"});
  EXPECT_THAT(Verdicts("verdict"), ElementsAre("MATCH", "MATCH"));
  EXPECT_THAT(here.Sql("SELECT outcome, memory_check FROM results"),
              ElementsAre("PASS,FULL"));
}

TEST_F(Check, ReferenceThatFailsIsAnErrorAndStoresNoVerdict) {
  WriteKernel("reference.cl", "b[i - 1] = a[i];");
  const Output output = Judge({"reference.cl"});
  EXPECT_EQ(output.exit_code, 1);
  EXPECT_THAT(output.err, HasSubstr("the reference ends in OUT_OF_BOUNDS"));
  EXPECT_THAT(Verdicts("id"), IsEmpty());
}

}  // namespace
}  // namespace clharvest
