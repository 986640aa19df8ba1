#include "server/fleet/broker.h"

#include <nats/nats.h>

#include <utility>
#include <vector>

namespace clharvest {

// Takes what a call of the library makes, and destroys it.
template <typename T, void (*kDestroy)(T*)>
struct NatsHandle {
  NatsHandle() = default;
  NatsHandle(const NatsHandle&) = delete;
  NatsHandle& operator=(const NatsHandle&) = delete;
  ~NatsHandle() { kDestroy(value); }

  std::shared_ptr<void> Share() {
    return std::shared_ptr<T>(std::exchange(value, nullptr), kDestroy);
  }

  T* value = nullptr;
};

namespace {

constexpr int64_t kWaitMilliseconds = 500;
constexpr int64_t kRequestMilliseconds = 5000;

// The library's own longer text may quote the URL, and with it a password.
Status StatusOf(natsStatus code, jsErrCode detail = {}) {
  if (code == NATS_OK) return OkStatus();
  return Unavailable(
      "the broker: {}{}", natsStatus_GetText(code),
      detail == jsErrCode{}
          ? ""
          : fmt::format(" (JetStream error {})", static_cast<int>(detail)));
}

std::string HostIn(std::string_view url) {
  if (const size_t scheme = url.find("://"); scheme != std::string_view::npos)
    url.remove_prefix(scheme + 3);
  url.remove_prefix(url.rfind('@') + 1);
  return std::string(url.substr(0, url.rfind(':')));
}

Status Configure(const BrokerOptions& given, natsOptions* options) {
  if (natsOptions_SetURL(options, given.url.c_str()) != NATS_OK)
    return InvalidArgument("--nats takes a URL such as tls://HOST:4222");
  // The default gives up after 60 tries.
  natsOptions_SetMaxReconnect(options, -1);
  natsOptions_SetReconnectWait(options, kWaitMilliseconds);
  natsOptions_SetFailRequestsOnDisconnect(options, true);
  natsOptions_SetPingInterval(options, 10'000);
  // The default prints to stderr. The call that is affected fails anyway.
  natsOptions_SetErrorHandler(
      options, [](natsConnection*, natsSubscription*, natsStatus, void*) {},
      nullptr);
  if (!given.user.empty())
    natsOptions_SetUserInfo(options, given.user.c_str(),
                            given.password.c_str());
  if (given.ca_file.empty() && !given.url.starts_with("tls://"))
    return OkStatus();
  natsOptions_SetSecure(options, true);
  natsOptions_SetExpectedHostname(options, HostIn(given.url).c_str());
  const std::string ca = given.ca_file.empty()
                             ? "/etc/ssl/certs/ca-certificates.crt"
                             : given.ca_file;
  if (natsOptions_LoadCATrustedCertificates(options, ca.c_str()) == NATS_OK)
    return OkStatus();
  return InvalidArgument("{} holds no certificate in PEM form", ca);
}

natsMsg* Raw(const std::shared_ptr<void>& message) {
  return static_cast<natsMsg*>(message.get());
}

}  // namespace

std::string_view Delivery::data() const {
  return {natsMsg_GetData(Raw(message_)),
          static_cast<size_t>(natsMsg_GetDataLength(Raw(message_)))};
}

uint64_t Delivery::times_delivered() const {
  NatsHandle<jsMsgMetaData, jsMsgMetaData_Destroy> about;
  return natsMsg_GetMetaData(&about.value, Raw(message_)) == NATS_OK
             ? about.value->NumDelivered
             : 1;
}

std::string Delivery::reply_subject() const {
  const char* subject = natsMsg_GetReply(Raw(message_));
  return subject == nullptr ? "" : subject;
}

void Delivery::Acknowledge() const {
  natsMsg_AckSync(Raw(message_), nullptr, nullptr);
}

void Delivery::ExtendLease() const {
  natsMsg_InProgress(Raw(message_), nullptr);
}

void Delivery::GiveBack(std::chrono::milliseconds delay) const {
  natsMsg_NakWithDelay(Raw(message_), delay.count(), nullptr);
}

StatusOr<std::optional<Delivery>> Subscription::Next() {
  auto* subscription = static_cast<natsSubscription*>(subscription_.get());
  NatsHandle<natsMsg, natsMsg_Destroy> message;
  natsMsgList list{};
  // One at a time: larger batches can overflow a buffer of this library.
  const natsStatus code =
      pulls_ ? natsSubscription_Fetch(&list, subscription, 1, kWaitMilliseconds,
                                      nullptr)
             : natsSubscription_NextMsg(&message.value, subscription,
                                        kWaitMilliseconds);
  if (list.Count > 0) message.value = std::exchange(list.Msgs[0], nullptr);
  natsMsgList_Destroy(&list);
  if (message.value != nullptr) return Delivery(message.Share());
  if (code != NATS_TIMEOUT) RETURN_IF_ERROR(StatusOf(code));
  return std::nullopt;
}

struct Broker::Link {
  // Closing waits for the reading thread, so `ended` may then be freed.
  ~Link() { natsConnection_Close(connection.value); }

