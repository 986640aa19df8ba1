#include "server/rpc/rpc_handlers.h"

#include "base/io/text_encoding.h"
#include "clharvest/v1/service.grpc.pb.h"
#include "db/backup.h"
#include "db/datasets/dataset_export.h"
#include "db/jobs/resumable_jobs.h"
#include "db/kernels/kernels.h"
#include "db/queries/query.h"
#include "db/removal.h"
#include "db/results/device_aliases.h"
#include "db/results/results.h"
#include "db/results/verdicts.h"
#include "model/program/build_options.h"
#include "model/program/program.h"
#include "server/datasets/create_call.h"
#include "server/driving/drive_job.h"
#include "server/feature_spaces.h"
#include "server/intake.h"
#include "server/jobs/stored_jobs.h"
#include "server/judging/check_call.h"
#include "server/judging/comparison.h"
#include "server/report/report.h"
#include "server/rpc/call_gate.h"
#include "server/rpc/import_call.h"
#include "server/rpc/put_data_call.h"
#include "server/rpc/repro_calls.h"
#include "server/rpc/sent_files.h"
#include "server/self_test/self_test.h"
#include "server/tuning/t4_file.h"
#include "server/tuning/tune_call.h"

namespace clharvest {
namespace {

using grpc::ServerContext;
using grpc::ServerWriter;

template <typename Message>
std::function<Status(const Message&)> SenderTo(ServerWriter<Message>& writer) {
  return [&](const Message& message) {
    return writer.Write(message) ? OkStatus()
                                 : Cancelled("the client has gone");
  };
}

// Returns false after the client's last message.
template <typename Message>
class Receiver {
 public:
  Receiver(const Resources& resources, const ServerContext& context,
           grpc::ServerReader<Message>& reader)
      : is_in_process_(resources.port() == 0),
        context_(context),
        reader_(reader) {}
  Receiver(const Receiver&) = delete;
  Receiver& operator=(const Receiver&) = delete;

  // gRPC's channel within a process never ends a write that is not read, even
  // once the call has ended.
  ~Receiver() {
    for (Message unread; is_in_process_ && reader_.Read(&unread);) {
    }
  }

  StatusOr<bool> operator()(Message& message) const {
    if (reader_.Read(&message)) return true;
    if (context_.IsCancelled()) return Cancelled("the client has gone");
    return false;
  }

 private:
  bool is_in_process_;
  const ServerContext& context_;
  grpc::ServerReader<Message>& reader_;
};

RowSink SinkFor(ServerWriter<v1::RowBatch>& writer, std::stop_source& stop) {
  return {SenderTo(writer), [&] { return stop.stop_requested(); }};
}

EventSink SinkFor(ServerWriter<v1::JobEvent>& writer) {
  return [&](const v1::JobEvent& event) { return writer.Write(event); };
}

JobMode ModeOf(const v1::DriveRequest& request) {
  if (request.dry_run()) return JobMode::kDryRun;
  return request.detach() ? JobMode::kDetached : JobMode::kAttached;
}

// In parts, where that keeps it within what gRPC clients accept by default.
void SendAdded(const v1::AddProgramsResponse& whole,
               grpc::ServerReaderWriter<v1::AddProgramsResponse,
                                        v1::AddProgramsRequest>& stream) {
  constexpr size_t kDefaultReceiveBytes = size_t{4} << 20;
  // At most this much frames an entry, or says that there is more.
  constexpr size_t kFramingBytes = 8;
  v1::AddProgramsResponse part;
  size_t bytes = kFramingBytes;
  for (const v1::AddedProgram& program : whole.programs()) {
    const size_t entry = program.ByteSizeLong() + kFramingBytes;
    if (bytes + entry > kDefaultReceiveBytes && !part.programs().empty()) {
      part.set_more(true);
      stream.Write(std::exchange(part, {}));
      bytes = kFramingBytes;
    }
    bytes += entry;
    *part.add_programs() = program;
  }
  stream.Write(part);
}

// Fails, as the first program does, unless one of them can be stored.
Status CheckAnyAcceptable(const v1::SubmitRequest& request,
                          const Limits& limits) {
  Status first;
  for (const v1::Program& program : request.programs()) {
    Status status = CanonicalProgram(program, limits).status();
    status.Update(CheckBuildOptions(program.build_options(),
                                    limits.allowed.build_options));
    if (status.ok()) return OkStatus();
    first.Update(Annotate(status, "the first program is rejected"));
  }
  return first.ok() ? InvalidArgument("the request holds no program") : first;
}

class Handlers final : public v1::Clharvest::Service {
 public:
  explicit Handlers(Resources& resources)
      : resources_(resources), gate_(resources) {}

