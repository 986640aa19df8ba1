// Migrations and identity, on real SQLite files.

#include "db/store.h"

#include "base/io/scratch_folder.h"
#include "db/jobs/jobs.h"
#include "db/kernels/kernels.h"
#include "db/results/attempts.h"
#include "db/results/result_key.h"
#include "db/results/results.h"
#include "db/schema/migrations.h"
#include "model/program/program.h"
#include "server/driving/pending_work.h"
#include "server/jobs/job_settings.h"
#include "tests/support/testing.h"
#include "tests/support/text_proto.h"

namespace clharvest {
namespace {

class StoreTest : public testing::Test {
 protected:
  void SetUp() override { ASSERT_EQ(Failure(Store::Open(path, true)), "OK"); }

  Connection& db() {
    if (!connection) connection.emplace(path, Connection::Mode::kExisting);
    return *connection;
  }

  std::vector<std::string> Texts(const std::string& sql) {
    std::vector<std::string> texts;
    Rows rows = db().SelectOnce(sql);
    while (rows.Next()) texts.push_back(rows.Text(0));
    return texts;
  }

  v1::AddedProgram Add(const std::string& origin, const std::string& analysis) {
    v1::Program program;
    program.set_source("source");
    program.set_origin(origin);
    return AddProgram(db(), program, FromText<worker::Analysis>(analysis),
                      [&] { return StartJob(db(), "ADD"); });
  }

  Status MigrateWith(const std::vector<std::string>& more) {
    std::vector<std::string> scripts = SchemaScripts();
    scripts.insert(scripts.end(), more.begin(), more.end());
    return CatchDatabaseErrors("test", [&] { return Migrate(db(), scripts); });
  }

  ScratchFolder folder = ScratchFolder::Create().value();
  std::string path = folder.path() / "test.db";
  std::optional<Connection> connection;
};

TEST_F(StoreTest, MigrationsRunInOrderOnceAndKeepRows) {
  Add("x", "kernels { kernel_name: 'A' }");
  const std::vector<std::string> more = {
      "ALTER TABLE kernel ADD COLUMN n DEFAULT 1",
      "UPDATE kernel SET n = n + 1"};
  EXPECT_EQ(Failure(MigrateWith(more)), "OK");
  EXPECT_EQ(Failure(MigrateWith(more)), "OK");
  EXPECT_THAT(Texts("SELECT kernel_name || n FROM kernel"), ElementsAre("A2"));
  EXPECT_THAT(Failure(Store::Open(path, false)),
              HasSubstr("a newer clharvest"));
}

TEST_F(StoreTest, FailedMigrationChangesNothing) {
  Add("x", "kernels { kernel_name: 'A' }");
  EXPECT_THAT(Failure(MigrateWith({"DELETE FROM kernel", "nonsense"})),
              HasSubstr("syntax error"));
  EXPECT_THAT(Failure(MigrateWith({"DELETE FROM program"})),
              HasSubstr("dangling"));
  EXPECT_THAT(Texts("SELECT src FROM static_features"), ElementsAre("source"));
  EXPECT_EQ(Failure(Store::Open(path, false)), "OK");
}

TEST_F(StoreTest, FailedWriteIsUndone) {
  const auto store = Store::Open(path, false).value();
  EXPECT_THAT(Failure(store->Write([](Connection& writer) {
                StartJob(writer, "ADD");
                writer.Execute("INSERT INTO header VALUES (9, 'a', 9)");
                return OkStatus();
              })),
              HasSubstr("FOREIGN KEY"));
  EXPECT_THAT(Texts("SELECT id FROM job"), IsEmpty());
}

TEST_F(StoreTest, SourceGoesToRowsThatWaitForIt) {
  db().ExecuteScript(
      "INSERT INTO kernel (origin, kernel_name) VALUES ('x:A', 'A'), ('y', "
      "'C');"
      "INSERT INTO kernel (origin, kernel_name, counts_source, "
      "compute_operation_count) VALUES ('x', 'B', 'IMPORTED', 99)");
  const std::string analysis =
      "kernels { kernel_name: 'A' grewe { compute_operation_count: 1 } }"
      "kernels { kernel_name: 'B' grewe { compute_operation_count: 2 } }"
      "kernels { kernel_name: 'C' grewe { compute_operation_count: 3 } }";
  EXPECT_THAT(Add("x", analysis).kernels(), SizeIs(3));
  EXPECT_TRUE(Add("x", analysis).already_stored());
  EXPECT_THAT(
      Texts("SELECT format('%d %s %s %s %s %s', id, origin, kernel_name, "
            "src, counts_source, grewe_compute_operation_count) "
            "FROM static_features ORDER BY id"),
      ElementsAre("1 x:A A source EXTRACTED 1", "2 y C   ",
                  "3 x B source IMPORTED 99", "4 x C source EXTRACTED 3"));
}

// Stored digests must mean the same in every later version.
TEST(Identity, DigestsArePinned) {
  const auto result = FromText<v1::Result>(
      "driver: CLDRIVE opencl_env: 'D' inputs: INPUTS_CLDRIVE "
      "requested_size: '8/4' requested_runs: 30 seed: 0 hostname: 'ignored'");
  EXPECT_EQ(ResultKey(1, SeriesOf(result), 1),
            "848a498a39c890750ea0509252f90b1c");
  EXPECT_EQ(ProgramDigest(FromText<v1::Program>(
                "source: 's' headers { path: 'p' source: 'h' } "
                "build_options: '-w' origin: 'ignored' path: 'ignored'")),
            "61a82795f803d1db9b532e6112094b19abc9ae1f6e49c16801cb1b6a73cf8252");
}

class PendingWorkTest : public StoreTest {
 protected:
  DeviceWork Work(const std::string& host, const std::string& settings = "",
                  bool on_this_host = false) {
    const auto device =
        FromText<v1::Device>("name: 'D' hostname: '" + host + "'");
    return {{device, on_this_host},
            CompleteSettings(FromText<v1::DriveSettings>(
                                 "dynamic_params { global_size: 8 } "
                                 "dynamic_params { global_size: 16 }" +
                                 settings),
                             {}, 1)
                .value(),
            Limits()};
  }

