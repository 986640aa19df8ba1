#pragma once

#include <functional>

#include "cli/client.h"

namespace clharvest {

using JobCall = std::function<Status(const Client::Reader<v1::JobEvent>&)>;

// Shows the progress of the job that `call` streams, its rows if they are
// wanted, and a closing count. Fails if `call` does, or if a result has an
// outcome that --fail-on names.
Status WatchJob(const Options& options, bool print_rows, const JobCall& call);

// Prints the id of a job that was left to the server. `unit` is "launch" or
// "verdict", and `units` is its plural.
void SayDetached(const v1::JobStarted& started, std::string_view unit,
                 std::string_view units);

}  // namespace clharvest
