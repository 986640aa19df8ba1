#include "importers/formats.h"

#include <array>

#include "base/io/text_encoding.h"
#include "importers/capture/capture_files.h"
#include "importers/capture/journal.h"
#include "importers/cldrive/cldrive_csv.h"
#include "importers/devmap/devmap_csv.h"
#include "importers/libcecl/libcecl_log.h"
#include "importers/protobuf/protobuf_records.h"

namespace clharvest {
namespace {

constexpr size_t kStartBytes = 65536;

struct TextFormat {
  bool (*recognises)(std::string_view start);
  Status (*read)(ByteStream&, const ImportFile&, ImportContext&);
};

Status HoldJournal(ByteStream& text, const ImportFile& file,
                   ImportContext& context) {
  return context.captures->AddJournal(text, file);
}

// A raw log comes before the tables, since its application may have printed
// anything.
constexpr std::array kTextFormats = {
    TextFormat{IsCaptureJournal, HoldJournal},
    TextFormat{IsRawLibceclLog, ReadLibceclLog},
    TextFormat{IsStrippedLibceclLog, ReadLibceclLog},
    TextFormat{IsTextProtobuf, ReadTextProtobuf},
    TextFormat{IsCldriveCsv, ReadCldriveCsv},
    TextFormat{IsDevmapCsv, ReadDevmapCsv},
};

}  // namespace

Status ReadAnyFormat(ByteStream& bytes, const ImportFile& file,
                     ImportContext& context) {
  ASSIGN_OR_RETURN(std::string_view start, bytes.Peek(kStartBytes));
  if (start.empty()) return UnknownFormat("it is empty");
  if (IsCaptureData(start)) return context.captures->AddData(bytes);
  if (MayBeBinaryProtobuf(start)) {
    const bool is_log = IsRawLibceclLog(start);
    Status status = ReadBinaryProtobuf(bytes, file, context);
    const bool unread =
        absl::IsUnimplemented(status) || absl::IsResourceExhausted(status);
    if (absl::IsUnimplemented(status) && file.path.ends_with(".pb")) {
      return DataLoss("it is a damaged protocol buffer, or of an unknown type");
    }
    if (!unread || !is_log) return status;
  }
  ASSIGN_OR_RETURN(ByteStream text, WithoutByteOrderMark(bytes));
  ASSIGN_OR_RETURN(start, text.Peek(kStartBytes));
  for (const TextFormat& format : kTextFormats) {
    if (format.recognises(start)) return format.read(text, file, context);
  }
  const bool has_nul = start.find('\0') != std::string_view::npos;
  const Status read = ReadLibceclLog(text, file, context);
  if (!absl::IsUnimplemented(read) || !has_nul) return read;
  return UnknownFormat(
      "it is in no known binary format, or is UTF-16 without a byte order "
      "mark");
}

}  // namespace clharvest
