// Capturing an application, and replaying its launches.

#include <csignal>

#include "tests/support/testing.h"
#include "tests/support/workspace.h"

namespace clharvest {
namespace {

constexpr const char* kApplication = CLHARVEST_CAPTURED_APPLICATION;

class Capture : public testing::Test {
 protected:
  Capture() { here.SetVariable("POCL_CACHE_DIR", here.Path("cache")); }

  // Also checks that the application's output is what it is without the layer.
  Output Of(const std::string& part, Arguments flags = {}) {
    flags.insert(flags.begin(), "capture");
    flags.insert(flags.end(), {"--", kApplication, part});
    Output output = here.Run(flags);
    EXPECT_EQ(output.out, here.StartProgram({kApplication, part})->Wait().out);
    return output;
  }

  Lines Replay(
      const std::string& columns = "kernel_name, outcome, capture_match",
      const std::string& device = "pocl") {
    here.Run(
        {"drive", "--inputs", "captured", "--device", device, "--runs", "1"});
    return here.Sql("SELECT " + columns +
                    " FROM results WHERE job_id = (SELECT max(job_id) FROM "
                    "results) ORDER BY kernel_name, gsize, step");
  }

  Lines Timed(const std::string& columns) {
    return here.Sql("SELECT " + columns +
                    " FROM results WHERE driver = 'CAPTURE' ORDER BY "
                    "kernel_name, gsize, disturbed");
  }

