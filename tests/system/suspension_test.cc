// Jobs that are suspended, and jobs that wait for the timing lock.

#include <fcntl.h>

#include <csignal>
#include <thread>

#include "base/io/unique_fd.h"
#include "tests/support/testing.h"
#include "tests/support/workspace.h"

namespace clharvest {
namespace {

// As a cluster's scheduler does, this signals every process of the job.
void SignalJob(const Running& job, int signal) {
  std::vector<int> pids = job.Children("clharvest-driver");
  pids.push_back(job.pid());
  for (const int pid : pids) kill(pid, signal);
}

// A job whose timed runs take a while, and which has come to them.
class TimingJob : public testing::Test {
 protected:
  void Start(Arguments flags) {
    here.UseFaultyRuntime("slow-timed-runs");
    here.Run({"add", "-"}, kDoubleSource);
    flags.insert(flags.begin(), {"drive", "--size", "8", "--runs", "20"});
    job = here.Start(flags);
    ASSERT_TRUE(Eventually([&] { return exists(here.Path("timing")); }));
  }

  Workspace here;
  std::unique_ptr<Running> job;
};

TEST_F(TimingJob, SuspendedPastItsTimeoutPassesWithHonestTimes) {
  Start({"--timeout", "4"});
  SignalJob(*job, SIGSTOP);
  std::this_thread::sleep_for(std::chrono::seconds(5));
  SignalJob(*job, SIGCONT);
  EXPECT_EQ(job->Wait().exit_code, 0);
  EXPECT_THAT(
      here.Sql("SELECT outcome, run_count, dropped_samples > 0 FROM attempts"),
      ElementsAre("PASS,20,1"));
  EXPECT_THAT(here.Sql("SELECT run FROM samples WHERE kernel_time_ns > 4e9"),
              IsEmpty());
}

TEST_F(TimingJob, DropsTheRunThatSpansAShortSuspension) {
  Start({});
  // More than once, in case one falls between two runs.
  for (const int signal : {SIGSTOP, SIGCONT, SIGSTOP, SIGCONT}) {
    SignalJob(*job, signal);
    std::this_thread::sleep_for(std::chrono::milliseconds(70));
  }
  EXPECT_EQ(job->Wait().exit_code, 0);
  EXPECT_THAT(
      here.Sql("SELECT outcome, run_count, dropped_samples > 0 FROM attempts"),
      ElementsAre("PASS,20,1"));
}

TEST_F(TimingJob, HoldsUpNoOtherWhileItIsSuspended) {
  Start({});
  SignalJob(*job, SIGSTOP);
  here.Run({"run", "-", "--db", "other.db", "--size", "8", "--runs", "1",
            "--set-limit", "lock-seconds=60"},
           kDoubleSource);
  SignalJob(*job, SIGCONT);
  EXPECT_EQ(job->Wait().exit_code, 0);
}

// What any user of the machine can do.
UniqueFd HoldTimingLock(Workspace& here) {
  here.Write("held.lock", "");
  here.SetVariable("CLHARVEST_LOCK_FILE", here.Path("held.lock"));
  UniqueFd file(open(here.Path("held.lock").c_str(), O_RDWR | O_CLOEXEC));
  struct flock all = {.l_type = F_WRLCK};
  EXPECT_EQ(fcntl(file.get(), F_OFD_SETLK, &all), 0);
  return file;
}

TEST(HeldTimingLock, IsSaidHereAndThroughAServer) {
  for (const bool remote : {false, true}) {
    Workspace here;
    UniqueFd lock = HoldTimingLock(here);
    if (remote) here.Serve();
    const auto run = here.Start({"run", "-", "--size", "8"}, kDoubleSource);
    EXPECT_TRUE(Eventually([&] {
      return run->Stderr().find("another process holds the timing lock") !=
             std::string::npos;
    }));
    lock.Close();
    EXPECT_THAT(run->Wait().out, HasSubstr("PASS"));
  }
}

TEST(HeldTimingLock, EndsAJobAtTheLimitAndBlamesNoKernel) {
  Workspace here;
  here.Run({"add", "-"}, kDoubleSource);
  const UniqueFd lock = HoldTimingLock(here);
  const Output output = here.Try({"drive", "--set-limit", "lock-seconds=1"});
  EXPECT_NE(output.exit_code, 0);
  EXPECT_THAT(output.err,
              AllOf(HasSubstr("lock-seconds (1)"), HasSubstr("held.lock")));
  EXPECT_THAT(here.Sql("SELECT id FROM attempts"), IsEmpty());
}

}  // namespace
}  // namespace clharvest
