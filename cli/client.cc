#include "cli/client.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <algorithm>
#include <thread>

#include "base/address.h"
#include "base/digest.h"
#include "base/strings.h"
#include "base/threads/notice.h"
#include "base/threads/pause.h"
#include "clharvest/v1/service.grpc.pb.h"
#include "cli/output/terminal.h"
#include "cli/secrets.h"
#include "server/server.h"

namespace clharvest {

using Stub = v1::Clharvest::Stub;

class Client::Link {
 public:
  explicit Link(const Options& options) : options_(options) {}

  StatusOr<Stub*> Connect() {
    if (stub_ != nullptr) return stub_.get();
    grpc::ChannelArguments arguments;
    arguments.SetMaxReceiveMessageSize(-1);
    arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kClientKeepaliveMilliseconds);
    arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS,
                     kClientKeepaliveMilliseconds);
    arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
    // $http_proxy is meant for the web.
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    if (options_.server.empty()) {
      ASSIGN_OR_RETURN(server_, Server::Start({.database = options_.database,
                                               .workers = options_.workers,
                                               .limits = options_.limits,
                                               .notice = Say}));
    }
    if (server_ != nullptr) {
      stub_ = v1::Clharvest::NewStub(server_->InProcessChannel(arguments));
    } else {
      ASSIGN_OR_RETURN(const auto credentials, Credentials());
      stub_ = v1::Clharvest::NewStub(
          grpc::CreateCustomChannel(options_.server, credentials, arguments));
      wait_watch_ = std::jthread(
          [this](const std::stop_token& stop) { WatchWaits(stop); });
    }
    return stub_.get();
  }

  // After Connect().
  void Sign(grpc::ClientContext& context) const {
    if (!token_.empty())
      context.AddMetadata("authorization", "Bearer " + token_);
  }

  Status ToStatus(const grpc::Status& status) const {
    const Status converted(static_cast<absl::StatusCode>(status.error_code()),
                           status.error_message());
    return absl::IsUnavailable(converted) && server_ == nullptr
               ? Annotate(converted, "server " + options_.server)
               : converted;
  }

  template <typename Request, typename Response>
  StatusOr<Response> Unary(grpc::Status (Stub::*method)(grpc::ClientContext*,
                                                        const Request&,
                                                        Response*),
                           const Request& request) {
    ASSIGN_OR_RETURN(Stub * stub, Connect());
    grpc::ClientContext context;
    Sign(context);
    Response response;
    RETURN_IF_ERROR(ToStatus((stub->*method)(&context, request, &response)));
    return response;
  }

  template <typename Method, typename Request, typename Response>
  Status Stream(Method method, const Request& request,
                const Reader<Response>& read,
                const std::stop_token& stop = {}) {
    ASSIGN_OR_RETURN(Stub * stub, Connect());
    grpc::ClientContext context;
    Sign(context);
    const auto reader = (stub->*method)(&context, request);
    const std::stop_callback cancel(stop, [&] { context.TryCancel(); });
    Response response;
    while (reader->Read(&response)) read(response);
    return ToStatus(reader->Finish());
  }

 private:
  // Says what a remote server waits for, as a server in this process does
  // itself.
  void WatchWaits(const std::stop_token& stop) const {
    NoticeBoard board(
        [](const std::string& notice) { Say("server: " + notice); });
    while (Pause(NoticeBoard::kRepeatEvery, stop)) {
      grpc::ClientContext context;
      Sign(context);
      const std::stop_callback cancel(stop, [&] { context.TryCancel(); });
      v1::ListWaitsResponse waits;
      // The command's own call reports whatever is wrong with the server.
      if (!stub_->ListWaits(&context, {}, &waits).ok()) return;
      for (const std::string& notice : waits.notices()) board.Post(notice);
    }
  }

  StatusOr<std::shared_ptr<grpc::ChannelCredentials>> Credentials() {
    ASSIGN_OR_RETURN(const std::string filed,
                     ReadSecretFile(options_.token_file));
    token_ = Trim(options_.token_file.empty()
                      ? EnvironmentVariable("CLHARVEST_TOKEN")
                      : filed);
    if (std::ranges::any_of(token_, [](char c) { return c <= ' ' || c > '~'; }))
      return InvalidArgument("a token is one word of ASCII characters");
    if (options_.tls || !options_.tls_ca_file.empty()) {
      grpc::SslCredentialsOptions tls;
      ASSIGN_OR_RETURN(tls.pem_root_certs,
                       ReadSecretFile(options_.tls_ca_file));
      return grpc::SslCredentials(tls);
    }
    if (!token_.empty() && !IsLoopback(options_.server)) {
      return InvalidArgument(
          "a token is not sent to {} in the clear; give --tls or --tls-ca",
          options_.server);
    }
    return grpc::InsecureChannelCredentials();
  }

  const Options& options_;
  std::string token_;
  std::unique_ptr<Server> server_;
  std::unique_ptr<Stub> stub_;
  std::jthread wait_watch_;  // Last, since it uses the stub.
};

