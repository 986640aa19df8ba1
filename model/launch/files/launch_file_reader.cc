#include <algorithm>
#include <functional>
#include <nlohmann/json.hpp>
#include <set>

#include "base/io/text_encoding.h"
#include "base/strings.h"
#include "model/launch/files/launch_file.h"
#include "model/launch/files/npy.h"
#include "model/launch/scalar_type.h"

namespace clharvest {
namespace {

using Json = nlohmann::json;
using Fills = google::protobuf::RepeatedPtrField<v1::Fill>;
using Integers = google::protobuf::RepeatedField<int64_t>;

constexpr int kDeepestNesting = 16;

// Thrown with a message that says what is wrong and where.
using Refusal = std::invalid_argument;

[[noreturn]] void Expected(std::string_view what, const Json& found) {
  throw Refusal(
      fmt::format("expected {}, not {}", what, BoundedLog(found.dump(), 120)));
}

// Calls `read` for each member, and puts the member's name before any refusal.
void ForEachMember(
    const Json& object,
    const std::function<void(const std::string&, const Json&)>& read) {
  for (const auto& [key, value] : object.items()) {
    try {
      read(key, value);
    } catch (const Refusal& refusal) {
      throw Refusal(fmt::format("\"{}\": {}", key, refusal.what()));
    }
  }
}

int64_t Integer(const Json& json, int64_t least) {
  const std::optional<int64_t> number = ParseWholeNumber(json.dump());
  if (!number || *number < least)
    Expected(fmt::format("a whole number of at least {}", least), json);
  return *number;
}

std::string Word(const Json& json) {
  if (!json.is_string()) Expected("a string", json);
  return json.get<std::string>();
}

bool Boolean(const Json& json) {
  if (!json.is_boolean()) Expected("true or false", json);
  return json.get<bool>();
}

void ReadShape(const Json& json, Integers& shape) {
  if (json.empty()) Expected("from one to three extents", json);
  // A lone number is a range of one.
  for (const Json& extent : json) shape.Add(Integer(extent, 1));
}

// If some extent is a string, they all become formulas.
void ReadRange(const Json& json, Integers& shape,
               google::protobuf::RepeatedPtrField<std::string>& formulas) {
  if (std::none_of(json.begin(), json.end(), std::mem_fn(&Json::is_string)))
    return ReadShape(json, shape);
  for (const Json& extent : json)
    formulas.Add(extent.is_string() ? Word(extent)
                                    : std::to_string(Integer(extent, 1)));
}

// A string holds what JSON has no number for, such as "nan".
void ReadNumbers(const Json& json,
                 google::protobuf::RepeatedPtrField<std::string>& numbers) {
  if (json.is_array() && !json.empty()) {
    for (const Json& part : json) ReadNumbers(part, numbers);
  } else if (json.is_number()) {
    numbers.Add(json.dump());
  } else if (json.is_string()) {
    numbers.Add(Word(json));
  } else {
    Expected("a number or a list of numbers", json);
  }
}

std::pair<double, double> Pair(const Json& json) {
  if (!json.is_array() || json.size() != 2 || !json[0].is_number() ||
      !json[1].is_number()) {
    Expected("two numbers in a list", json);
  }
  return {json[0].get<double>(), json[1].get<double>()};
}

void ReadSampler(const Json& json, v1::Sampler& sampler) {
  if (!json.is_object()) Expected("an object", json);
  ForEachMember(json, [&](const std::string& key, const Json& value) {
    if (key == "normalized") return sampler.set_normalized(Boolean(value));
    if (key == "linear") return sampler.set_linear(Boolean(value));
    if (key != "addressing") {
      throw Refusal("a sampler has only normalized, addressing and linear");
    }
    v1::Sampler::Addressing addressing{};
    if (!v1::Sampler::Addressing_Parse(Uppercase(Word(value)), &addressing)) {
      Expected("clamp_to_edge, clamp, repeat, mirrored_repeat or none", value);
    }
    sampler.set_addressing(addressing);
  });
}

void ReadFormat(const Json& json, v1::ImageFormat& format) {
  if (!json.is_array() || json.size() != 2)
    Expected(R"(an order and a type, such as ["rgba", "unorm_int8"])", json);
  const auto name = [](const Json& word) {
    const std::string lower = Lowercase(Word(word));
    return lower.starts_with("cl_") ? lower.substr(3) : lower;
  };
  format.set_order(name(json[0]));
  format.set_type(name(json[1]));
}

class LaunchReader {
 public:
  explicit LaunchReader(const DataReader& read) : read_(read) {}

