// Finds or makes the row in static_features of an imported kernel.
#pragma once

#include <cstdint>
#include <optional>

#include "db/connection.h"
#include "db/imports/records.h"

namespace clharvest {

// The functions that take a KernelRecord need its rule to be kSettled.

// Returns the row with the same program, origin and name, if there is one. It
// writes nothing.
std::optional<int64_t> FindKernelOfProgram(Connection& connection,
                                           const KernelRecord& record);

// Finds or makes the kernel's row, fills in what the row lacks, and returns its
// id.
int64_t StoreImportedKernel(Connection& connection, const KernelRecord& record,
                            int64_t import_id);

// Returns a problem for each label whose value in `record` differs from that in
// the row `id`. The row keeps its value.
std::vector<Problem> LabelConflicts(Connection& connection, int64_t id,
                                    const KernelRecord& record);

// Gives the kernel's source to the row that an earlier import of the same
// record made without one, which it finds by the `slot` column. Returns whether
// there was such a row.
bool FillSlot(Connection& connection, const KernelRecord& record);

// Removes the sources and counts that an import gave to kernels which outlive
// it. See Offer in db/kernels/kernel_rows.h.
void WithdrawOffers(Connection& connection, int64_t import_id);

// Stores another database's job unless it is here already, and returns its id
// in this database.
int64_t StoreImportedJob(Connection& connection, JobRecord job,
                         int64_t import_id);

}  // namespace clharvest