  grpc::Status ListDevices(ServerContext* context,
                           const v1::ListDevicesRequest* request,
                           v1::ListDevicesResponse* response) override {
    return gate_.Handle(
        context, Access::kRead, [&](std::stop_source& stop) -> Status {
          ASSIGN_OR_RETURN(const DeviceCatalog catalog,
                           resources_.JobDevices(stop.get_token()));
          response->mutable_warnings()->Add(catalog.warnings.begin(),
                                            catalog.warnings.end());
          response->mutable_advice()->Add(catalog.advice.begin(),
                                          catalog.advice.end());
          if (request->devices().empty()) {
            response->mutable_devices()->Add(catalog.devices.begin(),
                                             catalog.devices.end());
            return OkStatus();
          }
          ASSIGN_OR_RETURN(
              const std::vector<SelectedDevice> selected,
              SelectDevices(catalog.devices, {request->devices().begin(),
                                              request->devices().end()}));
          for (const SelectedDevice& entry : selected) {
            if (resources_.fleet() != nullptr) {
              *response->add_devices() = entry.device;
              continue;
            }
            for (const int index : entry.indices)
              *response->add_devices() =
                  catalog.devices.at(static_cast<size_t>(index));
          }
          return OkStatus();
        });
  }

  grpc::Status SelfTest(ServerContext* context,
                        const v1::SelfTestRequest* request,
                        ServerWriter<v1::SelfTestLine>* writer) override {
    return gate_.Handle(context, Access::kWrite, [&](std::stop_source& stop) {
      return RunSelfTest(resources_, *request, SenderTo(*writer),
                         stop.get_token());
    });
  }

  grpc::Status ReadSources(
      ServerContext* context, const v1::ReadSourcesRequest* request,
      ServerWriter<v1::ReadSourcesResponse>* writer) override {
    return gate_.Handle(context, Access::kWrite,
                        [&](std::stop_source& /*stop*/) {
                          return ReadSentSources(*request, resources_.limits(),
                                                 SenderTo(*writer));
                        });
  }

  grpc::Status ReadLaunch(ServerContext* context,
                          const v1::ReadLaunchRequest* request,
                          v1::ReadLaunchResponse* response) override {
    return gate_.Handle(
        context, Access::kWrite, [&](std::stop_source& /*stop*/) -> Status {
          ASSIGN_OR_RETURN(*response,
                           ReadSentLaunch(*request, resources_.limits()));
          return OkStatus();
        });
  }

  grpc::Status PutData(ServerContext* context,
                       grpc::ServerReader<v1::PutDataRequest>* reader,
                       v1::Fill::Data* response) override {
    return gate_.Handle(
        context, Access::kWrite, [&](std::stop_source& /*stop*/) -> Status {
          const Receiver receive(resources_, *context, *reader);
          ASSIGN_OR_RETURN(*response,
                           RunPutData(resources_, std::cref(receive)));
          return OkStatus();
        });
  }

  grpc::Status AddPrograms(
      ServerContext* context,
      grpc::ServerReaderWriter<v1::AddProgramsResponse, v1::AddProgramsRequest>*
          stream) override {
    return gate_.Handle(
        context, Access::kWrite, [&](std::stop_source& stop) -> Status {
          v1::AddProgramsRequest request;
          if (!stream->Read(&request)) return OkStatus();
          ASSIGN_OR_RETURN(Store * store, resources_.OpenStore(true));
          Intake intake(resources_, *store);
          do {
            const auto response =
                intake.Add(request.programs(), stop.get_token());
            if (!response.ok()) return intake.Finish(response.status());
            SendAdded(*response, *stream);
          } while (stream->Read(&request));
          return intake.Finish(context->IsCancelled()
                                   ? Cancelled("the client has gone")
                                   : OkStatus());
        });
  }

