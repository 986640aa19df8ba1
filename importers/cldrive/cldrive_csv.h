// cldrive's CSV: a line for each timed run, or for each outcome that has none.
//
//   instance,device,build_opts,kernel,...,outcome,transferred_bytes,...
//   0,CPU|...|3.0,-DN=4,A,0,1024,1024,128,PASS,8192,93334,44964
//
// cldrive never quotes, so commas in a device's name or in build options add
// cells. `instance` is a source's place in ImportOptions.srcs.
#pragma once

#include <string_view>

#include "base/io/byte_stream.h"
#include "importers/reader.h"

namespace clharvest {

bool IsCldriveCsv(std::string_view start);

Status ReadCldriveCsv(ByteStream& text, const ImportFile& file,
                      ImportContext& context);

}  // namespace clharvest
