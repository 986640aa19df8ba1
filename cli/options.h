// The command line, parsed.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/limits.h"
#include "clharvest/v1/service.pb.h"
#include "model/sources/source_reader.h"

namespace clharvest {

enum class Format { kTable, kCsv, kJsonLines };

struct CldriveOptions {
  int64_t gsize = 1024;
  int64_t lsize = 128;
  int64_t runs = 30;
  bool clinfo = false;
  std::string output_format = "csv";
};

struct Options {
  // Every command.
  std::string database;
  bool database_given = false;
  std::string server;  // If empty, the service runs in this process.
  bool tls = false;
  std::string tls_ca_file;
  std::string token_file;
  Format format = Format::kTable;
  bool format_given = false;
  Limits limits;
  int workers = 1;

  // add, run
  SourceOptions sources;
  // drive, run; devices uses the selectors.
  v1::DriveRequest drive;
  std::string launch_file;
  bool seed_given = false;
  std::vector<v1::Outcome> fail_on;
  // jobs
  std::optional<int64_t> job_to_follow;
  std::optional<int64_t> job_to_cancel;
  // import; its paths and -I are in `sources`.
  v1::ImportOptions import;
  std::vector<std::string> srcs;
  // alias
  v1::SetDeviceAliasRequest alias;
  bool remove_alias = false;
  // query, features

  v1::QueryRequest query;
  // sql
  std::vector<std::string> statement;
  // dataset; its selection is in `drive`.
  v1::CreateDatasetRequest create_dataset;
  v1::ExportDatasetRequest export_dataset;
  // compare, check; their sources and settings are above.
  v1::CompareRequest compare;
  bool only_differences = false;
  v1::CheckRequest check;
  std::string reference;
  std::string candidate_launch_file;
  bool strict = false;  // A difference is a failure.
  // cldrive
  CldriveOptions cldrive;
  // show, repro, report, backup
  std::optional<int64_t> result_id;
  std::optional<int64_t> kernel_id;
  std::string output;
  // remove
  v1::RemoveRequest remove;
  bool yes = false;
  // serve
  std::string listen = "127.0.0.1:50051";
  bool insecure = false;
  bool log_rpc = false;
  bool until_stdin_closes = false;
  std::string certificate_file;
  std::string key_file;
  std::string tokens_file;
  bool weak_confinement = false;
  // serve, worker
  std::string nats_url;
  std::string nats_ca_file;
  std::string hostname;
};

}  // namespace clharvest
