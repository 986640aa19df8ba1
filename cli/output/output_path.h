#pragma once

#include <fstream>
#include <string>

#include "base/status.h"

namespace clharvest {

// Every command that writes to a path of the user's calls this first. It fails
// if the path is an SQLite database, or has the name of one's log or journal,
// or is a kernel or header that exists.
Status CheckOutputPath(const std::string& path);

// A file that a call streams. It is opened for the first piece, so that a call
// that is refused does not cost the file's last content.
class OutputFile {
 public:
  explicit OutputFile(std::string path) : path_(std::move(path)) {}

  void Append(const std::string& piece);
  // The first failure to write, if there was one.
  const Status& status() const { return status_; }

 private:
  std::string path_;
  std::ofstream out_;
  Status status_;
};

}  // namespace clharvest
