// libcecl's logs. One log is one execution:
//
//   [CECL] clCreateBuffer ; 4096 ; NULL ; CL_MEM_READ_WRITE      adds to its
//   bytes [CECL] clEnqueueWriteBuffer ; in ; 4096 ; 24320              to its
//   transfer time [CECL] clEnqueueNDRangeKernel ; saxpy ; 512 ; 256 ; 27648 is
//   one launch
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

// Whether the start of a text has a line that only a raw log would.
bool IsRawLibceclLog(std::string_view start);

// Whether a text starts with a line of libcecl's.
bool IsStrippedLibceclLog(std::string_view start);

// A line that is not sound is a problem of the execution, and the rest are
// read.
Status ParseLibceclLog(ByteStream& text, const Limits& limits,
                       Execution& execution);

// It can be tried on any text, since a raw log may start with anything.
Status ReadLibceclLog(ByteStream& text, const ImportFile& file,
                      ImportContext& context);

}  // namespace clharvest
