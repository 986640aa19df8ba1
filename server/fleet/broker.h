// A wrapper for the parts of NATS JetStream that the fleet uses. The broker
// itself keeps the leases and redelivers messages.
#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "base/status.h"
#include "server/server.h"

namespace clharvest {

// A message that was received.
class Delivery {
 public:
  std::string_view data() const;
  // The count starts at 1.
  uint64_t times_delivered() const;
  // Where the answer to a request is to be announced.
  std::string reply_subject() const;

  // These are for messages of a queue. If one fails, the lease runs out and the
  // message is delivered again.
  void Acknowledge() const;
  void ExtendLease() const;
  void GiveBack(std::chrono::milliseconds delay) const;

 private:
  friend class Subscription;
  explicit Delivery(std::shared_ptr<void> message)
      : message_(std::move(message)) {}

  std::shared_ptr<void> message_;
};

// A source of messages. One thread at a time may use it, and it must not
// outlive its Broker.
class Subscription {
 public:
  // Returns the next message, or nothing if none comes within half a second.
  StatusOr<std::optional<Delivery>> Next();

 private:
  friend class Broker;
  Subscription(std::shared_ptr<void> subscription, bool pulls)
      : subscription_(std::move(subscription)), pulls_(pulls) {}

  std::shared_ptr<void> subscription_;
  bool pulls_;
};

// A durable consumer, with the literal subject that it takes from its stream.
struct Queue {
  std::string stream;
  std::string name;

  // Whether a message waits until the one before it is acknowledged.
  bool in_order = false;

  std::string Subject() const { return "clharvest." + stream + "." + name; }
};

// The connection to the broker. It connects on first use, and reconnects
// without limit. Calls fail with UNAVAILABLE while the broker is away.
// Thread-safe.
class Broker {
 public:
  explicit Broker(BrokerOptions options) : options_(std::move(options)) {}

  // Makes the queue, and its stream, unless they are there.
  Status Declare(const Queue& queue, std::chrono::seconds lease);
  Status Purge(const std::string& stream);

  // Returns the message's number once the broker has stored it.
  StatusOr<uint64_t> Enqueue(const Queue& queue, const std::string& data);
  // Returns whether the queue still holds the message, which is false once it
  // has been acknowledged or lost.
  StatusOr<bool> Holds(const Queue& queue, uint64_t number);
  void Withdraw(const Queue& queue, uint64_t number);
  StatusOr<Subscription> Bind(const Queue& queue);

  // Publishes a message that is not stored, so only current listeners get it.
  Status Announce(const std::string& subject, const std::string& data);
  StatusOr<Subscription> Listen(const std::string& subject);
  // Announces a message, and waits a few seconds for a listener's answer.
  StatusOr<std::string> Request(const std::string& subject,
                                const std::string& data);

  StatusOr<int64_t> MaxPayloadBytes();

 private:
  struct Link;

  StatusOr<Link*> Connect();

  BrokerOptions options_;
  std::mutex mutex_;
  std::shared_ptr<Link> link_;
};

}  // namespace clharvest
