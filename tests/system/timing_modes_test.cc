// --timing, --pinned, --size auto, the launch floor and the clock's proof.

#include <algorithm>

#include "base/strings.h"
#include "tests/support/testing.h"
#include "tests/support/workspace.h"

namespace clharvest {
namespace {

class TimingModes : public testing::Test {
 protected:
  TimingModes() { here.Write("k.cl", kDoubleSource); }

  Output Run(Arguments flags) {
    flags.insert(flags.begin(), {"run", "k.cl"});
    return here.Run(flags);
  }

  Workspace here;
};

TEST_F(TimingModes, MakeRowsOfTheirOwnOnOnePlan) {
  for (const Arguments& mode :
       std::vector<Arguments>{{},
                              {"--pinned"},
                              {"--timing", "hot"},
                              {"--timing", "cold"},
                              {"--timing", "transfers"}}) {
    Arguments flags = {"--runs", "3"};
    flags.insert(flags.end(), mode.begin(), mode.end());
    Run(flags);
  }
  const std::string rows =
      "SELECT timing, pinned, transfer_time_ns NOT NULL, launch_floor_ns > 0, "
      "clock, (SELECT count(kernel_time_ns) || ' ' || count(transfer_time_ns) "
      "FROM samples WHERE dynamic_features_id = r.id) FROM results r ORDER BY "
      "1, 2";
  const auto expected = ElementsAre(
      "cold,0,0,1,START_TO_END,3 0", "hot,0,0,1,START_TO_END,3 0",
      "transfers,0,1,1,START_TO_END,3 3", "transfers,1,1,1,START_TO_END,3 3");
  EXPECT_THAT(here.Sql(rows), expected);
  EXPECT_THAT(here.Sql("SELECT count(DISTINCT plan_digest) FROM results"),
              ElementsAre("1"));
  here.Run({"backup", "first.db"});
  here.SetVariable("CLHARVEST_DB", "merged.db");
  here.Run({"import", "first.db"});
  EXPECT_THAT(here.Sql(rows), expected);
}

TEST_F(TimingModes, AreNeverPaired) {
  const Arguments small = {"--size", "64", "--runs", "3"};
  const auto run = [&](Arguments flags) {
    flags.insert(flags.end(), small.begin(), small.end());
    Run(flags);
  };
  run({"--device", "pocl", "--timing", "hot"});
  run({"--device", "pocl", "--pinned"});
  run({"--device", "oclgrind"});
  const Arguments compare = {"compare", "--device", "pocl", "--device",
                             "oclgrind"};
  Arguments create = {"dataset", "create",   "set",        "--cpu", "pocl",
                      "--gpu",   "oclgrind", "--min-runs", "3"};
  EXPECT_THAT(here.Try(compare).err,
              HasSubstr("no launch has a result on both sides"));
  EXPECT_THAT(here.Try(create).err,
              AllOf(HasSubstr("timed hot or cold"),
                    HasSubstr("timed from pinned memory")));
  run({"--device", "oclgrind", "--pinned"});
  EXPECT_THAT(LinesOf(here.Run(compare).out),
              ElementsAre(testing::_, HasSubstr("64/64 pinned")));
  create.emplace_back("--pinned");
  here.Run(create);
  EXPECT_THAT(here.Sql("SELECT count(*) FROM cpu_gpu_mapping_set"),
              ElementsAre("1"));
}

// Each kernel hangs if it sees what an earlier run wrote. The second changes
// nothing in a second run, but would do other work.
TEST_F(TimingModes, StartEveryRunFromTheCheckedInputs) {
  here.Write("k.cl", R"(
kernel void adds(volatile global int* a) {
  size_t i = get_global_id(0);
  while (a[i] >= 1000000) {}
  a[i] += 1000000;
}
kernel void marks(volatile global int* a, global int* out) {
  size_t i = get_global_id(0);
  while (a[i] == -7654321) {}
  out[i] = a[i];
  a[i] = -7654321;
})");
  here.Write("launch.json",
             R"({"arguments": {"a": {"fill": {"uniform": [0, 99]}}}})");
  for (const char* mode : {"hot", "cold"})
    Run({"--timing", mode, "--launch", "launch.json", "--runs", "20",
         "--timeout", "20"});
  EXPECT_THAT(here.Sql("SELECT outcome, run_count FROM results"),
              Lines(4, "PASS,20"));
}

TEST_F(TimingModes, SweepAndPinOnlyWhenAsked) {
  here.UseFaultyRuntime();
  const auto calls = [&](const Arguments& flags) {
    std::filesystem::remove(here.Path("calls"));
    Run(flags);
    return ReadFile(here.Path("calls"));
  };
  EXPECT_THAT(calls({"--timing", "hot"}),
              Not(testing::AnyOf(HasSubstr("sweep"), HasSubstr("map"))));
  EXPECT_THAT(calls({"--pinned"}), HasSubstr("+map"));
  const std::string cold = calls({"--timing", "cold", "--runs", "3"});
  const std::string run = "+sweep\n-sweep\n+time\n-time\n";
  const std::string unheld = ReplaceAll(cold, "+check\n-check\n", "");
  EXPECT_THAT(unheld, testing::EndsWith(run + run + run));
}

TEST_F(TimingModes, HotLaunchIsQueuedBeforeTheDeviceReachesIt) {
  here.UseFaultyRuntime("is-a-gpu,wakes-slowly");
  Run({});
  Run({"--timing", "hot"});
  EXPECT_THAT(here.Sql("SELECT timing, kernel_time_median_ns >= 1e9 FROM "
                       "results ORDER BY 1"),
              ElementsAre("hot,0", "transfers,1"));
}

TEST_F(TimingModes, FalseClockGivesWayToTheHosts) {
  for (const char* fault :
       {"constant-timestamps", "zero-timestamps", "counts-ticks-as-ns"}) {
    here.UseFaultyRuntime(fault);
    for (const char* mode : {"transfers", "hot"}) {
      EXPECT_THAT(Run({"--timing", mode, "--runs", "3"}).err,
                  HasSubstr("host's clock"))
          << fault;
    }
  }
  EXPECT_THAT(
      here.Sql("SELECT outcome, clock, kernel_time_min_ns > 100 FROM results"),
      Lines(6, "PASS,HOST,1"));
}

TEST_F(TimingModes, RecordTheTickThatTheClockShows) {
  here.UseFaultyRuntime("ticks-at-32");
  Run({});
  EXPECT_THAT(here.Sql("SELECT clock, clock_tick_ns FROM results"),
              ElementsAre("START_TO_END,32"));
}

// The simulator's times follow its count of instructions.
TEST_F(TimingModes, SayWhenATimeIsNearTheFloor) {
  const Arguments simulated = {"--device", "oclgrind", "--runs", "9"};
  const auto note = [&](Arguments command, const char* size) {
    command.insert(command.end(), simulated.begin(), simulated.end());
    command.insert(command.end(), {"--size", size});
    return here.Run(command).err;
  };
  for (const Arguments& command : std::vector<Arguments>{
           {"run", "k.cl"},
           {"check", "--reference", "k.cl", "k.cl", "--seeds", "1"}}) {
    EXPECT_THAT(note(command, "1"), HasSubstr("launch floor"));
    EXPECT_THAT(note(command, "16384"), Not(HasSubstr("launch floor")));
  }
  for (const std::string table : {"results", "verdicts"})
    EXPECT_THAT(here.Sql("SELECT near_floor FROM " + table + " ORDER BY id"),
                ElementsAre("1", "0"));
}

// The faulty runtime gives times that depend on nothing but the size.
TEST_F(TimingModes, AutomaticSizeIsFoundOnceAndStored) {
  here.UseFaultyRuntime("is-a-gpu,times-by-size");
  EXPECT_THAT(Run({"--size", "auto"}).out, HasSubstr("32768/128"));
  EXPECT_THAT(Run({"--size", "auto"}).err, HasSubstr("Nothing to run"));
  // A device on which any size would do takes the stored one all the same.
  Run({"--size", "auto", "--device", "oclgrind", "--runs", "1"});
  Run({"--size", "auto/32", "--set-limit", "launch-bytes=20KiB"});
  EXPECT_THAT(here.Sql("SELECT requested_size, gsize, wgsize, outcome FROM "
                       "attempts ORDER BY id"),
              ElementsAre("auto,32768,128,PASS", "auto,32768,128,PASS",
                          "auto/32,4096,32,PASS"));
  EXPECT_THAT(
      here.Run({"check", "--reference", "k.cl", "k.cl", "--size", "auto",
                "--origin", "new", "--timing", "hot", "--runs", "2"})
          .out,
      HasSubstr("32768/128"));
  EXPECT_THAT(
      here.Sql(
          "SELECT verdict, timing, launch_floor_ns, near_floor FROM verdicts"),
      ElementsAre("MATCH,hot,2002,0"));
}

TEST_F(TimingModes, NeighboursMemoryDoesNotFixAnAutomaticSize) {
  here.Write("a.cl", kDoubleSource);
  here.UseFaultyRuntime("is-a-gpu,times-by-size,neighbour");
  EXPECT_THAT(here.Try({"run", "a.cl", "--size", "auto", "--runs", "3",
                        "--set-limit", "device-seconds=8"})
                  .err,
              HasSubstr("other programs hold the memory"));
  EXPECT_THAT(here.Sql("SELECT id FROM attempts"), IsEmpty());
}

}  // namespace
}  // namespace clharvest
