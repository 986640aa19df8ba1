#include "db/kernels/kernel_rows.h"

#include "db/message_rows.h"
#include "model/message_fields.h"

namespace clharvest {

// A + before a column keeps SQLite from using its index. A whole corpus may
// share one origin and one kernel name.
std::optional<int64_t> RowFor(Connection& connection, const Placement& place,
                              const std::string& name, Waiting waiting) {
  if (const auto own = connection.SelectInteger(
          "SELECT min(id) FROM kernel WHERE program_id = ?1 "
          "AND +origin IN (?2, ?2 || ':' || ?3) AND +kernel_name IS ?3",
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
      "AND +kernel_name IS NULL",
      {place.program_id, place.origin});
}

void TakeOffer(Connection& connection, int64_t id, const Offer& offer) {
  const v1::Kernel& kernel = offer.kernel;
  if (offer.program_id && offer.is_draft) {
    connection.Execute(
        "UPDATE kernel SET draft_program_id = ? WHERE id = ? "
        "AND program_id IS NULL AND draft_program_id IS NULL",
        {*offer.program_id, id});
  } else if (offer.program_id) {
    // It stays without a program if another row is already that kernel.
    connection.Execute(
        "UPDATE OR IGNORE kernel SET program_id = ?2, draft_program_id = NULL, "
        "kernel_name = ifnull(?3, kernel_name), path = ifnull(path, ?4), "
        "signature = ifnull(signature, ?5), structure_hash = "
        "ifnull(structure_hash, ?6) "
        "WHERE id = ?1 AND ifnull(program_id, ?2) = ?2",
        {id, *offer.program_id, NullIfEmpty(kernel.kernel_name()),
         NullIfEmpty(kernel.path()),
         NullIfEmpty(kernel.has_signature() ? ToJson(kernel.signature()) : ""),
         NullIfEmpty(kernel.structure_hash())});
  }
  // Our counts belong to one program; imported ones to the row.
  if (kernel.has_grewe() &&
      connection.SelectInteger(
          "SELECT 1 FROM kernel WHERE id = ? AND counts_source IS NULL "
          "AND (? OR program_id = ?)",
          {id, int64_t{offer.counts_imported}, OrNull(offer.program_id)})) {
    NamedValues counts = ColumnsOf(kernel.grewe());
    counts.emplace_back("counts_source",
                        offer.counts_imported ? "IMPORTED" : "EXTRACTED");
    UpdateRow(connection, "kernel", id, counts);
  }
}

void KeepOffer(Connection& connection, int64_t id, const Offer& offer,
               std::optional<int64_t> import_id) {
  connection.Execute(
      "INSERT INTO offer (kernel_id, import_id, program_id, is_draft, "
      "counts_imported, kernel) SELECT ?1, ?2, ?3, ?4, ?5, ?6 WHERE NOT EXISTS "
      "(SELECT 1 FROM offer INDEXED BY offer_by_kernel WHERE kernel_id = ?1 "
      "AND import_id IS ?2 AND program_id IS ?3 AND counts_imported = ?5 "
      "AND kernel ->> 'grewe' IS ?6 ->> 'grewe')",
      {id, OrNull(import_id), OrNull(offer.program_id), int64_t{offer.is_draft},
       int64_t{offer.counts_imported}, ToJson(offer.kernel)});
}

std::vector<int64_t> RetakeOffers(Connection& connection, int64_t import_id) {
  std::vector<int64_t> ids = connection.SelectIntegers(
      "SELECT DISTINCT kernel_id FROM offer WHERE import_id = ?", {import_id});
  connection.Execute("DELETE FROM offer WHERE import_id = ?", {import_id});
  NamedValues no_counts = ColumnsOf(v1::GreweCounts());
  for (auto& [name, value] : no_counts) value = nullptr;
  no_counts.emplace_back("counts_source", nullptr);
  for (const int64_t id : ids) {
    const int64_t reset = connection.Execute(
        "UPDATE kernel SET program_id = NULL, draft_program_id = NULL, "
        "signature = NULL, structure_hash = NULL, (kernel_name, path) = "
        "(SELECT kernel ->> 'kernel_name', "
        "kernel ->> 'path' FROM offer WHERE kernel_id = ?1 ORDER BY id) "
        "WHERE id = ?1 AND job_id IS NULL AND EXISTS (SELECT 1 FROM offer "
        "WHERE "
        "kernel_id = ?1) AND NOT EXISTS (SELECT 1 FROM result WHERE "
        "static_features_id = ?1 AND job_id NOT NULL)",
        {id});
    if (reset > 0 ||
        connection.SelectInteger(
            "SELECT 1 FROM kernel WHERE id = ? AND counts_source = 'IMPORTED'",
            {id})) {
      UpdateRow(connection, "kernel", id, no_counts);
    }
    Rows offers = connection.Select(
        "SELECT program_id, is_draft, counts_imported, kernel FROM offer "
        "WHERE kernel_id = ? ORDER BY id",
        {id});
    while (offers.Next()) {
      Offer offer{{},
                  offers.OptionalInteger(0),
                  offers.Integer(1) != 0,
                  offers.Integer(2) != 0};
      if (FromJson(offers.Text(3), offer.kernel))
        TakeOffer(connection, id, offer);
    }
  }
  return ids;
}

}  // namespace clharvest
