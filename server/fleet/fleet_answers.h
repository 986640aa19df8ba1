// What the server does with one answer of its fleet. An answer is either stored
// as rows, or refused with a reason and stored whole in `refused_answers`. Only
// then may it be acknowledged. If it were left unacknowledged, it would hold up
// all the answers behind it.
#pragma once

#include <string_view>

#include "clharvest/worker/fleet.pb.h"
#include "db/store.h"
#include "server/jobs/task_steps.h"

namespace clharvest {

struct Receipt {
  // Empty if the message cannot be parsed.
  worker::FleetAnswer answer;
  Committed rows;
  // If not empty, the sentence that says whose answer was refused, and why.
  std::string refusal;
};

// A failure means that the database took nothing, so that the answer must come
// again.
StatusOr<Receipt> ReceiveAnswer(Store& store, std::string_view data);

}  // namespace clharvest
