#include "model/launch/launch_data.h"

#include <algorithm>
#include <type_traits>

#include "base/digest.h"

namespace clharvest {
namespace {

// `argument` is an ArgumentPlan or an ArgumentSpec.
template <typename Argument>
void AddDataOfArgument(Argument& argument,
                       std::vector<v1::Fill::Data*>& found) {
  std::vector lists = {argument.mutable_fills(),
                       argument.mutable_other_fills()};
  if constexpr (std::is_same_v<Argument, v1::ArgumentSpec>)
    lists.push_back(argument.mutable_value());
  for (auto* fills : lists) {
    for (v1::Fill& fill : *fills) {
      if (fill.has_data()) found.push_back(fill.mutable_data());
    }
  }
  if (argument.has_captured_output())
    found.push_back(argument.mutable_captured_output());
}

template <typename Launch>
void AddDataOfLaunch(Launch& launch, std::vector<v1::Fill::Data*>& found) {
  for (auto* list : {launch.mutable_arguments(), launch.mutable_buffers()}) {
    for (auto& argument : *list) AddDataOfArgument(argument, found);
  }
  for (Launch& step : *launch.mutable_steps()) AddDataOfLaunch(step, found);
}

}  // namespace

std::vector<v1::Fill::Data*> DataOf(v1::LaunchSpec& launch) {
  std::vector<v1::Fill::Data*> found;
  AddDataOfLaunch(launch, found);
  return found;
}

std::vector<v1::Fill::Data*> DataOf(v1::LaunchPlan& plan) {
  std::vector<v1::Fill::Data*> found;
  AddDataOfLaunch(plan, found);
  return found;
}

std::vector<v1::Fill::Data*> DataOf(worker::Workload& workload) {
  std::vector<v1::Fill::Data*> found;
  for (worker::Workload::Buffer& buffer : *workload.mutable_buffers())
    AddDataOfArgument(*buffer.mutable_content(), found);
  for (worker::Workload::Step& step : *workload.mutable_steps()) {
    for (worker::Workload::Argument& argument : *step.mutable_arguments()) {
      if (argument.has_own()) AddDataOfArgument(*argument.mutable_own(), found);
    }
  }
  return found;
}

int64_t DataBytes(const v1::Fill::Data& data) {
  return data.content().empty() ? data.bytes() : std::ssize(data.content());
}

std::string_view DataContent(const v1::Fill::Data& data,
                             const DataFiles* files) {
  if (data.content().empty() && files != nullptr &&
      files->contains(data.sha256()))
    return files->at(data.sha256());
  return data.content();
}

Status ReadPieces(const std::string& sha256, int64_t bytes,
                  const PieceReader& read,
                  const std::function<Status(std::string)>& take) {
  Digest digest;
  for (int64_t number = 0; number * kDataPieceBytes < bytes; ++number) {
    ASSIGN_OR_RETURN(std::string piece, read(sha256, number));
    digest.Add(piece);
    RETURN_IF_ERROR(take(std::move(piece)));
  }
  return digest.Finish() == sha256
             ? OkStatus()
             : DataLoss("the data file with SHA-256 {} is damaged", sha256);
}

StatusOr<DataFiles> ReadDataFiles(const DataLengths& lengths,
                                  const PieceReader& read) {
  DataFiles files;
  for (const auto& [sha256, bytes] : lengths) {
    std::string& content = files[sha256];
    RETURN_IF_ERROR(
        ReadPieces(sha256, bytes, read, [&](const std::string& piece) {
          content += piece;
          return OkStatus();
        }));
  }
  return files;
}

void AcceptPiece(const worker::DataPiece& piece, DataFiles& files) {
  if (piece.sha256().empty()) {
    std::erase_if(files, [&](const auto& file) {
      return std::count(piece.keep().begin(), piece.keep().end(), file.first) ==
             0;
    });
    return;
  }
  std::string& content = files[piece.sha256()];
  content.reserve(static_cast<size_t>(piece.bytes()));
  content += piece.content();
}

bool RestoreDataContent(v1::LaunchSpec launch, v1::LaunchPlan& plan) {
  const std::vector<v1::Fill::Data*> files = DataOf(launch);
  for (v1::Fill::Data* data : DataOf(plan)) {
    const auto file =
        std::ranges::find(files, data->sha256(), &v1::Fill::Data::sha256);
    if (file == files.end()) return false;
    data->set_content((*file)->content());
    data->set_bytes((*file)->bytes());
  }
  return true;
}

}  // namespace clharvest
