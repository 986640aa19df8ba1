// Reads what a log's path says, in the layout
// logs/<run>/<device>/<suite>-<benchmark>.
#pragma once

#include <string>
#include <string_view>

namespace clharvest {

// Each part is empty if it is not known.
struct Benchmark {
  std::string suite;
  std::string name;
  std::string dataset;
};

struct LogPlace {
  Benchmark benchmark;
  std::string run;
  std::string device;
};

// For npb-3.3, NAME.CLASS becomes a name and a dataset. For nvidia-4.2 a
// leading "ocl" is dropped.
Benchmark NormalBenchmark(Benchmark benchmark);

// Folders above the layout do not matter, and `logs` may be missing if the run
// is a number. Outside the layout a file's name still counts if its suite ends
// in a version, as in npb-3.3-EP.A.
LogPlace PlaceOfLog(std::string_view path);

}  // namespace clharvest
