#include "server/fleet/broker.h"

#include "tests/support/testing.h"
#include "tests/support/workspace.h"

namespace clharvest {
namespace {

TEST(Broker, SubscriptionsMayEndWhileTheirMessagesArrive) {
  Workspace here;
  std::string port = "-1";
  const std::unique_ptr<Running> server = here.StartBroker(port);
  BrokerOptions options;
  options.url = "nats://127.0.0.1:" + port;
  Broker broker(options);

  // The library's reader spends long on a large message.
  const std::string data(200'000, 'x');
  for (int round = 0; round < 300; ++round) {
    const std::string subject = fmt::format("round{}", round);
    StatusOr<Subscription> subscription = broker.Listen(subject);
    ASSERT_TRUE(subscription.ok()) << subscription.status();
    for (int i = 0; i < 8; ++i)
      ASSERT_TRUE(broker.Announce(subject, data).ok());
    std::optional<Delivery> first;
    ASSERT_TRUE(Eventually([&] {
      first = subscription->Next().value_or(std::nullopt);
      return first.has_value();
    }));
    ASSERT_EQ(first.value().data().size(), data.size());
  }
}

}  // namespace
}  // namespace clharvest
