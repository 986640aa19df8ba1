// How large data files reach a fleet's machines. A task names them by digest,
// and a machine asks the server for one piece at a time, so that no queue has
// to hold them.
#pragma once

#include <stop_token>

#include "db/store.h"
#include "model/launch/launch_data.h"
#include "server/fleet/broker.h"

namespace clharvest {

// The server's side. It returns when `stop` is requested or the broker fails.
Status ServePieces(Broker& broker, Store& store, const std::stop_token& stop);

// A machine's side. The reader waits a while for a broker or server that is
// away. `broker` must outlive it.
PieceReader PiecesFromServer(Broker& broker, const std::stop_token& stop);

}  // namespace clharvest
