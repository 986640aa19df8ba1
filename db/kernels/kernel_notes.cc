#include "db/kernels/kernel_notes.h"

#include <algorithm>

#include "base/digest.h"
#include "db/message_rows.h"
#include "db/results/launch_plans.h"
#include "model/launch/launch_data.h"
#include "model/message_fields.h"
#include "model/program/labels.h"

namespace clharvest {
namespace {

std::string OwnLaunchJson(v1::LaunchSpec launch) {
  DropDataContent(launch);
  return ToJson(launch);
}

}  // namespace

std::vector<std::string> AddKernelNotes(Connection& connection, int64_t id,
                                        const v1::Kernel& notes) {
  if (!notes.inferred_options().empty())
    UpdateRow(connection, "kernel", id,
              {{"inferred_options", notes.inferred_options()}});
  for (v1::LaunchSpec launch : notes.own_launches()) {
    const std::vector<std::string> files =
        StoreData(connection, DataOf(launch));
    const std::string json = ToJson(launch);
    const std::string digest = Sha256(json);
    connection.Execute(
        "INSERT OR IGNORE INTO own_launch (kernel_id, digest, spec) VALUES (?, "
        "?, ?)",
        {id, digest, json});
    for (const std::string& sha256 : files) {
      connection.Execute(
          "INSERT OR IGNORE INTO own_launch_data SELECT id, ? FROM own_launch "
          "WHERE kernel_id = ? AND digest = ?",
          {sha256, id, digest});
    }
  }
  if (!notes.has_labels()) return {};
  v1::Kernel stored;
  if (Rows row =
          connection.Select("SELECT labels FROM kernel WHERE id = ?", {id});
      row.Next())
    ReadMessage(row, stored);
  std::vector<std::string> replaced =
      MergeLabels(notes.labels(), *stored.mutable_labels());
  UpdateRow(
      connection, "kernel", id,
      {{"labels", stored.labels().fields().empty() ? SqlValue()
                                                   : ToJson(stored.labels())}});
  return replaced;
}

void ClaimCapturedLaunches(Connection& connection, int64_t id,
                           const v1::Kernel& notes, int64_t record_id) {
  for (const v1::LaunchSpec& launch : notes.own_launches()) {
    if (!launch.captured()) continue;
    connection.Execute(
        "INSERT OR IGNORE INTO own_launch_claim SELECT id, ? FROM own_launch "
        "WHERE kernel_id = ? AND digest = ?",
        {record_id, id, Sha256(OwnLaunchJson(launch))});
  }
}

bool HasNewNotes(const v1::Kernel& stored, const v1::Kernel& notes) {
  Labels labels = stored.labels();
  MergeLabels(notes.labels(), labels);
  const auto is_known = [&](const v1::LaunchSpec& launch) {
    return std::any_of(
        stored.own_launches().begin(), stored.own_launches().end(),
        [json = OwnLaunchJson(launch)](const v1::LaunchSpec& other) {
          return ToJson(other) == json;
        });
  };
  return ToJson(labels) != ToJson(stored.labels()) ||
         (!notes.inferred_options().empty() &&
          notes.inferred_options() != stored.inferred_options()) ||
         !std::all_of(notes.own_launches().begin(), notes.own_launches().end(),
                      is_known);
}

std::vector<v1::LaunchSpec> LoadOwnLaunches(Connection& connection,
                                            int64_t id) {
  std::vector<v1::LaunchSpec> launches;
  Rows rows = connection.Select(
      "SELECT spec FROM own_launch WHERE kernel_id = ? ORDER BY id", {id});
  while (rows.Next()) {
    if (!FromJson(rows.Text(0), launches.emplace_back()))
      throw std::runtime_error("a kernel's own launch cannot be read");
  }
  return launches;
}

}  // namespace clharvest
