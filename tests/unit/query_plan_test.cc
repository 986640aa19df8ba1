// The statements that run once for each kernel, result or record must not read
// more rows as the database grows. These tests ask SQLite for their plans.

#include <sqlite3.h>

#include <algorithm>
#include <set>

#include "base/io/scratch_folder.h"
#include "base/strings.h"
#include "db/imports/export.h"
#include "db/imports/imports.h"
#include "db/jobs/jobs.h"
#include "db/jobs/resumable_jobs.h"
#include "db/kernels/kernel_selection.h"
#include "db/kernels/kernels.h"
#include "db/kernels/programs.h"
#include "db/results/attempts.h"
#include "db/results/result_key.h"
#include "db/results/results.h"
#include "db/results/stored_plans.h"
#include "importers/source_matching.h"
#include "tests/support/imports.h"
#include "tests/support/read_records.h"
#include "tests/support/testing.h"
#include "tests/support/text_proto.h"

namespace clharvest {
namespace {

// Whether a step of a plan may read a share of a whole corpus.
bool GrowsWithTheDatabase(std::string_view step) {
  const auto has = [&](std::string_view part) {
    return step.find(part) != std::string_view::npos;
  };
  return (step.starts_with("SCAN") && !has("CONSTANT ROW") &&
          !has("VIRTUAL TABLE")) ||
         (step.starts_with("SEARCH") && !has("USING")) || has("AUTOMATIC") ||
         has("(kernel_name=?)") || has("(outcome=?)") || has("(origin=?)") ||
         has("(origin=? AND kernel_name=?)");
}

class QueryPlans : public testing::Test {
 protected:
  std::unique_ptr<Connection> NewDatabase(const std::string& name) {
    const std::string path = folder.path() / name;
    EXPECT_EQ(Failure(Store::Open(path, true)), "OK");
    return std::make_unique<Connection>(path, Connection::Mode::kExisting);
  }

  static void AddAndDrive(Connection& db) {
    const auto program = FromText<v1::Program>("source: 's' origin: 'o'");
    const int64_t job = StartJob(db, "ADD");
    FindAddedProgram(db, program);
    AddProgram(
        db, program,
        FromText<worker::Analysis>("kernels { kernel_name: 'A' grewe {} }"),
        [&] { return job; });
    FindAddedProgram(db, program);
    LoadProgram(db, ProgramOf(db, 1).value());
    AddDeviceKernels(db, 1, {"B"}, job);
    const auto result = FromText<v1::Result>(
        "static_features_id: 1 driver: CLDRIVE outcome: PASS attempt: 1 "
        "requested_size: '8/8' plan {}");
    LoadAttempts(db, 1, ScopeOf(result));
    StoreResult(db, result, {v1::Sample()}, false);
    AddProgress(db, job, 1, 0);
    LoadLatestResults(db, 1);
    LoadStoredPlans(db, 1, {}, job);
  }

  static RecordSink SinkInto(Connection& db) {
    return [&db, import = StartImport(db, "file", {})](Record record) {
      SettleKernels(record);
      RecordBatch batch(db);
      batch.Store(record, FindStanding(db, record), import);
      batch.Flush();
      return OkStatus();
    };
  }

  // Of every statement that `db` has run.
  static void ExpectNoneGrows(Connection& db) {
    Lines statements;
    for (sqlite3_stmt* next = nullptr;
         (next = sqlite3_next_stmt(db.handle(), next)) != nullptr;)
      statements.emplace_back(sqlite3_sql(next));
    EXPECT_GT(statements.size(), 10);
    for (const std::string& sql : statements) {
      // It runs once for each name, when that gets its first row without
      // source.
      if (sql.ends_with("kernel_name = ? AND slot IS NULL LIMIT 2")) continue;
      Rows steps = db.SelectOnce("EXPLAIN QUERY PLAN " + sql);
      // A subquery is as small as its own steps make it.
      std::set<std::string> scans_of_subqueries;
      while (steps.Next()) {
        const std::string step = steps.Text(3);
        if (step.starts_with("MATERIALIZE ") || step.starts_with("CO-ROUTINE "))
          scans_of_subqueries.insert("SCAN" + step.substr(step.find(' ')));
        EXPECT_FALSE(GrowsWithTheDatabase(step) &&
                     !scans_of_subqueries.contains(step))
            << step << " in " << sql;
      }
    }
  }

  ScratchFolder folder = ScratchFolder::Create().value();
};

TEST_F(QueryPlans, OfAddingAndDrivingDoNotGrow) {
  const auto db = NewDatabase("a.db");
  AddAndDrive(*db);
  ExpectNoneGrows(*db);
}

TEST_F(QueryPlans, OfImportingAndMergingDoNotGrow) {
  const auto other = NewDatabase("other.db");
  AddAndDrive(*other);
  const auto db = NewDatabase("a.db");
  const RecordSink sink = SinkInto(*db);
  for (const std::string& text :
       {Log({10}),
        std::string(kCldriveHeader) + "0,D,,A,0,0,8,8,PASS,64,1,2\n"})
    EXPECT_EQ(Failure(sink(ReadRecords(text).value().at(0))), "OK");
  EXPECT_EQ(Failure(ExportRecords(*other, "other.db", {}, sink)), "OK");
  ExpectNoneGrows(*db);
}

}  // namespace
}  // namespace clharvest
