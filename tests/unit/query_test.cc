// Filters, limits and types of queries, on a real SQLite file.

#include "db/queries/query.h"

#include "base/io/scratch_folder.h"
#include "db/store.h"
#include "tests/support/testing.h"
#include "tests/support/text_proto.h"

namespace clharvest {
namespace {

class Query : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(Failure(store->Write([](Connection& db) {
                db.ExecuteScript(R"sql(
          INSERT INTO kernel (origin) VALUES ('o');
          INSERT INTO result (key, scope, series, attempt, static_features_id, driver, outcome, run_count, created_at)
          VALUES (1, 1, 1, 1, 1, 'CLDRIVE', 'PASS', 0, '2026-12-29T14:30:05.250Z'))sql");
                return OkStatus();
              })),
              "OK");
  }

  StatusOr<std::vector<v1::RowBatch>> Batches(const v1::QueryRequest& request) {
    std::vector<v1::RowBatch> batches;
    const auto keep = [&](const v1::RowBatch& batch) {
      batches.push_back(batch);
      return OkStatus();
    };
    RETURN_IF_ERROR(store->Read([&](Connection& db) {
      return StreamQuery(db, request, {keep, [] { return false; }});
    }));
    return batches;
  }

  // The number of rows that pass the filter, or the failure.
  std::string Matches(const std::string& column, const std::string& comparison,
                      const std::string& value) {
    const auto batches = Batches(FromText<v1::QueryRequest>(fmt::format(
        "table: 'results' filters {{ column: '{}' operator: {} values: '{}' }}",
        column, comparison, value)));
    return batches.ok() ? std::to_string(batches->at(0).rows_size())
                        : Failure(batches);
  }

  ScratchFolder folder = ScratchFolder::Create().value();
  std::unique_ptr<Store> store =
      Store::Open(folder.path() / "test.db", true).value();
};

TEST_F(Query, TimeInAnySpellingStandsForItsSpan) {
  for (const char* time :
       {"2026", "2026-12", "2026-12-29", "2026/12/29", "2026-12-29 14:30",
        "2026-12-29T15:30:05+01:00", "2026-12-29 14:30:05 UTC",
        "2026-12-29T14:30:05.250Z", "2026-12-29 14:30:05.250000+00:00"}) {
    for (const char* holds : {"EQUAL", "LESS_OR_EQUAL", "GREATER_OR_EQUAL"})
      EXPECT_EQ(Matches("created_at", holds, time), "1") << holds << time;
    for (const char* fails : {"NOT_EQUAL", "LESS", "GREATER"})
      EXPECT_EQ(Matches("created_at", fails, time), "0") << fails << time;
  }
  EXPECT_EQ(Matches("created_at", "LESS", "2026-12-29 15:00"), "1");
  EXPECT_EQ(Matches("created_at", "GREATER", "2026-2-1"), "1");
  for (const char* text :
       {"01/02/2026", "29.12.2026", "yesterday", "2026-02-30", ""})
    EXPECT_THAT(Matches("created_at", "LESS", text), HasSubstr("is not a time"))
        << text;
}

TEST_F(Query, NameOfAnEnumIsCheckedInAnyLetterCase) {
  EXPECT_EQ(Matches("outcome", "EQUAL", "pass"), "1");
  EXPECT_EQ(Matches("driver", "NOT_EQUAL", "cldrive"), "0");
  EXPECT_EQ(Matches("outcome", "CONTAINS", "as"), "1");
  for (const char* text : {"PASSS", "1"})
    EXPECT_THAT(Matches("outcome", "EQUAL", text),
                HasSubstr("is no outcome; the values are PASS"));
}

TEST_F(Query, EveryColumnOfEveryViewHasAType) {
  Connection db(folder.path() / "test.db", Connection::Mode::kReadOnly);
  Rows views = db.Select("SELECT name FROM sqlite_schema WHERE type = 'view'");
  int columns = 0;
  while (views.Next()) {
    v1::QueryRequest request;
    request.set_table(views.Text(0));
    const v1::RowBatch batch = Batches(request).value().at(0);
    for (int i = 0; i < batch.columns_size(); ++i, ++columns)
      EXPECT_THAT(batch.types(i), testing::AnyOf("INTEGER", "REAL", "TEXT"))
          << request.table() << " " << batch.columns(i);
  }
  EXPECT_GT(columns, 200);
}

TEST_F(Query, ConnectionOfACancelledQuerySeesLaterWrites) {
  const auto add_kernels = [&] {
    return store->Write([](Connection& db) {
      db.ExecuteScript(R"sql(
        WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000)
        INSERT INTO kernel (origin) SELECT 'many' FROM n)sql");
      return OkStatus();
    });
  };
  const auto request = FromText<v1::QueryRequest>(
      "table: 'kernels' count_by: 'origin' order_by { column: 'origin' }");
  ASSERT_EQ(Failure(add_kernels()), "OK");
  const RowSink cancelled = {[](const v1::RowBatch&) { return OkStatus(); },
                             [] { return true; }};
  EXPECT_THAT(Failure(store->Read([&](Connection& db) {
                return StreamQuery(db, request, cancelled);
              })),
              HasSubstr("CANCELLED"));
  ASSERT_EQ(Failure(add_kernels()), "OK");
  EXPECT_EQ(Batches(request).value().at(0).rows(0).values(1).integer(), 4000);
}

TEST_F(Query, LargestRequestWorksAndALargerOneIsRefused) {
  auto request = FromText<v1::QueryRequest>("table: 'samples'");
  for (int i = 0; i < 900; ++i) {
    request.add_count_by("run");
    request.add_order_by()->set_column("run");
  }
  for (int i = 0; i < 100; ++i) {
    v1::Filter& filter = *request.add_filters();
    filter.set_column(i == 0 ? "created_at" : "run");
    while (filter.values_size() < (i == 0 ? 500 : 5)) filter.add_values("2026");
  }
  EXPECT_EQ(Failure(Batches(request)), "OK");
  request.add_count_by("run");
  EXPECT_THAT(Failure(Batches(request)),
              HasSubstr("INVALID_ARGUMENT: a query takes at most 900"));
}

}  // namespace
}  // namespace clharvest
