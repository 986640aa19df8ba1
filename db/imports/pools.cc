#include "db/imports/pools.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "base/strings.h"
#include "db/results/packed_times.h"
#include "model/statistics.h"

namespace clharvest {
namespace {

void FinishPool(Connection& connection, int64_t result_id) {
  Rows sets = connection.Select(
      "SELECT times_ns, transfer_time_ns FROM sample_set WHERE result_id = ?",
      {result_id});
  std::vector<int64_t> times;
  while (sets.Next()) {
    ForEachRun(
        sets.Text(0), sets.OptionalInteger(1),
        [&](int64_t kernel, auto /*transfer*/) { times.push_back(kernel); });
  }
  const Summary summary = Summarize(std::move(times));
  connection.Execute(
      "UPDATE result SET kernel_time_median_ns = ?, kernel_time_stddev_ns = ? "
      "WHERE id = ?",
      {summary.median, OrNull(summary.standard_deviation), result_id});
}

}  // namespace

void PoolWriter::Totals::Add(std::string_view times,
                             std::optional<int64_t> transfer_time_ns,
                             std::optional<int64_t> transferred_bytes,
                             bool complete) {
  ForEachRun(times, transfer_time_ns,
             [&](int64_t kernel, std::optional<int64_t> transfer) {
               ++runs;
               if (!complete) ++incomplete_runs;
               minimum = std::min(minimum, kernel);
               kernel_time += kernel;
               transfer_time += transfer.value_or(0);
               bytes += transferred_bytes.value_or(0);
               if (!transfer) ++runs_without_transfer;
               if (!transferred_bytes) ++runs_without_bytes;
             });
}

PoolWriter::Totals& PoolWriter::Load(int64_t result_id) {
  const auto [entry, is_new] = changed_.try_emplace(result_id);
  Totals& totals = entry->second;
  if (!is_new) return totals;
  Rows row = connection_.Select(
      "SELECT run_count, incomplete_run_count, kernel_time_min_ns, "
      "kernel_time_sum, transfer_time_sum, transferred_bytes_sum, "
      "runs_without_transfer, runs_without_bytes "
      "FROM pool JOIN result ON id = result_id WHERE id = ? AND run_count > 0",
      {result_id});
  const auto sum = [&](int column) {
    Sum number = 0;
    for (const char digit : row.Text(column))
      number = number * 10 + digit - '0';
    return number;
  };
  if (row.Next()) {
    totals = {row.Integer(0), row.Integer(1), row.Integer(2), sum(3),
              sum(4),         sum(5),         row.Integer(6), row.Integer(7)};
  }
  return totals;
}

void PoolWriter::Add(int64_t result_id, int64_t record_id, const Record& record,
                     const std::vector<LaunchSet>& sets) {
  Totals& totals = Load(result_id);
  // An outcome without launches still needs a row that ties it to its record.
  const LaunchSet none;
  for (const LaunchSet& set :
       sets.empty() ? std::span(&none, 1) : std::span(sets)) {
    const std::string times =
        set.runs == 0 ? "[]" : record.spool->Get(set.times);
    totals.Add(times, set.transfer_time_ns, set.transferred_bytes,
               record.complete);
    connection_.Execute(
        "INSERT INTO sample_set (result_id, record_id, runs_before, "
        "transferred_bytes, transfer_time_ns, times_ns) "
        "VALUES (?, ?, ?, ?, ?, ?)",
        {result_id, record_id, set.runs_before, OrNull(set.transferred_bytes),
         OrNull(set.transfer_time_ns), times});
  }
}

bool PoolWriter::Rebuild(int64_t result_id) {
  changed_.erase(result_id);
  Rows sets = connection_.Select(
      "SELECT times_ns, transfer_time_ns, transferred_bytes, complete "
      "FROM sample_set JOIN record ON record.id = record_id WHERE result_id = "
      "?",
      {result_id});
  while (sets.Next()) {
    changed_[result_id].Add(sets.Text(0), sets.OptionalInteger(1),
                            sets.OptionalInteger(2), sets.Integer(3) != 0);
  }
  if (changed_.contains(result_id)) return true;
  connection_.Execute("DELETE FROM result WHERE id = ?", {result_id});
  return false;
}

void PoolWriter::Flush() {
  for (const auto& [id, totals] : changed_) {
    if (totals.runs == 0) continue;
    const int64_t runs = totals.runs;
    const auto mean = [&](Sum sum, int64_t unknown) {
      const int64_t known = runs - unknown;
      return known == 0 ? SqlValue()
                        : static_cast<int64_t>((sum + known / 2) / known);
    };
    const std::string detail =
        totals.incomplete_runs == 0
            ? ""
            : fmt::format("{} of {} from an incomplete execution",
                          totals.incomplete_runs,
                          Count(runs, "launch", "launches"));
    connection_.Execute(
        "UPDATE result SET run_count = ?, incomplete_run_count = ?, detail = "
        "?, "
        "kernel_time_ns = ?, transfer_time_ns = ?, transferred_bytes = ?, "
        "kernel_time_min_ns = ?, kernel_time_median_ns = NULL, "
        "kernel_time_stddev_ns = NULL, "
        "clock = iif(driver = 'CAPTURE', 'START_TO_END', 'QUEUED_TO_END') "
        "WHERE id = ?",
        {runs, totals.incomplete_runs, NullIfEmpty(detail),
         mean(totals.kernel_time, 0),
         mean(totals.transfer_time, totals.runs_without_transfer),
         mean(totals.bytes, totals.runs_without_bytes), totals.minimum, id});
    connection_.Execute(
        "INSERT OR REPLACE INTO pool VALUES (?, ?, ?, ?, ?, ?)",
        {id, fmt::format("{}", totals.kernel_time),
         fmt::format("{}", totals.transfer_time),
         fmt::format("{}", totals.bytes), totals.runs_without_bytes,
         totals.runs_without_transfer});
  }
  changed_.clear();
}

Status FinishPools(Store& store) {
  // In steps, so that other writers get their turn.
  for (bool more = true; more;) {
    RETURN_IF_ERROR(store.Write([&](Connection& connection) {
      const std::vector<int64_t> ids = connection.SelectIntegers(
          "SELECT id FROM result WHERE kernel_time_median_ns IS NULL "
          "AND incomplete_run_count NOT NULL LIMIT 500");
      for (const int64_t id : ids) FinishPool(connection, id);
      more = !ids.empty();
      return OkStatus();
    }));
  }
  return OkStatus();
}

}  // namespace clharvest
