#include <algorithm>
#include <functional>

#include "base/strings.h"
#include "model/launch/files/json_reading.h"
#include "model/launch/files/launch_file.h"
#include "model/launch/scalar_type.h"

namespace clharvest {
namespace {

using Integers = google::protobuf::RepeatedField<int64_t>;

bool Boolean(const Json& json) {
  if (!json.is_boolean()) RefuseJson("true or false", json);
  return json.get<bool>();
}

void ReadShape(const Json& json, Integers& shape) {
  if (json.empty()) RefuseJson("from one to three extents", json);
  // A lone number is a range of one.
  for (const Json& extent : json) shape.Add(JsonInteger(extent, 1));
}

// If some extent is a string, they all become formulas.
void ReadRange(const Json& json, Integers& shape,
               google::protobuf::RepeatedPtrField<std::string>& formulas) {
  if (std::none_of(json.begin(), json.end(), std::mem_fn(&Json::is_string)))
    return ReadShape(json, shape);
  for (const Json& extent : json)
    formulas.Add(extent.is_string() ? JsonWord(extent)
                                    : std::to_string(JsonInteger(extent, 1)));
}

void ReadSampler(const Json& json, v1::Sampler& sampler) {
  if (!json.is_object()) RefuseJson("an object", json);
  ForEachMember(json, [&](const std::string& key, const Json& value) {
    if (key == "normalized") return sampler.set_normalized(Boolean(value));
    if (key == "linear") return sampler.set_linear(Boolean(value));
    if (key != "addressing") {
      throw JsonRefusal("a sampler has only normalized, addressing and linear");
    }
    v1::Sampler::Addressing addressing{};
    if (!v1::Sampler::Addressing_Parse(Uppercase(JsonWord(value)),
                                       &addressing)) {
      RefuseJson("clamp_to_edge, clamp, repeat, mirrored_repeat or none",
                 value);
    }
    sampler.set_addressing(addressing);
  });
}

void ReadFormat(const Json& json, v1::ImageFormat& format) {
  if (!json.is_array() || json.size() != 2)
    RefuseJson(R"(an order and a type, such as ["rgba", "unorm_int8"])", json);
  const auto name = [](const Json& word) {
    const std::string lower = Lowercase(JsonWord(word));
    return lower.starts_with("cl_") ? lower.substr(3) : lower;
  };
  format.set_order(name(json[0]));
  format.set_type(name(json[1]));
}

class LaunchReader {
 public:
  explicit LaunchReader(const DataReader& read) : read_(read) {}

  LaunchFile Read(const Json& json) {
    if (!json.is_object()) RefuseJson("an object", json);
    ForEachMember(json, [&](const std::string& key, const Json& value) {
      if (ReadPartOfStep(key, value, file_.spec)) return;
      if (key == "buffers") return ReadBuffers(value);
      if (key == "steps") return ReadSteps(value);
      if (key == "seed") {
        file_.seed = JsonInteger(value, 0);
      } else if (key != "inputs") {
        throw JsonRefusal(
            "a launch has only kernel, global, local, offset, arguments, "
            "buffers, steps, inputs and seed");
      } else if (value == "captured") {
        file_.inputs = v1::INPUTS_CAPTURED;
        file_.spec.set_captured(true);
      } else if (value == "auto" || value == "cldrive") {
        file_.inputs = value == "auto" ? v1::INPUTS_AUTO : v1::INPUTS_CLDRIVE;
      } else {
        RefuseJson("auto, cldrive or captured", value);
      }
    });
    return std::move(file_);
  }

 private:
  // Returns false if the key is not one of a step's.
  bool ReadPartOfStep(const std::string& key, const Json& value,
                      v1::LaunchSpec& step) {
    if (key == "kernel") {
      step.set_kernel_name(JsonWord(value));
    } else if (key == "global") {
      ReadRange(value, *step.mutable_global_shape(),
                *step.mutable_global_formulas());
    } else if (key == "local" && value.is_null()) {
      step.set_runtime_picks_group(true);
    } else if (key == "local") {
      ReadRange(value, *step.mutable_local_shape(),
                *step.mutable_local_formulas());
    } else if (key == "offset") {
      for (const Json& id : value) step.add_global_offset(JsonInteger(id, 0));
    } else if (key == "arguments") {
      ReadArguments(value, step);
    } else {
      return false;
    }
    return true;
  }

