// Runs the importers' readers without a database.
#pragma once

#include <string_view>
#include <vector>

#include "base/digest.h"
#include "importers/capture/capture_record.h"
#include "importers/formats.h"

namespace clharvest {

// A capture's journal may name any of `data` by its digest.
inline StatusOr<std::vector<Record>> ReadRecords(
    std::string_view bytes, const std::string& path = "file",
    const std::vector<std::string>& data = {}) {
  const v1::ImportOptions options;
  const Limits limits;
  std::vector<Record> records;
  ImportContext context{options, limits, [&](Record record) {
                          records.push_back(std::move(record));
                          return OkStatus();
                        }};
  CaptureFiles captures;
  context.captures = &captures;
  ByteStream stream = ByteStream::Of(bytes);
  RETURN_IF_ERROR(ReadAnyFormat(stream, {path}, context));
  for (const CaptureFiles::HeldJournal& journal : captures.journals()) {
    for (const std::string& content : data) {
      const std::string file =
          fmt::format("clharvest-data {}\n{}", Sha256(content), content);
      ByteStream given = ByteStream::Of(file);
      RETURN_IF_ERROR(captures.AddData(given));
    }
    RETURN_IF_ERROR(ReadCapturedProcess(captures, journal, context));
  }
  return records;
}

}  // namespace clharvest
