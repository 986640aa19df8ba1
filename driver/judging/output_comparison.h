// Compares the outputs of two runs on the same inputs. These are pure
// functions.
#pragma once

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "base/status.h"
#include "clharvest/v1/launch.pb.h"
#include "clharvest/v1/research.pb.h"
#include "model/launch/launch_data.h"

namespace clharvest {

// A launch's buffers and images after a run, in the order of its workload,
// with the padding that the inputs had.
using LaunchOutput = std::vector<std::string>;

// Returns the positions of the arguments that have a buffer or image of their
// own. Unless the plan is composite, those are the entries of a LaunchOutput.
std::vector<int> BufferPositions(const v1::LaunchPlan& plan);

// Returns what follows an element's index to name one lane, such as ".mass" or
// ".s2".
std::string LaneName(const v1::Field& field, int64_t lane);

Status CheckTolerance(const v1::Tolerance& tolerance);

// The first lane that is beyond the tolerance, and how many are.
struct Difference {
  std::string argument;
  int64_t element = 0;
  // Such as ".mass" or ".s2". Empty for a scalar.
  std::string lane;
  std::string expected;
  std::string actual;
  // True if the reference left this buffer as it was.
  bool in_input = false;
  int64_t lanes = 0;
};

struct OutputComparison {
  std::optional<Difference> difference;
  // The greatest absolute difference; infinite between a number and NaN.
  double worst_error = 0;
  // The greatest of those that rtol alone does not allow.
  double worst_beyond_rtol = 0;
};

// Compares two outputs; `plan` is the plan that gave `expected`. Integers must
// be equal, and so must all of a buffer that the expected run left unchanged.
// NaN equals NaN.
OutputComparison CompareOutputs(const v1::LaunchPlan& plan,
                                const DataFiles& files,
                                const LaunchOutput& expected,
                                const LaunchOutput& actual,
                                const v1::Tolerance& tolerance);

// Does the same for one buffer, and adds what it finds to `comparison`.
void CompareBuffer(const worker::Workload::Buffer& buffer,
                   std::string_view input, std::string_view expected,
                   std::string_view actual, const v1::Tolerance& tolerance,
                   OutputComparison& comparison);

// How far each lane of one buffer may be off, beyond what rtol allows.
struct LaneErrors {
  // By the lane's offset in bytes, over the size of the buffer's smallest lane.
  // It is empty if all are 0.
  std::vector<double> by_lane;
  // Every float is allowed this much, and none more than the cap. Under any
  // cap, integers must be equal.
  double floor = 0;
  double cap = std::numeric_limits<double>::infinity();
  // The buffer is only read, so nothing is allowed, whatever rtol is.
  bool is_input = false;
};

// Like CompareBuffer(), but `errors` take the place of the default atol.
void CompareLanes(const worker::Workload::Buffer& buffer,
                  std::string_view expected, std::string_view actual,
                  const v1::Tolerance& tolerance, const LaneErrors& errors,
                  OutputComparison& comparison);

// Raises each lane's error to `weight` times its distance between the outputs.
void WidenErrors(const worker::Workload::Buffer& buffer, std::string_view usual,
                 std::string_view other, double weight, LaneErrors& errors);

// Returns the greatest of the errors in `wide` that neither rtol nor `narrow`
// allows.
double WorstUncovered(const worker::Workload::Buffer& buffer,
                      std::string_view expected, const v1::Tolerance& tolerance,
                      const LaneErrors& wide, const LaneErrors& narrow);

// Returns rtol times the median of the distinct magnitudes of a buffer's
// floats. No error that is measured elsewhere is applied to a lane beyond this.
double TypicalTolerance(const worker::Workload::Buffer& buffer,
                        std::string_view content,
                        const v1::Tolerance& tolerance);

double DefaultRtol(v1::ScalarType type);

// It is exact for 64-bit integers, which a double is not.
long double LaneValue(v1::ScalarType type, const char* bytes);

// Counts of the lanes that a run changed.
struct Written {
  int64_t finite = 0;
  int64_t not_finite = 0;
};
void CountWritten(const worker::Workload::Buffer& buffer,
                  std::string_view input, std::string_view output,
                  Written& written);

// Returns text such as "c[3] is 0, not 1.5; 32 values differ, by at most 2.5".
std::string DescribeDifference(const Difference& difference,
                               double worst_error);

}  // namespace clharvest
