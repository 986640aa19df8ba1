#pragma once

#include <memory>
#include <mutex>

#include "base/address.h"
#include "base/process/machine.h"
#include "base/threads/background.h"
#include "db/store.h"
#include "driver/driver.h"
#include "features/front_end.h"
#include "server/driving/programs_in_flight.h"
#include "server/server.h"

namespace clharvest {

class Fleet;

// Owns what all calls to one server share: the database, the front end, the
// driver and any fleet. Thread-safe.
class Resources {
 public:
  explicit Resources(const ServerOptions& options);
  ~Resources();

  // From now on jobs run on the fleet's devices, and not on this machine's.
  Status JoinFleet(Store& store);
  // Returns null if the server has no fleet.
  Fleet* fleet() { return fleet_.get(); }

  // Returns the devices that jobs run on: the fleet's, or else this machine's.
  StatusOr<DeviceCatalog> JobDevices(const std::stop_token& stop);

  const Tokens& tokens() const { return options_.tokens; }

  // With no tokens, a port on loopback serves only the user who started it.
  bool serves_only_own_user() const {
    return tokens().empty() && IsLoopback(options_.listen);
  }
  // The port that was bound. gRPC sets it before it takes any call.
  int& port() { return port_; }
  int port() const { return port_; }

  // Opens the database on first use. Only calls that add data may create it.
  StatusOr<Store*> OpenStore(bool create_if_missing);

  const Limits& limits() const { return options_.limits; }
  int workers() const { return options_.workers; }
  NoticeBoard& waits() { return waits_; }
  FrontEnd& front_end() { return front_end_; }
  Driver& driver() { return driver_; }

  // A call holds a place in one of these for one program or batch at a time.
  // That bounds the number of workers, and lets concurrent calls take turns.
  Turnstile& parsing() { return parsing_; }
  Turnstile& driving() { return driving_; }
  // Small jobs use this in place of driving(), so that they do not queue behind
  // long ones.
  Turnstile& express() { return express_; }
  ProgramsInFlight& in_flight() { return in_flight_; }
  Background& background() { return background_; }

  // Returns false if the service runs inside a CLI command, where no job
  // outlives its call.
  bool is_server() const { return !options_.listen.empty(); }
  // Jobs that are stopped after this call are left for the next server to
  // resume.
  void BeginShutdown() { shutting_down_ = is_server(); }
  bool shutting_down() const { return shutting_down_; }

 private:
  ServerOptions options_;
  int port_ = 0;
  NoticeBoard waits_;
  std::mutex store_mutex_;
  std::unique_ptr<Store> store_;
  Machine machine_;
  FrontEnd front_end_;
  Driver driver_;
  Turnstile parsing_;
  Turnstile driving_;
  Turnstile express_;
  ProgramsInFlight in_flight_;
  std::atomic<bool> shutting_down_ = false;
  std::unique_ptr<Fleet> fleet_;
  Background background_;  // Last, since its jobs use all the rest.
};

}  // namespace clharvest
