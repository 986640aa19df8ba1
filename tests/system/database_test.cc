// The database as a file: where it is, who may open it, what is in it.

#include <csignal>

#include "tests/support/testing.h"
#include "tests/support/workspace.h"

namespace clharvest {
namespace {

// Runs SQL through another program than ours.
void Sqlite(Workspace& here, const std::string& file, const std::string& sql) {
  here.Write("script.sql", sql);
  here.Shell("sqlite3 -bail " + file + " <script.sql; rm script.sql");
}

void ExpectRefusedUntouched(Workspace& here, const std::string& reason) {
  const std::string before = here.Shell("sha256sum *");
  for (const Arguments& command :
       {Arguments{"add", "-"}, Arguments{"query", "kernels"},
        Arguments{"serve", "--listen", "127.0.0.1:0"}}) {
    const Output output = here.Try(command, kDoubleSource);
    EXPECT_EQ(output.exit_code, 1);
    EXPECT_THAT(output.err,
                AllOf(HasSubstr("clharvest.db"), HasSubstr(reason)));
  }
  EXPECT_EQ(here.Shell("sha256sum *"), before);
}

TEST(Database, NewerOneIsRefusedUntouched) {
  Workspace here;
  here.Run({"add", "-"}, kDoubleSource);
  Sqlite(here, "clharvest.db", "PRAGMA user_version = 99;");
  ExpectRefusedUntouched(here, "schema version is 99");
}

TEST(Database, ForeignOneIsRefusedUntouched) {
  Workspace here;
  Sqlite(here, "clharvest.db",
         "PRAGMA journal_mode = WAL; CREATE TABLE t (x);");
  ExpectRefusedUntouched(here, "another program's");
}

TEST(Database, OtherFileIsRefusedUntouched) {
  Workspace here;
  here.Write("clharvest.db", std::string(100, 'x'));
  ExpectRefusedUntouched(here, "not a database");
}

TEST(Database, OnlyCommandsThatAddCreateOne) {
  Workspace here;
  here.Run({"devices"});
  for (const Arguments& command :
       std::vector<Arguments>{{"query", "results"},
                              {"sql", "SELECT 1"},
                              {"show", "1"},
                              {"drive"},
                              {"remove", "--job", "1"}}) {
    const Output output = here.Try(command);
    EXPECT_EQ(output.exit_code, 1);
    EXPECT_THAT(output.err, HasSubstr("does not exist"));
  }
  EXPECT_EQ(here.Shell("ls"), "");
}

TEST(Database, NewOneIsPrivateAndAnOldOneKeepsItsMode) {
  Workspace here;
  here.Serve();
  here.Run({"add", "-"}, kDoubleSource);
  EXPECT_EQ(here.Shell("stat -c %a ../server/*"), "600\n600\n600\n");
  here.StopServer();
  here.Shell("chmod 640 ../server/clharvest.db");
  here.Run({"add", "-", "--db", "../server/clharvest.db"},
           "kernel void B() {}");
  EXPECT_EQ(here.Shell("stat -c %a ../server/*"), "640\n");
}

TEST(Database, IsNamedByFlagThenVariable) {
  Workspace here;
  here.SetVariable("CLHARVEST_DB", "from variable?.db");
  here.Run({"add", "-"}, kDoubleSource);
  here.Run({"--db", ":memory:", "add", "-"}, kDoubleSource);
  here.Run({"query", "kernels", "--db", ":memory:"});
  EXPECT_EQ(here.Shell("LC_ALL=C ls"), ":memory:\nfrom variable?.db\n");
}

TEST(Database, ContractColumnsComeFirstAndInOrder) {
  Workspace here;
  here.Run({"add", "-"}, kDoubleSource);
  const auto columns = [&](const std::string& table) {
    return here.Shell(
        "sqlite3 clharvest.db \"SELECT group_concat(name, ' ') "
        "FROM pragma_table_info('" +
        table + "')\"");
  };
  EXPECT_THAT(
      columns("static_features"),
      testing::StartsWith(
          "id src_sha256 origin grewe_compute_operation_count "
          "grewe_rational_operation_count grewe_global_memory_access_count "
          "grewe_local_memory_access_count grewe_coalesced_memory_access_count "
          "grewe_atomic_operation_count src kernel_name path build_options "));
  EXPECT_THAT(
      columns("dynamic_features"),
      testing::StartsWith(
          "id static_features_id driver opencl_env hostname outcome gsize "
          "wgsize work_item_local_mem_size work_item_private_mem_size "
          "transferred_bytes transfer_time_ns kernel_time_ns run_count "
          "kernel_time_median_ns kernel_time_min_ns kernel_time_stddev_ns "
          "clock "
          "inputs dataset phase detail memory_check has_race active_fraction "
          "output_digest "));
  EXPECT_EQ(here.Shell("sqlite3 clharvest.db 'PRAGMA journal_mode'"), "wal\n");
}

TEST(Database, ProcessesThatStartTogetherStoreEachRowOnce) {
  Workspace here;
  std::vector<std::unique_ptr<Running>> runs(4);
  for (auto& run : runs) {
    run = here.Start({"run", "-", "--device", "oclgrind", "--size", "8,16"},
                     kDoubleSource);
  }
  for (const auto& run : runs) {
    const Output output = run->Wait();
    EXPECT_EQ(output.exit_code, 0) << output.err;
    EXPECT_THAT(LinesOf(output.out), SizeIs(3));
  }
  EXPECT_THAT(here.Sql("SELECT static_features_id, gsize FROM attempts"),
              ElementsAre("1,8", "1,16"));
}

// Leaves its write-ahead log behind.
void CrashServer(Workspace& here) {
  here.server().Signal(SIGKILL);
  here.StopServer();
}

// Later commands use that file too.
Lines KernelsInServersFile(Workspace& here) {
  here.SetVariable("CLHARVEST_DB", "../server/clharvest.db");
  return here.Sql("SELECT kernel_name FROM static_features");
}

TEST(Database, JobStopsWhenItIsDeleted) {
  Workspace here;
  here.Write("a.cl", kEndlessSource);
  const auto run =
      here.Start({"run", "a.cl", "--timeout", "2", "--size", "8,16,32,64,128"});
  ASSERT_TRUE(Eventually(
      [&] { return run->Stderr().find("1 added") != std::string::npos; }));
  here.Shell("rm clharvest.db");
  const Output output = run->Wait();
  EXPECT_EQ(output.exit_code, 1);
  EXPECT_THAT(output.err, HasSubstr("was deleted, moved or replaced"));
}

TEST(Database, FileThatIsPutInItsPlaceStaysWhole) {
  for (const std::string verb : {"cp", "mv"}) {
    Workspace here;
    here.Run({"add", "-", "--db", "earlier.db"}, "kernel void B() {}");
    here.Serve();
    here.Run({"run", "-", "--size", "8"}, kDoubleSource);
    here.Shell(verb + " earlier.db ../server/clharvest.db");
    EXPECT_THAT(here.server().Wait().err,
                HasSubstr("was deleted, moved or replaced"))
        << verb;
    EXPECT_EQ(here.StopServer().exit_code, 1);
    EXPECT_THAT(KernelsInServersFile(here), ElementsAre("B"));
    EXPECT_THAT(here.Sql("PRAGMA integrity_check"), ElementsAre("ok"));
  }
}

TEST(Database, OneThatIsMovedAwayKeepsItsNewestRows) {
  Workspace here;
  here.Serve();
  here.Run({"add", "-"}, kDoubleSource);
  here.Shell("mv ../server/clharvest.db .");
  here.server().Wait();
  EXPECT_EQ(here.StopServer().exit_code, 1);
  EXPECT_THAT(here.Sql("SELECT kernel_name FROM static_features"),
              ElementsAre("A"));
}

TEST(Database, OthersCheckpointsAndChangesOfModeAreNoReplacement) {
  Workspace here;
  here.Serve();
  for (int i = 0; i < 10; ++i) {
    here.Run({"add", "-", "--origin", std::to_string(i)}, kDoubleSource);
    Sqlite(here, "../server/clharvest.db",
           i % 2 == 0 ? "PRAGMA wal_checkpoint;"
                      : "PRAGMA wal_checkpoint(TRUNCATE);");
    here.Shell(
        "touch ../server/clharvest.db; chmod 640 ../server/clharvest.db");
  }
  EXPECT_THAT(here.Sql("SELECT id FROM static_features"), SizeIs(10));
}

TEST(Database, BackupOfARunningServerCanBeRestoredAfterACrash) {
  Workspace here;
  here.Serve();
  here.Run({"add", "-"}, kDoubleSource);
  here.Run({"backup", "copy.db"});
  EXPECT_EQ(here.Shell("stat -c '%n %a' *"), "copy.db 600\n");
  here.Run({"add", "-"}, "kernel void B() {}");
  CrashServer(here);
  here.Shell("cp copy.db ../server/clharvest.db");
  EXPECT_THAT(KernelsInServersFile(here), ElementsAre("A"));
  EXPECT_THAT(here.Sql("PRAGMA integrity_check"), ElementsAre("ok"));
}

TEST(Database, BackupThatWasLookedAtCanBeRestoredAfterACrash) {
  Workspace here;
  here.Serve();
  here.Run({"add", "-"}, kDoubleSource);
  here.Run({"backup", "copy.db"});
  here.Run({"run", "-", "--size", "8", "--origin", "later"}, kDoubleSource);
  CrashServer(here);
  here.Run({"query", "kernels", "--db", "copy.db"});
  here.Shell("cp copy.db ../server/clharvest.db");
  here.SetVariable("CLHARVEST_DB", "../server/clharvest.db");
  EXPECT_THAT(here.Sql("SELECT origin FROM static_features"),
              ElementsAre("local"));
  EXPECT_THAT(here.Sql("PRAGMA integrity_check"), ElementsAre("ok"));
}

TEST(Database, OwnLogIsKeptAfterACrashThoughTheFileWasTouched) {
  Workspace here;
  here.Serve();
  here.Run({"add", "-"}, kDoubleSource);
  CrashServer(here);
  here.Shell("touch ../server/clharvest.db");
  EXPECT_THAT(KernelsInServersFile(here), ElementsAre("A"));
}

TEST(Database, ServerStopsWhenTheLogsIndexIsDeleted) {
  Workspace here;
  here.Serve();
  here.Run({"add", "-"}, kDoubleSource);
  here.Shell("rm ../server/clharvest.db-shm");
  here.server().Wait();
  EXPECT_EQ(here.StopServer().exit_code, 1);
  EXPECT_THAT(KernelsInServersFile(here), ElementsAre("A"));
}

TEST(Database, NoOutputReplacesOne) {
  Workspace here;
  here.Run({"add", "-"}, kDoubleSource);
  here.Shell("cp clharvest.db other.db; ln -s other.db link.html");
  const std::string before = here.Shell("sha256sum *");
  for (const char* name :
       {"other.db", "link.html", "other.db-wal", "clharvest.db"}) {
    for (const Arguments& command :
         {Arguments{"report", "-o", name}, Arguments{"backup", name}})
      EXPECT_THAT(here.Try(command).err,
                  HasSubstr("a database, which is never replaced"));
  }
  EXPECT_EQ(here.Shell("sha256sum *"), before);
}

TEST(Database, WaitForAnothersLockIsSaid) {
  Workspace here;
  here.Run({"add", "-"}, kDoubleSource);
  auto holder =
      here.StartProgram({"/usr/bin/sqlite3", "clharvest.db", "BEGIN IMMEDIATE",
                         ".shell touch held; sleep 600"});
  ASSERT_TRUE(Eventually([&] { return exists(here.Path("held")); }));
  const auto add = here.Start({"add", "-"}, "kernel void B() {}");
  EXPECT_TRUE(Eventually([&] {
    return add->Stderr().find("another process has locked") !=
           std::string::npos;
  }));
  holder.reset();
  EXPECT_EQ(add->Wait().exit_code, 0);
}

TEST(Database, SlowSqlIsStoppedAtTheLimit) {
  Workspace here;
  here.Run({"add", "-"}, kDoubleSource);
  const Output output =
      here.Try({"sql", "--set-limit", "sql-seconds=1",
                "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) "
                "SELECT count(*) FROM n"});
  EXPECT_EQ(output.exit_code, 1);
  EXPECT_THAT(output.err, HasSubstr("limit sql-seconds (1)"));
}

}  // namespace
}  // namespace clharvest
