#include "db/imports/imported_kernels.h"

#include "db/kernels/kernel_notes.h"
#include "db/kernels/kernel_rows.h"
#include "db/kernels/kernels.h"
#include "db/kernels/programs.h"
#include "model/message_fields.h"
#include "model/program/labels.h"

namespace clharvest {
namespace {

bool HasProgram(const KernelRecord& record) {
  return record.source != nullptr && !record.source_is_draft;
}

int64_t StoreSource(Connection& connection, const Source& source) {
  return StoreProgram(connection, source.program, source.analysis.value());
}

// The id that the kernel's program has here, if it has one.
SqlValue ProgramId(Connection& connection, const KernelRecord& record) {
  return OrNull(HasProgram(record)
                    ? FindProgram(connection, record.source->program)
                    : std::nullopt);
}

std::optional<int64_t> RowOfSlot(Connection& connection,
                                 const KernelRecord& record) {
  // A failed build's row has no name until it has a source.
  return connection.SelectInteger(
      "SELECT id FROM kernel INDEXED BY kernel_by_slot WHERE slot = ?1 "
      "AND origin = ?2 AND (NOT ?4 OR program_id IS NULL OR program_id = ?5) "
      "AND (kernel_name IS ?3 OR (?4 AND kernel_name IS NULL "
      "AND program_id IS NULL)) ORDER BY kernel_name IS NULL",
      {record.slot, record.kernel.origin(),
       NullIfEmpty(record.kernel.kernel_name()), int64_t{HasProgram(record)},
       ProgramId(connection, record)});
}

std::optional<int64_t> OnlyRow(Connection& connection, std::string_view where,
                               const SqlValues& values) {
  const std::vector<int64_t> ids = connection.SelectIntegers(
      fmt::format("SELECT id FROM kernel WHERE {} LIMIT 2", where), values);
  return ids.size() == 1 ? std::optional(ids.front()) : std::nullopt;
}

std::optional<int64_t> FindRow(Connection& connection,
                               const KernelRecord& record) {
  const std::string& origin = record.kernel.origin();
  const std::string& name = record.kernel.kernel_name();
  const SqlValues origin_and_name = {origin, NullIfEmpty(name)};
  std::optional<int64_t> id;
  if (record.match == KernelRecord::kExactly) {
    return connection.SelectInteger(
        "SELECT min(id) FROM kernel WHERE origin = ? AND kernel_name IS ? "
        "AND program_id IS ? AND slot IS ?",
        {origin, NullIfEmpty(name),
         OrNull(HasProgram(record)
                    ? std::optional(StoreSource(connection, *record.source))
                    : std::nullopt),
         NullIfEmpty(record.slot)});
  }
  if (record.match == KernelRecord::kByOrigin) {
    id = connection.SelectInteger(
        "SELECT id FROM kernel WHERE origin = ? AND kernel_name IS ? "
        "ORDER BY program_id = ? DESC, id",
        {origin, NullIfEmpty(name), ProgramId(connection, record)});
    // A published source may have had its kernel renamed.
    return id ? id : OnlyRow(connection, "origin = ?", {origin});
  }
  if (!record.slot.empty()) id = RowOfSlot(connection, record);
  if (id) return id;
  if (HasProgram(record)) {
    const Placement place{StoreSource(connection, *record.source), origin};
    id = RowFor(connection, place, name, Waiting::kUnmarked);
    // A device of this database may have named the kernels that the other's did
    // not.
    return id || !name.empty() ? id
                               : connection.SelectInteger(
                                     "SELECT min(id) FROM kernel WHERE "
                                     "program_id = ? AND +origin = ?",
                                     {place.program_id, origin});
  }
  if (record.slot.empty()) {
    id = connection.SelectInteger(
        "SELECT min(id) FROM kernel WHERE origin = ? AND kernel_name IS ? "
        "AND program_id IS NULL AND slot IS NULL",
        origin_and_name);
  }
  if (id || record.match != KernelRecord::kByName) return id;
  // Text that does not parse is some kernel's, but perhaps not another
  // import's.
  return OnlyRow(connection,
                 record.slot.empty()
                     ? "origin = ? AND kernel_name = ? AND slot IS NULL"
                     : "origin = ? AND kernel_name = ? AND job_id NOT NULL",
                 origin_and_name);
}

// A source that was added under X before the import serves the row X:k, as it
// would have if it had come after.
void BorrowSource(Connection& connection, int64_t id) {
  if (!connection.SelectInteger(
          "SELECT 1 FROM kernel WHERE id = ? AND program_id IS NULL", {id})) {
    return;
  }
  const v1::Kernel kernel = LoadKernel(connection, id).value();
  const std::string suffix = ":" + kernel.kernel_name();
  const std::string& origin = kernel.origin();
  if (!origin.ends_with(suffix)) return;
  const std::optional<int64_t> lender = OnlyRow(
      connection,
      "origin = ? AND kernel_name = ? AND job_id NOT NULL AND program_id NOT "
      "NULL",
      {origin.substr(0, origin.size() - suffix.size()), kernel.kernel_name()});
  if (!lender) return;
  Rows row = connection.Select(
      "SELECT program_id, counts_source IS 'IMPORTED' FROM kernel WHERE id = ?",
      {*lender});
  row.Next();
  TakeOffer(connection, id,
            {LoadKernel(connection, *lender).value(), row.Integer(0), false,
             row.Integer(1) != 0});
}

void Fill(Connection& connection, int64_t id, const KernelRecord& record,
          std::optional<int64_t> import_id) {
  Offer offer{record.kernel, std::nullopt, record.source_is_draft,
              record.counts_imported};
  offer.kernel.clear_own_launches();
  if (record.source != nullptr)
    offer.program_id = StoreSource(connection, *record.source);
  TakeOffer(connection, id, offer);
  KeepOffer(connection, id, offer, import_id);
  // The labels that the kernel has here already win.
  v1::Kernel notes = record.kernel;
  if (notes.has_labels())
    MergeLabels(LoadKernel(connection, id).value().labels(),
                *notes.mutable_labels());
  AddKernelNotes(connection, id, notes);
  BorrowSource(connection, id);
}

}  // namespace

std::optional<int64_t> FindKernelOfProgram(Connection& connection,
                                           const KernelRecord& record) {
  if (!HasProgram(record)) return std::nullopt;
  return connection.SelectInteger(
      "SELECT id FROM kernel WHERE program_id = ? AND +origin = ? "
      "AND +kernel_name IS ?",
      {OrNull(FindProgram(connection, record.source->program)),
       record.kernel.origin(), NullIfEmpty(record.kernel.kernel_name())});
}

int64_t StoreImportedKernel(Connection& connection, const KernelRecord& record,
                            int64_t import_id) {
  std::optional<int64_t> id = FindRow(connection, record);
  if (!id) {
    std::optional<int64_t> job_id;
    if (record.job)
      job_id = StoreImportedJob(connection, *record.job, import_id);
    const bool is_sourced = HasProgram(record);
    const bool is_merged = record.kernel.id() != 0;
    id = InsertRow(
        connection, "kernel",
        {{"origin", record.kernel.origin()},
         {"kernel_name", NullIfEmpty(record.kernel.kernel_name())},
         {"path", NullIfEmpty(record.kernel.path())},
         {"build_options", NullIfEmpty(is_sourced ? "" : record.build_options)},
         // A merged row keeps the slot that it had.
         {"slot", NullIfEmpty(is_sourced && !is_merged ? "" : record.slot)},
         {"named_by_origin", int64_t{record.named_by_origin ||
                                     record.match == KernelRecord::kByOrigin}},
         {"job_id", OrNull(job_id)},
         {"import_id", import_id}});
  }
  Fill(connection, *id, record, import_id);
  return *id;
}

std::vector<Problem> LabelConflicts(Connection& connection, int64_t id,
                                    const KernelRecord& record) {
  if (!record.kernel.has_labels()) return {};
  const Labels ours = LoadKernel(connection, id).value().labels();
  Labels merged = record.kernel.labels();
  std::vector<Problem> problems;
  for (const std::string& name : MergeLabels(ours, merged)) {
    problems.push_back(
        {0, "LABEL",
         fmt::format("kernel {} keeps {} for its label '{}', which the other "
                     "database gives as {}",
                     id, ToJson(ours.fields().at(name)), name,
                     ToJson(record.kernel.labels().fields().at(name)))});
  }
  return problems;
}

bool FillSlot(Connection& connection, const KernelRecord& record) {
  if (record.slot.empty() || !HasProgram(record)) return false;
  const std::optional<int64_t> id = RowOfSlot(connection, record);
  const std::optional<int64_t> import_id = connection.SelectInteger(
      "SELECT import_id FROM kernel WHERE id = ? AND program_id IS NULL",
      {OrNull(id)});
  if (import_id) Fill(connection, id.value(), record, import_id);
  return import_id.has_value();
}

void WithdrawOffers(Connection& connection, int64_t import_id) {
  for (const int64_t id : RetakeOffers(connection, import_id))
    BorrowSource(connection, id);
}

int64_t StoreImportedJob(Connection& connection, JobRecord job,
                         int64_t import_id) {
  if (const auto id = connection.SelectInteger(
          "SELECT id FROM job WHERE uid = ?", {job.at(0).second})) {
    return *id;
  }
  job.emplace_back("import_id", import_id);
  return InsertRow(connection, "job", job);
}

}  // namespace clharvest
