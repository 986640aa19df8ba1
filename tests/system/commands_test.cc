// The commands, against a file and through a server alike.

#include "tests/support/testing.h"
#include "tests/support/workspace.h"

namespace clharvest {
namespace {

class Command : public testing::TestWithParam<std::string> {
 protected:
  Command() {
    if (GetParam() == "Server") here.Serve();
    here.Write("a.cl", kDoubleSource);
    here.Write("bad.cl", "invalid kernel");
  }

  // Oclgrind starts fastest.
  Output Drive(Arguments arguments) {
    arguments.insert(arguments.end(), {"--device", "oclgrind", "--runs", "2"});
    return here.Run(arguments);
  }

  std::string Refusal(const Arguments& arguments, int exit_code) {
    const Output output = here.Try(arguments);
    EXPECT_EQ(output.exit_code, exit_code) << output.err;
    return output.err;
  }

  Workspace here;
};

INSTANTIATE_TEST_SUITE_P(Against, Command, testing::Values("File", "Server"),
                         [](const auto& test) { return test.param; });

TEST_P(Command, DevicesListsBothRuntimes) {
  EXPECT_THAT(
      LinesOf(here.Run({"devices", "--format", "csv"}).out),
      ElementsAre(testing::StartsWith("index,name,hostname,"),
                  HasSubstr("0,CPU|Portable_Computing_Language|"),
                  HasSubstr("1,Emulator|Oclgrind|Oclgrind_Simulator|")));
  EXPECT_THAT(Refusal({"run", "a.cl", "--device", "voodoo"}, 1),
              AllOf(HasSubstr("'voodoo'"), HasSubstr("1: Emulator")));
}

TEST_P(Command, DriveDoesOnlyWhatIsMissing) {
  here.Run({"add", "a.cl", "bad.cl"});
  EXPECT_THAT(
      Drive({"drive", "--size", "8"}).err,
      AllOf(HasSubstr("1  PASS"), HasSubstr("1  PROGRAM_COMPILATION_FAILURE")));
  EXPECT_THAT(Drive({"drive", "--size", "8"}).err, HasSubstr("Nothing to do"));
  EXPECT_EQ(
      Drive({"drive", "--size", "8,16", "--dry-run", "--format", "csv"}).out,
      "kernels,devices,pending_launches,stored_launches\n2,1,1,3\n");
  Drive({"drive", "--gsize", "8", "--gsize", "16", "--lsize", "8"});
  EXPECT_THAT(here.Sql("SELECT static_features_id, requested_size, job_id "
                       "FROM attempts ORDER BY 1, 3"),
              ElementsAre("1,8/8,2", "1,16/8,3", "2,,2"));
}

TEST_P(Command, AgainAndRetryAppendAttempts) {
  Drive({"run", "a.cl", "bad.cl", "--size", "8"});
  Drive({"drive", "--size", "8", "--again", "--kernel", "A"});
  Drive({"drive", "--size", "8", "--retry", "program_compilation_failure"});
  Drive({"drive", "--size", "8", "--retry", "PROGRAM_COMPILATION_FAILURE"});
  const std::string columns = "SELECT static_features_id, attempt FROM ";
  EXPECT_THAT(here.Sql(columns + "attempts ORDER BY 1, 2"),
              ElementsAre("1,1", "1,2", "2,1", "2,2", "2,3"));
  EXPECT_THAT(here.Sql(columns + "dynamic_features ORDER BY 1"),
              ElementsAre("1,2", "2,3"));
  EXPECT_EQ(here.Run({"remove", "--job", "3"}).out,
            "Removed 0 kernels and 1 result.\n");
  EXPECT_THAT(here.Sql(columns + "dynamic_features ORDER BY 1"),
              ElementsAre("1,1", "2,3"));
}

TEST_P(Command, SelectionNarrowsDrive) {
  for (int i = 0; i < 6; ++i) {
    here.Write(fmt::format("many/{}.cl", i),
               fmt::format("kernel void K{}() {{}}", i));
  }
  here.Run({"add", "many", "--origin", "many"});
  here.Run({"add", "a.cl"});
  Drive({"drive", "--origin", "many", "--sample", "2"});
  Drive({"drive", "--origin", "many", "--sample", "2"});
  EXPECT_THAT(here.Sql("SELECT origin FROM results"),
              ElementsAre("many", "many"));
  EXPECT_THAT(Refusal({"drive", "--origin", "mnay"}, 1), HasSubstr("'mnay'"));
}

TEST_P(Command, RunPrintsOnlyItsOwnResultsAndMarksStoredOnes) {
  Drive({"run", "bad.cl"});
  const std::string first = Drive({"run", "a.cl", "--size", "8"}).out;
  EXPECT_THAT(first, AllOf(HasSubstr("PASS"), HasSubstr("µs"),
                           Not(HasSubstr("stored")), Not(HasSubstr("bad.cl"))));
  EXPECT_THAT(LinesOf(Drive({"run", "a.cl", "--size", "8,16"}).out),
              ElementsAre(HasSubstr("outcome"), HasSubstr("already stored"),
                          Not(HasSubstr("stored"))));
  const std::string time =
      here.Sql("SELECT kernel_time_ns FROM results WHERE gsize = 8").at(0);
  EXPECT_THAT(Drive({"run", "a.cl", "--size", "8", "--format", "csv"}).out,
              AllOf(HasSubstr("," + time + ",2,"), testing::EndsWith(",1\n")));
}

TEST_P(Command, FailOnSetsTheExitCode) {
  Drive({"run", "bad.cl", "--fail-on", "DRIVER_CRASH"});
  EXPECT_THAT(Refusal({"run", "bad.cl", "--device", "oclgrind", "--fail-on",
                       "PROGRAM_COMPILATION_FAILURE"},
                      1),
              HasSubstr("--fail-on PROGRAM_COMPILATION_FAILURE"));
}

TEST_P(Command, QueryFiltersOrdersAndFormats) {
  Drive({"run", "a.cl", "--size", "8,16,32", "--origin", "x, \"y\""});
  Drive({"run", "bad.cl"});
  EXPECT_EQ(here.Run({"query", "dynamic_features", "--origin", "x, \"y\"",
                      "--where", "gsize>8", "--order-by", "gsize:desc",
                      "--columns", "gsize,outcome", "--format", "csv"})
                .out,
            "gsize,outcome\n32,PASS\n16,PASS\n");
  EXPECT_EQ(here.Run({"--format", "csv", "query", "results", "--columns",
                      "origin,dataset", "--outcome", "pass", "--limit", "1"})
                .out,
            "origin,dataset\n\"x, \"\"y\"\"\",\n");
  EXPECT_EQ(here.Run({"query", "kernels", "--where", "kernel_name=NULL",
                      "--columns", "id,kernel_name,src", "--format", "jsonl"})
                .out,
            "{\"id\":2,\"kernel_name\":null,\"src\":\"invalid kernel\"}\n");
  EXPECT_THAT(LinesOf(here.Run({"query", "results", "--device", "pocl"}).out),
              SizeIs(1));
  EXPECT_THAT(
      here.Run({"query", "results", "--where", "outcome<>no_output"}).out,
      HasSubstr("PASS"));
  EXPECT_THAT(Refusal({"query", "results", "--where", "outcome=PAS"}, 2),
              HasSubstr("'PAS' is no outcome"));
  EXPECT_THAT(Refusal({"query", "results", "--where", "size=1"}, 2),
              HasSubstr("no column 'size'"));
  EXPECT_THAT(Refusal({"query", "results", "--where", "gsize=big"}, 2),
              HasSubstr("holds numbers"));
  EXPECT_THAT(Refusal({"query", "nothing"}, 2), HasSubstr("static_features"));
}

TEST_P(Command, SqlOnlyReads) {
  here.Run({"add", "a.cl"});
  for (const char* statement :
       {"DELETE FROM kernel", "DELETE FROM static_features", "DROP VIEW jobs",
        "SELECT 1; DELETE FROM kernel", "CREATE TEMP TABLE t (x)",
        "ATTACH 'other.db' AS other", "VACUUM INTO 'other.db'",
        "PRAGMA user_version = 9", "SELECT load_extension('x')", "BEGIN",
        " "}) {
    EXPECT_THAT(Refusal({"sql", statement}, 2), Not(IsEmpty())) << statement;
  }
  EXPECT_THAT(here.Sql("SELECT count(*), 1.5, x'00ff', '', NULL "
                       "FROM static_features; -- a comment"),
              ElementsAre("1,1.5,00ff,\"\","));
  EXPECT_THAT(
      here.Sql("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 "
               "FROM n LIMIT 50000) SELECT i, 'many batches' FROM n"),
      SizeIs(50000));
}

TEST_P(Command, RunTakesOnlyTheNamedKernelOfItsOwnSources) {
  here.Write("two.cl", std::string(kDoubleSource) +
                           "kernel void B(global int* b) { ++b[0]; }");
  here.Run({"add", "a.cl"});
  const Output output = Drive({"run", "two.cl", "--kernel", "A", "--size", "8",
                               "--build-options=-DX", "--build-options=-DY"});
  EXPECT_THAT(here.Sql("SELECT path, kernel_name FROM results"),
              ElementsAre("two.cl,A"));
  EXPECT_THAT(output.err, HasSubstr("joined into one set, '-DX -DY'"));
  EXPECT_THAT(Refusal({"run", "a.cl", "--kernel", "B"}, 1),
              HasSubstr("kernels are A"));
}

TEST_P(Command, ShowExplainsResultsAndKernels) {
  Drive({"run", "a.cl", "bad.cl", "--size", "8", "--workers", "1"});
  EXPECT_THAT(here.Run({"show", "1"}).out,
              AllOf(HasSubstr("PASS"), HasSubstr("8 work-items in groups of 8"),
                    HasSubstr("global int* a: 8 elements")));
  EXPECT_THAT(here.Run({"show", "2"}).out, HasSubstr("unknown type name"));
  EXPECT_THAT(here.Run({"show", "--kernel", "1"}).out,
              AllOf(HasSubstr("A(global int* a)"), HasSubstr(kDoubleSource)));
  EXPECT_THAT(Refusal({"show", "99"}, 1), HasSubstr("no result with id 99"));
}

TEST_P(Command, RemoveSaysHowMuchAndSparesOtherOrigins) {
  Drive({"run", "a.cl", "--size", "8", "--origin", "kept"});
  Drive({"run", "a.cl", "bad.cl", "--size", "8", "--origin", "gone"});
  EXPECT_EQ(here.Run({"remove", "--origin", "gone", "--dry-run"}).out,
            "2 kernels and 2 results would go.\n");
  EXPECT_THAT(here.Sql("SELECT id FROM results"), SizeIs(3));
  here.Run({"remove", "--origin", "gone"});
  EXPECT_THAT(here.Sql("SELECT origin, (SELECT count(*) FROM source_text), "
                       "(SELECT count(*) FROM samples) FROM results"),
              ElementsAre("kept,1,2"));
  here.Run({"add", "bad.cl"});
  EXPECT_THAT(here.Sql("SELECT id FROM static_features"),
              ElementsAre("1", "4"));
}

TEST_P(Command, LimitsAreRefusedByName) {
  EXPECT_THAT(Refusal({"run", "a.cl", "--runs", "100001"}, 1),
              HasSubstr("limit runs (100000)"));
  std::string sizes = "1";
  for (int i = 2; i <= 1025; ++i) sizes += "," + std::to_string(i);
  EXPECT_THAT(Refusal({"drive", "--size", sizes}, 1),
              HasSubstr("limit sizes (1024)"));
}

TEST(CommandLine, WrongUsageExitsWithTwoAndMakesNoDatabase) {
  Workspace here;
  here.Write("a.cl", kDoubleSource);
  for (const Arguments& arguments : std::vector<Arguments>{
           {},
           {"frobnicate"},
           {"add"},
           {"run", "a.cl", "--size", "0"},
           {"run", "a.cl", "--size", "64x64/8"},
           {"run", "a.cl", "--runs", "0"},
           {"run", "a.cl", "--timeout", "nan"},
           {"run", "a.cl", "--retry", "MAYBE"},
           {"run", "a.cl", "--inputs", "psychic"},
           {"run", "a.cl", "--build-options", "-D'X"},
           {"add", "a.cl", "--format", "xml"},
           {"add", "a.cl", "--db", "x", "--server", "localhost:1"},
           {"add", "a.cl", "--set-limit", "speed=3"},
           {"show"},
           {"remove"},
           {"serve", "--listen", "0.0.0.0:0"},
           {"serve", "--listen", "nowhere"}}) {
    const Output output = here.Try(arguments);
    EXPECT_EQ(output.exit_code, 2) << testing::PrintToString(arguments);
    EXPECT_THAT(output.err, Not(IsEmpty()));
  }
  EXPECT_EQ(here.Shell("ls"), "a.cl\n");
}

TEST(CommandLine, ProgressShowsOnlyOnATerminal) {
  Workspace here;
  here.Write("a.cl", kDoubleSource);
  const std::string run =
      CLHARVEST_PROGRAM " run a.cl --device oclgrind --size 8,16 --again";
  EXPECT_THAT(here.Shell("script -qec '" + run + "' /dev/null"),
              testing::ContainsRegex("1/2 launches, [0-9.]+/s, [0-9]+ s left"));
  EXPECT_THAT(here.Shell(run + " 2>&1"), Not(HasSubstr("\r")));
}

TEST(CommandLine, JobOutlivesTheReaderOfItsRows) {
  Workspace here;
  here.Write("a.cl", kDoubleSource);
  here.Shell(CLHARVEST_PROGRAM
             " run a.cl --device oclgrind --size 4,8,16 --format csv | true");
  EXPECT_THAT(here.Sql("SELECT id FROM results"), SizeIs(3));
}

TEST(CommandLine, FullDiskOnStdoutIsAFailure) {
  Workspace here;
  here.Run({"add", "-"}, kDoubleSource);
  EXPECT_EQ(
      here.Shell(CLHARVEST_PROGRAM " query kernels >/dev/full || echo $?"),
      "1\n");
}

TEST(Serve, LogsCallsOnlyIfAsked) {
  Workspace quiet;
  quiet.Serve();
  quiet.Sql("SELECT 1");
  EXPECT_THAT(LinesOf(quiet.server().Stderr()), SizeIs(1));

  Workspace loud;
  loud.Serve({"--log-rpc"});
  loud.Run({"add", "-"}, kDoubleSource);
  loud.Try({"show", "7"});
  EXPECT_THAT(
      loud.server().Stderr(),
      AllOf(HasSubstr("source: \"kernel void A"),
            testing::ContainsRegex("Clharvest/AddPrograms OK in [0-9.]+ "),
            HasSubstr("{id: 7}"),
            testing::ContainsRegex("GetResult NOT_FOUND in .*no result")));
}

TEST(Serve, RefusesAPortThatIsTaken) {
  Workspace first;
  const Output output = Workspace().Try({"serve", "--listen", first.Serve()});
  EXPECT_EQ(output.exit_code, 1);
  EXPECT_THAT(output.err, HasSubstr("cannot listen"));
}

TEST(Commands, TableLinesUpWideAndCombiningCharacters) {
  Workspace here;
  here.Run({"add", "-"}, kDoubleSource);
  EXPECT_THAT(LinesOf(here.Run({"sql",
                                "SELECT column1 AS a, 'x' AS b FROM (VALUES "
                                "('漢字'), ('e\u0301'))"})
                          .out),
              ElementsAre("a     b", "漢字  x", "e\u0301     x"));
}

}  // namespace
}  // namespace clharvest