  grpc::Status Drive(ServerContext* context, const v1::DriveRequest* request,
                     ServerWriter<v1::JobEvent>* writer) override {
    return gate_.Handle(
        context, request->dry_run() ? Access::kRead : Access::kWrite,
        [&](std::stop_source& stop) -> Status {
          ASSIGN_OR_RETURN(Store * store, resources_.OpenStore(false));
          ASSIGN_OR_RETURN(const JobSetup setup,
                           SetUpJob(resources_, request->settings(),
                                    stop.get_token(), request->dry_run()));
          return RunJob(MakeDriveJob(resources_, *store, setup, *request),
                        ModeOf(*request), SinkFor(*writer), stop);
        });
  }

  grpc::Status Submit(ServerContext* context, const v1::SubmitRequest* request,
                      ServerWriter<v1::JobEvent>* writer) override {
    return gate_.Handle(
        context, Access::kWrite, [&](std::stop_source& stop) -> Status {
          RETURN_IF_ERROR(CheckAnyAcceptable(*request, resources_.limits()));
          ASSIGN_OR_RETURN(
              const JobSetup setup,
              SetUpJob(resources_, request->settings(), stop.get_token()));
          ASSIGN_OR_RETURN(Store * store, resources_.OpenStore(true));
          Intake intake(resources_, *store);
          const auto added = intake.Add(request->programs(), stop.get_token());
          RETURN_IF_ERROR(intake.Finish(added.status()));

          v1::DriveRequest drive;
          drive.set_include_stored(true);
          drive.set_detach(request->detach());
          for (const v1::AddedProgram& program : added->programs()) {
            v1::JobEvent event;
            *event.mutable_added() = program;
            writer->Write(event);
            for (const v1::Kernel& kernel : program.kernels()) {
              drive.mutable_selection()->add_kernel_ids(kernel.id());
            }
          }
          // An empty selection would mean every stored kernel.
          if (drive.selection().kernel_ids().empty()) {
            return InvalidArgument("the first program is rejected: {}",
                                   added->programs(0).rejection());
          }
          return RunJob(MakeDriveJob(resources_, *store, setup, drive),
                        ModeOf(drive), SinkFor(*writer), stop);
        });
  }

  grpc::Status ListJobs(ServerContext* context,
                        const v1::ListJobsRequest* /*request*/,
                        v1::ListJobsResponse* response) override {
    return WithStore(context, &Store::Read, [&](Connection& db) {
      *response = clharvest::ListJobs(db);
      return OkStatus();
    });
  }

  grpc::Status FollowJob(ServerContext* context,
                         const v1::FollowJobRequest* request,
                         ServerWriter<v1::JobEvent>* writer) override {
    return gate_.Handle(
        context, Access::kRead, [&](std::stop_source& stop) -> Status {
          ASSIGN_OR_RETURN(Store * store, resources_.OpenStore(false));
          return clharvest::FollowJob(*store, request->id(), SinkFor(*writer),
                                      stop.get_token());
        });
  }

  grpc::Status CancelJob(ServerContext* context,
                         const v1::CancelJobRequest* request,
                         v1::Job* response) override {
    return WithStore(context, &Store::Write, [&](Connection& db) -> Status {
      ASSIGN_OR_RETURN(*response, clharvest::CancelJob(db, request->id()));
      return OkStatus();
    });
  }

  grpc::Status Import(ServerContext* context,
                      grpc::ServerReader<v1::ImportRequest>* reader,
                      v1::ImportResponse* response) override {
    return gate_.Handle(
        context, Access::kWrite, [&](std::stop_source& stop) -> Status {
          const Receiver receive(resources_, *context, *reader);
          ASSIGN_OR_RETURN(*response, RunImport(resources_, std::cref(receive),
                                                stop.get_token()));
          return OkStatus();
        });
  }

  grpc::Status SetDeviceAlias(ServerContext* context,
                              const v1::SetDeviceAliasRequest* request,
                              v1::SetDeviceAliasResponse* response) override {
    return WithStore(context, &Store::Write, [&](Connection& db) -> Status {
      ASSIGN_OR_RETURN(*response, clharvest::SetDeviceAlias(db, *request));
      return OkStatus();
    });
  }

  grpc::Status GetResult(ServerContext* context,
                         const v1::GetResultRequest* request,
                         v1::GetResultResponse* response) override {
    return WithStore(context, &Store::Read, [&](Connection& db) -> Status {
      ASSIGN_OR_RETURN(*response, LoadResultDetails(db, request->id()));
      return OkStatus();
    });
  }

