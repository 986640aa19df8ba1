// `tune`, and the data sets and files that are made of its rows.

#include <csignal>

#include "base/strings.h"
#include "tests/support/testing.h"
#include "tests/support/workspace.h"

namespace clharvest {
namespace {

// WASTE slows it down, and with STEP 4 it leaves out a term.
constexpr const char* kSumsSource = R"(
    #define WASTE 64
    kernel void sums(global const float* x, global float* y, int n) {
      int i = get_global_id(0);
      if (i >= n) return;
      float sum = 0;
      for (int k = 0; k < 8 - (STEP == 4); ++k) sum += x[8 * i + k];
      volatile float spin = sum;
      for (int k = 0; k < WASTE; ++k) spin = spin;
      y[i] = spin;
    })";

class Tuning : public testing::Test {
 protected:
  Tuning() { here.Write("sums.cl", kSumsSource); }

  static Arguments Tune(Arguments flags) {
    flags.insert(flags.begin(), {"tune", "--runs", "8", "--seeds", "1"});
    return flags;
  }

  Workspace here;
};

TEST_F(Tuning, WrongVariantNeverWinsAndTheSourcesOwnMacroGivesWay) {
  const Output output =
      here.Run(Tune({"sums.cl", "--param", "STEP=1,4", "--param",
                     "WASTE=2000,0", "--size", "4096", "--t4", "t4.json"}));
  EXPECT_THAT(here.Sql("SELECT parameters ->> 'STEP', parameters ->> 'WASTE', "
                       "wgsize, verdict, "
                       "standing = 'WINNER' FROM tunings ORDER BY variant"),
              ElementsAre("1,2000,128,MATCH,0", "1,0,128,MATCH,1",
                          "4,2000,128,MISMATCH,0", "4,0,128,MISMATCH,0"));
  EXPECT_THAT(output.err,
              HasSubstr("the best is STEP=1 WASTE=0 in groups of 128"));
  EXPECT_THAT(here.Sql("SELECT count(*) FROM verdicts"), ElementsAre("0"));
  EXPECT_THAT(
      here.Sql("SELECT value ->> '$.configuration.STEP', value ->> "
               "'invalidity', value ->> 'correctness', "
               "json_array_length(value, '$.times.runtimes') FROM json_each('" +
               ReadFile(here.Path("t4.json")) + "', '$.results')"),
      ElementsAre("1,correct,1,8", "1,correct,1,8", "4,correctness,0,0",
                  "4,correctness,0,0"));
  const std::string wrong =
      here.Sql("SELECT min(id) FROM tunings WHERE standing = 'REJECTED'").at(0);
  EXPECT_THAT(here.Run({"show", "--verdict", wrong}).out,
              HasSubstr(R"("STEP":4)"));

  here.Run({"dataset", "create", "best", "--kind", "best", "--min-runs", "8",
            "--keep-near-floor", "--keep-plan-warnings"});
  EXPECT_THAT(
      here.Run({"dataset", "export", "best", "--format", "jsonl"}).out,
      HasSubstr(
          R"("variants":4,"rejected_variants":2,"parameters":"{\"STEP\":1,\"WASTE\":0}")"));
  here.Run({"backup", "copy.db"});
  here.Run({"remove", "--origin", "local"});
  EXPECT_THAT(here.Sql("SELECT count(*) FROM datasets"), ElementsAre("0"));
  here.Run({"import", "copy.db"});
  EXPECT_THAT(
      here.Sql("SELECT count(*), (SELECT kind FROM datasets) FROM tunings"),
      ElementsAre("4,BEST"));
}

TEST_F(Tuning, RaceOfTheFirstVariantDoesNotWinOverACleanOne) {
  here.Write("race.cl", R"(
      kernel void A(global float* x) {
        local float same;
        if (RACES || get_local_id(0) == 0) same = get_group_id(0) + x[0] * RACES * get_local_id(0) * 1e-20f;
        barrier(CLK_LOCAL_MEM_FENCE);
        x[get_global_id(0) + 1] += same;
      })");
  here.Run(Tune({"race.cl", "--param", "RACES=1,0", "--size", "64/16",
                 "--only-given-sizes"}));
  EXPECT_THAT(
      here.Sql("SELECT has_race, standing FROM tunings ORDER BY variant"),
      ElementsAre("1,SCREENED", "0,WINNER"));
}

TEST_F(Tuning, LaunchSizesAndRestrictionsAreExpressions) {
  here.Write("wide.cl", R"(
      kernel void twice(global float* x, int n) {
        for (int k = 0; k < WIDTH; ++k) {
          int i = get_global_id(0) * WIDTH + k;
          if (i < n) x[i] *= 2;
        }
      })");
  here.Run(Tune({"wide.cl", "--param", "WIDTH=1,4", "--groups", "16,8*WIDTH",
                 "--restrict", "group_x > 8", "--global",
                 "ceil(n / WIDTH / 32) * 32", "--size", "1024"}));
  EXPECT_THAT(
      here.Sql("SELECT parameters ->> 'WIDTH', wgsize, plan ->> "
               "'$.global_shape[0]', verdict "
               "FROM tunings ORDER BY variant"),
      ElementsAre("1,16,1024,MATCH", "4,16,256,MATCH", "4,32,256,MATCH"));
}

TEST_F(Tuning, OriginIsTunedOverGroupsWhateverOneKernelDoes) {
  here.Write("corpus/broken.cl",
             "kernel void broken(global int* a) { a[0] = lost; }");
  here.Write("corpus/double.cl", kDoubleSource);
  here.Run({"add", "corpus", "--origin", "mine"});
  here.Run(Tune({"--origin", "mine", "--size", "64/64"}));
  EXPECT_THAT(
      here.Sql("SELECT path, group_concat(DISTINCT wgsize), sum(standing = "
               "'WINNER'), "
               "max(detail LIKE '%COMPILATION_FAILURE%') FROM "
               "(SELECT * FROM tunings ORDER BY wgsize) GROUP BY 1"),
      ElementsAre("corpus/broken.cl,,0,1", "corpus/double.cl,\"16,32,64\",1,"));
}

TEST_F(Tuning, KilledTuningResumesWithoutJudgingAVariantTwice) {
  const Arguments command = Tune({"sums.cl", "--param", "STEP=1,2,3,4,5,6,7,8",
                                  "--size", "256", "--workers", "1"});
  here.Run({"add", "sums.cl"});
  const auto running = here.Start(command);
  ASSERT_TRUE(
      Eventually([&] { return !here.Sql("SELECT id FROM tunings").empty(); }));
  running->Signal(SIGKILL);
  running->Wait();
  EXPECT_THAT(here.Run(command).err, HasSubstr("Carrying on job"));
  EXPECT_THAT(
      here.Sql(
          "SELECT count(*), count(DISTINCT job_id), sum(standing = 'WINNER'), "
          "(SELECT count(*) FROM verdict WHERE candidate_index < 8) FROM "
          "tunings"),
      ElementsAre("8,1,1,8"));
}

TEST_F(Tuning, DetachedTuningOfAResultIsFollowed) {
  here.Serve();
  here.Run({"run", "sums.cl", "-DSTEP=1", "--size", "256", "--runs", "1"});
  const std::string job(Trim(
      here.Run(Tune({"--from", "1", "--param", "STEP=4,2", "--detach"})).out));
  EXPECT_THAT(here.Run({"jobs", "follow", job, "--t4", "t4.json"}).err,
              HasSubstr("the best is STEP=2"));
  EXPECT_THAT(ReadFile(here.Path("t4.json")), HasSubstr("WINNER"));
  EXPECT_THAT(
      here.Sql("SELECT count(*) FROM static_features WHERE origin = 'local'"),
      ElementsAre("1"));
}

TEST_F(Tuning, MistakesAreNamedBeforeAnyWork) {
  const std::vector<std::pair<Arguments, std::string>> cases = {
      {{"sums.cl", "--param", "STPE=1,2"}, "does not use the parameter STPE"},
      {{"sums.cl", "--param", "STEP=1,,2"}, "STEP has an empty value"},
      {{"sums.cl", "--param", "STEP=1", "--t4", "sums.cl"}, "is a source"},
      {{"sums.cl", "--param", "STEP"}, "NAME=A,B"},
      {{"sums.cl", "-DSTEP=1", "--groups", "8y8"}, "the group '8y8'"},
      {{"sums.cl", "-DSTEP=1", "--kernel", "sum"},
       "no kernel to tune of that name"},
      {{"--groups", "8"}, "takes a file"}};
  for (const auto& [flags, cause] : cases)
    EXPECT_THAT(here.Try(Tune(flags)).err, HasSubstr(cause));
  EXPECT_THAT(here.Sql("SELECT count(*) FROM jobs WHERE kind = 'TUNE'"),
              ElementsAre("0"));
}

}  // namespace
}  // namespace clharvest
