#pragma once

#include "base/io/byte_stream.h"
#include "importers/reader.h"

namespace clharvest {

// Recognises a file that is no archive and no database from its first bytes,
// and hands it to its reader.
Status ReadAnyFormat(ByteStream& bytes, const ImportFile& file,
                     ImportContext& context);

}  // namespace clharvest
