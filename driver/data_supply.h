// Sends a worker the large data files that its next request needs.
#pragma once

#include <functional>

#include "model/launch/launch_data.h"

namespace clharvest {

// Knows what one worker holds.
class DataSupply {
 public:
  using Sender = std::function<Status(worker::DataPiece)>;

  // Leaves the worker with these files and no others, so that no kernel finds
  // the data of another launch.
  Status Provide(const DataLengths& needed, const PieceReader& read,
                 const Sender& send);

 private:
  DataLengths held_;
  // The worker may hold a part of some other file.
  bool has_failed_ = false;
};

}  // namespace clharvest
