// Finding or making the static row of an imported kernel.
#pragma once

#include <cstdint>
#include <optional>

#include "db/connection.h"
#include "db/imports/records.h"

namespace clharvest {

// These take kernels whose rule is kSettled.

// The row of the same program, origin and name, if there is one. It only reads.
std::optional<int64_t> FindKernelOfProgram(Connection& connection,
                                           const KernelRecord& record);

// Returns the kernel's row, having filled in what that lacked.
int64_t StoreImportedKernel(Connection& connection, const KernelRecord& record,
                            int64_t import_id);

// One problem for each of the record's labels that the row has with another
// value, which stays.
std::vector<Problem> LabelConflicts(Connection& connection, int64_t id,
                                    const KernelRecord& record);

// Gives the kernel's source to the row that an earlier import of the same
// record made without one. Returns whether there was such a row.
bool FillSlot(Connection& connection, const KernelRecord& record);

// Takes from the kernels that stay the sources and counts that an import gave
// them.
void WithdrawOffers(Connection& connection, int64_t import_id);

// Returns the id here of another database's job.
int64_t StoreImportedJob(Connection& connection, JobRecord job,
                         int64_t import_id);

}  // namespace clharvest
