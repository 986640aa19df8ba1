#include "db/kernels.h"

#include "base/message_fields.h"
#include "db/message_rows.h"
#include "db/programs.h"

namespace clharvest {
namespace {

// A program under one origin.
struct Placement {
  int64_t program_id = 0;
  std::string origin;
  std::string path;
};

std::vector<int64_t> KernelIds(Connection& connection, const Placement& place) {
  return connection.SelectIntegers(
      "SELECT id FROM kernel WHERE program_id = ?1 "
      "AND +origin IN (?2, ?2 || ':' || kernel_name) ORDER BY id",
      {place.program_id, place.origin});
}

// The row that kernel `name` has or should take: its own, else one that waits
// for its source, else the nameless one of its program.
std::optional<int64_t> RowFor(Connection& connection, const Placement& place,
                              const std::string& name) {
  const SqlValues values = {place.program_id, place.origin, NullIfEmpty(name)};
  for (const std::string_view sql :
       {"SELECT min(id) FROM kernel WHERE program_id = ?1 "
        "AND origin IN (?2, ?2 || ':' || ?3) AND kernel_name IS ?3",
        "SELECT min(id) FROM kernel WHERE program_id IS NULL AND ?1 "
        "AND origin IN (?2, ?2 || ':' || ?3) AND kernel_name = ?3",
        "SELECT min(id) FROM kernel WHERE program_id = ?1 AND origin = ?2 "
        "AND kernel_name IS NULL AND ?3 NOT NULL"}) {
    if (const auto id = connection.SelectInteger(sql, values)) return id;
  }
  return std::nullopt;
}

// Fills in what the row lacks, and overwrites nothing.
void Complete(Connection& connection, int64_t id, const Placement& place,
              const v1::Kernel& kernel) {
  connection.Execute(
      "UPDATE kernel SET program_id = ?2, kernel_name = ?3, "
      "path = ifnull(path, ?4), signature = ifnull(signature, ?5) WHERE id = "
      "?1",
      {id, place.program_id, NullIfEmpty(kernel.kernel_name()),
       NullIfEmpty(place.path),
       NullIfEmpty(kernel.has_signature() ? ToJson(kernel.signature()) : "")});
  if (kernel.has_grewe() &&
      connection.SelectInteger(
          "SELECT 1 FROM kernel WHERE id = ? AND counts_source IS NULL",
          {id})) {
    NamedValues counts = ColumnsOf(kernel.grewe());
    counts.emplace_back("counts_source", "EXTRACTED");
    UpdateRow(connection, "kernel", id, counts);
  }
}

int64_t StoreKernel(Connection& connection, const Placement& place,
                    const v1::Kernel& kernel, const JobId& job) {
  std::optional<int64_t> id = RowFor(connection, place, kernel.kernel_name());
  if (!id) {
    id = connection.Insert("INSERT INTO kernel (origin, job_id) VALUES (?, ?)",
                           {place.origin, job()});
  }
  Complete(connection, *id, place, kernel);
  return *id;
}

v1::AddedProgram Describe(Connection& connection, const Placement& place) {
  v1::AddedProgram added;
  LoadDiagnostics(connection, place.program_id, added);
  for (const int64_t id : KernelIds(connection, place)) {
    if (auto kernel = LoadKernel(connection, id)) {
      *added.add_kernels() = *std::move(kernel);
    }
  }
  return added;
}

}  // namespace

std::optional<v1::AddedProgram> FindAddedProgram(Connection& connection,
                                                 const v1::Program& program) {
  const std::optional<int64_t> id = FindProgram(connection, program);
  if (!id) return std::nullopt;
  v1::AddedProgram added = Describe(connection, {*id, program.origin()});
  if (added.kernels().empty() || added.parse_status() == v1::PARSER_FAILURE) {
    return std::nullopt;
  }
  added.set_already_stored(true);
  return added;
}

v1::AddedProgram AddProgram(Connection& connection, const v1::Program& program,
                            const worker::Analysis& analysis,
                            const JobId& job) {
  const Placement place{StoreProgram(connection, program, analysis),
                        program.origin(), program.path()};
  const bool had_rows = !KernelIds(connection, place).empty();
  for (const v1::Kernel& kernel : analysis.kernels()) {
    StoreKernel(connection, place, kernel, job);
  }
  if (analysis.kernels().empty() && !had_rows) {
    StoreKernel(connection, place, {}, job);
  }
  v1::AddedProgram added = Describe(connection, place);
  added.set_already_stored(had_rows);
  return added;
}

std::vector<int64_t> AddDeviceKernels(Connection& connection, int64_t id,
                                      const std::vector<std::string>& names,
                                      int64_t job_id) {
  Placement place;
  {
    Rows row = connection.Select(
        "SELECT program_id, origin, path FROM kernel WHERE id = ? "
        "AND job_id NOT NULL",
        {id});
    if (!row.Next()) return {};
    place = {row.Integer(0), row.Text(1), row.Text(2)};
  }
  std::vector<int64_t> ids;
  for (const std::string& name : names) {
    if (connection.SelectInteger(
            "SELECT 1 FROM kernel WHERE program_id = ? AND kernel_name = ? "
            "AND signature NOT NULL",
            {place.program_id, name})) {
      continue;
    }
    v1::Kernel kernel;
    kernel.set_kernel_name(name);
    ids.push_back(
        StoreKernel(connection, place, kernel, [&] { return job_id; }));
  }
  return ids;
}

std::optional<v1::Kernel> LoadKernel(Connection& connection, int64_t id) {
  Rows row = connection.Select(
      "SELECT k.counts_source NOT NULL, k.*, t.sha256 AS src_sha256 "
      "FROM kernel k LEFT JOIN program p ON p.id = k.program_id "
      "LEFT JOIN source_text t ON t.id = p.text_id WHERE k.id = ?",
      {id});
  if (!row.Next()) return std::nullopt;
  v1::Kernel kernel;
  ReadMessage(row, kernel);
  if (row.Integer(0) != 0) ReadMessage(row, *kernel.mutable_grewe());
  return kernel;
}

StatusOr<v1::GetKernelResponse> LoadKernelDetails(Connection& connection,
                                                  int64_t id) {
  const std::optional<v1::Kernel> kernel = LoadKernel(connection, id);
  if (!kernel) return NotFound("there is no kernel with id {}", id);
  v1::GetKernelResponse details;
  *details.mutable_kernel() = *kernel;
  if (const auto program_id = connection.SelectInteger(
          "SELECT program_id FROM kernel WHERE id = ?", {id})) {
    v1::Program& program = *details.mutable_program();
    program = LoadProgram(connection, *program_id);
    program.set_origin(kernel->origin());
    program.set_path(kernel->path());
    LoadDiagnostics(connection, *program_id, details);
  }
  return details;
}

}  // namespace clharvest
