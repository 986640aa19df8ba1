// The published CPU/GPU mapping tables, with or without a column of sources.
//
//   benchmark,dataset,comp,rational,mem,localmem,coalesced,atomic,transfer,...
//   npb-3.3-EP-embar,A,133,16,16,13,2,0,6144,...
//
// A table is one record: a named set in cpu_gpu_mapping_set, with a row in
// static_features for each kernel. Runtimes are milliseconds.
#pragma once

#include <string_view>

#include "base/io/byte_stream.h"
#include "importers/reader.h"

namespace clharvest {

bool IsDevmapCsv(std::string_view start);

Status ReadDevmapCsv(ByteStream& text, const ImportFile& file,
                     ImportContext& context);

}  // namespace clharvest
