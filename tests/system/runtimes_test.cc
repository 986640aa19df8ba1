// Finding runtimes, and the self-test.

#include <sys/ptrace.h>
#include <sys/wait.h>

#include "tests/support/testing.h"
#include "tests/support/workspace.h"

namespace clharvest {
namespace {

class Runtimes : public testing::Test {
 protected:
  // As in a container: the library is on the path, and no .icd file names it.
  void PutOnLibraryPath(const std::string& name) {
    here.UseFaultyRuntime("is-a-gpu");
    here.Write("vendors/none", "");
    here.Write("driver/notes.source", "private");
    here.Shell("cp '" CLHARVEST_FAULTY_RUNTIME "' driver/" + name);
    here.SetVariable("OCL_ICD_VENDORS", "vendors");
    here.SetVariable("LD_LIBRARY_PATH", here.Path("driver"));
    here.Write("faults/none", "");
    here.SetVariable("FAULT_FOLDER", here.Path("faults"));
    here.AllowWriting(here.Path("faults"));
  }

  Workspace here;
};

TEST_F(Runtimes, KnownLibraryIsFoundWithoutAnIcdFile) {
  PutOnLibraryPath("libnvidia-opencl.so.1");
  here.Run({"run", "-", "--device", "gpu"}, kDoubleSource);
  EXPECT_THAT(here.Sql("SELECT outcome FROM results"), ElementsAre("PASS"));
  here.SetVariable("OCL_ICD_VENDORS", "/etc/OpenCL/vendors/pocl.icd");
  EXPECT_THAT(here.Run({"devices"}).out, Not(HasSubstr("GPU|")));
}

TEST_F(Runtimes, LibraryThatDoesNotLoadSaysWhy) {
  PutOnLibraryPath("libamdocl64.so");
  here.Write("driver/libamdocl64.so", std::string(100, 'x'));
  EXPECT_THAT(here.Run({"devices"}).err,
              HasSubstr("libamdocl64.so: invalid ELF header"));
}

TEST_F(Runtimes, UndefineWorksWhereTheRuntimeRejectsTheOption) {
  here.Run(
      {"run", "-", "--build-options", "-DGONE -DBACK=1 -UGONE -UBACK -DBACK=2"},
      "#if defined GONE || BACK != 2\n#error\n#endif\n" +
          std::string(kDoubleSource));
  EXPECT_THAT(here.Sql("SELECT outcome, memory_check FROM results"),
              ElementsAre("PASS,FULL"));
}

// A tracer that does not reap its tracee hides the death from the parent, as a
// driver that never lets go would.
TEST_F(Runtimes, WorkerThatCannotBeReapedIsLeftBehind) {
  here.UseFaultyRuntime("stalls-when-timed");
  const auto run = here.Start({"run", "-", "--timeout", "3"}, kDoubleSource);
  ASSERT_TRUE(Eventually([&] {
    return ReadFile(here.Path("calls")).find("+time") != std::string::npos;
  }));
  const int worker = run->Children("clharvest-driver").at(0);
  if (ptrace(PTRACE_SEIZE, worker, nullptr, nullptr) != 0)
    GTEST_SKIP() << "this machine forbids tracing";
  EXPECT_EQ(run->Wait().exit_code, 0);
  waitpid(worker, nullptr, __WALL);
  EXPECT_THAT(here.Sql("SELECT outcome FROM results"),
              ElementsAre("DRIVER_TIMEOUT"));
}

TEST_F(Runtimes, SelfTestPassesOnPoclAndStoresNothing) {
  EXPECT_THAT(here.Run({"selftest"}).out,
              AllOf(HasSubstr("OK       clock"), HasSubstr("OK       recovery"),
                    Not(HasSubstr("FAILED"))));
  EXPECT_FALSE(exists(here.Path("clharvest.db")));
}

TEST_F(Runtimes, SelfTestNamesEachFault) {
  here.UseFaultyRuntime("constant-timestamps,miscomputes-all");
  const Output output = here.Try({"selftest", "--unconfined"});
  EXPECT_EQ(output.exit_code, 1);
  EXPECT_THAT(output.out, AllOf(HasSubstr("WARNING  clock"),
                                HasSubstr("WARNING  sandbox         a worker "
                                          "can read a private file and make"),
                                HasSubstr("FAILED   integers")));
}

}  // namespace
}  // namespace clharvest
