// Chooses the rows of a data set among the stored results and tunings. It only
// reads.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "clharvest/v1/research.pb.h"
#include "db/kernels/kernel_sets.h"
#include "db/message_rows.h"
#include "db/results/stored_devices.h"

namespace clharvest {

struct SetRow {
  int64_t kernel_id = 0;
  // In a run-time set, the result that it comes from.
  int64_t result_id = 0;
  NamedValues columns;
};

// What every kind of set is chosen from and for.
struct SetChoice {
  // It has its kind and its min_runs.
  const v1::CreateDatasetRequest& request;
  // For a mapping set, the CPU and the GPU. Otherwise, none means all.
  std::vector<DeviceResults> devices;
  KernelSet kernels;
  // Those that are left out as copies of others.
  KernelSet copies;
  // Takes each row. A failure ends the choosing.
  std::function<Status(SetRow)> add;
  // How many results are in no row, by the reason.
  std::map<std::string, int64_t> left_out;
};

// Returns why no kind of set takes the result, or nothing.
std::string WhyUntrusted(const v1::Result& result,
                         const v1::CreateDatasetRequest& request);

// Takes how many results passed under each runtime_digest of one device. A set
// holds the device under no variables if any passed so, and else the commonest.
std::string ChooseRuntimeDigest(const std::map<std::string, int64_t>& passes);

// Pairs the results of two devices. It is defined in mapping_rows.cc.
Status ChooseMappingRows(Connection& connection, SetChoice& choice);

// Does a run-time or a best-configuration set, and returns how its rows were
// timed.
StatusOr<v1::Timing> ChooseTimedRows(Connection& connection, SetChoice& choice);

}  // namespace clharvest