  grpc::Status GetVerdict(ServerContext* context,
                          const v1::GetVerdictRequest* request,
                          v1::CandidateVerdict* response) override {
    return WithStore(context, &Store::Read, [&](Connection& db) -> Status {
      if (!HasVerdict(db, request->id()))
        return NotFound("there is no verdict {}", request->id());
      *response = LoadVerdict(db, request->id());
      return OkStatus();
    });
  }

  grpc::Status GetRepro(ServerContext* context,
                        const v1::GetReproRequest* request,
                        ServerWriter<v1::ReproPiece>* writer) override {
    return gate_.Handle(
        context, Access::kRead, [&](std::stop_source& /*stop*/) {
          return RunGetRepro(resources_, *request, SenderTo(*writer));
        });
  }

  grpc::Status GetOutputs(ServerContext* context,
                          const v1::GetReproRequest* request,
                          ServerWriter<v1::ReproPiece>* writer) override {
    return gate_.Handle(context, Access::kWrite, [&](std::stop_source& stop) {
      return RunGetOutputs(resources_, request->result_id(), SenderTo(*writer),
                           stop.get_token());
    });
  }

  grpc::Status GetKernel(ServerContext* context,
                         const v1::GetKernelRequest* request,
                         v1::GetKernelResponse* response) override {
    return WithStore(context, &Store::Read, [&](Connection& db) -> Status {
      ASSIGN_OR_RETURN(*response, LoadKernelDetails(db, request->id()));
      for (v1::Result& result : LoadLatestResults(db, request->id())) {
        *response->add_results() = std::move(result);
      }
      return OkStatus();
    });
  }

  grpc::Status Query(ServerContext* context, const v1::QueryRequest* request,
                     ServerWriter<v1::RowBatch>* writer) override {
    return gate_.Handle(
        context, Access::kRead, [&](std::stop_source& stop) -> Status {
          ASSIGN_OR_RETURN(Store * store, resources_.OpenStore(false));
          return store->Read([&](Connection& db) {
            return StreamQuery(db, *request, SinkFor(*writer, stop));
          });
        });
  }

  grpc::Status Sql(ServerContext* context, const v1::SqlRequest* request,
                   ServerWriter<v1::RowBatch>* writer) override {
    return gate_.Handle(
        context, Access::kRead, [&](std::stop_source& stop) -> Status {
          ASSIGN_OR_RETURN(Store * store, resources_.OpenStore(false));
          return store->ReadApart([&](Connection& db) {
            return StreamClientSql(db, request->statement(),
                                   resources_.limits(), SinkFor(*writer, stop));
          });
        });
  }

  grpc::Status Remove(ServerContext* context, const v1::RemoveRequest* request,
                      v1::RemoveResponse* response) override {
    return gate_.Handle(
        context, Access::kWrite, [&](std::stop_source& /*stop*/) -> Status {
          ASSIGN_OR_RETURN(Store * store, resources_.OpenStore(false));
          ASSIGN_OR_RETURN(*response, clharvest::Remove(*store, *request));
          return OkStatus();
        });
  }

  grpc::Status Backup(ServerContext* context,
                      const v1::BackupRequest* /*request*/,
                      ServerWriter<v1::BackupPiece>* writer) override {
    return gate_.Handle(
        context, Access::kRead, [&](std::stop_source& /*stop*/) -> Status {
          ASSIGN_OR_RETURN(Store * store, resources_.OpenStore(false));
          return StreamBackup(*store, [&](std::string_view bytes) {
            v1::BackupPiece piece;
            piece.set_content(bytes.data(), bytes.size());
            return SenderTo(*writer)(piece);
          });
        });
  }

  grpc::Status ListWaits(ServerContext* context,
                         const v1::ListWaitsRequest* /*request*/,
                         v1::ListWaitsResponse* response) override {
    return gate_.Handle(
        context, Access::kRead, [&](std::stop_source& /*stop*/) {
          for (const std::string& notice : resources_.waits().Current())
            response->add_notices(ToValidUtf8(notice));
          return OkStatus();
        });
  }