  LaunchFile Read(const Json& json) {
    if (!json.is_object()) Expected("an object", json);
    ForEachMember(json, [&](const std::string& key, const Json& value) {
      if (ReadPartOfStep(key, value, file_.spec)) return;
      if (key == "buffers") return ReadBuffers(value);
      if (key == "steps") return ReadSteps(value);
      if (key == "seed") {
        file_.seed = Integer(value, 0);
      } else if (key != "inputs") {
        throw Refusal(
            "a launch has only kernel, global, local, offset, arguments, "
            "buffers, steps, inputs and seed");
      } else if (value == "captured") {
        file_.inputs = v1::INPUTS_CAPTURED;
        file_.spec.set_captured(true);
      } else if (value == "auto" || value == "cldrive") {
        file_.inputs = value == "auto" ? v1::INPUTS_AUTO : v1::INPUTS_CLDRIVE;
      } else {
        Expected("auto, cldrive or captured", value);
      }
    });
    return std::move(file_);
  }

 private:
  // Returns false if the key is not one of a step's.
  bool ReadPartOfStep(const std::string& key, const Json& value,
                      v1::LaunchSpec& step) {
    if (key == "kernel") {
      step.set_kernel_name(Word(value));
    } else if (key == "global") {
      ReadRange(value, *step.mutable_global_shape(),
                *step.mutable_global_formulas());
    } else if (key == "local" && value.is_null()) {
      step.set_runtime_picks_group(true);
    } else if (key == "local") {
      ReadRange(value, *step.mutable_local_shape(),
                *step.mutable_local_formulas());
    } else if (key == "offset") {
      for (const Json& id : value) step.add_global_offset(Integer(id, 0));
    } else if (key == "arguments") {
      ReadArguments(value, step);
    } else {
      return false;
    }
    return true;
  }

  void ReadSteps(const Json& json) {
    if (!json.is_array() || json.empty()) Expected("a list of steps", json);
    ForEachMember(json, [&](const std::string& /*number*/, const Json& parts) {
      if (!parts.is_object()) Expected("an object", parts);
      v1::LaunchSpec& step = *file_.spec.add_steps();
      ForEachMember(parts, [&](const std::string& key, const Json& value) {
        if (!ReadPartOfStep(key, value, step))
          throw Refusal(
              "a step has only kernel, global, local, offset and arguments");
      });
    });
  }

  void ReadBuffers(const Json& json) {
    if (!json.is_object()) Expected("an object", json);
    ForEachMember(json, [&](const std::string& name, const Json& parts) {
      if (!parts.is_object()) Expected("an object", parts);
      v1::ArgumentSpec& buffer = *file_.spec.add_buffers();
      buffer.set_name(name);
      ForEachMember(parts, [&](const std::string& key, const Json& value) {
        ReadPart(key, value, buffer);
      });
    });
  }

  void ReadArguments(const Json& json, v1::LaunchSpec& step) {
    if (!json.is_structured()) Expected("an object or a list", json);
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
        return ReadFills(value, *argument.mutable_value());
      ForEachMember(value, [&](const std::string& part, const Json& content) {
        ReadPart(part, content, argument);
      });
      if (argument.has_view() && argument.view().buffer().empty())
        throw Refusal("a view needs the name of a buffer");
    });
  }

  void ReadPart(const std::string& key, const Json& value,
                v1::ArgumentSpec& argument) {
    if (key == "value") return ReadFills(value, *argument.mutable_value());
    if (key == "length" && value.is_string())
      return argument.set_length_formula(Word(value));
    if (key == "length") return argument.set_elements(Integer(value, 1));
    if (key == "values") return ReadNumbers(value, *argument.mutable_values());
    if (key == "fill") return ReadFills(value, *argument.mutable_fills());
    if (key == "file")
      return ReadData(value, *argument.add_fills()->mutable_data());
    if (key == "captured")
      return ReadData(value, *argument.mutable_captured_output());
    if (key == "buffer" && value.is_null()) return argument.set_is_null(true);
    if (key == "buffer")
      return argument.mutable_view()->set_buffer(Word(value));
    if (key == "offset_bytes")
      return argument.mutable_view()->set_offset(Integer(value, 0));
    if (key == "format")
      return ReadFormat(value, *argument.mutable_image_format());
    if (key == "other")
      return ReadFills(value, *argument.mutable_other_fills());
    if (key == "shape")
      return ReadShape(value, *argument.mutable_image_shape());
    if (key == "sampler")
      return ReadSampler(value, *argument.mutable_sampler());
    if (key == "as") {
      const std::optional<VectorType> type = ParseVectorType(Word(value));
      if (!type || type->lanes != 1)
        Expected("a scalar type, such as float", value);
      return argument.set_lane_type(type->scalar);
    }
    if (key == "stream") {
      return argument.set_random_stream(static_cast<int32_t>(
          std::min<int64_t>(Integer(value, 0), INT32_MAX)));
    }
    if (key != "channel") {
      throw Refusal(
          "an argument has only value, length, values, fill, file, other, as, "
          "buffer, offset_bytes, shape, channel, format, sampler, stream and "
          "captured");
    }
    if (value != "float" && value != "int" && value != "uint") {
      Expected("float, int or uint", value);
    }
    argument.set_channel_type(
        ParseVectorType(Word(value)).value_or(VectorType()).scalar);
  }

