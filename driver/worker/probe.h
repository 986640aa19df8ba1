// Questions to the device's compiler. Failures are thrown as cl::Error.
#pragma once

#include "clharvest/worker/driver.pb.h"
#include "driver/worker/device_info.h"

namespace clharvest {

class Probe {
 public:
  // Builds the program that answers `request`, and does not use the card.
  // `device` must outlive this object.
  Probe(const OpenDevice& device, worker::ProbeRequest request);

  bool built() const { return built_; }

  // Runs that program, for the definitions of the request's macros.
  worker::ProbeReply ReadMacros() const;

 private:
  const OpenDevice& device_;
  worker::ProbeRequest request_;
  cl::Program program_;
  bool built_ = false;
};

}  // namespace clharvest
