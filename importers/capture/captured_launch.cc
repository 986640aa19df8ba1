#include "importers/capture/captured_launch.h"

#include <absl/strings/escaping.h>

#include <map>

#include "model/launch/image_format.h"

namespace clharvest {
namespace {

v1::Sampler SamplerOfSnapshot(const nlohmann::json& given) {
  // By cl_addressing_mode.
  static const std::map<int, v1::Sampler::Addressing> modes = {
      {0x1130, v1::Sampler::NONE},
      {0x1131, v1::Sampler::CLAMP_TO_EDGE},
      {0x1132, v1::Sampler::CLAMP},
      {0x1133, v1::Sampler::REPEAT},
      {0x1134, v1::Sampler::MIRRORED_REPEAT}};
  constexpr int kLinearFilter = 0x1141;
  v1::Sampler sampler;
  sampler.set_normalized(given.at("normalized"));
  sampler.set_addressing(modes.at(given.at("addressing")));
  sampler.set_linear(given.at("filter") == kLinearFilter);
  return sampler;
}

// `buffer` is as in a snapshot.
Status GiveContent(const nlohmann::json& buffer, const CapturedData& data,
                   v1::ArgumentSpec& spec) {
  ASSIGN_OR_RETURN(*spec.add_fills()->mutable_data(),
                   data(buffer.at("before")));
  if (buffer.at("after") != buffer["before"]) {
    ASSIGN_OR_RETURN(*spec.mutable_captured_output(), data(buffer["after"]));
  }
  if (!buffer.contains("image")) return OkStatus();
  const nlohmann::json& image = buffer["image"];
  for (const int64_t extent : image.at("shape")) spec.add_image_shape(extent);
  const std::optional<v1::ImageFormat> format =
      NameImageFormat(image.at("order"), image.at("channel_type"));
  if (!format)
    return InvalidArgument("one of its images has a vendor's format");
  *spec.mutable_image_format() = *format;
  return OkStatus();
}

// Every buffer is a view, under the name that `names` has for it.
v1::LaunchSpec StepOfSnapshot(const nlohmann::json& snapshot,
                              const std::vector<std::string>& names) {
  v1::LaunchSpec step;
  step.set_runtime_picks_group(!snapshot.contains("local"));
  for (const auto& [key, shape] :
       {std::pair{"global", step.mutable_global_shape()},
        {"local", step.mutable_local_shape()},
        {"offset", step.mutable_global_offset()}}) {
    for (const int64_t extent : snapshot.value(key, nlohmann::json::array()))
      shape->Add(extent);
  }
  for (const nlohmann::json& given : snapshot.at("arguments")) {
    v1::ArgumentSpec& argument = *step.add_arguments();
    argument.set_position(step.arguments_size() - 1);
    if (given.contains("value")) {
      argument.add_value()->mutable_data()->set_content(
          absl::HexStringToBytes(given["value"].get<std::string>()));
    } else if (given.contains("size")) {
      argument.set_length_bytes(given["size"]);
    } else if (given.contains("sampler")) {
      *argument.mutable_sampler() = SamplerOfSnapshot(given["sampler"]);
    } else {
      const size_t buffer = given.at("buffer");
      argument.mutable_view()->set_buffer(names.at(buffer));
      argument.mutable_view()->set_offset(given.at("offset"));
      if (given.at("bytes") != snapshot.at("buffers").at(buffer).at("bytes"))
        argument.set_length_bytes(given["bytes"]);
    }
  }
  return step;
}

std::string NameOfBuffer(size_t number) {
  return fmt::format("buffer{}", number);
}

}  // namespace

StatusOr<v1::LaunchSpec> LaunchOfSnapshot(const nlohmann::json& snapshot,
                                          const CapturedData& data) {
  const nlohmann::json& buffers = snapshot.at("buffers");
  std::vector<std::string> names;
  while (names.size() < buffers.size())
    names.push_back(NameOfBuffer(names.size()));
  v1::LaunchSpec launch = StepOfSnapshot(snapshot, names);
  for (size_t i = 0; i < names.size(); ++i) {
    std::vector<v1::ArgumentSpec*> viewers;
    for (v1::ArgumentSpec& argument : *launch.mutable_arguments()) {
      if (argument.view().buffer() == names[i]) viewers.push_back(&argument);
    }
    // Only a buffer that arguments share needs a name.
    v1::ArgumentSpec& owner =
        viewers.size() == 1 ? *viewers.front() : *launch.add_buffers();
    owner.clear_view();
    if (viewers.size() != 1) owner.set_name(names[i]);
    RETURN_IF_ERROR(GiveContent(buffers.at(i), data, owner));
  }
  return launch;
}

StatusOr<v1::LaunchSpec> SequenceOfSnapshots(
    const std::vector<nlohmann::json>& snapshots, const CapturedData& data) {
  v1::LaunchSpec sequence;
  // As in a snapshot, from the first step that has each to the last.
  std::vector<nlohmann::json> buffers;
  std::map<uint64_t, size_t> latest_of_object;
  for (const nlohmann::json& snapshot : snapshots) {
    std::vector<std::string> names;
    for (const nlohmann::json& buffer : snapshot.at("buffers")) {
      const auto [latest, is_new] =
          latest_of_object.try_emplace(buffer.at("object"));
      const bool goes_on =
          !is_new &&
          buffers[latest->second].at("after") == buffer.at("before") &&
          buffers[latest->second].value("image", nlohmann::json()) ==
              buffer.value("image", nlohmann::json());
      if (!goes_on) {
        latest->second = buffers.size();
        buffers.push_back(buffer);
      }
      buffers[latest->second]["after"] = buffer.at("after");
      names.push_back(NameOfBuffer(latest->second));
    }
    *sequence.add_steps() = StepOfSnapshot(snapshot, names);
  }
  for (size_t i = 0; i < buffers.size(); ++i) {
    v1::ArgumentSpec& named = *sequence.add_buffers();
    named.set_name(NameOfBuffer(i));
    RETURN_IF_ERROR(GiveContent(buffers[i], data, named));
  }
  return sequence;
}

}  // namespace clharvest
