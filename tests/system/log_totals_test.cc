// Which launches of libcecl logs belong together, and the totals that they get.

#include "base/strings.h"
#include "tests/support/imports.h"
#include "tests/support/testing.h"

namespace clharvest {
namespace {

TEST(Import, UnknownBytesAreNullAndStayOutOfMeans) {
  Workspace here;
  const std::string figures =
      "SELECT transferred_bytes, transfer_time_ns, run_count FROM results";
  here.Write("bare.log", Log({10}));
  here.Write(
      "full.log",
      Log({20}) +
          "clCreateBuffer ; 64 ; p ; 0\nclEnqueueReadBuffer ; a ; 64 ; 8\n");
  here.Run({"import", "bare.log"});
  EXPECT_THAT(here.Sql(figures), ElementsAre(",,1"));
  here.Run({"import", "full.log"});
  EXPECT_THAT(here.Sql(figures), ElementsAre("64,8,2"));
  EXPECT_THAT(here.Sql("SELECT kernel_time_ns, transfer_time_ns FROM samples"),
              ElementsAre("10,", "20,8"));
  here.Run({"remove", "--import", "2"});
  EXPECT_THAT(here.Sql(figures), ElementsAre(",,1"));
}

TEST(Import, EachExecutionInAJoinedLogHasItsOwnTotals) {
  const std::string queue = "clCreateCommandQueue ; GPU ; G\n";
  const std::string build = "clBuildProgram ; p\n";
  const std::string buffer = "clCreateBuffer ; 64 ; p ; 0\n";
  const std::string work =
      "clEnqueueTask ; k ; 5\nclEnqueueReadBuffer ; a ; 64 ; 8\n";
  const auto figures = [](const std::string& log) {
    Workspace here;
    here.Run({"import", "-"}, log);
    return here.Sql(
        "SELECT transferred_bytes, transfer_time_ns, run_count FROM results");
  };
  for (const std::string& run : {Join({queue, build, buffer, work}, ""),
                                 Join({buffer, build, queue, work}, "")})
    EXPECT_THAT(figures(run + run), ElementsAre("64,8,2"));
  // One execution may make a second queue for the program that it has built.
  EXPECT_THAT(figures(queue + build + buffer + work + queue + buffer + work),
              ElementsAre("128,16,2"));
}

TEST(JoinedLog, ExecutionThatDiedBeforeItsFirstLaunchAddsNothingToTheNext) {
  Workspace here;
  const std::string opening =
      "clCreateCommandQueue ; GPU ; G\nclCreateBuffer ; 100 ; x ; "
      "CL_MEM_READ_ONLY\n"
      "clBuildProgram ; p\nclEnqueueWriteBuffer ; x ; 100 ; 7\n";
  here.Run({"import", "-"}, opening + opening + "clEnqueueTask ; k ; 10\n");
  EXPECT_THAT(
      here.Sql("SELECT transferred_bytes, transfer_time_ns FROM results"),
      ElementsAre("100,7"));
}

TEST(LogsWithoutSources, OfTwoApplicationsAreNotPooled) {
  Workspace here;
  here.Write("logs/a.log",
             "clEnqueueTask ; init ; 10\nclEnqueueTask ; blur ; 20\n");
  here.Write("logs/b.log", "clEnqueueTask ; init ; 30\n");
  here.Write("logs/c.log",
             "clEnqueueTask ; init ; 5000\nclEnqueueTask ; sort ; 40\n");
  const Output output = here.Try({"import", "logs"});
  EXPECT_EQ(output.exit_code, 3);
  EXPECT_THAT(output.err,
              HasSubstr("shares the kernel name 'init' with logs/a.log"));
  EXPECT_THAT(here.Sql(kMeans), ElementsAre("20,2", "20,1"));
  here.Run({"import", "logs", "--origin", "one"});
}

}  // namespace
}  // namespace clharvest