Client::Client(const Options& options)
    : link_(std::make_unique<Link>(options)) {}

Client::~Client() = default;

StatusOr<v1::ListDevicesResponse> Client::ListDevices(
    const v1::ListDevicesRequest& request) {
  return link_->Unary(&Stub::ListDevices, request);
}

Status Client::PutData(const std::vector<v1::Fill::Data*>& files,
                       bool dry_run) {
  constexpr size_t kPartBytes = size_t{1} << 20;
  size_t kept = 0;
  for (v1::Fill::Data* data : files) {
    if (kept + data->content().size() <= kPartBytes) {
      kept += data->content().size();
      continue;
    }
    const std::string content = std::exchange(*data->mutable_content(), {});
    data->set_sha256(Sha256(content));
    data->set_bytes(std::ssize(content));
    if (dry_run) continue;
    ASSIGN_OR_RETURN(Stub * stub, link_->Connect());
    grpc::ClientContext context;
    link_->Sign(context);
    v1::Fill::Data stored;
    const auto stream = stub->PutData(&context, &stored);
    v1::PutDataRequest part;
    part.set_sha256(data->sha256());
    for (size_t at = 0; at < content.size(); at += kPartBytes) {
      part.set_content(content.substr(at, kPartBytes));
      if (!stream->Write(part)) break;
    }
    stream->WritesDone();
    RETURN_IF_ERROR(link_->ToStatus(stream->Finish()));
  }
  return OkStatus();
}

Status Client::AddPrograms(const std::function<Status(const AddBatch&)>& body) {
  ASSIGN_OR_RETURN(Stub * stub, link_->Connect());
  grpc::ClientContext context;
  link_->Sign(context);
  const auto stream = stub->AddPrograms(&context);
  const Status status = body([&](const v1::AddProgramsRequest& request)
                                 -> StatusOr<v1::AddProgramsResponse> {
    v1::AddProgramsResponse response;
    v1::AddProgramsResponse part;
    const bool sent = stream->Write(request);
    while (sent && stream->Read(&part)) {
      response.mutable_programs()->MergeFrom(part.programs());
      if (!part.more()) return response;
    }
    return Unavailable("the server ended the call early");
  });
  stream->WritesDone();
  // The server's status says why it ended the call, if it did.
  RETURN_IF_ERROR(link_->ToStatus(stream->Finish()));
  return status;
}

Status Client::Drive(const v1::DriveRequest& request,
                     const Reader<v1::JobEvent>& read,
                     const std::stop_token& stop) {
  return link_->Stream(&Stub::Drive, request, read, stop);
}

StatusOr<v1::ListJobsResponse> Client::ListJobs() {
  return link_->Unary(&Stub::ListJobs, v1::ListJobsRequest());
}

Status Client::FollowJob(int64_t id, const Reader<v1::JobEvent>& read,
                         const std::stop_token& stop) {
  v1::FollowJobRequest request;
  request.set_id(id);
  return link_->Stream(&Stub::FollowJob, request, read, stop);
}

StatusOr<v1::Job> Client::CancelJob(int64_t id) {
  v1::CancelJobRequest request;
  request.set_id(id);
  return link_->Unary(&Stub::CancelJob, request);
}

StatusOr<v1::ImportResponse> Client::Import(
    const std::function<Status(const SendImport&)>& body,
    const std::stop_token& stop) {
  ASSIGN_OR_RETURN(Stub * stub, link_->Connect());
  grpc::ClientContext context;
  link_->Sign(context);
  v1::ImportResponse response;
  const auto stream = stub->Import(&context, &response);
  const std::stop_callback cancel(stop, [&] { context.TryCancel(); });
  const Status status = body([&](const v1::ImportRequest& request) {
    return stream->Write(request)
               ? OkStatus()
               : Unavailable("the server ended the call early");
  });
  stream->WritesDone();
  RETURN_IF_ERROR(link_->ToStatus(stream->Finish()));
  RETURN_IF_ERROR(status);
  return response;
}

