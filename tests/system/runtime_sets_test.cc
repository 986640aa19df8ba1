// Data sets of run times.

#include <set>

#include "base/strings.h"
#include "tests/support/testing.h"
#include "tests/support/workspace.h"

namespace clharvest {
namespace {

class RuntimeSets : public testing::Test {
 protected:
  // Stores a pass of each of so many kernels, as none of the rules would refuse
  // it.
  void Drive(int kernels) {
    for (int i = 0; i < kernels; ++i)
      here.Write(fmt::format("corpus/{}.cl", i),
                 ReplaceAll(kDoubleSource, "2", std::to_string(i + 2)));
    here.Run({"run", "corpus", "--size", "64", "--workers", "1"});
    Change("launch_floor_ns = 0, plan_warnings = NULL", "1");
  }

  void Change(const std::string& values, const std::string& where) {
    here.Shell(
        "/usr/bin/python3 -c \"import sqlite3; "
        "sqlite3.connect('clharvest.db').executescript('''UPDATE result SET " +
        values + " WHERE " + where + "''')\"");
  }

  std::string CountRows(Arguments flags) {
    flags.insert(flags.begin(), {"dataset", "create", "set", "--replace"});
    here.Run(flags);
    return here.Sql("SELECT rows FROM datasets").at(0);
  }

  Workspace here;
};

TEST_F(RuntimeSets, EachDoubtLeavesARowOutUntilItsFlagKeepsIt) {
  Drive(5);
  Change("has_race = 1", "id = 1");
  Change("memory_check = 'NONE'", "id = 2");
  Change("plan_warnings = 'tiny footprint'", "id = 3");
  Change("launch_floor_ns = kernel_time_median_ns", "id = 4");
  for (const char* flag : {"--keep-races", "--keep-unchecked",
                           "--keep-plan-warnings", "--keep-near-floor"})
    EXPECT_EQ(CountRows({flag}), "2") << flag;
  EXPECT_EQ(CountRows({}), "1");
  here.Run({"dataset", "export", "set", "--card", "card.json"});
  const std::string card = ReadFile(here.Path("card.json"));
  for (const char* reason :
       {"data race", "not checked", "unlike real use", "launch floor"})
    EXPECT_THAT(card, HasSubstr(reason));
}

TEST_F(RuntimeSets, WaysOfTimingAreNeverMixed) {
  Drive(3);
  here.Run({"drive", "--kernel", "1", "--size", "64", "--timing", "hot"});
  EXPECT_EQ(CountRows({"--keep-near-floor"}), "3");
  EXPECT_EQ(CountRows({"--keep-near-floor", "--keep-plan-warnings", "--timing",
                       "hot"}),
            "1");
}

TEST_F(RuntimeSets, RowsHaveFeaturesAndStayAsTheyWereMadeWithCopiesInOneFold) {
  here.Write("corpus/copy.cl",
             ReplaceAll(kDoubleSource, "void A", "void Renamed"));
  Drive(4);
  EXPECT_EQ(CountRows({"--features", "instcount,DynamicCounts"}), "5");
  const Arguments command = {"dataset", "export", "set",      "--folds",
                             "4",       "--src",  "--format", "jsonl"};
  const std::string rows = here.Run(command).out;
  std::set<std::string> folds_of_copies;
  for (const std::string& row : LinesOf(rows)) {
    EXPECT_THAT(row, HasSubstr(R"("global_shape":"64")"));
    EXPECT_THAT(row, HasSubstr(R"("InstCount.StoreCount":1)"));
    EXPECT_THAT(row, HasSubstr(R"("DynamicCounts.instructions":)"));
    if (row.find("*= 2;") != std::string::npos)
      folds_of_copies.insert(row.substr(row.rfind("fold")));
  }
  EXPECT_EQ(folds_of_copies.size(), 1);
  here.Run({"drive", "--size", "64", "--again"});
  EXPECT_EQ(here.Run(command).out, rows);

  here.Run({"--db", "other.db", "import", "clharvest.db"});
  here.Run({"import", "other.db"});
  EXPECT_THAT(here.Sql("SELECT name FROM datasets"), ElementsAre("set"));
  Arguments merged = command;
  merged.insert(merged.begin(), {"--db", "other.db"});
  EXPECT_EQ(here.Run(merged).out, rows);
}

TEST_F(RuntimeSets, FailedReplacementKeepsTheOldSet) {
  Drive(1);
  EXPECT_EQ(CountRows({}), "1");
  EXPECT_THAT(
      here.Try({"dataset", "create", "set", "--replace", "--min-runs", "31"})
          .err,
      HasSubstr("fewer than 31 runs"));
  EXPECT_THAT(
      here.Try({"dataset", "create", "set", "--replace", "--features", "lost"})
          .err,
      HasSubstr("the spaces are"));
  EXPECT_THAT(here.Sql("SELECT name FROM dataset"), ElementsAre("set"));
}

}  // namespace
}  // namespace clharvest