  size_t Pending(const DeviceWork& work) {
    return work.FindRemaining(LoadAttempts(db(), 1, work.scope())).sizes.size();
  }

  // Numbered after the attempts that are stored now.
  v1::Result NextResult(const std::string& host, v1::Outcome outcome,
                        const std::string& size) {
    Add("x", "kernels { kernel_name: 'A' }");
    auto result = FromText<v1::Result>(
        "static_features_id: 1 driver: CLDRIVE opencl_env: 'D' "
        "inputs: INPUTS_AUTO requested_runs: 30");
    result.set_hostname(host);
    result.set_outcome(outcome);
    result.set_requested_size(size);
    const DeviceWork work = Work(host);
    result.set_attempt(
        work.NextAttempts(LoadAttempts(db(), 1, work.scope())).at(size));
    return result;
  }

  bool IsNew(const v1::Result& result, bool for_one_host = false) {
    return StoreResult(db(), result, {}, for_one_host).value().is_new;
  }

  void Record(const std::string& host, v1::Outcome outcome,
              const std::string& size = "") {
    const v1::Result result = NextResult(host, outcome, size);
    EXPECT_TRUE(IsNew(result));
    EXPECT_FALSE(IsNew(result));
  }
};

TEST_F(PendingWorkTest, OnlySettingsThatChangeTheMeasurementMakeNewWork) {
  Record("a", v1::PASS, "8/8");
  EXPECT_EQ(Pending(Work("a")), 1);
  EXPECT_EQ(Pending(Work("a", "timeout_seconds: 1")), 1);
  EXPECT_EQ(Pending(Work("a", "runs: 5")), 2);
  EXPECT_EQ(Pending(Work("a", "seed: 5")), 2);
}

TEST_F(PendingWorkTest, AnotherHostCountsUnlessThisOneWasNamed) {
  Record("a", v1::PASS, "8/8");
  EXPECT_EQ(Pending(Work("b")), 1);
  EXPECT_EQ(Pending(Work("b", "", true)), 2);
  Record("b", v1::PASS, "8/8");
  EXPECT_EQ(Pending(Work("b", "", true)), 1);
  EXPECT_EQ(Pending(Work("a", "", true)), 1);
}

TEST_F(PendingWorkTest, NamedHostsResultIsKeptOnceThoughAnotherWasQuicker) {
  const v1::Result late = NextResult("b", v1::PASS, "8/8");
  Record("a", v1::PASS, "8/8");
  Record("c", v1::PASS, "8/8");
  EXPECT_FALSE(IsNew(late));
  EXPECT_TRUE(IsNew(late, true));
  EXPECT_FALSE(IsNew(late, true));
  EXPECT_THAT(Texts("SELECT hostname || attempt FROM attempts ORDER BY id"),
              ElementsAre("a1", "c2", "b3"));
  EXPECT_EQ(Pending(Work("b", "", true)), 1);
}

TEST_F(PendingWorkTest, FailureDoesNotHideAnEarlierFinding) {
  const std::string latest = "SELECT outcome FROM dynamic_features ORDER BY id";
  Record("a", v1::PASS, "8/8");
  Record("a", v1::DRIVER_TIMEOUT, "8/8");
  EXPECT_THAT(Texts(latest), ElementsAre("PASS"));
  Record("a", v1::PROGRAM_COMPILATION_FAILURE);
  EXPECT_THAT(Texts(latest),
              ElementsAre("PASS", "PROGRAM_COMPILATION_FAILURE"));
  EXPECT_EQ(Pending(Work("a", "retry: PROGRAM_COMPILATION_FAILURE")), 1);
  Record("a", v1::NONDETERMINISTIC, "8/8");
  EXPECT_THAT(Texts(latest), ElementsAre("NONDETERMINISTIC"));
}

TEST_F(PendingWorkTest, SizedAndSizelessAttemptsReplaceEachOther) {
  const std::string latest = "SELECT outcome FROM dynamic_features";
  Record("a", v1::PROGRAM_COMPILATION_FAILURE);
  EXPECT_EQ(Pending(Work("a", "runs: 5")), 0);
  EXPECT_EQ(Pending(Work("a", "retry: PROGRAM_COMPILATION_FAILURE")), 2);
  Record("a", v1::PASS, "8/8");
  EXPECT_THAT(Texts(latest), ElementsAre("PASS"));
  EXPECT_EQ(Pending(Work("a")), 1);
  Record("a", v1::DRIVER_CRASH, "16/16");
  Record("a", v1::NO_KERNELS);
  EXPECT_THAT(Texts(latest), ElementsAre("PASS", "NO_KERNELS"));
}

}  // namespace
}  // namespace clharvest
