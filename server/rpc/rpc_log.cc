#include "server/rpc/rpc_log.h"

#include <google/protobuf/text_format.h>
#include <grpcpp/server_builder.h>
#include <grpcpp/server_context.h>
#include <grpcpp/support/server_interceptor.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <atomic>

#include "base/io/text_encoding.h"
#include "base/status.h"
#include "base/strings.h"

namespace clharvest {
namespace {

using grpc::experimental::InterceptionHookPoints;
using grpc::experimental::ServerInterceptorFactoryInterface;

std::string OneLine(const std::string& text) {
  constexpr int64_t kLineBytes = 600;
  return ReplaceAll(BoundedLog(Trim(text), kLineBytes), "\n", " ");
}

std::string Describe(const google::protobuf::Message& request) {
  google::protobuf::TextFormat::Printer printer;
  printer.SetSingleLineMode(true);
  printer.SetUseShortRepeatedPrimitives(true);
  printer.SetTruncateStringFieldLongerThan(100);
  std::string text;
  printer.PrintToString(request, &text);
  return OneLine(text);
}

class CallLog : public grpc::experimental::Interceptor {
 public:
  CallLog(spdlog::logger& logger, int64_t number,
          grpc::experimental::ServerRpcInfo& call)
      : logger_(logger), number_(number), call_(call), method_(call.method()) {}

  void Intercept(grpc::experimental::InterceptorBatchMethods* batch) override {
    if (batch->QueryInterceptionHookPoint(
            InterceptionHookPoints::POST_RECV_MESSAGE) &&
        !announced_) {
      announced_ = true;
      // gRPC's own services may hand over raw bytes instead of a message.
      const void* request = method_.starts_with("/clharvest.")
                                ? batch->GetRecvMessage()
                                : nullptr;
      logger_.info(
          "#{} {} from {} {{{}}}", number_, method_,
          call_.server_context()->peer(),
          request == nullptr
              ? ""
              : Describe(
                    *static_cast<const google::protobuf::Message*>(request)));
    }
    if (batch->QueryInterceptionHookPoint(
            InterceptionHookPoints::PRE_SEND_STATUS)) {
      const grpc::Status status = batch->GetSendStatus();
      const std::chrono::duration<double, std::nano> duration =
          std::chrono::steady_clock::now() - start_;
      logger_.info("#{} {} {} in {}{}{}", number_, method_,
                   absl::StatusCodeToString(
                       static_cast<absl::StatusCode>(status.error_code())),
                   ReadableDuration(duration.count()), status.ok() ? "" : ": ",
                   OneLine(status.error_message()));
    }
    batch->Proceed();
  }

 private:
  spdlog::logger& logger_;
  int64_t number_;
  grpc::experimental::ServerRpcInfo& call_;
  std::string method_;
  std::chrono::steady_clock::time_point start_ =
      std::chrono::steady_clock::now();
  bool announced_ = false;
};

class CallLogFactory : public ServerInterceptorFactoryInterface {
 public:
  CallLogFactory() {
    logger_.set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %v",
                        spdlog::pattern_time_type::utc);
  }

  // gRPC takes ownership.
  grpc::experimental::Interceptor* CreateServerInterceptor(
      grpc::experimental::ServerRpcInfo* call) override {
    return new CallLog(logger_, ++calls_, *call);
  }

 private:
  spdlog::logger logger_{"rpc",
                         std::make_shared<spdlog::sinks::stderr_sink_mt>()};
  std::atomic<int64_t> calls_ = 0;
};

}  // namespace

void LogEveryCall(grpc::ServerBuilder& builder) {
  std::vector<std::unique_ptr<ServerInterceptorFactoryInterface>> factories;
  factories.push_back(std::make_unique<CallLogFactory>());
  builder.experimental().SetInterceptorCreators(std::move(factories));
}

}  // namespace clharvest
