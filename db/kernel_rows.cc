#include "db/kernel_rows.h"

#include "base/message_fields.h"
#include "db/message_rows.h"

namespace clharvest {

std::optional<int64_t> RowFor(Connection& connection, const Placement& place,
                              const std::string& name, Waiting waiting) {
  if (const auto own = connection.SelectInteger(
          "SELECT min(id) FROM kernel WHERE program_id = ?1 "
          "AND +origin IN (?2, ?2 || ':' || ?3) AND kernel_name IS ?3",
          {place.program_id, place.origin, NullIfEmpty(name)})) {
    return own;
  }
  if (name.empty()) return std::nullopt;
  const std::vector<int64_t> sourceless = connection.SelectIntegers(
      "SELECT id FROM kernel INDEXED BY kernel_by_origin "
      "WHERE origin IN (?1, ?1 || ':' || ?2) AND kernel_name = ?2 "
      "AND program_id IS NULL AND (?3 OR slot IS NULL) LIMIT 2",
      {place.origin, name, int64_t{waiting == Waiting::kAny}});
  if (sourceless.size() == 1) return sourceless.front();
  return connection.SelectInteger(
      "SELECT min(id) FROM kernel WHERE program_id = ? AND +origin = ? "
      "AND kernel_name IS NULL",
      {place.program_id, place.origin});
}

void CompleteKernel(Connection& connection, int64_t id, const Placement& place,
                    const v1::Kernel& kernel, bool counts_imported) {
  if (place.program_id != 0) {
    connection.Execute(
        "UPDATE kernel SET program_id = ?2, draft_program_id = NULL, "
        "kernel_name = ifnull(?3, kernel_name), path = ifnull(path, ?4), "
        "signature = ifnull(signature, ?5) "
        "WHERE id = ?1 AND ifnull(program_id, ?2) = ?2",
        {id, place.program_id, NullIfEmpty(kernel.kernel_name()),
         NullIfEmpty(place.path),
         NullIfEmpty(kernel.has_signature() ? ToJson(kernel.signature())
                                            : "")});
  }
  // Our counts belong to one program; imported ones to the row.
  if (kernel.has_grewe() &&
      connection.SelectInteger(
          "SELECT 1 FROM kernel WHERE id = ? AND counts_source IS NULL "
          "AND (? OR program_id = ?)",
          {id, int64_t{counts_imported}, place.program_id})) {
    NamedValues counts = ColumnsOf(kernel.grewe());
    counts.emplace_back("counts_source",
                        counts_imported ? "IMPORTED" : "EXTRACTED");
    UpdateRow(connection, "kernel", id, counts);
  }
}

}  // namespace clharvest