  grpc::Status ListFeatureSpaces(
      ServerContext* context, const v1::ListFeatureSpacesRequest* /*request*/,
      v1::ListFeatureSpacesResponse* response) override {
    return gate_.Handle(context, Access::kRead,
                        [&](std::stop_source& /*stop*/) {
                          *response = clharvest::ListFeatureSpaces();
                          return OkStatus();
                        });
  }

  grpc::Status QueryFeatures(ServerContext* context,
                             const v1::QueryRequest* request,
                             ServerWriter<v1::RowBatch>* writer) override {
    return gate_.Handle(
        context, Access::kRead, [&](std::stop_source& stop) -> Status {
          ASSIGN_OR_RETURN(Store * store, resources_.OpenStore(false));
          return clharvest::QueryFeatures(
              resources_, *store, *request,
              gate_.Authorize(*context, Access::kWrite), SinkFor(*writer, stop),
              stop.get_token());
        });
  }

  grpc::Status CreateDataset(ServerContext* context,
                             const v1::CreateDatasetRequest* request,
                             v1::CreateDatasetResponse* response) override {
    return gate_.Handle(
        context, Access::kWrite, [&](std::stop_source& stop) -> Status {
          ASSIGN_OR_RETURN(*response, RunCreateDataset(resources_, *request,
                                                       stop.get_token()));
          return OkStatus();
        });
  }

  grpc::Status ExportDataset(ServerContext* context,
                             const v1::ExportDatasetRequest* request,
                             ServerWriter<v1::RowBatch>* writer) override {
    return gate_.Handle(
        context, Access::kRead, [&](std::stop_source& stop) -> Status {
          ASSIGN_OR_RETURN(Store * store, resources_.OpenStore(false));
          return store->ReadApart([&](Connection& db) {
            return clharvest::ExportDataset(db, *request,
                                            SinkFor(*writer, stop));
          });
        });
  }

  grpc::Status Compare(ServerContext* context,
                       const v1::CompareRequest* request,
                       ServerWriter<v1::Comparison>* writer) override {
    return gate_.Handle(
        context, Access::kRead, [&](std::stop_source& stop) -> Status {
          ASSIGN_OR_RETURN(Store * store, resources_.OpenStore(false));
          return RunComparison(resources_, *store, *request, SenderTo(*writer),
                               stop.get_token());
        });
  }

  grpc::Status GetReport(ServerContext* context,
                         const v1::GetReportRequest* request,
                         ServerWriter<v1::ReportPiece>* writer) override {
    return gate_.Handle(
        context, Access::kRead, [&](std::stop_source& stop) -> Status {
          ASSIGN_OR_RETURN(Store * store, resources_.OpenStore(false));
          return store->ReadApart([&](Connection& db) {
            return WriteReport(db, *request, SenderTo(*writer),
                               stop.get_token());
          });
        });
  }

  grpc::Status Check(ServerContext* context, const v1::CheckRequest* request,
                     ServerWriter<v1::CheckEvent>* writer) override {
    return gate_.Handle(context, Access::kWrite, [&](std::stop_source& stop) {
      return RunCheck(resources_, *request, SenderTo(*writer), stop);
    });
  }

  grpc::Status Tune(ServerContext* context, const v1::TuneRequest* request,
                    ServerWriter<v1::JobEvent>* writer) override {
    return gate_.Handle(context, Access::kWrite, [&](std::stop_source& stop) {
      return RunTune(resources_, *request, SinkFor(*writer), stop);
    });
  }

  grpc::Status ExportTuning(ServerContext* context,
                            const v1::ExportTuningRequest* request,
                            ServerWriter<v1::ReportPiece>* writer) override {
    return WithStore(context, &Store::Read, [&](Connection& db) {
      return WriteT4File(db, request->job_id(), SenderTo(*writer));
    });
  }

 private:
  // A call that is one transaction on a database that exists.
  grpc::Status WithStore(ServerContext* context,
                         Status (Store::*transaction)(const Store::Body&),
                         const Store::Body& body) {
    return gate_.Handle(
        context, transaction == &Store::Write ? Access::kWrite : Access::kRead,
        [&](std::stop_source& /*stop*/) -> Status {
          ASSIGN_OR_RETURN(Store * store, resources_.OpenStore(false));
          return (store->*transaction)(body);
        });
  }

  Resources& resources_;
  CallGate gate_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeRpcHandlers(Resources& resources) {
  return std::make_unique<Handlers>(resources);
}

}  // namespace clharvest
