#include "db/kernels/programs.h"

#include <stdexcept>

#include "base/digest.h"
#include "base/version.h"
#include "db/message_rows.h"
#include "model/program/program.h"

namespace clharvest {
namespace {

int64_t StoreText(Connection& connection, const std::string& text) {
  const std::string sha256 = Sha256(text);
  if (const auto id = connection.SelectInteger(
          "SELECT id FROM source_text WHERE sha256 = ?", {sha256})) {
    return *id;
  }
  return connection.Insert(
      "INSERT INTO source_text (sha256, text) VALUES (?, ?)", {sha256, text});
}

}  // namespace

std::optional<int64_t> FindProgram(Connection& connection,
                                   const v1::Program& program) {
  return connection.SelectInteger("SELECT id FROM program WHERE digest = ?",
                                  {ProgramDigest(program)});
}

int64_t StoreProgram(Connection& connection, const v1::Program& program,
                     const worker::Analysis& analysis) {
  const NamedValues parse = {
      {"parse_status", v1::ParseStatus_Name(analysis.status())},
      {"diagnostics", NullIfEmpty(analysis.diagnostics())},
      {"clharvest_version", Version()}};
  if (const auto id = FindProgram(connection, program)) {
    // A parser that ran out of time may do better on another day.
    if (connection.SelectInteger("SELECT 1 FROM program WHERE id = ? AND "
                                 "parse_status = 'PARSER_FAILURE'",
                                 {*id})) {
      UpdateRow(connection, "program", *id, parse);
    }
    return *id;
  }
  NamedValues columns = parse;
  columns.emplace_back("digest", ProgramDigest(program));
  columns.emplace_back("text_id", StoreText(connection, program.source()));
  columns.emplace_back("build_options", program.build_options());
  const int64_t id = InsertRow(connection, "program", columns);
  for (const v1::Header& header : program.headers()) {
    connection.Execute(
        "INSERT INTO header (program_id, path, text_id) VALUES (?, ?, ?)",
        {id, header.path(), StoreText(connection, header.source())});
  }
  return id;
}

v1::Program LoadProgram(Connection& connection, int64_t id) {
  v1::Program program;
  Rows row = connection.Select(
      "SELECT t.text AS source, p.build_options FROM program p "
      "JOIN source_text t ON t.id = p.text_id WHERE p.id = ?",
      {id});
  if (!row.Next()) throw std::runtime_error("a kernel's program is missing");
  ReadMessage(row, program);
  Rows headers = connection.Select(
      "SELECT path, src AS source FROM headers WHERE program_id = ? "
      "ORDER BY path",
      {id});
  while (headers.Next()) ReadMessage(headers, *program.add_headers());
  return program;
}

void LoadDiagnostics(Connection& connection, int64_t id,
                     google::protobuf::Message& message) {
  Rows row = connection.Select(
      "SELECT parse_status, diagnostics FROM program WHERE id = ?", {id});
  if (row.Next()) ReadMessage(row, message);
}

void DeleteUnusedPrograms(Connection& connection) {
  connection.Execute(
      "DELETE FROM program WHERE NOT EXISTS "
      "(SELECT 1 FROM kernel WHERE program_id = program.id) AND NOT EXISTS "
      "(SELECT 1 FROM kernel WHERE draft_program_id = program.id) "
      "AND NOT EXISTS (SELECT 1 FROM offer WHERE program_id = program.id)");
  connection.Execute(
      "DELETE FROM source_text WHERE id NOT IN "
      "(SELECT text_id FROM program UNION ALL SELECT text_id FROM header)");
}

}  // namespace clharvest