  static bool IsPattern(const Json& json) {
    static const std::set<std::string> words = {
        "uniform", "ramp", "permutation", "one_of", "file"};
    return !json.is_object() ||
           (json.size() == 1 && words.contains(json.begin().key()));
  }

  void ReadFills(const Json& json, Fills& fills) {
    if (IsPattern(json)) return ReadPattern(json, *fills.Add());
    const bool wrapped = json.size() == 1 && json.contains("fields") &&
                         json["fields"].is_object();
    ForEachMember(wrapped ? json["fields"] : json,
                  [&](const std::string& field, const Json& pattern) {
                    v1::Fill& fill = *fills.Add();
                    if (field != "*") fill.set_field(field);
                    ReadPattern(pattern, fill);
                  });
  }

  void ReadPattern(const Json& json, v1::Fill& fill) {
    if (!IsPattern(json)) {
      Expected(
          "numbers, \"rand\", or one of uniform, ramp, permutation, one_of and "
          "file",
          json);
    }
    if (json == "rand") return fill.set_like_rand(true);
    if (!json.is_object()) {
      return ReadNumbers(json, *fill.mutable_values()->mutable_numbers());
    }
    ForEachMember(json, [&](const std::string& key, const Json& value) {
      if (key == "file") return ReadData(value, *fill.mutable_data());
      if (key == "permutation") return fill.set_permutation(Integer(value, 1));
      if (key == "one_of")
        return ReadNumbers(value, *fill.mutable_one_of()->mutable_numbers());
      const auto [first, second] = Pair(value);
      if (key == "uniform") {
        fill.mutable_uniform()->set_low(first);
        fill.mutable_uniform()->set_high(second);
      } else {
        fill.mutable_ramp()->set_start(first);
        fill.mutable_ramp()->set_step(second);
      }
    });
  }

  void ReadData(const Json& path, v1::Fill::Data& file) {
    StatusOr<std::string> content = read_(Word(path));
    if (!content.ok()) throw Refusal(MessageOf(content.status()));
    StatusOr<v1::Fill::Data> data = DataOfFile(Word(path), *std::move(content));
    if (!data.ok()) throw Refusal(Word(path) + ": " + MessageOf(data.status()));
    file = *std::move(data);
  }

  const DataReader& read_;
  LaunchFile file_;
};

// The library would keep only the last of two members with one name.
Json Parse(std::string_view text) {
  std::vector<std::set<std::string>> keys;
  return Json::parse(
      text, [&](int depth, Json::parse_event_t event, const Json& parsed) {
        if (depth > kDeepestNesting) throw Refusal("it is nested too deeply");
        if (event == Json::parse_event_t::object_start) keys.emplace_back();
        if (event == Json::parse_event_t::object_end) keys.pop_back();
        if (event == Json::parse_event_t::key &&
            !keys.back().insert(Word(parsed)).second) {
          throw Refusal(parsed.dump() + " is given twice");
        }
        return true;
      });
}

}  // namespace

StatusOr<LaunchFile> ParseLaunchFile(std::string_view text,
                                     const DataReader& read) {
  ASSIGN_OR_RETURN(const std::string decoded, DecodeText(text));
  try {
    return LaunchReader(read).Read(Parse(decoded));
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();
    return InvalidArgument("it is not JSON: {}",
                           BoundedLog(what.substr(what.find("] ") + 2), 300));
  } catch (const Refusal& refusal) {
    return InvalidArgument("{}", refusal.what());
  }
}

}  // namespace clharvest
