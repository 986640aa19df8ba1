#include "importers/libcecl/log_layout.h"

#include <vector>

#include "base/strings.h"

namespace clharvest {
namespace {

bool EndsInVersion(std::string_view suite) {
  const size_t dash = suite.rfind('-');
  const std::string_view version = suite.substr(dash + 1);
  return dash != std::string_view::npos &&
         version.find('.') != std::string_view::npos &&
         version.find_first_not_of("0123456789.") == std::string_view::npos;
}

}  // namespace

Benchmark NormalBenchmark(Benchmark benchmark) {
  std::string& name = benchmark.name;
  const size_t dot = name.find('.');
  if (benchmark.suite == "npb-3.3" && dot != std::string_view::npos) {
    benchmark.dataset = name.substr(dot + 1);
    name.resize(dot);
  }
  if (benchmark.suite == "nvidia-4.2" && name.starts_with("ocl"))
    name.erase(0, 3);
  return benchmark;
}

LogPlace PlaceOfLog(std::string_view path) {
  const std::vector<std::string_view> parts = Split(path, '/');
  const auto from_end = [&](size_t i) {
    return i < parts.size() ? parts[parts.size() - 1 - i] : "";
  };
  std::string_view file = from_end(0);
  const bool has_extension = file.ends_with(".log") || file.ends_with(".txt");
  if (has_extension) file.remove_suffix(4);
  const size_t dash = file.rfind('-');
  const bool has_two_parts =
      dash != std::string_view::npos && dash > 0 && dash + 1 < file.size();
  const bool versioned = has_two_parts && EndsInVersion(file.substr(0, dash));
  const bool in_layout = Lowercase(from_end(3)) == "logs" ||
                         (ParseInteger(from_end(2)) &&
                          (versioned || (has_two_parts && !has_extension &&
                                         from_end(2).size() < 4)));
  LogPlace place;
  if (in_layout) {
    place.run = from_end(2);
    place.device = from_end(1);
  }
  if (has_two_parts && (in_layout || versioned)) {
    place.benchmark = NormalBenchmark({std::string(file.substr(0, dash)),
                                       std::string(file.substr(dash + 1))});
  }
  return place;
}

}  // namespace clharvest
