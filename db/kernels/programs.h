// Programs: source, headers and build options, stored once whatever the origin.
#pragma once

#include <cstdint>
#include <optional>

#include "clharvest/v1/kernel.pb.h"
#include "clharvest/worker/front_end.pb.h"
#include "db/connection.h"

namespace clharvest {

// Returns the id of the canonical `program`, if it is stored.
std::optional<int64_t> FindProgram(Connection& connection,
                                   const v1::Program& program);

// Stores the program unless it is there, and returns its id.
int64_t StoreProgram(Connection& connection, const v1::Program& program,
                     const worker::Analysis& analysis);

// Returns the source, headers and build options of a program that exists.
v1::Program LoadProgram(Connection& connection, int64_t id);

// Sets the parse_status and diagnostics fields of `message`.
void LoadDiagnostics(Connection& connection, int64_t id,
                     google::protobuf::Message& message);

// Deletes the programs that no kernel uses, and the texts that only they used.
void DeleteUnusedPrograms(Connection& connection);

}  // namespace clharvest
