// Collects what one invocation of cldrive reported, in whichever format.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "importers/reader.h"

namespace clharvest {

// One timed run, or an outcome that has none.
struct CldriveLine {
  int64_t line = 0;
  // Which source: an instance is one source with one set of build options.
  int64_t instance = 0;
  // Which invocation, in a file that joins the output of several.
  int64_t section = 0;
  LoggedDevice device;
  std::string build_options;
  std::string kernel;
  // This has the outcome, sizes and memory sizes. A PASS also has its bytes and
  // both times.
  v1::Result result;
};

// Makes one record of a file's lines, whatever their order. Runs become the
// samples of dynamic_features rows with driver CLDRIVE.
class CldriveResults {
 public:
  CldriveResults(const ImportFile& file, ImportContext& context)
      : file_(file), context_(context) {}

  // Adds a line. An invalid one becomes a problem of the record.
  Status Add(CldriveLine line);

  void SetSource(int64_t instance, v1::Program program);

  std::vector<Problem>& problems() { return record_.problems; }

  // Gives the record to the context's sink. Do not use this object afterwards.
  Status Emit();

 private:
  struct Group {
    CldriveLine first;
    std::vector<v1::Sample> samples;
  };

  std::string Origin() const;
  KernelRecord KernelOf(const CldriveLine& line);

  const ImportFile& file_;
  ImportContext& context_;
  std::map<std::string, Group> groups_;
  std::map<int64_t, v1::Program> programs_;
  std::map<std::pair<int64_t, std::string>, std::shared_ptr<Source>> sources_;
  int64_t held_bytes_ = 0;
  Record record_;
};

}  // namespace clharvest
