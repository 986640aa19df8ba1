// The CLI's only way to the data: gRPC, to a remote server or to one in this
// process. Local and remote use therefore cannot drift apart.
#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <vector>

#include "base/status.h"
#include "clharvest/v1/service.pb.h"
#include "cli/options.h"

namespace clharvest {

// Connects on first use. Not thread-safe.
class Client {
 public:
  template <typename Message>
  using Reader = std::function<void(const Message&)>;
  // Sends one batch and waits for its response.
  using AddBatch = std::function<StatusOr<v1::AddProgramsResponse>(
      const v1::AddProgramsRequest&)>;

  using SendImport = std::function<Status(const v1::ImportRequest&)>;

  // `options` must outlive the client.
  explicit Client(const Options& options);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

  StatusOr<v1::ListDevicesResponse> ListDevices(
      const v1::ListDevicesRequest& request);
  Status SelfTest(const v1::SelfTestRequest& request,
                  const Reader<v1::SelfTestLine>& read,
                  const std::stop_token& stop);
  // Sends a request's large data files ahead of it, and leaves their digests in
  // their place. A dry run sends nothing.
  Status PutData(const std::vector<v1::Fill::Data*>& files,
                 bool dry_run = false);

  // Makes one call, with as many batches as `body` sends.
  Status AddPrograms(const std::function<Status(const AddBatch&)>& body);
  Status Drive(const v1::DriveRequest& request,
               const Reader<v1::JobEvent>& read, const std::stop_token& stop);
  StatusOr<v1::ListJobsResponse> ListJobs();
  Status FollowJob(int64_t id, const Reader<v1::JobEvent>& read,
                   const std::stop_token& stop);
  StatusOr<v1::Job> CancelJob(int64_t id);
  // Makes one call, with as many messages as `body` sends.
  StatusOr<v1::ImportResponse> Import(
      const std::function<Status(const SendImport&)>& body,
      const std::stop_token& stop);
  StatusOr<v1::SetDeviceAliasResponse> SetDeviceAlias(
      const v1::SetDeviceAliasRequest& request);
  StatusOr<v1::GetResultResponse> GetResult(int64_t id);
  StatusOr<v1::CandidateVerdict> GetVerdict(int64_t id);
  Status GetRepro(const v1::GetReproRequest& request,
                  const Reader<v1::ReproPiece>& read,
                  const std::stop_token& stop);
  Status GetOutputs(const v1::GetReproRequest& request,
                    const Reader<v1::ReproPiece>& read,
                    const std::stop_token& stop);
  StatusOr<v1::GetKernelResponse> GetKernel(int64_t id);
  Status Query(const v1::QueryRequest& request,
               const Reader<v1::RowBatch>& read);
  Status Sql(const v1::SqlRequest& request, const Reader<v1::RowBatch>& read);
  StatusOr<v1::RemoveResponse> Remove(const v1::RemoveRequest& request);
  Status Backup(const Reader<v1::BackupPiece>& read,
                const std::stop_token& stop);

  StatusOr<v1::ListFeatureSpacesResponse> ListFeatureSpaces();
  Status QueryFeatures(const v1::QueryRequest& request,
                       const Reader<v1::RowBatch>& read,
                       const std::stop_token& stop);
  StatusOr<v1::CreateDatasetResponse> CreateDataset(
      const v1::CreateDatasetRequest& request);
  Status ExportDataset(const v1::ExportDatasetRequest& request,
                       const Reader<v1::RowBatch>& read);
  Status Compare(const v1::CompareRequest& request,
                 const Reader<v1::Comparison>& read,
                 const std::stop_token& stop);
  Status GetReport(const v1::GetReportRequest& request,
                   const Reader<v1::ReportPiece>& read,
                   const std::stop_token& stop);
  Status Check(const v1::CheckRequest& request,
               const Reader<v1::CheckEvent>& read, const std::stop_token& stop);
  Status Tune(const v1::TuneRequest& request, const Reader<v1::JobEvent>& read,
              const std::stop_token& stop);
  Status ExportTuning(int64_t job_id, const Reader<v1::ReportPiece>& read);

 private:
  class Link;

  std::unique_ptr<Link> link_;
};

}  // namespace clharvest
