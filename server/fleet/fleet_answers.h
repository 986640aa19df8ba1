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
  // If the answer was refused, this says which machine sent it, and why.
  std::string refusal;
};

// Stores one answer. A failure means that nothing was stored, so the answer
// must be delivered again.
StatusOr<Receipt> ReceiveAnswer(Store& store, std::string_view data);

}  // namespace clharvest
