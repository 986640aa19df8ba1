// Reads libcecl's logs. A log usually holds one execution (see execution.h):
//
//   [CECL] clCreateBuffer ; 4096 ; NULL ; CL_MEM_READ_WRITE
//   [CECL] clEnqueueWriteBuffer ; in ; 4096 ; 24320
//   [CECL] clEnqueueNDRangeKernel ; saxpy ; 512 ; 256 ; 27648
//
// The first line adds to the execution's bytes, the second adds to its transfer
// time, and the third is one launch.
//
// A raw log has the "[CECL] " marks among the application's own lines, and a
// stripped one has neither. The old dialect writes times as milliseconds with a
// decimal point. Launches become the samples of dynamic_features rows with
// driver LIBCECL, and each is given the execution's totals.
#pragma once

#include <string_view>

#include "base/io/byte_stream.h"
#include "importers/libcecl/execution.h"
#include "importers/reader.h"

namespace clharvest {

// Returns whether the start of a text has a line that only a raw log would.
bool IsRawLibceclLog(std::string_view start);

// Returns whether a text starts with a line of libcecl's.
bool IsStrippedLibceclLog(std::string_view start);

// Adds the log's events to `execution`. An invalid line becomes a problem of
// the execution, and the rest are read.
Status ParseLibceclLog(ByteStream& text, const Limits& limits,
                       Execution& execution);

// Reads a log as one record. It may be tried on any text, since a raw log can
// start with anything.
Status ReadLibceclLog(ByteStream& text, const ImportFile& file,
                      ImportContext& context);

}  // namespace clharvest
