#include "server/fleet/fleet_data.h"

#include "base/threads/pause.h"
#include "clharvest/worker/fleet.pb.h"
#include "db/results/data_files.h"

namespace clharvest {
namespace {

constexpr const char* kDataSubject = "clharvest.data";
constexpr std::chrono::milliseconds kPauseBeforeAsking(500);
// Then the task is given back, since it may be that of a server which has gone
// for good, or the broker may not let this user ask.
constexpr int kMostTriesForAPiece = 12;

}  // namespace

Status ServePieces(Broker& broker, Store& store, const std::stop_token& stop) {
  ASSIGN_OR_RETURN(Subscription requests, broker.Listen(kDataSubject));
  while (!stop.stop_requested()) {
    ASSIGN_OR_RETURN(const std::optional<Delivery> delivery, requests.Next());
    worker::PieceRequest request;
    // The server may publish anywhere, so it answers only to an inbox.
    if (!delivery || !delivery->reply_subject().starts_with("_INBOX.") ||
        !request.ParseFromString(std::string(delivery->data())))
      continue;
    StatusOr<std::string> piece =
        StoredPieces(store)(request.sha256(), request.number());
    worker::PieceReply reply;
    reply.set_failure(MessageOf(piece.status()));
    if (piece.ok()) reply.set_content(*std::move(piece));
    RETURN_IF_ERROR(
        broker.Announce(delivery->reply_subject(), reply.SerializeAsString()));
  }
  return OkStatus();
}

PieceReader PiecesFromServer(Broker& broker, const std::stop_token& stop) {
  return [&broker, stop](const std::string& sha256,
                         int64_t number) -> StatusOr<std::string> {
    worker::PieceRequest request;
    request.set_sha256(sha256);
    request.set_number(number);
    for (int tries = 1;; ++tries) {
      const StatusOr<std::string> answer =
          broker.Request(kDataSubject, request.SerializeAsString());
      worker::PieceReply reply;
      if (answer.ok() && reply.ParseFromString(*answer)) {
        if (reply.failure().empty()) return std::move(*reply.mutable_content());
        return DataLoss("{}", reply.failure());
      }
      if (tries == kMostTriesForAPiece) {
        return FailedPrecondition(
            "the server does not send the launch's data; the broker must let "
            "this user publish to {}: {}",
            kDataSubject, MessageOf(answer.status()));
      }
      if (!Pause(kPauseBeforeAsking, stop))
        return Cancelled("the worker is stopping");
    }
  };
}

}  // namespace clharvest
