// Machines with several cards, as tests/support/faulty_gpu.cc models them.

#include "tests/support/testing.h"
#include "tests/support/workspace.h"

namespace clharvest {
namespace {

class Cards : public testing::Test {
 protected:
  void WriteKernels(const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      here.Write("k/" + name + ".cl",
                 "kernel void " + name +
                     "(global int* a) { a[get_global_id(0)] *= 2; }\n");
    }
  }

  Output Run(const std::string& faults, Arguments flags = {}) {
    here.UseFaultyRuntime("is-a-gpu," + faults);
    flags.insert(flags.begin(), {"run", "k", "--workers", "2", "--runs", "3"});
    return here.Try(flags);
  }

  const std::vector<std::string> eight = {"a", "b", "c", "d",
                                          "e", "f", "g", "h"};
  const Arguments impatient = {"--timeout", "3", "--set-limit",
                               "device-seconds=8"};
  Workspace here;
};

TEST_F(Cards, ShareACorpusAndAreOneDevice) {
  WriteKernels(eight);
  EXPECT_EQ(Run("four-cards").exit_code, 0);
  EXPECT_THAT(here.Sql("SELECT count(*), sum(outcome = 'PASS'), count(DISTINCT "
                       "opencl_env) FROM attempts"),
              ElementsAre("8,8,1"));
  EXPECT_THAT(here.Sql("SELECT DISTINCT instance FROM results ORDER BY 1"),
              ElementsAre("0000:10:00.0", "0000:11:00.0", "0000:12:00.0",
                          "0000:13:00.0"));
  Run("four-cards", {"--device", "2", "--again"});
  EXPECT_THAT(here.Sql("SELECT DISTINCT instance FROM results"),
              ElementsAre("0000:12:00.0"));
  EXPECT_THAT(here.Run({"devices", "--device", "gpu"}).out,
              HasSubstr("0000:13:00.0"));
}

TEST_F(Cards, OneThatHangsStopsNoOtherAndBlamesNoKernel) {
  WriteKernels(eight);
  const Output output = Run("four-cards,card-1-hangs-in-use", impatient);
  EXPECT_EQ(output.exit_code, 0) << output.err;
  EXPECT_TRUE(exists(here.Path("hanging")));
  EXPECT_THAT(here.Sql("SELECT count(*), sum(outcome = 'PASS'), count(DISTINCT "
                       "instance) FROM attempts"),
              ElementsAre("8,8,3"));
}

TEST_F(Cards, KernelThatHangsOneIsKeptFromTheRest) {
  WriteKernels(eight);
  WriteKernels({"bad"});
  Arguments flags = impatient;
  flags.insert(flags.end(), {"--size", "64,128"});
  const Output output = Run("four-cards,bad-hangs-its-card", flags);
  EXPECT_EQ(output.exit_code, 0) << output.err;
  EXPECT_THAT(
      here.Sql(
          "SELECT outcome, broke_device, count(*) FROM attempts GROUP BY 1, 2"),
      ElementsAre("DRIVER_TIMEOUT,1,1", "PASS,,16"));
  EXPECT_THAT(LinesOf(here.Shell("ls hung*")), SizeIs(1));
}

TEST_F(Cards, CandidateThatHangsOneFailsAlone) {
  WriteKernels({"a", "bad", "c"});
  here.UseFaultyRuntime("is-a-gpu,four-cards,bad-hangs-its-card");
  Arguments command = {
      "check",    "--reference", "k/a.cl",   "k",       "--workers",
      "1",        "--runs",      "2",        "--seeds", "1",
      "--device", "0",           "--device", "1"};
  command.insert(command.end(), impatient.begin(), impatient.end());
  here.Run(command);
  EXPECT_THAT(here.Sql("SELECT kernel_name, verdict FROM verdicts ORDER BY 1"),
              ElementsAre("a,MATCH", "bad,FAILED", "c,MATCH"));
}

TEST_F(Cards, ExclusiveOneGetsOneWorker) {
  WriteKernels(eight);
  const Output output = Run("exclusive");
  EXPECT_EQ(output.exit_code, 0) << output.err;
  EXPECT_THAT(here.Sql("SELECT outcome, count(*) FROM attempts GROUP BY 1"),
              ElementsAre("PASS,8"));
  EXPECT_THAT(LinesOf(ReadFile(here.Path("calls"))),
              testing::Contains("+refused"));
}

TEST_F(Cards, CompilerLeavesTheCardToOthers) {
  WriteKernels({"bad", "c_next"});
  Run("bad-builds-until-another-runs", {"--build-timeout", "30"});
  EXPECT_THAT(here.Sql("SELECT outcome FROM results"),
              ElementsAre("PASS", "PASS"));
}

TEST_F(Cards, AmdBoardsWithOneChipAreDifferentDevices) {
  WriteKernels({"a"});
  Run("four-cards,amd");
  EXPECT_THAT(here.Sql("SELECT opencl_env FROM results ORDER BY 1"),
              ElementsAre(HasSubstr("|gfx1100_Radeon_PRO_W7800|"),
                          HasSubstr("|gfx1100_Radeon_RX_7900_XTX|")));
}

}  // namespace
}  // namespace clharvest
