// Runs the importers' readers without a database.
#pragma once

#include <string_view>
#include <vector>

#include "importers/formats.h"

namespace clharvest {

inline StatusOr<std::vector<Record>> ReadRecords(
    std::string_view bytes, const std::string& path = "file") {
  const v1::ImportOptions options;
  const Limits limits;
  std::vector<Record> records;
  ImportContext context{options, limits, [&](Record record) {
                          records.push_back(std::move(record));
                          return OkStatus();
                        }};
  ByteStream stream = ByteStream::Of(bytes);
  RETURN_IF_ERROR(ReadAnyFormat(stream, {path}, context));
  return records;
}

}  // namespace clharvest
