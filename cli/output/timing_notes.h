#pragma once

#include <cstdint>

#include "clharvest/v1/result.pb.h"

namespace clharvest {

// Counts the rows whose times a reader should not take at face value.
class TimingNotes {
 public:
  // Takes a Result or a CandidateVerdict.
  template <typename Row>
  void Note(const Row& row) {
    if (row.run_count() > 0) ++timed_;
    if (row.near_floor()) ++near_floor_;
    if (row.near_floor() && row.requested_size().starts_with("auto"))
      has_automatic_size_ = true;
    if constexpr (requires { row.inputs(); })
      is_replay_ = row.inputs() == v1::INPUTS_CAPTURED;
    if (row.clock() == v1::Result::HOST) ++on_host_clock_;
  }

  // Says a sentence for each kind that there is.
  void Finish() const;

 private:
  int64_t timed_ = 0;
  int64_t near_floor_ = 0;
  int64_t on_host_clock_ = 0;
  bool has_automatic_size_ = false;
  bool is_replay_ = false;
};

}  // namespace clharvest
