#pragma once

#include <memory>
#include <mutex>

#include "base/turnstile.h"
#include "db/store.h"
#include "driver/driver.h"
#include "features/front_end.h"
#include "server/server.h"

namespace clharvest {

// What all calls to one server share. Thread-safe.
class Resources {
 public:
  explicit Resources(const ServerOptions& options);

  // Opens the database on first use. Only calls that add data may create it.
  StatusOr<Store*> OpenStore(bool create_if_missing);

  const Limits& limits() const { return options_.limits; }
  int workers() const { return options_.workers; }
  FrontEnd& front_end() { return front_end_; }
  Driver& driver() { return driver_; }

  // A place is held for one program at a time, which bounds the number of
  // worker processes and lets concurrent calls take turns.
  Turnstile& parsing() { return parsing_; }
  Turnstile& driving() { return driving_; }

 private:
  ServerOptions options_;
  std::mutex store_mutex_;
  std::unique_ptr<Store> store_;
  FrontEnd front_end_;
  Driver driver_;
  Turnstile parsing_;
  Turnstile driving_;
};

}  // namespace clharvest