  void ReadSteps(const Json& json) {
    if (!json.is_array() || json.empty()) RefuseJson("a list of steps", json);
    ForEachMember(json, [&](const std::string& /*number*/, const Json& parts) {
      if (!parts.is_object()) RefuseJson("an object", parts);
      v1::LaunchSpec& step = *file_.spec.add_steps();
      ForEachMember(parts, [&](const std::string& key, const Json& value) {
        if (!ReadPartOfStep(key, value, step))
          throw JsonRefusal(
              "a step has only kernel, global, local, offset and arguments");
      });
    });
  }

  void ReadBuffers(const Json& json) {
    if (!json.is_object()) RefuseJson("an object", json);
    ForEachMember(json, [&](const std::string& name, const Json& parts) {
      if (!parts.is_object()) RefuseJson("an object", parts);
      v1::ArgumentSpec& buffer = *file_.spec.add_buffers();
      buffer.set_name(name);
      ForEachMember(parts, [&](const std::string& key, const Json& value) {
        ReadPart(key, value, buffer);
      });
    });
  }

  void ReadArguments(const Json& json, v1::LaunchSpec& step) {
    if (!json.is_structured()) RefuseJson("an object or a list", json);
    ForEachMember(json, [&](const std::string& key, const Json& value) {
      if (value.is_null()) return;
      v1::ArgumentSpec& argument = *step.add_arguments();
      const std::optional<int64_t> position = ParseInteger(key);
      if (position && *position >= 0 && *position <= INT32_MAX) {
        argument.set_position(static_cast<int32_t>(*position));
      } else {
        argument.set_name(key);
      }
      if (!value.is_object())
        return ReadFills(value, read_, *argument.mutable_value());
      ForEachMember(value, [&](const std::string& part, const Json& content) {
        ReadPart(part, content, argument);
      });
      if (argument.has_view() && argument.view().buffer().empty())
        throw JsonRefusal("a view needs the name of a buffer");
    });
  }

  void ReadPart(const std::string& key, const Json& value,
                v1::ArgumentSpec& argument) {
    if (key == "value")
      return ReadFills(value, read_, *argument.mutable_value());
    if (key == "length" && value.is_string())
      return argument.set_length_formula(JsonWord(value));
    if (key == "length") return argument.set_elements(JsonInteger(value, 1));
    if (key == "values") return ReadNumbers(value, *argument.mutable_values());
    if (key == "fill")
      return ReadFills(value, read_, *argument.mutable_fills());
    if (key == "file")
      return ReadData(value, read_, *argument.add_fills()->mutable_data());
    if (key == "captured")
      return ReadData(value, read_, *argument.mutable_captured_output());
    if (key == "buffer" && value.is_null()) return argument.set_is_null(true);
    if (key == "buffer")
      return argument.mutable_view()->set_buffer(JsonWord(value));
    if (key == "offset_bytes")
      return argument.mutable_view()->set_offset(JsonInteger(value, 0));
    if (key == "format")
      return ReadFormat(value, *argument.mutable_image_format());
    if (key == "other")
      return ReadFills(value, read_, *argument.mutable_other_fills());
    if (key == "shape")
      return ReadShape(value, *argument.mutable_image_shape());
    if (key == "sampler")
      return ReadSampler(value, *argument.mutable_sampler());
    if (key == "as") {
      const std::optional<VectorType> type = ParseVectorType(JsonWord(value));
      if (!type || type->lanes != 1)
        RefuseJson("a scalar type, such as float", value);
      return argument.set_lane_type(type->scalar);
    }
    if (key == "stream") {
      return argument.set_random_stream(static_cast<int32_t>(
          std::min<int64_t>(JsonInteger(value, 0), INT32_MAX)));
    }
    if (key != "channel") {
      throw JsonRefusal(
          "an argument has only value, length, values, fill, file, other, as, "
          "buffer, offset_bytes, shape, channel, format, sampler, stream and "
          "captured");
    }
    if (value != "float" && value != "int" && value != "uint") {
      RefuseJson("float, int or uint", value);
    }
    argument.set_channel_type(
        ParseVectorType(JsonWord(value)).value_or(VectorType()).scalar);
  }

  const DataReader& read_;
  LaunchFile file_;
};

}  // namespace

StatusOr<LaunchFile> ParseLaunchFile(std::string_view text,
                                     const DataReader& read) {
  LaunchFile file;
  RETURN_IF_ERROR(ReadJsonText(
      text, [&](const Json& json) { file = LaunchReader(read).Read(json); }));
  return file;
}

}  // namespace clharvest
