// Long jobs: how they time, how they build, and how they end and carry on.

#include <csignal>

#include "base/strings.h"
#include "tests/support/testing.h"
#include "tests/support/workspace.h"

namespace clharvest {
namespace {

constexpr const char* kConstantSource =
    "kernel void A(global int* a) { a[get_global_id(0)] = 1; }";

class Campaign : public testing::Test {
 protected:
  void AddKernels(int count) {
    for (int i = 0; i < count; ++i) {
      here.Write(
          fmt::format("k/{:03}.cl", i),
          fmt::format(
              "kernel void A(global int* a) {{ a[get_global_id(0)] += {}; }}",
              i + 1));
    }
    here.Run({"add", "k"});
  }

  size_t Attempts() { return here.Sql("SELECT id FROM attempts").size(); }

  std::string LastJob() {
    return LinesOf(here.Run({"jobs", "--format", "csv"}).out).back();
  }

  Workspace here;
};

// For tests that act while a job runs. True times can tie, which meets any
// tolerance and ends a launch early. This runtime's times never do.
class SlowCampaign : public Campaign {
 protected:
  SlowCampaign() { here.UseFaultyRuntime("slows-down"); }

  // Each launch takes half a second.
  static Arguments Slowly(Arguments command) {
    command.insert(command.end(), {"--runs", "auto", "--tolerance", "1e-9",
                                   "--time-budget", "0.5", "--workers", "1"});
    return command;
  }
};

TEST_F(Campaign, AutoRunsRecordWhatEndedThem) {
  here.Write("a.cl", kDoubleSource);
  here.Run({"run", "a.cl", "--runs", "auto", "--tolerance", "0.9",
            "--time-budget", "25"});
  here.Run({"run", "a.cl", "--runs", "auto", "--tolerance", "1e-9",
            "--time-budget", "1e-9"});
  here.Run({"run", "a.cl", "--runs", "auto", "--time-budget", "25",
            "--set-limit", "runs=4"});
  here.Run({"run", "a.cl", "--runs", "2"});
  EXPECT_THAT(here.Sql("SELECT stopped_by, min(run_count, 10), requested_runs, "
                       "requested_tolerance FROM results ORDER BY id"),
              ElementsAre("TOLERANCE,10,,0.9", "BUDGET,1,,1e-09",
                          "COUNT,4,,0.05", "COUNT,2,2,"));
  EXPECT_EQ(here.Try({"drive", "--tolerance", "0.1"}).exit_code, 2);
  EXPECT_EQ(here.Try({"drive", "--runs", "auto", "--tolerance", "5"}).exit_code,
            2);
}

TEST_F(Campaign, DatabaseThatCannotGrowFailsTheJobAndStaysSound) {
  AddKernels(12);
  // The log of writes soon passes this limit, and no worker's file does.
  const Arguments drive = {
      "drive",  "--size", "64/64,128/64,192/64,256/64,320/64,384/64",
      "--runs", "1",      "--workers",
      "1"};
  const std::string said =
      here.Shell("ulimit -f 1024; '" CLHARVEST_PROGRAM "' " + Join(drive, " ") +
                 " 2>&1 || echo exit $?");
  EXPECT_THAT(said, AllOf(HasSubstr("database 'clharvest.db': disk I/O error"),
                          HasSubstr("exit 1")));
  EXPECT_THAT(here.Sql("PRAGMA integrity_check"), ElementsAre("ok"));
  EXPECT_THAT(Attempts(), AllOf(testing::Gt(0), testing::Lt(72)));
  EXPECT_THAT(here.Run(drive).err, HasSubstr("Carrying on job 2"));
  EXPECT_THAT(here.Sql("SELECT outcome, count(*) FROM attempts GROUP BY 1"),
              ElementsAre("PASS,72"));
}

TEST_F(Campaign, TimeAllTimesWhatLacksTimesAndKeepsItsOutcome) {
  here.Write("a.cl", kDoubleSource);
  here.Write("b.cl", kConstantSource);
  here.Run({"run", "a.cl", "b.cl", "--runs", "3"});
  EXPECT_THAT(here.Run({"drive", "--runs", "3", "--time-all"}).err,
              HasSubstr("added 1 result"));
  EXPECT_THAT(here.Run({"drive", "--runs", "3", "--time-all"}).err,
              HasSubstr("Nothing to do"));
  EXPECT_THAT(here.Sql("SELECT outcome, run_count, kernel_time_ns > 0 FROM "
                       "results ORDER BY path"),
              ElementsAre("PASS,3,1", "INPUT_INSENSITIVE,3,1"));
}

TEST_F(Campaign, LargerSizesStayPendingAfterATimeout) {
  here.Write("a.cl", R"(kernel void A(volatile global int* a) {
      while (get_global_size(0) == 8) a[0]++;
      a[get_global_id(0)] *= 2; })");
  const Arguments run = {
      "run", "a.cl",     "--size",  "16/1,4/1,32/1,8/1",   "--timeout",
      "4",   "--inputs", "cldrive", "--skip-after-timeout"};
  for (int round = 0; round < 2; ++round) {
    EXPECT_THAT(here.Run(run).err, HasSubstr("broke its device: 2 launches"));
    EXPECT_THAT(here.Sql("SELECT gsize, outcome FROM attempts"),
                ElementsAre("4,PASS", "8,DRIVER_TIMEOUT"));
    EXPECT_THAT(LastJob(), HasSubstr(",DONE,2,2,"));
  }
  EXPECT_THAT(here.Run({run.begin(), run.end() - 1}).err,
              HasSubstr("added 2 results"));
}

TEST_F(Campaign, ShardsSplitTheWork) {
  AddKernels(12);
  std::vector<size_t> counts;
  for (const char* shard : {"0/2", "1/2"}) {
    here.Run({"drive", "--runs", "1", "--again", "--shard", shard});
    counts.push_back(Attempts());
  }
  EXPECT_THAT(counts, ElementsAre(AllOf(testing::Gt(0), testing::Lt(12)), 12));
  EXPECT_THAT(here.Sql("SELECT count(*) FROM results"), ElementsAre("12"));
}

// Each file in cases/merging says "// expect: OUTCOME MERGED". They are written
// to leak into one another.
TEST_F(Campaign, MergedBuildsGiveWhatSingleOnesDo) {
  const auto cases =
      std::filesystem::path(CLHARVEST_SOURCE_DIR) / "tests/cases/merging";
  here.Run({"run", cases, "--runs", "1", "--workers", "1"});
  EXPECT_THAT(here.Sql("SELECT DISTINCT path || ' ' || outcome || ' ' || "
                       "iif(merged_build, 'merged', 'alone') FROM results"),
              AllOf(Not(IsEmpty()),
                    testing::UnorderedElementsAreArray(Expectations(cases))));
  here.Run({"drive", "--runs", "1", "--again", "--single-builds"});
  EXPECT_THAT(here.Sql("SELECT id FROM results WHERE merged_build"), IsEmpty());
  EXPECT_THAT(
      here.Sql(
          "SELECT DISTINCT count(*) FROM attempts GROUP BY static_features_id, "
          "outcome, detail, output_digest, plan, work_item_local_mem_size"),
      ElementsAre("2"));
}

TEST_F(SlowCampaign, SameCommandCarriesOnAfterAnySignalEvenWithAgain) {
  AddKernels(9);
  size_t stored = 0;
  for (const int signal : {SIGKILL, SIGINT, SIGTERM}) {
    const auto running = here.Start(Slowly({"drive", "--again"}));
    ASSERT_TRUE(Eventually([&] { return Attempts() > stored; }));
    running->Signal(signal);
    running->Wait();
    stored = Attempts();
    EXPECT_THAT(LastJob(),
                HasSubstr(signal == SIGKILL ? "2,INTERRUPTED" : "2,CANCELLED"));
  }
  EXPECT_THAT(here.Run(Slowly({"drive", "--again"})).err,
              HasSubstr("Carrying on job 2"));
  EXPECT_THAT(here.Sql("SELECT count(*), max(attempt) FROM attempts"),
              ElementsAre("9,1"));
  EXPECT_THAT(LastJob(), HasSubstr("2,DONE,9,9"));
  EXPECT_EQ(here.Shell("sqlite3 clharvest.db 'PRAGMA integrity_check'"),
            "ok\n");
}

TEST_F(SlowCampaign, DetachedJobOutlivesItsClientAndItsServer) {
  const Arguments at_once = {"--set-limit", "drain-seconds=1"};
  here.Serve(at_once);
  AddKernels(9);
  here.Write("data.bin", std::string(4096, '\1'));
  here.Write("launch.json", R"({"arguments": {"a": {"file": "data.bin"}}})");
  EXPECT_EQ(
      here.Run(Slowly({"drive", "--detach", "--launch", "launch.json"})).out,
      "2\n");
  size_t stored = 0;
  for (const int signal : {SIGKILL, SIGTERM}) {
    ASSERT_TRUE(Eventually([&] { return Attempts() > stored; }));
    here.server().Signal(signal);
    here.server().Wait();
    here.Serve(at_once);
    stored = Attempts();
    EXPECT_THAT(LastJob(), HasSubstr("2,RUNNING"));
  }
  const Output followed =
      here.Run({"jobs", "follow", "2", "--format", "jsonl"});
  EXPECT_THAT(LinesOf(followed.out), SizeIs(9));
  EXPECT_THAT(here.Sql("SELECT outcome, stopped_by, count(*), max(attempt) "
                       "FROM attempts GROUP BY 1, 2"),
              ElementsAre("PASS,BUDGET,9,1"));
}

TEST_F(Campaign, AnotherProcessCanCancelAJob) {
  here.Write("a.cl", kEndlessSource);
  here.Run({"add", "a.cl"});
  const auto running = here.Start({"drive", "--timeout", "500"});
  ASSERT_TRUE(Eventually([&] { return LastJob().starts_with("2,RUNNING"); }));
  EXPECT_THAT(here.Run({"jobs", "cancel", "2"}).err, HasSubstr("is cancelled"));
  EXPECT_EQ(running->Wait().exit_code, 1);
  EXPECT_THAT(here.Try({"jobs", "follow", "2"}).err,
              HasSubstr("job 2 was cancelled"));
  EXPECT_THAT(here.Try({"jobs", "cancel", "7"}).err, HasSubstr("has the id 7"));
  EXPECT_EQ(here.Try({"drive", "--detach"}).exit_code, 2);
  EXPECT_EQ(Attempts(), 0);
}

TEST_F(SlowCampaign, SmallRequestOvertakesACampaign) {
  here.Serve({"--workers", "1", "--set-limit", "drain-seconds=1"});
  AddKernels(200);
  here.Run(Slowly({"drive", "--detach"}));
  ASSERT_TRUE(Eventually([&] { return Attempts() > 0; }));
  here.Write("a.cl", kDoubleSource);
  EXPECT_THAT(here.Run({"run", "a.cl"}).out, HasSubstr("PASS"));
  EXPECT_THAT(here.Run({"jobs"}).out, HasSubstr("RUNNING"));
}

TEST_F(SlowCampaign, JobsThatShareWorkCountEachLaunchOnce) {
  here.Serve({"--workers", "1"});
  AddKernels(9);
  here.Run(Slowly({"drive", "--detach"}));
  here.Run(Slowly({"drive"}));
  here.Run({"jobs", "follow", "2"});
  EXPECT_EQ(Attempts(), 9);
  EXPECT_THAT(
      here.Sql("SELECT sum(finished_launches), sum(total_launches) FROM job"),
      ElementsAre("9,9"));
}

TEST_F(Campaign, RemovedResultsArePendingAgain) {
  AddKernels(2);
  here.Run({"drive", "--runs", "1", "--size", "8"});
  here.Run({"drive", "--runs", "1", "--size", "8,16", "--again"});
  here.Run({"remove", "--job", "3"});
  EXPECT_THAT(here.Run({"drive", "--runs", "1", "--size", "8,16", "--dry-run",
                        "--format", "csv"})
                  .out,
              HasSubstr("2,1,2,2"));
}

}  // namespace
}  // namespace clharvest
