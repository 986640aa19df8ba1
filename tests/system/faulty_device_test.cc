// Devices that misbehave, as GPUs do: tests/support/faulty_runtime.cc.

#include "tests/support/testing.h"
#include "tests/support/workspace.h"

namespace clharvest {
namespace {

std::string Kernel(const std::string& name) {
  return "kernel void " + name +
         "(global int* a) { a[get_global_id(0)] *= 2; }\n";
}

class FaultyDevice : public testing::Test {
 protected:
  FaultyDevice() {
    here.UseFaultyRuntime();
    for (const char* name : {"a_first", "bad", "c_next", "d_last"}) {
      here.Write(fmt::format("k/{}.cl", name), Kernel(name));
    }
  }

  Output Run(const std::string& fault, Arguments flags = {}) {
    here.SetVariable("FAULT", fault);
    flags.insert(flags.begin(), {"run", "k", "--workers", "1", "--runs", "5"});
    return here.Try(flags);
  }

  Lines Outcomes() {
    return here.Sql("SELECT outcome FROM results ORDER BY kernel_name, gsize");
  }

  Workspace here;
};

TEST_F(FaultyDevice, HangWhileListingHidesNoOtherRuntime) {
  here.SetVariable("FAULT", "hangs-listing");
  const Output output =
      here.Run({"devices", "--set-limit", "device-seconds=3"});
  EXPECT_THAT(output.err,
              HasSubstr("lists no devices: the worker ran out of time"));
  EXPECT_THAT(output.out, HasSubstr("Oclgrind"));
}

TEST_F(FaultyDevice, PoisonedContextCostsOneRow) {
  EXPECT_EQ(Run("poisons-the-context").exit_code, 0);
  EXPECT_THAT(Outcomes(), ElementsAre("PASS", "CL_ERROR", "PASS", "PASS"));
}

TEST_F(FaultyDevice, CrashThatAnEarlierKernelCausedIsBlamedOnThatOne) {
  EXPECT_EQ(Run("spoils-the-next").exit_code, 0);
  EXPECT_THAT(Outcomes(), ElementsAre("PASS", "DRIVER_CRASH", "PASS", "PASS"));
}

TEST_F(FaultyDevice, VendorCodeIsKept) {
  Run("vendor-code");
  EXPECT_THAT(
      here.Sql("SELECT kernel_name, phase, merged_build, detail FROM results "
               "WHERE outcome != 'PASS'"),
      ElementsAre(AllOf(HasSubstr("bad,CHECK,0,clEnqueueNDRangeKernel"),
                        HasSubstr("-9999"))));
}

TEST_F(FaultyDevice, KernelThatBreaksTheDeviceDoesSoOnce) {
  for (const char* fault : {"breaks", "stops-answering"}) {
    const Arguments flags = {"--size",      "64,128",
                             "--timeout",   "3",
                             "--set-limit", "device-seconds=8",
                             "--db",        std::string(fault) + ".db"};
    const Output output = Run(fault, flags);
    EXPECT_EQ(output.exit_code, 1) << fault;
    EXPECT_THAT(output.err,
                HasSubstr("is unhealthy, and its work stays pending"));
    // The machine is restarted, and the kernel would break it again.
    std::filesystem::remove(here.Path("broken"));
    const Output resumed = Run(fault, flags);
    EXPECT_EQ(resumed.exit_code, 0) << resumed.err;
    EXPECT_THAT(resumed.err, HasSubstr("broke its device: 1 launch"));
    const std::string counts =
        "SELECT kernel_name, count(*), sum(outcome = 'PASS'), "
        "sum(broke_device) FROM results GROUP BY 1";
    EXPECT_THAT(
        here.Run({"sql", "--db", flags.back(), "--format", "csv", counts}).out,
        HasSubstr("a_first,2,2,\nbad,1,0,1\nc_next,2,2,\nd_last,2,2,\n"));
  }
  here.Write("mended", "");
  Run("breaks",
      {"--size", "64,128", "--db", "breaks.db", "--retry", "CL_ERROR"});
  EXPECT_THAT(here.Run({"sql", "--db", "breaks.db",
                        "SELECT count(*) || ' pass' FROM results WHERE outcome "
                        "= 'PASS'"})
                  .out,
              HasSubstr("8 pass"));
}

TEST_F(FaultyDevice, DeviceThatIsBrokenAlreadyBlamesNoKernel) {
  here.Write("broken", "");
  EXPECT_EQ(Run("").exit_code, 1);
  EXPECT_THAT(Outcomes(), IsEmpty());
}

TEST_F(FaultyDevice, ServerMarksADeviceUnhealthyUntilItWorksAgain) {
  here.SetVariable("FAULT", "breaks");
  here.Serve();
  EXPECT_EQ(Run("breaks").exit_code, 1);
  EXPECT_THAT(here.Run({"devices"}).err, HasSubstr("is unhealthy"));
  EXPECT_THAT(here.Run({"jobs"}).out, HasSubstr("FAILED"));
  std::filesystem::remove(here.Path("broken"));
  here.Run({"drive", "--kernel", "d_last"});
  EXPECT_EQ(here.Run({"devices"}).err, "");
}

TEST_F(FaultyDevice, FrontEndStandsInForArgumentInfo) {
  Run("no-argument-info");
  EXPECT_THAT(Outcomes(), ElementsAre("PASS", "PASS", "PASS", "PASS"));
}

TEST_F(FaultyDevice, OnlyTheRuntimeRefusesAGroup) {
  Run("small-groups", {"--size", "64/32,128/64,256/128"});
  EXPECT_THAT(
      here.Sql("SELECT DISTINCT wgsize, outcome FROM results ORDER BY 1"),
      ElementsAre("32,PASS", "64,PASS", "128,INVALID_DYNAMIC_PARAMS"));
}

TEST_F(FaultyDevice, NeighbourThatHoldsTheMemoryIsWaitedForAndNeverStored) {
  const Arguments run = {"run", "k/c_next.cl", "--size", "2048,1024"};
  here.SetVariable("FAULT", "neighbour");
  Arguments impatient = run;
  impatient.insert(impatient.end(), {"--set-limit", "device-seconds=8"});
  const Output output = here.Try(impatient);
  EXPECT_EQ(output.exit_code, 1);
  EXPECT_THAT(
      output.err,
      HasSubstr(
          "1 launch stays pending, since other programs hold the memory"));
  EXPECT_THAT(here.Sql("SELECT gsize, outcome FROM attempts"),
              ElementsAre("1024,PASS"));

  std::filesystem::remove(here.Path("calls"));
  const auto patient = here.Start(run);
  ASSERT_TRUE(Eventually([&] {
    return ReadFile(here.Path("calls")).find("+starved") != std::string::npos;
  }));
  here.Write("mended", "");
  EXPECT_EQ(patient->Wait().exit_code, 0);
  EXPECT_THAT(Outcomes(), ElementsAre("PASS", "PASS"));
}

TEST_F(FaultyDevice, OptionThatTheRuntimeRejectsIsNoFaultOfTheKernel) {
  Run("amd", {"--build-options", "-cl-mad-enable -cl-no-signed-zeros"});
  EXPECT_THAT(
      here.Sql(
          "SELECT DISTINCT outcome, detail LIKE 'the device lacks the build "
          "option -cl-mad-enable, which%(-66)%' FROM results"),
      ElementsAre("UNSUPPORTED_FEATURE,1"));
}

TEST_F(FaultyDevice, BackwardTimestampsAreDroppedAndCounted) {
  Run("backward-timestamps");
  EXPECT_THAT(
      here.Sql("SELECT DISTINCT run_count, dropped_samples > 0 FROM results"),
      ElementsAre("5,1"));
  EXPECT_THAT(
      here.Sql(
          "SELECT count(*) FROM samples WHERE kernel_time_ns BETWEEN 1 AND 9e8 "
          "AND transfer_time_ns BETWEEN 1 AND 9e8"),
      ElementsAre("20"));
}

// The runtime logs where each build and launch begins and ends.
TEST_F(FaultyDevice, NothingOverlapsATimedRunAcrossProcesses) {
  for (const char* fault : {"", "is-a-gpu"}) {
    here.SetVariable("FAULT", fault);
    std::vector<std::unique_ptr<Running>> processes;
    for (const char* database : {"one.db", "two.db"}) {
      processes.push_back(
          here.Start({"run", "k", "--db", database, "--workers", "2", "--runs",
                      "200", "--size", "64,65536", "--single-builds"}));
    }
    for (const auto& process : processes)
      ASSERT_EQ(process->Wait().exit_code, 0);
    std::map<std::string, int> running;
    int timed = 0;
    for (const std::string& line : LinesOf(ReadFile(here.Path("calls")))) {
      running[line.substr(1)] += line[0] == '+' ? 1 : -1;
      if (line == "+time") ++timed;
      // A GPU's compiler runs on the host.
      const int builds = *fault == '\0' ? running["build"] : 0;
      ASSERT_TRUE(running["time"] == 0 ||
                  running["time"] + running["check"] + builds == 1)
          << fault << " " << line;
    }
    EXPECT_GT(timed, 2 * 4 * 2 * 200);
    std::filesystem::remove(here.Path("calls"));
  }
}

TEST(SlowDevice, KeepsTheRunsThatFitTheTimeout) {
  Workspace here;
  // Each timed run takes 50 ms.
  here.UseFaultyRuntime("slow-timed-runs");
  here.Run({"run", "-", "--runs", "1000", "--timeout", "3"}, kDoubleSource);
  EXPECT_THAT(
      here.Sql(
          "SELECT outcome, stopped_by, limit_name, run_count BETWEEN 1 AND 60, "
          "run_count = (SELECT count(*) FROM samples) FROM results"),
      ElementsAre("PASS,BUDGET,timeout,1,1"));
}

TEST(SlowDevice, ThatStallsInATimedRunIsStoppedByTheTimeout) {
  Workspace here;
  here.UseFaultyRuntime("stalls-when-timed");
  here.Run({"run", "-", "--runs", "1", "--timeout", "3"}, kDoubleSource);
  EXPECT_THAT(here.Sql("SELECT outcome, phase FROM results"),
              ElementsAre("DRIVER_TIMEOUT,TIMING"));
}

TEST(MiscomputingDevice, IsFoundAtEverySizeAndTimedOnlyOnRequest) {
  Workspace here;
  here.UseFaultyRuntime("miscomputes");
  const std::string body =
      "(global float* a) { size_t i = get_global_id(0) ^ 5; a[i] = exp(a[i]) / "
      "3; }\n";
  here.Write("k.cl", "kernel void bad" + body + "kernel void good" + body);
  const auto rows = [&](Arguments flags) {
    flags.insert(flags.begin(), {"run", "k.cl", "--runs", "2", "--size",
                                 "64/16", "--size", "65536/16"});
    here.Run(flags);
    return here.Sql(
        "SELECT kernel_name, memory_check, outcome, simulator_match = "
        "'DIFFERENT', run_count, "
        "detail LIKE 'a[5] is % 1 value differs %' FROM results ORDER BY "
        "kernel_name, gsize");
  };
  EXPECT_THAT(rows({}),
              ElementsAre("bad,FULL,WRONG_OUTPUT,1,0,1",
                          "bad,SAMPLED,WRONG_OUTPUT,1,0,1",
                          "good,FULL,PASS,0,2,", "good,SAMPLED,PASS,0,2,"));
  // These take the stored plans.
  EXPECT_THAT(rows({"--time-all"}),
              testing::IsSupersetOf({"bad,FULL,WRONG_OUTPUT,1,2,1",
                                     "bad,SAMPLED,WRONG_OUTPUT,1,2,1"}));
}

}  // namespace
}  // namespace clharvest
