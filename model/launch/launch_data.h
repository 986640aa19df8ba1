// The data files that a launch refers to.
//
// A stored message names each file by its digest alone. A message that is in
// use has a small file's content too. Of a large file it has only the length,
// and the content travels apart from it, in pieces.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "clharvest/v1/launch.pb.h"
#include "clharvest/worker/workload.pb.h"

namespace clharvest {

// Devices take no larger value as an argument, so values are never apart.
inline constexpr int64_t kLargestInlineBytes = 8 << 10;
// Databases hold pieces of this size, so it must never change. One fits in a
// message of a broker with its default settings.
inline constexpr int64_t kDataPieceBytes = 256 << 10;

// The content of large files, by digest.
using DataFiles = std::map<std::string, std::string>;
// The lengths of large files, by digest.
using DataLengths = std::map<std::string, int64_t>;
// Returns one piece of a large file. Pieces count from 0.
using PieceReader =
    std::function<StatusOr<std::string>(const std::string& sha256, int64_t)>;

// These return pointers to the data files within a message.
std::vector<v1::Fill::Data*> DataOf(v1::LaunchSpec& launch);
std::vector<v1::Fill::Data*> DataOf(v1::LaunchPlan& plan);
std::vector<v1::Fill::Data*> DataOf(worker::Workload& workload);

int64_t DataBytes(const v1::Fill::Data& data);

// Returns an empty view if the file is large and not among `files`.
std::string_view DataContent(const v1::Fill::Data& data,
                             const DataFiles* files);

template <typename Launch>
DataLengths LargeFilesOf(Launch launch) {
  DataLengths lengths;
  for (const v1::Fill::Data* data : DataOf(launch)) {
    if (data->bytes() > 0) lengths[data->sha256()] = data->bytes();
  }
  return lengths;
}

// Gives `take` each piece of a file in turn. It fails at the end unless they
// have the file's digest.
Status ReadPieces(const std::string& sha256, int64_t bytes,
                  const PieceReader& read,
                  const std::function<Status(std::string)>& take);

StatusOr<DataFiles> ReadDataFiles(const DataLengths& lengths,
                                  const PieceReader& read);

// The worker's side of the messages in which large files come.
void AcceptPiece(const worker::DataPiece& piece, DataFiles& files);

// Leaves only the digests of the data files, as they are stored.
template <typename Launch>
void DropDataContent(Launch& launch) {
  for (v1::Fill::Data* data : DataOf(launch)) {
    data->clear_content();
    data->clear_bytes();
  }
}

// Undoes that for a plan, from `launch`, the spec that it was made for. Returns
// false if `launch` lacks one of the files.
bool RestoreDataContent(v1::LaunchSpec launch, v1::LaunchPlan& plan);

}  // namespace clharvest