  std::shared_ptr<void> Own(natsSubscription* subscription) {
    return std::shared_ptr<natsSubscription>(
        subscription, [this](natsSubscription* one) { End(one); });
  }

  // In libnats 3.4, the connection's reading thread holds no reference to the
  // subscription whose message it is handling, and writes to it even if it has
  // been freed. So a subscription is freed only after that thread has gone on
  // to handle the answer to a later ping.
  void End(natsSubscription* subscription) {
    natsSubscription_Unsubscribe(subscription);
    const std::scoped_lock lock(mutex);
    ended.emplace_back(subscription, natsSubscription_Destroy);
    if (natsConnection_Status(connection.value) == NATS_CONN_STATUS_CONNECTED &&
        natsConnection_FlushTimeout(connection.value, kWaitMilliseconds) ==
            NATS_OK)
      ended.clear();
  }

  NatsHandle<natsConnection, natsConnection_Destroy> connection;
  NatsHandle<jsCtx, jsCtx_Destroy> jet_stream;
  std::mutex mutex;  // Guards the member below.
  std::vector<std::shared_ptr<natsSubscription>> ended;
};

StatusOr<Broker::Link*> Broker::Connect() {
  const std::scoped_lock lock(mutex_);
  if (link_ == nullptr) {
    NatsHandle<natsOptions, natsOptions_Destroy> options;
    RETURN_IF_ERROR(StatusOf(natsOptions_Create(&options.value)));
    RETURN_IF_ERROR(Configure(options_, options.value));
    const auto link = std::make_shared<Link>();
    RETURN_IF_ERROR(StatusOf(
        natsConnection_Connect(&link->connection.value, options.value)));
    jsOptions settings;
    jsOptions_Init(&settings);
    settings.Wait = kRequestMilliseconds;
    RETURN_IF_ERROR(StatusOf(natsConnection_JetStream(
        &link->jet_stream.value, link->connection.value, &settings)));
    link_ = link;
  }
  // What is sent meanwhile would be held, and arrive when it is stale.
  if (natsConnection_Status(link_->connection.value) !=
      NATS_CONN_STATUS_CONNECTED)
    return Unavailable("the broker: the connection is lost");
  return link_.get();
}

Status Broker::Declare(const Queue& queue, std::chrono::seconds lease) {
  ASSIGN_OR_RETURN(Link * link, Connect());
  const std::string subjects = Queue{queue.stream, "*"}.Subject();
  const char* subject_list = subjects.c_str();
  jsStreamConfig stream;
  jsStreamConfig_Init(&stream);
  stream.Name = queue.stream.c_str();
  stream.Subjects = &subject_list;
  stream.SubjectsLen = 1;
  stream.Retention = js_WorkQueuePolicy;
  stream.Storage = js_FileStorage;
  jsErrCode detail{};
  natsStatus code =
      js_AddStream(nullptr, link->jet_stream.value, &stream, nullptr, &detail);
  RETURN_IF_ERROR(StatusOf(code, detail));

  const std::string subject = queue.Subject();
  jsConsumerConfig consumer;
  jsConsumerConfig_Init(&consumer);
  consumer.Durable = queue.name.c_str();
  consumer.FilterSubject = subject.c_str();
  consumer.AckPolicy = js_AckExplicit;
  consumer.AckWait = std::chrono::nanoseconds(lease).count();
  // Giving up is for a worker to do, since it can say why.
  consumer.MaxDeliver = -1;
  consumer.MaxAckPending = queue.in_order ? 1 : -1;
  code = js_AddConsumer(nullptr, link->jet_stream.value, stream.Name, &consumer,
                        nullptr, &detail);
  return StatusOf(code, detail);
}

Status Broker::Purge(const std::string& stream) {
  ASSIGN_OR_RETURN(Link * link, Connect());
  const natsStatus code =
      js_PurgeStream(link->jet_stream.value, stream.c_str(), nullptr, nullptr);
  return code == NATS_NOT_FOUND ? OkStatus() : StatusOf(code);
}

StatusOr<uint64_t> Broker::Enqueue(const Queue& queue,
                                   const std::string& data) {
  ASSIGN_OR_RETURN(const int64_t most, MaxPayloadBytes());
  if (std::ssize(data) > most) {
    return ResourceExhausted(
        "a message of {} bytes is over the broker's max_payload ({})",
        data.size(), most);
  }
  ASSIGN_OR_RETURN(Link * link, Connect());
  NatsHandle<jsPubAck, jsPubAck_Destroy> receipt;
  jsErrCode detail{};
  const natsStatus code = js_Publish(
      &receipt.value, link->jet_stream.value, queue.Subject().c_str(),
      data.data(), static_cast<int>(data.size()), nullptr, &detail);
  RETURN_IF_ERROR(StatusOf(code, detail));
  return receipt.value->Sequence;
}

StatusOr<bool> Broker::Holds(const Queue& queue, uint64_t number) {
  ASSIGN_OR_RETURN(Link * link, Connect());
  NatsHandle<natsMsg, natsMsg_Destroy> message;
  const natsStatus code =
      js_GetMsg(&message.value, link->jet_stream.value, queue.stream.c_str(),
                number, nullptr, nullptr);
  if (code != NATS_NOT_FOUND) RETURN_IF_ERROR(StatusOf(code));
  return code == NATS_OK;
}

void Broker::Withdraw(const Queue& queue, uint64_t number) {
  const StatusOr<Link*> link = Connect();
  if (link.ok())
    js_DeleteMsg((*link)->jet_stream.value, queue.stream.c_str(), number,
                 nullptr, nullptr);
}

StatusOr<Subscription> Broker::Bind(const Queue& queue) {
  ASSIGN_OR_RETURN(Link * link, Connect());
  // A subscription that made its consumer would delete it on closing.
  jsSubOptions binding;
  jsSubOptions_Init(&binding);
  binding.Stream = queue.stream.c_str();
  binding.Consumer = queue.name.c_str();
  natsSubscription* subscription = nullptr;
  RETURN_IF_ERROR(StatusOf(js_PullSubscribe(
      &subscription, link->jet_stream.value, queue.Subject().c_str(),
      queue.name.c_str(), nullptr, &binding, nullptr)));
  return Subscription(link->Own(subscription), true);
}

Status Broker::Announce(const std::string& subject, const std::string& data) {
  ASSIGN_OR_RETURN(Link * link, Connect());
  return StatusOf(natsConnection_Publish(link->connection.value,
                                         subject.c_str(), data.data(),
                                         static_cast<int>(data.size())));
}

StatusOr<Subscription> Broker::Listen(const std::string& subject) {
  ASSIGN_OR_RETURN(Link * link, Connect());
  natsSubscription* subscription = nullptr;
  RETURN_IF_ERROR(StatusOf(natsConnection_SubscribeSync(
      &subscription, link->connection.value, subject.c_str())));
  return Subscription(link->Own(subscription), false);
}

StatusOr<std::string> Broker::Request(const std::string& subject,
                                      const std::string& data) {
  ASSIGN_OR_RETURN(Link * link, Connect());
  NatsHandle<natsMsg, natsMsg_Destroy> reply;
  RETURN_IF_ERROR(StatusOf(natsConnection_Request(
      &reply.value, link->connection.value, subject.c_str(), data.data(),
      static_cast<int>(data.size()), kRequestMilliseconds)));
  return std::string(natsMsg_GetData(reply.value),
                     static_cast<size_t>(natsMsg_GetDataLength(reply.value)));
}

StatusOr<int64_t> Broker::MaxPayloadBytes() {
  ASSIGN_OR_RETURN(Link * link, Connect());
  return natsConnection_GetMaxPayload(link->connection.value);
}

}  // namespace clharvest
