#include "db/imports/record_standing.h"

#include <algorithm>

#include "db/datasets/stored_sets.h"
#include "db/imports/imported_kernels.h"
#include "db/kernels/kernel_notes.h"
#include "db/kernels/kernels.h"
#include "db/results/device_aliases.h"
#include "db/results/packed_times.h"

namespace clharvest {
namespace {

// Whether a record of a merge describes something that was made here.
bool IsOwn(Connection& connection, const Record& record) {
  if (record.job) {
    return connection
        .SelectInteger("SELECT 1 FROM job WHERE uid = ? AND import_id IS NULL",
                       {record.job->at(0).second})
        .has_value();
  }
  if (record.device_alias) {
    return AliasedName(connection, record.device_alias->first) ==
           record.device_alias->second;
  }
  if (record.verdict) {
    return connection
        .SelectInteger("SELECT 1 FROM verdict WHERE uid = ?", {record.digest})
        .has_value();
  }
  if (!record.mapping_set.empty()) {
    // It may have been renamed on its way back.
    Rows jobs = connection.Select(
        "SELECT uid FROM job WHERE id IN (SELECT job_id FROM mapping UNION "
        "SELECT job_id FROM dataset)");
    while (jobs.Next()) {
      if (MadeSetDigest(jobs.Text(0)) == record.digest) return true;
    }
    return false;
  }
  if (record.measurements.empty() && record.mappings.empty() &&
      record.kernels.size() == 1) {
    const KernelRecord& kernel = record.kernels[0];
    const std::optional<int64_t> id = connection.SelectInteger(
        "SELECT id FROM kernel WHERE id = ? AND import_id IS NULL",
        {OrNull(FindKernelOfProgram(connection, kernel))});
    return !kernel.counts_imported && id &&
           !HasNewNotes(LoadKernel(connection, *id).value(), kernel.kernel);
  }
  return !record.measurements.empty() &&
         record.measurements[0].kind == Measurement::kDriven &&
         connection.SelectInteger("SELECT 1 FROM result WHERE uid = ?",
                                  {record.digest});
}

// Finds a name for the record's mapping set, or else a conflict.
void NameSet(Connection& connection, const Record& record, Standing& standing) {
  constexpr size_t kSuffixDigits = 8;
  standing.set_name = record.mapping_set;
  if (!connection.SelectInteger(
          "SELECT 1 FROM mapping WHERE cpu_gpu_mapping_set_name = ?1 AND "
          "ifnull(record_id != ?2, 1) UNION ALL SELECT 1 FROM dataset WHERE "
          "name = ?1 AND ifnull(record_id != ?2, 1)",
          {record.mapping_set,
           standing.replaces.empty() ? 0 : standing.replaces.front()}))
    return;
  if (record.set_may_be_renamed) {
    standing.set_name += "-" + record.digest.substr(0, kSuffixDigits);
  } else {
    standing.conflict = fmt::format(
        "another mapping set is named '{}'; choose a name with --name, or "
        "remove that one",
        record.mapping_set);
  }
}

// The fuller copy may have launches in between, from lines that were repaired,
// so only most of the shorter one's first times need be among its own.
bool OccurIn(const std::vector<int64_t>& shorter,
             const std::vector<int64_t>& fuller) {
  const size_t count = std::min(shorter.size(), Likeness::kFirstTimes * 3 / 4);
  auto next = fuller.begin();
  for (size_t i = 0; i < count; ++i) {
    next = std::find(next, fuller.end(), shorter[i]);
    if (next == fuller.end()) return false;
    ++next;
  }
  return count > 0;
}

std::optional<Standing> AsItself(Connection& connection, const Record& record) {
  Rows same = connection.Select(
      "SELECT id, thinned, sources FROM record WHERE digest = ?",
      {record.digest});
  if (!same.Next()) return std::nullopt;
  if (same.Integer(1) != 0 && !record.thinned) {
    return Standing{.replaces = {same.Integer(0)}};
  }
  const std::string& sources = record.likeness.sources;
  if (!sources.empty() && !same.IsNull(2) && same.Text(2) != sources) {
    return Standing{
        .conflict =
            "it was imported before with other sources; remove that "
            "import first"};
  }
  return Standing{true, same.Integer(0)};
}

// The same log, once inside its run's folder and once outside.
std::optional<Standing> AsTwin(Connection& connection,
                               const Likeness& likeness) {
  if (likeness.content.empty()) return std::nullopt;
  const std::optional<int64_t> id =
      likeness.twin > 0
          ? connection.SelectInteger(
                "SELECT id FROM record WHERE content = ? AND NOT thinned "
                "ORDER BY twin LIMIT 1 OFFSET ?",
                {likeness.content, likeness.twin - 1})
          : connection.SelectInteger(
                "SELECT max(id) FROM record WHERE content = ? AND twin > 0 "
                "AND NOT thinned",
                {likeness.content});
  if (!id) return std::nullopt;
  return Standing{true, id, likeness.twin == 0};
}

Standing AmongCopies(Connection& connection, const Likeness& likeness) {
  Standing standing;
  Rows copies = connection.Select(
      "SELECT id, fullness, first_times, thinned FROM record WHERE place = ?",
      {likeness.place});
  while (copies.Next()) {
    const std::vector<int64_t> times = UnpackKernelTimes(copies.Text(2));
    if (copies.Integer(1) > likeness.fullness && copies.Integer(3) == 0 &&
        OccurIn(likeness.first_times, times)) {
      return {true, copies.Integer(0)};
    }
    if (copies.Integer(1) < likeness.fullness &&
        OccurIn(times, likeness.first_times)) {
      standing.replaces.push_back(copies.Integer(0));
    }
  }
  return standing;
}

}  // namespace

Standing FindStanding(Connection& connection, const Record& record) {
  std::optional<Standing> standing = AsItself(connection, record);
  if (!standing) standing = AsTwin(connection, record.likeness);
  if (!standing)
    standing = IsOwn(connection, record)
                   ? Standing{true}
                   : AmongCopies(connection, record.likeness);
  if (standing->is_known) return *standing;
  if (const auto& alias = record.device_alias)
    standing->conflict =
        MessageOf(CheckNewAlias(connection, alias->first, alias->second));
  if (!record.mapping_set.empty()) NameSet(connection, record, *standing);
  return *standing;
}

}  // namespace clharvest