StatusOr<v1::SetDeviceAliasResponse> Client::SetDeviceAlias(
    const v1::SetDeviceAliasRequest& request) {
  return link_->Unary(&Stub::SetDeviceAlias, request);
}

StatusOr<v1::GetResultResponse> Client::GetResult(int64_t id) {
  v1::GetResultRequest request;
  request.set_id(id);
  return link_->Unary(&Stub::GetResult, request);
}

StatusOr<v1::CandidateVerdict> Client::GetVerdict(int64_t id) {
  v1::GetVerdictRequest request;
  request.set_id(id);
  return link_->Unary(&Stub::GetVerdict, request);
}

Status Client::GetRepro(const v1::GetReproRequest& request,
                        const Reader<v1::ReproPiece>& read,
                        const std::stop_token& stop) {
  return link_->Stream(&Stub::GetRepro, request, read, stop);
}

Status Client::GetOutputs(const v1::GetReproRequest& request,
                          const Reader<v1::ReproPiece>& read,
                          const std::stop_token& stop) {
  return link_->Stream(&Stub::GetOutputs, request, read, stop);
}

StatusOr<v1::GetKernelResponse> Client::GetKernel(int64_t id) {
  v1::GetKernelRequest request;
  request.set_id(id);
  return link_->Unary(&Stub::GetKernel, request);
}

Status Client::Query(const v1::QueryRequest& request,
                     const Reader<v1::RowBatch>& read) {
  return link_->Stream(&Stub::Query, request, read);
}

Status Client::Sql(const v1::SqlRequest& request,
                   const Reader<v1::RowBatch>& read) {
  return link_->Stream(&Stub::Sql, request, read);
}

StatusOr<v1::RemoveResponse> Client::Remove(const v1::RemoveRequest& request) {
  return link_->Unary(&Stub::Remove, request);
}

Status Client::Backup(const Reader<v1::BackupPiece>& read,
                      const std::stop_token& stop) {
  return link_->Stream(&Stub::Backup, v1::BackupRequest(), read, stop);
}

StatusOr<v1::ListFeatureSpacesResponse> Client::ListFeatureSpaces() {
  return link_->Unary(&Stub::ListFeatureSpaces, v1::ListFeatureSpacesRequest());
}

Status Client::QueryFeatures(const v1::QueryRequest& request,
                             const Reader<v1::RowBatch>& read,
                             const std::stop_token& stop) {
  return link_->Stream(&Stub::QueryFeatures, request, read, stop);
}

StatusOr<v1::CreateDatasetResponse> Client::CreateDataset(
    const v1::CreateDatasetRequest& request) {
  return link_->Unary(&Stub::CreateDataset, request);
}

Status Client::ExportDataset(const v1::ExportDatasetRequest& request,
                             const Reader<v1::RowBatch>& read) {
  return link_->Stream(&Stub::ExportDataset, request, read);
}

Status Client::SelfTest(const v1::SelfTestRequest& request,
                        const Reader<v1::SelfTestLine>& read,
                        const std::stop_token& stop) {
  return link_->Stream(&Stub::SelfTest, request, read, stop);
}

Status Client::Compare(const v1::CompareRequest& request,
                       const Reader<v1::Comparison>& read,
                       const std::stop_token& stop) {
  return link_->Stream(&Stub::Compare, request, read, stop);
}

Status Client::GetReport(const v1::GetReportRequest& request,
                         const Reader<v1::ReportPiece>& read,
                         const std::stop_token& stop) {
  return link_->Stream(&Stub::GetReport, request, read, stop);
}

Status Client::Check(const v1::CheckRequest& request,
                     const Reader<v1::CheckEvent>& read,
                     const std::stop_token& stop) {
  return link_->Stream(&Stub::Check, request, read, stop);
}

Status Client::Tune(const v1::TuneRequest& request,
                    const Reader<v1::JobEvent>& read,
                    const std::stop_token& stop) {
  return link_->Stream(&Stub::Tune, request, read, stop);
}

Status Client::ExportTuning(int64_t job_id,
                            const Reader<v1::ReportPiece>& read) {
  v1::ExportTuningRequest request;
  request.set_job_id(job_id);
  return link_->Stream(&Stub::ExportTuning, request, read);
}

}  // namespace clharvest
