#include "db/kernels/kernels.h"

#include "db/kernels/kernel_notes.h"
#include "db/kernels/kernel_rows.h"
#include "db/kernels/programs.h"
#include "db/message_rows.h"
#include "model/launch/scalar_type.h"

namespace clharvest {
namespace {

std::vector<int64_t> KernelIds(Connection& connection, const Placement& place) {
  return connection.SelectIntegers(
      "SELECT id FROM kernel WHERE program_id = ?1 "
      "AND +origin IN (?2, ?2 || ':' || kernel_name) ORDER BY id",
      {place.program_id, place.origin});
}

int64_t StoreKernel(Connection& connection, const Placement& place,
                    const v1::Kernel& kernel, const JobId& job) {
  std::optional<int64_t> id =
      RowFor(connection, place, kernel.kernel_name(), Waiting::kAny);
  if (!id) {
    id = connection.Insert("INSERT INTO kernel (origin, job_id) VALUES (?, ?)",
                           {place.origin, job()});
  }
  Offer offer{kernel, place.program_id};
  offer.kernel.set_path(place.path);
  TakeOffer(connection, *id, offer);
  if (connection.SelectInteger(
          "SELECT 1 FROM kernel WHERE id = ? AND import_id NOT NULL", {*id})) {
    KeepOffer(connection, *id, offer, std::nullopt);
  }
  // From now on the row stays if the import that made it is removed.
  if (connection.SelectInteger(
          "SELECT 1 FROM kernel WHERE id = ? AND job_id IS NULL", {*id})) {
    UpdateRow(connection, "kernel", *id, {{"job_id", job()}});
  }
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
  // An import gives rows only to the kernels that it has results for.
  if (added.kernels().empty() || added.parse_status() == v1::PARSER_FAILURE ||
      connection.SelectInteger(
          "SELECT 1 FROM kernel WHERE program_id = ? AND import_id NOT NULL",
          {*id})) {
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
  const std::vector<int64_t> before = KernelIds(connection, place);
  for (const v1::Kernel& kernel : analysis.kernels()) {
    StoreKernel(connection, place, kernel, job);
  }
  if (analysis.kernels().empty() && before.empty()) {
    StoreKernel(connection, place, {}, job);
  }
  v1::AddedProgram added = Describe(connection, place);
  added.set_already_stored(KernelIds(connection, place) == before);
  return added;
}

std::vector<int64_t> AddDeviceKernels(Connection& connection, int64_t id,
                                      const std::vector<std::string>& names,
                                      int64_t job_id) {
  Placement place;
  {
    Rows row = connection.Select(
        "SELECT program_id, origin, path FROM kernel WHERE id = ? "
        "AND (kernel_name IS NULL OR NOT origin GLOB '*:' || kernel_name)",
        {id});
    if (!row.Next()) return {};
    place = {row.Integer(0), row.Text(1), row.Text(2)};
  }
  std::vector<int64_t> ids;
  for (const std::string& name : names) {
    if (connection.SelectInteger(
            "SELECT 1 FROM kernel WHERE program_id = ? AND +kernel_name = ? "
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
      "FROM kernel k LEFT JOIN program p "
      "ON p.id = ifnull(k.program_id, k.draft_program_id) "
      "LEFT JOIN source_text t ON t.id = p.text_id WHERE k.id = ?",
      {id});
  if (!row.Next()) return std::nullopt;
  v1::Kernel kernel;
  ReadMessage(row, kernel);
  // It may have come with another database.
  if (!IsSoundSignature(kernel.signature())) kernel.clear_signature();
  if (row.Integer(0) != 0) ReadMessage(row, *kernel.mutable_grewe());
  for (v1::LaunchSpec& launch : LoadOwnLaunches(connection, id))
    *kernel.add_own_launches() = std::move(launch);
  return kernel;
}

StatusOr<v1::GetKernelResponse> LoadKernelDetails(Connection& connection,
                                                  int64_t id) {
  const std::optional<v1::Kernel> kernel = LoadKernel(connection, id);
  if (!kernel) return NotFound("there is no kernel with id {}", id);
  v1::GetKernelResponse details;
  *details.mutable_kernel() = *kernel;
  if (const auto program_id =
          connection.SelectInteger("SELECT ifnull(program_id, "
                                   "draft_program_id) FROM kernel WHERE id = ?",
                                   {id})) {
    v1::Program& program = *details.mutable_program();
    program = LoadProgram(connection, *program_id);
    program.set_origin(kernel->origin());
    program.set_path(kernel->path());
    LoadDiagnostics(connection, *program_id, details);
  }
  return details;
}

}  // namespace clharvest
