// A plan is made once, and every later launch of its kernel and request takes
// it.

#include "tests/support/testing.h"
#include "tests/support/workspace.h"

namespace clharvest {
namespace {

// Without a checker, the guess for its buffer is too short.
constexpr const char* kStridedSource =
    "kernel void A(global int* a) { a[2 * get_global_id(0)] *= 2; }\n";
// The guess for it is valid, but the planner would choose another `n`.
constexpr const char* kLoopSource =
    "kernel void A(global int* a, int n) { for (int i = 0; i < n; ++i) "
    "a[get_global_id(0)] += i; }\n";

class StoredPlan : public testing::Test {
 protected:
  void SetChecker(bool present) {
    here.SetVariable("CLHARVEST_OCLGRIND",
                     present ? std::nullopt : std::optional(""));
  }

  Output Drive(Arguments flags = {}) {
    flags.insert(flags.begin(), {"drive", "--size", "64"});
    return here.Run(flags);
  }

  // For each attempt: its outcome, its memory check, and the first attempt that
  // had its plan.
  Lines Attempts() {
    return here.Sql(
        "SELECT outcome, memory_check, (SELECT min(id) FROM attempts WHERE "
        "plan_digest = a.plan_digest) FROM attempts a ORDER BY id");
  }

  Workspace here;
};

TEST_F(StoredPlan, ServesAMachineWithoutACheckerAndAnotherNumberOfRuns) {
  here.Run({"add", "-"}, kStridedSource);
  Drive();
  SetChecker(false);
  Drive({"--again"});
  here.Run({"drive", "--size", "64", "--runs", "3"});
  EXPECT_EQ(Attempts(), Lines(3, "PASS,FULL,1"));
}

TEST_F(StoredPlan, ComesWithAMergedDatabaseAndKeepsItsDataFiles) {
  here.Write("a.bin", std::string(512, 'x'));
  here.Write("launch.json", R"({"arguments": {"a": {"file": "a.bin"}}})");
  here.Run(
      {"run", "-", "--size", "64", "--launch", "launch.json", "--db", "cpu.db"},
      kStridedSource);
  here.Run({"import", "cpu.db"});
  SetChecker(false);
  Drive({"--launch", "launch.json", "--again"});
  EXPECT_EQ(Attempts(), Lines(2, "PASS,FULL,1"));
  EXPECT_THAT(here.Sql("SELECT DISTINCT output_digest FROM attempts"),
              SizeIs(1));
}

TEST_F(StoredPlan, IsNotTakenForAnotherSeedOrInputRule) {
  here.Run({"add", "-"}, kDoubleSource);
  Drive();
  Drive({"--seed", "1"});
  Drive({"--inputs", "cldrive"});
  EXPECT_THAT(Attempts(),
              ElementsAre("PASS,FULL,1", "PASS,FULL,2", "PASS,FULL,3"));
}

TEST_F(StoredPlan, ThatWasAGuessIsCheckedLaterAndKeptIfItIsValid) {
  here.Run({"add", "-"}, kLoopSource);
  SetChecker(false);
  Drive();
  SetChecker(true);
  Drive({"--device", "oclgrind"});
  EXPECT_THAT(Attempts(), ElementsAre("PASS,NONE,1", "PASS,FULL,1"));
}

TEST_F(StoredPlan, ThatProvesInvalidIsReplacedWithANote) {
  // Local memory has no guard regions, so the device lets the guess pass.
  here.Run({"add", "-"}, R"(
      kernel void A(global int* a, local int* t) {
        t[get_local_id(0) + 1] = a[get_global_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        a[get_global_id(0)] += t[1];
      })");
  SetChecker(false);
  Drive();
  SetChecker(true);
  Drive({"--again"});
  Drive({"--device", "oclgrind"});
  EXPECT_THAT(Attempts(),
              ElementsAre(HasSubstr(",NONE,1"), "PASS,FULL,2", "PASS,FULL,2"));
  EXPECT_THAT(here.Run({"show", "2"}).out,
              HasSubstr("replaces an unchecked one"));
}

TEST_F(StoredPlan, GivesWayToOneNewPlanForAllDevicesWithReplan) {
  here.Run({"add", "-"}, kLoopSource);
  SetChecker(false);
  Drive();
  SetChecker(true);
  Drive({"--replan", "--device", "pocl", "--device", "oclgrind"});
  Drive({"--again"});
  EXPECT_THAT(Attempts(), ElementsAre("PASS,NONE,1", "PASS,FULL,2",
                                      "PASS,FULL,2", "PASS,FULL,2"));
}

// Its buffer's length follows N.
class PlanOfAMacro : public StoredPlan {
 protected:
  PlanOfAMacro() {
    here.Write(
        "a.cl",
        "kernel void A(global int* a) { a[N * get_global_id(0)] *= 2; }");
    for (const char* macro : {"N=1", "N=4"})
      here.Run({"run", "a.cl", "--size", "64", "-D", macro});
  }

  Output Compare(const std::string& first, const std::string& second) {
    return here.Run({"compare", "a.cl", "--size", "64",
                     "--build-options=" + first, "--build-options=" + second});
  }
};

TEST_F(PlanOfAMacro, ServesBothSidesOfAComparisonInEitherOrder) {
  EXPECT_THAT(Compare("-DN=4", "-DN=1").out, HasSubstr("DIFFERENT"));
  EXPECT_THAT(Compare("-DN=1", "-DN=4").out, HasSubstr("DIFFERENT"));
  EXPECT_THAT(Attempts(),
              ElementsAre("PASS,FULL,1", "PASS,FULL,2", "PASS,FULL,2"));
}

TEST_F(PlanOfAMacro, StaysTheKernelsOwnAfterItHasBorrowedAnother) {
  Compare("-DN=4", "-DN=1");
  Drive({"--again", "--kernel", "1"});
  EXPECT_EQ(Attempts().back(), "PASS,FULL,1");
}

TEST_F(PlanOfAMacro, IsNotBorrowedUnchecked) {
  SetChecker(false);
  EXPECT_THAT(Compare("-DN=1", "-DN=4").err, HasSubstr("1 pair left out"));
  EXPECT_THAT(Attempts(), SizeIs(2));
}

TEST_F(StoredPlan, AloneDecidesWhichResultsAreCompared) {
  here.Run({"add", "-"}, kLoopSource);
  SetChecker(false);
  Drive();
  SetChecker(true);
  Drive({"--device", "oclgrind"});
  const Arguments compare = {"compare", "--device", "pocl", "--device",
                             "oclgrind"};
  const Arguments create = {"dataset",   "create",   "set",
                            "--replace", "--cpu",    "pocl",
                            "--gpu",     "oclgrind", "--keep-plan-warnings"};
  // One was checked and one was not, but they ran the same.
  EXPECT_THAT(here.Run(compare).out, HasSubstr("IDENTICAL"));
  EXPECT_THAT(here.Run(create).err, HasSubstr("with 1 row"));

  Drive({"--replan"});
  const Output unlike = here.Run(compare);
  EXPECT_EQ(unlike.out, "");
  EXPECT_THAT(unlike.err,
              HasSubstr("1 pair left out: the two ran different plans"));
  EXPECT_THAT(here.Try(create).err,
              HasSubstr("differs in bytes, plan or clock"));
  // Though the row with the other plan has more runs.
  Drive({"--device", "oclgrind", "--runs", "7"});
  EXPECT_THAT(here.Run(compare).out, HasSubstr("IDENTICAL"));
}

TEST_F(StoredPlan, ThatWasCheckedComesBeforeALaterGuess) {
  here.Run({"run", "-", "--size", "64", "--db", "cpu.db"}, kStridedSource);
  SetChecker(false);
  here.Run({"run", "-", "--size", "64", "--runs", "3"}, kStridedSource);
  here.Run({"import", "cpu.db"});
  here.Run({"drive", "--size", "64", "--runs", "3", "--again"});
  Drive({"--replan", "--device", "pocl"});
  Drive({"--again"});
  EXPECT_THAT(Attempts(),
              ElementsAre(HasSubstr("NONE,1"), "PASS,FULL,2", "PASS,FULL,2",
                          HasSubstr("NONE,1"), "PASS,FULL,2"));
}

TEST(Dialects, EachHasItsOwnPlanAndOtherSourcesShareOne) {
  Workspace here;
  const std::string body =
      "kernel void A(global int* a) { a[STEP * get_global_id(0)] *= 2; }\n";
  here.Write("k/plain.cl", "#define STEP 2\n" + body);
  here.Write("k/version.cl",
             "#define STEP (__OPENCL_VERSION__ / 100)\n" + body);
  for (int round = 0; round < 2; ++round) {
    here.Run({"run", "k", "--device", "pocl", "--device", "oclgrind", "--size",
              "16", "--runs", "1", "--again"});
  }
  EXPECT_THAT(
      here.Sql("SELECT plan ->> '$.dialect[0].value', outcome, memory_check, "
               "transferred_bytes / 8, count(*) FROM attempts GROUP BY plan "
               "ORDER BY 1"),
      ElementsAre(",PASS,FULL,31,4", "120,PASS,FULL,16,2",
                  "300,PASS,FULL,46,2"));
}

}  // namespace
}  // namespace clharvest
