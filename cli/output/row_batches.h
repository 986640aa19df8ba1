#pragma once

#include <functional>
#include <optional>

#include "cli/commands/commands.h"
#include "cli/output/row_printer.h"

namespace clharvest {

// Prints the rows that a call streams.
inline StatusOr<ExitCode> PrintBatches(
    Format format,
    const std::function<Status(const Client::Reader<v1::RowBatch>&)>& call) {
  std::optional<RowPrinter> printer;
  const Status status = call([&](const v1::RowBatch& batch) {
    if (!printer)
      printer.emplace(format, std::vector<std::string>(batch.columns().begin(),
                                                       batch.columns().end()));
    for (const v1::Row& row : batch.rows()) printer->Add(row);
  });
  if (printer) printer->Finish();
  RETURN_IF_ERROR(status);
  return kDone;
}

}  // namespace clharvest
