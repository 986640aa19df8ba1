// Workers, signals and set-ups that are broken.

#include <csignal>

#include "tests/support/testing.h"
#include "tests/support/workspace.h"

namespace clharvest {
namespace {

bool IsRunning(int pid) {
  std::error_code gone;
  return std::filesystem::exists(fmt::format("/proc/{}/exe", pid), gone);
}

// Starts a run of one good kernel and one endless one, and waits for the first.
std::unique_ptr<Running> StartEndlessRun(Workspace& here) {
  here.Write("a.cl", kDoubleSource);
  here.Write("b.cl", kEndlessSource);
  here.Run({"add", "a.cl", "b.cl"});
  auto run = here.Start({"drive", "--workers", "1", "--timeout", "600"});
  EXPECT_TRUE(
      Eventually([&] { return !here.Sql("SELECT id FROM results").empty(); }));
  return run;
}

TEST(Supervision, NoWorkerOutlivesAKilledParent) {
  Workspace here;
  const auto run = StartEndlessRun(here);
  const std::vector<int> workers = run->Children("clharvest-driver");
  ASSERT_THAT(workers, SizeIs(1));
  run->Signal(SIGKILL);
  EXPECT_TRUE(Eventually([&] { return !IsRunning(workers[0]); }));
  EXPECT_THAT(here.Sql("SELECT outcome FROM results"), ElementsAre("PASS"));
  EXPECT_THAT(here.Sql("PRAGMA integrity_check"), ElementsAre("ok"));
}

TEST(Supervision, InterruptKeepsWhatIsDoneAndBlamesNoKernel) {
  Workspace here;
  const auto run = StartEndlessRun(here);
  run->Signal(SIGINT);
  const Output output = run->Wait();
  EXPECT_EQ(output.exit_code, 130) << output.err;
  EXPECT_THAT(here.Sql("SELECT outcome FROM results"), ElementsAre("PASS"));
  EXPECT_THAT(here.Sql("SELECT state FROM jobs WHERE kind = 'DRIVE'"),
              ElementsAre("CANCELLED"));
  EXPECT_THAT(here.Run({"drive", "--dry-run", "--format", "csv"}).out,
              HasSubstr("\n2,1,1,1\n"));
}

TEST(Supervision, VanishedClientEndsItsWorkOnTheServer) {
  Workspace here;
  here.Serve();
  StartEndlessRun(here)->Signal(SIGKILL);
  EXPECT_TRUE(Eventually([&] {
    return !here.Sql("SELECT 1 FROM jobs WHERE state = 'CANCELLED'").empty();
  }));
  EXPECT_THAT(here.Sql("SELECT outcome FROM results"), ElementsAre("PASS"));
}

TEST(Supervision, ClientGivesUpOnAServerThatNoLongerAnswers) {
  Workspace here;
  here.Serve();
  const auto run = StartEndlessRun(here);
  here.server().Signal(SIGSTOP);
  const Output output = run->Wait();
  here.server().Signal(SIGCONT);
  EXPECT_EQ(output.exit_code, 1);
  EXPECT_THAT(output.err, HasSubstr("keepalive"));
}

TEST(Supervision, WorkersStayWarmAndAreReplacedWithoutBlame) {
  Workspace here;
  here.Serve({"--workers", "1"});
  const auto run = [&](int factor) {
    here.Run({"run", "-"},
             fmt::format("kernel void A(global int* a) {{ a[get_global_id(0)] "
                         "*= {}; }}",
                         factor));
    std::vector<int> pids = here.server().Children("clharvest-driver");
    for (const int pid : here.server().Children("clharvest-front-end")) {
      pids.push_back(pid);
    }
    return pids;
  };
  const std::vector<int> first = run(2);
  EXPECT_THAT(first, SizeIs(2));
  EXPECT_EQ(run(3), first);
  for (const int pid : first) kill(pid, SIGKILL);
  EXPECT_THAT(run(4), AllOf(SizeIs(2), Not(first)));
  EXPECT_THAT(
      here.Sql("SELECT DISTINCT outcome, parse_status FROM results JOIN "
               "static_features s ON s.id = static_features_id"),
      ElementsAre("PASS,PARSED"));
}

TEST(Supervision, ServerLeaksNoDescriptorsOnErrorPaths) {
  Workspace here;
  here.Serve({"--workers", "1"});
  here.Write("in/crash.cl",
             "kernel void A(global int* a) { a[1L << 44] = a[0]; }");
  here.Write("in/invalid.cl", "invalid kernel");
  here.Write("in/ok.cl", kDoubleSource);
  const auto pipes_after_a_round = [&] {
    here.Run({"run", "in", "--again"});
    EXPECT_EQ(here.Try({"sql", "SELEKT"}).exit_code, 2);
    // The server's own sockets come and go with its clients.
    int count = 0;
    for (const std::filesystem::path& fd : std::filesystem::directory_iterator(
             fmt::format("/proc/{}/fd", here.server().pid()))) {
      std::error_code gone;
      const std::string target = std::filesystem::read_symlink(fd, gone);
      if (target.starts_with("pipe:") || target.ends_with("-wal")) ++count;
    }
    return count;
  };
  const int first = pipes_after_a_round();
  EXPECT_GT(first, 0);
  pipes_after_a_round();
  EXPECT_EQ(pipes_after_a_round(), first);
}

TEST(Supervision, BrokenDeviceIsAnErrorAndOthersGoOn) {
  Workspace here;
  here.SetVariable("POCL_EXTRA_BUILD_FLAGS", "-Dget_global_id=missing(");
  const Output output = here.Try(
      {"run", "-", "--device", "pocl", "--device", "oclgrind", "--size", "8"},
      kDoubleSource);
  EXPECT_EQ(output.exit_code, 1);
  EXPECT_THAT(output.err, HasSubstr("fails on a known-good kernel"));
  EXPECT_THAT(here.Sql("SELECT substr(opencl_env, 1, 8), outcome FROM results"),
              ElementsAre("Emulator,PASS"));
}

TEST(Supervision, RuntimeThatDoesNotLoadHidesNoOther) {
  Workspace here;
  here.Write("vendors/a.icd", "libno-such-runtime.so\n");
  here.Write("vendors/b.icd", ReadFile("/etc/OpenCL/vendors/pocl.icd"));
  here.SetVariable("OCL_ICD_VENDORS", "vendors");
  const Output output = here.Run({"devices"});
  EXPECT_THAT(output.out,
              AllOf(HasSubstr("0  CPU|Portable_Computing_Language|"),
                    HasSubstr("1  Emulator|Oclgrind|")));
  EXPECT_THAT(output.err, HasSubstr("libno-such-runtime.so lists no devices"));
}

TEST(Supervision, WithoutARuntimeAddWorksAndRunSaysWhatToInstall) {
  Workspace here;
  here.Write("vendors/none", "");
  here.SetVariable("OCL_ICD_VENDORS", "vendors");
  here.SetVariable("CLHARVEST_OCLGRIND", "");
  here.Run({"add", "-"}, kDoubleSource);
  const Output output = here.Try({"drive"});
  EXPECT_EQ(output.exit_code, 1);
  EXPECT_THAT(output.err, HasSubstr("pocl-opencl-icd"));
}

TEST(Supervision, SourceThatCrashesTheFrontEndIsStoredAndTheRestGoOn) {
  Workspace here;
  here.Write("a.cl", "#pragma clang __debug crash\n");
  here.Write("b.cl", "#pragma clang __debug overflow_stack\n");
  here.Write("c.cl", kDoubleSource);
  here.Run({"add", ".", "--workers", "1", "--set-limit", "parse-seconds=5"});
  EXPECT_THAT(
      here.Sql("SELECT kernel_name, parse_status, diagnostics NOT NULL "
               "FROM static_features"),
      ElementsAre(",PARSER_FAILURE,1", ",PARSER_FAILURE,1", "A,PARSED,0"));
}

TEST(Supervision, SourceThatHangsTheFrontEndIsToldTheLimit) {
  Workspace here;
  std::string source = "#define M0 1 +\n";
  for (int i = 1; i < 50; ++i)
    source += fmt::format("#define M{0} M{1} M{1}\n", i, i - 1);
  here.Run({"add", "-", "--set-limit", "parse-seconds=3"},
           source + "#if M49 1\n#endif\n");
  EXPECT_THAT(here.Sql("SELECT diagnostics FROM static_features"),
              ElementsAre("parsing it is over the limit parse-seconds (3)"));
}

// The letter that says whether it runs, sleeps or is stopped.
char StateOf(int pid) {
  const std::string stat = ReadFile(fmt::format("/proc/{}/stat", pid));
  return stat.at(stat.rfind(')') + 2);
}

TEST(Supervision, WorkersAreSuspendedWithTheirParent) {
  Workspace here;
  const auto run = StartEndlessRun(here);
  const int worker = run->Children("clharvest-driver").at(0);
  for (const int signal : {SIGTSTP, SIGSTOP}) {
    run->Signal(signal);
    EXPECT_TRUE(Eventually(
        [&] { return StateOf(run->pid()) == 'T' && StateOf(worker) == 'T'; }));
    run->Signal(SIGCONT);
    EXPECT_TRUE(Eventually([&] { return StateOf(worker) != 'T'; }));
  }
  run->Signal(SIGINT);
  EXPECT_EQ(run->Wait().exit_code, 130);
}

}  // namespace
}  // namespace clharvest
