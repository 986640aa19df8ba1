#include "driver/checker/output_summary.h"

#include <algorithm>
#include <cmath>

#include "model/launch/scalar_type.h"

namespace clharvest {

void SumUpOutput(const TrialMemory& memory, const Shadow& global_shadow,
                 Trace& trace) {
  global_shadow.ForEachWritten([&](uint64_t address, char first) {
    const auto [base, offset, region] =
        memory.Locate(oclgrind::AddrSpaceGlobal, address);
    if (region == nullptr) return;
    const int64_t in_element = offset % region->element_bytes;
    const v1::Field* field = FieldAt(region->fields, in_element);
    if (field == nullptr) return;
    const char* byte = region->content->data() + offset;
    AppendWritten(static_cast<int>(region->argument), offset, *byte,
                  trace.output);
    trace.output_hash +=
        RandomDraw(region->argument << 8 | static_cast<uint8_t>(*byte),
                   static_cast<uint64_t>(offset));
    trace.changed_output = trace.changed_output || *byte != first;
    const v1::ScalarType type = field->scalar_type();
    if (!IsFloat(type) ||
        (in_element - field->offset()) % ScalarBytes(type) != 0)
      return;
    ++trace.floats_written;
    if (std::isfinite(ReadLane(type, byte))) ++trace.finite_floats_written;
  });
  // Oclgrind reuses the numbers of its buffers in any order.
  std::ranges::stable_sort(trace.output, {}, &worker::WrittenBytes::argument);
}

}  // namespace clharvest
