#pragma once

#include <functional>

#include "cli/client.h"

namespace clharvest {

using JobCall = std::function<Status(const Client::Reader<v1::JobEvent>&)>;

// Shows the progress of the job that `call` streams, its rows if they are
// wanted, and a closing count. Fails as `call` does, or for --fail-on.
Status WatchJob(const Options& options, bool print_rows, const JobCall& call);

}  // namespace clharvest
