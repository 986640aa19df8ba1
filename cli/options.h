// The values of the flags that several commands share. A flag of one command
// has its value in that command's file.
#pragma once

#include <string>
#include <vector>

#include "base/limits.h"
#include "clharvest/v1/service.pb.h"
#include "model/sources/source_reader.h"

namespace clharvest {

enum class Format { kTable, kCsv, kJsonLines };

struct Options {
  // For `capture`: the words after `--`.
  std::vector<std::string> application;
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

  // The commands that take paths.
  SourceOptions sources;
  // The commands that select kernels or devices, or run kernels.
  v1::DriveRequest drive;
  std::string launch_file;
  std::string hints_file;
  bool seed_given = false;
  std::vector<v1::Outcome> fail_on;
};

}  // namespace clharvest