  Workspace here;
};

TEST_F(Capture, StoresEveryLaunchAndTheDataOfAFewShapes) {
  const Output output = Of("repeat", {"--origin", "app"});
  EXPECT_THAT(output.err, testing::ContainsRegex("twice .*% +6 +3 "));
  EXPECT_THAT(output.err, HasSubstr("its data for 4 launches"));
  EXPECT_THAT(
      Timed("kernel_name, requested_size, disturbed, run_count"),
      ElementsAre("clear,256/16,1,1", "twice,16/16,0,1", "twice,32/16,1,1",
                  "twice,64/16,0,2", "twice,64/16,1,1", "twice,128/16,1,1"));
  EXPECT_THAT(
      Timed("DISTINCT origin, clock, transferred_bytes, transfer_time_ns > 0, "
            "incomplete_run_count, grewe_global_memory_access_count"),
      ElementsAre("app,START_TO_END,2048,1,0,1"));
  // A kernel that only clears a buffer is timed too.
  EXPECT_THAT(Replay("kernel_name, gsize, outcome, capture_match, run_count, "
                     "memory_check"),
              ElementsAre("clear,256,PASS,IDENTICAL,1,FULL",
                          "twice,32,PASS,IDENTICAL,1,FULL",
                          "twice,64,PASS,IDENTICAL,1,FULL",
                          "twice,128,PASS,IDENTICAL,1,FULL"));
  EXPECT_THAT(here.Sql("SELECT count(DISTINCT opencl_env) FROM results"),
              ElementsAre("1"));
  // Other input rules take no notice of captured launches.
  here.Run({"drive", "--kernel", "twice", "--device", "pocl", "--runs", "1"});
  EXPECT_THAT(
      here.Sql("SELECT DISTINCT gsize FROM results WHERE inputs = 'auto'"),
      ElementsAre("1024"));
}

TEST_F(Capture, FlagsChooseLaunchesAndBoundTheirData) {
  Of("repeat", {"--kernel", "tw*", "--launches", "2,6"});
  EXPECT_THAT(Replay("gsize"), ElementsAre("16", "64"));
  EXPECT_THAT(Of("repeat", {"--budget", "1KiB", "-o", "small"}).err,
              HasSubstr("3 launches of twice cannot be replayed: the data "
                        "would pass the --budget"));
  EXPECT_THAT(Of("repeat", {"--kernel", "absent", "-o", "other"}).err,
              HasSubstr("No launch is among those"));
  EXPECT_THAT(Of("repeat", {"--no-data", "-o", "none"}).err,
              HasSubstr("none of its data"));
  EXPECT_EQ(here.Shell("ls none/data | wc -l; stat -c %a none none/*.jsonl"),
            "1\n700\n600\n");
}

TEST_F(Capture, EveryKindOfArgumentReplaysOnTwoRuntimes) {
  Of("arguments");
  for (const char* device : {"pocl", "oclgrind"}) {
    EXPECT_THAT(
        Replay("kernel_name, gsize, outcome, capture_match, has_race", device),
        ElementsAre("add,100,PASS,IDENTICAL,0", "add,128,PASS,IDENTICAL,0",
                    "add,256,PASS,IDENTICAL,0", "shade,256,PASS,IDENTICAL,0",
                    "turn,256,PASS,IDENTICAL,0", "twice,128,PASS,IDENTICAL,0",
                    "twice,256,PASS,IDENTICAL,0"));
  }
  for (const std::string& id : here.Sql(
           "SELECT min(id) FROM results WHERE inputs = 'captured' AND (gsize = "
           "100 OR kernel_name = 'shade') GROUP BY kernel_name")) {
    here.Run({"repro", id, "-o", id});
    EXPECT_THAT(
        here.Run({"run", id + "/kernel.cl", "--launch", id + "/launch.json",
                  "--device", "pocl", "--runs", "1"})
            .out,
        HasSubstr("IDENTICAL"));
  }
}

TEST_F(Capture, ProgramsKeepTheirHeadersUnitsAndCachedSources) {
  here.Write("include/outer.h",
             "#include \"deep/inner.h\"\n#define OUTER (INNER + 1)\n");
  here.Write("include/deep/inner.h", "#define INNER 10\n");
  Of("builds");
  std::filesystem::remove_all(here.Path("include"));
  EXPECT_THAT(Replay(),
              ElementsAre("linked,PASS,IDENTICAL", "parts,PASS,IDENTICAL",
                          "twice,PASS,IDENTICAL"));
}

TEST_F(Capture, WhatCannotBeReplayedIsTimedAndNamed) {
  const Output output =
      here.Run({"capture", "--", "sh", "-c",
                "\"$0\" binary | \"$0\" unreplayable", kApplication});
  EXPECT_THAT(
      output.err,
      AllOf(
          HasSubstr(
              "1 launch of twice cannot be replayed: its program is a binary"),
          HasSubstr("1 launch of clear cannot be replayed: it uses shared "
                    "virtual memory")));
  EXPECT_THAT(Timed("kernel_name, run_count"),
              ElementsAre("clear,1", "twice,1"));
  EXPECT_THAT(
      here.Try({"drive", "--inputs", "captured", "--device", "pocl"}).err,
      HasSubstr("no selected kernel has a captured launch"));
}

TEST_F(Capture, LaunchesThatWaitForAUserEventAreCapturedInOrder) {
  Of("gated");
  EXPECT_THAT(Replay(),
              ElementsAre("add,PASS,IDENTICAL", "twice,PASS,IDENTICAL"));
}

TEST_F(Capture, LaunchDoesNotWaitForACallback) {
  Of("locked");
  EXPECT_THAT(Replay(),
              ElementsAre("add,PASS,IDENTICAL", "twice,PASS,IDENTICAL"));
}

TEST_F(Capture, CallsThatTheRuntimeRefusesLeaveNoTrace) {
  Of("refused");
  EXPECT_THAT(Replay(), ElementsAre("set,PASS,IDENTICAL"));
}

TEST_F(Capture, ThreadsAndChildProcessesLoseNoLaunchAndMakeAMappingSet) {
  here.Run({"capture", "--no-data", "--", "sh", "-c",
            "\"$0\" threads & \"$0\" threads; wait", kApplication});
  EXPECT_THAT(Timed("run_count"), ElementsAre("4000"));
  here.SetVariable("POCL_DEVICES", "basic");
  here.Run({"capture", "--no-data", "--", kApplication, "repeat"});
  here.SetVariable("POCL_DEVICES", std::nullopt);
  here.Run({"capture", "--no-data", "--", kApplication, "repeat"});
  here.Run({"dataset", "create", "pair", "--cpu", "basic", "--gpu", "pthread",
            "--min-runs", "1"});
  EXPECT_THAT(
      here.Sql("SELECT DISTINCT driver, count(*) FROM cpu_gpu_mapping_set"),
      ElementsAre("CAPTURE,5"));
}

TEST_F(Capture, RunOfLaunchesBecomesOneSequence) {
  Of("pipeline", {"--sequence", "4"});
  EXPECT_THAT(
      Replay(
          "step, kernel_name, outcome, capture_match, memory_check, run_count"),
      ElementsAre(
          "3,add,PASS,IDENTICAL,FULL,1", "0,clear,PASS,IDENTICAL,FULL,1",
          "1,twice,PASS,IDENTICAL,FULL,1", "2,twice,PASS,IDENTICAL,FULL,1"));
  // The host wrote to the second buffer in between.
  EXPECT_THAT(here.Sql("SELECT DISTINCT json_array_length(plan, '$.buffers') "
                       "FROM results WHERE plan NOT NULL"),
              ElementsAre("3"));
}

TEST_F(Capture, ReplayFindsTheApplicationsOverrun) {
  Of("overrun");
  EXPECT_THAT(Replay("kernel_name, outcome, memory_check, capture_match"),
              ElementsAre(HasSubstr("peek,OUT_OF_BOUNDS"),
                          HasSubstr("vectors,OUT_OF_BOUNDS"),
                          "vectors_in_part,PASS,FULL,IDENTICAL"));
  EXPECT_THAT(
      here.Sql("SELECT replace(detail, char(10), ' ') FROM results WHERE "
               "inputs = 'captured' AND kernel_name = 'peek'")
          .at(0),
      AllOf(
          HasSubstr("argument 'global const int* table', which has 512 bytes"),
          HasSubstr("14"), HasSubstr("table[get_global_id(0) + 1]")));
}

TEST_F(Capture, OutputThatDiffersFromTheCapturedOneIsSaid) {
  here.Write("a.cl", kDoubleSource);
  here.Write("before", std::string("\1\0\0\0", 4));
  here.Write("after", std::string("\3\0\0\0", 4));
  here.Write(
      "launch.json",
      R"({"inputs": "captured", "global": 1, "arguments": [{"file": "before", "captured": "after"}]})");
  here.Run({"run", "a.cl", "--launch", "launch.json", "--device", "pocl",
            "--runs", "1"});
  EXPECT_THAT(here.Sql("SELECT capture_match, detail FROM results").at(0),
              AllOf(HasSubstr("DIFFERENT"), HasSubstr("a[0] is 2, not 3")));
}

TEST_F(Capture, KilledApplicationLeavesAllThatItHadFinished) {
  const auto capture =
      here.Start({"capture", "-o", "folder", "--", kApplication, "hang"});
  ASSERT_TRUE(Eventually([&] { return !capture->Stdout().empty(); }));
  here.Run({"import", "folder"});
  kill(capture->Children("captured_application").at(0), SIGKILL);
  const Output killed = capture->Wait();
  EXPECT_EQ(killed.exit_code, 128 + SIGKILL);
  EXPECT_THAT(killed.err, HasSubstr("its last launches may be missing"));
  EXPECT_THAT(here.Run({"import", "folder"}).out, HasSubstr("Nothing new"));
  EXPECT_THAT(Timed("sum(run_count), sum(incomplete_run_count)"),
              ElementsAre("5,5"));
  EXPECT_THAT(Replay(), ElementsAre("twice,PASS,IDENTICAL"));
}

TEST_F(Capture, InputArgumentsSignalsAndExitCodePassThrough) {
  const Output output =
      here.Try({"capture", "--", "sh", "-c", "cat; echo \"$@\"; exit 42", "sh",
                "[a,b]", "--db", "{}"},
               "typed\n");
  EXPECT_EQ(output.exit_code, 42);
  EXPECT_EQ(output.out, "typed\n[a,b] --db {}\n");
  EXPECT_THAT(output.err, HasSubstr("The capture layer was never loaded"));
  EXPECT_FALSE(std::filesystem::exists(here.Path("clharvest.db")));
  EXPECT_EQ(here.Try({"capture", "--", "./absent"}).exit_code, 127);
  for (const int signal : {SIGTERM, SIGHUP}) {
    const auto capture = here.Start(
        {"capture", "--", "sh", "-c",
         "trap 'exit 7' TERM HUP; echo ready; while :; do sleep 0.1; done"});
    ASSERT_TRUE(Eventually([&] { return !capture->Stdout().empty(); }));
    capture->Signal(signal);
    EXPECT_EQ(capture->Wait().exit_code, 7);
  }
}

TEST_F(Capture, ApplicationRunsOnIfTheFolderCannotBeWritten) {
  const Output output =
      here.Run({"capture", "--", "sh", "-c",
                "rmdir \"$CLHARVEST_CAPTURE_FOLDER/data\"; exec \"$0\" gated",
                kApplication});
  EXPECT_EQ(output.out, "97920\n");
  EXPECT_THAT(output.err, HasSubstr("cannot write to the capture's folder"));
}

TEST_F(Capture, FolderMayBeArchivedMergedAndRemovedButNotDamaged) {
  Of("gated", {"-o", "folder", "--origin", "app"});
  EXPECT_THAT(here.Shell(fmt::format("'{}' import folder/*.jsonl 2>&1 || true",
                                     CLHARVEST_PROGRAM)),
              HasSubstr("import the capture's whole folder"));
  here.Shell("tar -czf folder.tgz folder");
  here.Run({"--db", "far.db", "import", "folder.tgz"});
  here.Run({"import", "far.db"});
  EXPECT_THAT(Replay(), SizeIs(2));
  here.Run({"remove", "--import", "1", "-y"});
  EXPECT_THAT(
      here.Try({"drive", "--inputs", "captured", "--device", "pocl"}).err,
      HasSubstr("no selected kernel has a captured launch"));

  here.Shell(
      "sed -i '$s/.*/{\"type\":\"launch\",\"kernel\":9}/' folder/*.jsonl");
  EXPECT_THAT(here.Try({"import", "folder"}).err,
              HasSubstr("no earlier line describes kernel 9"));
  here.Shell(
      "sed -i '1s/:1,/:2,/' folder/*.jsonl; for file in folder/data/*; do echo "
      ">>$file; done");
  EXPECT_THAT(
      here.Try({"import", "folder"}).err,
      AllOf(HasSubstr("a capture of format 2"), HasSubstr("lacks the digest")));
}

}  // namespace
}  // namespace clharvest
