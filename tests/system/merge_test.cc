// Importing databases: the older tooling's, and our own.

#include <algorithm>
#include <map>

#include "base/strings.h"
#include "tests/support/imports.h"
#include "tests/support/testing.h"

namespace clharvest {
namespace {

void MakeOlderDatabase(Workspace& here, bool with_driver) {
  here.Write(
      "older.sql",
      fmt::format(R"(
    CREATE TABLE static_features (id INTEGER PRIMARY KEY, src_sha256, origin,
      grewe_compute_operation_count, grewe_rational_operation_count,
      grewe_global_memory_access_count, grewe_local_memory_access_count,
      grewe_coalesced_memory_access_count, grewe_atomic_operation_count, src);
    INSERT INTO static_features VALUES
      (7, '', 'clgen', 9, 8, 7, 6, 5, 4, 'kernel void A(global int* a) {{}}'),
      (8, '', 'benchmarks_s-1.0:b:k', 1, 1, 1, 1, 1, 1,
       'kernel void j() {{}} kernel void k() {{}}'),
      (10, '', 'benchmarks_s-1.0:b:k', 2, 2, 2, 2, 2, 2, 'kernel void k(int a) {{}}'),
      (9, '', 'clgen', 0, 0, 0, 0, 0, 0, 'invalid kernel');
    CREATE TABLE dynamic_features (id INTEGER PRIMARY KEY, static_features_id,
      driver, opencl_env, hostname, outcome, gsize, wgsize,
      work_item_local_mem_size, work_item_private_mem_size, transferred_bytes,
      transfer_time_ns, kernel_time_ns, run_count);
    INSERT INTO dynamic_features VALUES
      (1, 7, 'CLDRIVE', 'G', 'h', 'PASS', 16, 4, 0, 0, 128.0, 10.4, 20.5, 30),
      (2, 7, 'CLDRIVE', 'G', 'h', 'PASS', 16, 4, 0, 0, 128.0, 10.4, 20.5, 30),
      (3, 8, 'LIBCECL', 'G', NULL, 'PASS', 16, 4, NULL, NULL, 0, 0, 1000, 5),
      (4, 9, 'CLDRIVE', 'G', 'h', 'NO_KERNELS_IN_PROGRAM', NULL, NULL, NULL, NULL,
       NULL, NULL, NULL, 0),
      (5, 7, 'CLDRIVE', 'G', 'h', 'PASS', 16, 4, 0, 0, 128, 1, 1.8e19, 30),
      (6, 99, 'CLDRIVE', 'G', 'h', 'NO_OUTPUT', 1, 1, 0, 0, NULL, NULL, NULL, 0);
    {})",
                  with_driver
                      ? ""
                      : "ALTER TABLE dynamic_features DROP COLUMN driver;"));
  here.Shell("sqlite3 -bail older.db <older.sql");
}

TEST(OlderDatabase, RowsAreTakenAsTheyStandAndNeverAveraged) {
  Workspace here;
  MakeOlderDatabase(here, true);
  const std::string before = here.Shell("sha256sum older.db");
  EXPECT_THAT(
      here.Try({"import", "older.db"}).err,
      HasSubstr("dynamic_features 5: kernel_time_ns has wrapped round"));
  here.Write("s-1.0-b", Log({10}));
  here.Run({"import", "s-1.0-b"});
  EXPECT_THAT(here.Try({"import", "older.db"}).out, HasSubstr("Nothing new"));
  EXPECT_EQ(here.Shell("sha256sum older.db"), before);
  EXPECT_THAT(
      here.Sql("SELECT static_features_id, kernel_name, driver, outcome, "
               "transfer_time_ns, kernel_time_ns, run_count, import_id "
               "FROM results ORDER BY id"),
      ElementsAre("1,A,CLDRIVE,PASS,10,21,30,1", "1,A,CLDRIVE,PASS,10,21,30,1",
                  "2,k,LIBCECL,PASS,0,1000,5,1", "3,,CLDRIVE,NO_KERNELS,,,0,1",
                  "5,,CLDRIVE,NO_OUTPUT,,,0,1", "2,k,LIBCECL,PASS,,10,1,2"));
  here.Run({"add", "-", "--origin", "clgen"},
           "kernel void A(global int* a) {}");
  EXPECT_THAT(here.Sql("SELECT grewe_compute_operation_count, counts_source "
                       "FROM static_features WHERE kernel_name = 'A'"),
              ElementsAre("9,IMPORTED"));
}

TEST(OlderDatabase, EarliestHasNoDriverColumn) {
  Workspace here;
  MakeOlderDatabase(here, false);
  here.Try({"import", "older.db"});
  EXPECT_THAT(here.Sql("SELECT driver, count(*) FROM results GROUP BY 1"),
              ElementsAre("CLDRIVE,5"));
}

TEST(Merge, OtherDatabasesAreRejectedWithTheReason) {
  Workspace here;
  here.Run({"add", "-", "--db", "newer.db"}, kDoubleSource);
  here.Shell(
      "head -c 20000 newer.db >cut.db; sqlite3 newer.db 'PRAGMA user_version = "
      "9';"
      "sqlite3 other.db 'CREATE TABLE t (x)'");
  const Output output = here.Try({"import", "newer.db", "other.db", "cut.db"});
  EXPECT_EQ(output.exit_code, 3);
  EXPECT_THAT(
      LinesOf(output.err),
      ElementsAre(HasSubstr("malformed"), HasSubstr("a newer clharvest"),
                  HasSubstr("without the tables")));
}

// Every column of every view, sorted, with ids replaced by what they stand for.
Lines Everything(Workspace& here, const std::string& database) {
  const std::string kernel =
      "(SELECT json_array(origin, kernel_name, src_sha256, build_options) "
      "FROM static_features WHERE id = {})";
  const std::map<std::string, std::string> references = {
      {"id", "0"},
      {"import_id", "0"},
      {"static_features_id", kernel},
      {"reference_id", kernel},
      {"job_id", "(SELECT created_at FROM jobs WHERE id = {})"},
      {"program_id", "(SELECT digest FROM program WHERE id = {})"},
      {"dynamic_features_id",
       "(SELECT series || attempt FROM result WHERE id = {})"}};
  const auto sql = [&](const std::string& statement) {
    Lines rows = LinesOf(
        here.Run({"sql", "--db", database, "--format", "csv", statement}).out);
    rows.erase(rows.begin());
    return rows;
  };
  Lines everything;
  // Imports and a fleet's refused answers are each database's own history.
  for (const std::string& view :
       sql("SELECT name FROM sqlite_schema WHERE "
           "type = 'view' AND name NOT IN ('imports', 'refused_answers')")) {
    Lines cells;
    for (const std::string& column :
         sql("SELECT name FROM pragma_table_info('" + view + "')")) {
      const auto reference = references.find(column);
      cells.push_back(reference == references.end()
                          ? column
                          : ReplaceAll(reference->second, "{}", "v." + column));
    }
    const Lines rows = sql(fmt::format(
        "SELECT json_array('{0}', {1}) FROM {0} v", view, Join(cells, ", ")));
    EXPECT_THAT(rows, Not(IsEmpty())) << view << " is not put to the test";
    everything.insert(everything.end(), rows.begin(), rows.end());
  }
  std::ranges::sort(everything);
  return everything;
}

TEST(Merge, EveryRecordSurvivesFieldByField) {
  Workspace here;
  here.Write("src/a.cl", "#include \"a.h\"");
  here.Write("src/a.h",
             "kernel void A(global int* a) { printf(\"x\"); a[0] *= N; }");
  here.Write("src/bad.cl", "invalid kernel");
  here.Run({"run", "src", "-DN=2", "--device", "oclgrind", "--size", "1,3/2"});
  here.Run({"drive", "--again", "--device", "oclgrind", "--size", "1"});
  here.Run({"check", "--reference", "src/a.cl", "src", "-DN=2", "--device",
            "oclgrind", "--size", "1", "--seeds", "1", "--runs", "1"});
  here.Run({"tune", "src/a.cl", "--param", "N=2,3", "--device", "oclgrind",
            "--size", "1", "--seeds", "1", "--runs", "1"});
  MakeOlderDatabase(here, true);
  // Its kernel shares an origin with two of the older database's.
  here.Write("s-1.0-b", "clEnqueueTask ; k ; 1\n");
  Arguments import = {"import", "s-1.0-b", "older.db"};
  for (const auto& entry : std::filesystem::directory_iterator(ImportCases())) {
    import.push_back(entry.path() / "in");
  }
  here.Try(import);
  here.Run({"alias", "G", "GPU|V|G|2|3.0"});
  const Lines original = Everything(here, "clharvest.db");

  here.Try({"import", "clharvest.db", "--db", "second.db"});
  EXPECT_EQ(Everything(here, "second.db"), original);
  here.Try({"import", "second.db", "--db", "third.db"});
  EXPECT_EQ(Everything(here, "third.db"), original);
  // However a record arrives, it counts once.
  import.insert(import.end(), {"clharvest.db", "--db", "third.db"});
  here.Try(import);
  EXPECT_EQ(Everything(here, "third.db"), original);
  here.Try({"import", "third.db"});
  EXPECT_EQ(Everything(here, "clharvest.db"), original);

  here.Run({"remove", "--import", "1", "--db", "second.db"});
  EXPECT_EQ(here.Shell("sqlite3 second.db .dump | grep ^INSERT | "
                       "grep -vc sqlite_sequence"),
            "1\n");
}

TEST(Merge, ResultsCountAsDoneAndTheLatestWinsInAnyOrder) {
  Workspace here;
  here.Write("a.cl", kDoubleSource);
  here.Run(
      {"run", "a.cl", "--device", "oclgrind", "--size", "4,8", "--db", "1.db"});
  here.Run({"run", "a.cl", "--device", "oclgrind", "--size", "8,16", "--db",
            "2.db"});
  for (const char* shard : {"1.db", "2.db"}) here.Run({"import", shard});
  for (const char* shard : {"2.db", "1.db"})
    here.Run({"import", shard, "--db", "back.db"});
  const std::string rows =
      "SELECT gsize, attempt, superseded, created_at FROM attempts ORDER BY 1, "
      "2";
  EXPECT_THAT(here.Sql(rows),
              ElementsAre(HasSubstr("4,1,0,"), HasSubstr("8,1,1,"),
                          HasSubstr("8,2,0,"), HasSubstr("16,1,0,")));
  EXPECT_EQ(here.Run({"sql", rows, "--db", "back.db"}).out,
            here.Run({"sql", rows}).out);
  EXPECT_THAT(
      here.Run({"drive", "--device", "oclgrind", "--size", "4,8,16"}).err,
      HasSubstr("Nothing to do"));
}

TEST(Merge, LaterTimeoutDoesNotHideAPass) {
  Workspace here;
  here.Run({"run", "-", "--size", "8"}, kDoubleSource);
  here.Run({"run", "-", "--size", "8", "--db", "slow.db", "--timeout", "1e-6"},
           kDoubleSource);
  here.Run({"import", "slow.db"});
  EXPECT_THAT(here.Sql("SELECT outcome, superseded FROM attempts ORDER BY id"),
              ElementsAre("PASS,0", "DRIVER_TIMEOUT,1"));
}

TEST(Merge, LabelWithTwoValuesIsAProblem) {
  Workspace here;
  const std::string entry =
      R"({"source": "kernel void A() {}", "labels": {"model": "a"}})";
  here.Run({"add", "-"}, entry);
  here.Run({"add", "-", "--db", "other.db"},
           ReplaceAll(entry, "\"a\"", "\"b\""));
  EXPECT_EQ(here.Try({"import", "other.db"}).exit_code, 3);
  EXPECT_THAT(
      here.Sql("SELECT kind, replace(message, '\"', '') FROM import_problems"),
      ElementsAre(AllOf(HasSubstr("LABEL"), HasSubstr("keeps a for"),
                        HasSubstr("gives as b"))));
}

TEST(Merge, DataSetsOfOneNameAreBothKeptOnce) {
  Workspace here;
  for (const char* database : {"clharvest.db", "other.db"}) {
    here.Run({"run", "-", "--db", database, "--size", "8", "--device", "pocl",
              "--device", "oclgrind"},
             kDoubleSource);
    here.Run({"dataset", "create", "first", "--db", database, "--cpu", "pocl",
              "--gpu", "oclgrind"});
  }
  EXPECT_THAT(here.Run({"import", "other.db"}).err,
              HasSubstr("is stored as 'first-"));
  EXPECT_THAT(here.Run({"import", "other.db"}).out, HasSubstr("Nothing new"));
  here.Run({"import", "clharvest.db", "--db", "other.db"});
  here.Run({"import", "other.db"});
  EXPECT_THAT(here.Sql("SELECT name, rows FROM datasets"),
              ElementsAre("first,1", testing::MatchesRegex("first-.{8},1")));
}

TEST(Merge, TakesRowsThatAreStillInTheWriteAheadLog) {
  Workspace served;
  served.Serve();
  served.Run({"add", "-"}, kDoubleSource);
  Workspace here;
  here.Run({"import", served.Path("../server/clharvest.db")});
  EXPECT_THAT(here.Sql("SELECT kernel_name FROM static_features"),
              ElementsAre("A"));
}

}  // namespace
}  // namespace clharvest
