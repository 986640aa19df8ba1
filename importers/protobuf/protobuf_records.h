// The protocol buffers of libcecl (GpgpuBenchmarkRun, LibceclExecutableRun) and
// of cldrive (CldriveInstances), binary or text. They give the rows that the
// log or CSV of the same run would; proto/clharvest/legacy has their layouts.
#pragma once

#include <string_view>

#include "base/io/byte_stream.h"
#include "importers/reader.h"

namespace clharvest {

bool MayBeBinaryProtobuf(std::string_view start);
bool IsTextProtobuf(std::string_view start);

// If the file is none of these messages, `bytes` is left unconsumed.
Status ReadBinaryProtobuf(ByteStream& bytes, const ImportFile& file,
                          ImportContext& context);

Status ReadTextProtobuf(ByteStream& text, const ImportFile& file,
                        ImportContext& context);

}  // namespace clharvest
