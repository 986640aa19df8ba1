#include <nlohmann/json.hpp>

#include "base/strings.h"
#include "model/launch/files/launch_file.h"
#include "model/launch/scalar_type.h"

namespace clharvest {
namespace {

using OrderedJson = nlohmann::ordered_json;
using Fills = google::protobuf::RepeatedPtrField<v1::Fill>;

// A string, where a JSON number would not be read back letter for letter.
OrderedJson Number(const std::string& text) {
  OrderedJson number = OrderedJson::parse(text, nullptr, false);
  return number.is_number() && number.dump() == text ? number
                                                     : OrderedJson(text);
}

std::string PathOf(const v1::Fill::Data& data, LaunchFiles& files) {
  const std::string path = "data/" + data.sha256().substr(0, 16) + ".bin";
  files.data[path] = &data;
  return path;
}

OrderedJson Pattern(const v1::Fill& fill, LaunchFiles& files) {
  if (fill.has_uniform()) {
    return {{"uniform", {fill.uniform().low(), fill.uniform().high()}}};
  }
  if (fill.has_ramp())
    return {{"ramp", {fill.ramp().start(), fill.ramp().step()}}};
  if (fill.has_permutation()) return {{"permutation", fill.permutation()}};
  if (fill.has_data()) return {{"file", PathOf(fill.data(), files)}};
  if (fill.like_rand()) return "rand";
  OrderedJson numbers = OrderedJson::array();
  for (const std::string& text :
       (fill.has_one_of() ? fill.one_of() : fill.values()).numbers()) {
    numbers.push_back(Number(text));
  }
  if (fill.has_one_of()) return {{"one_of", numbers}};
  return numbers.size() == 1 ? numbers[0] : numbers;
}

OrderedJson Content(const Fills& fills, LaunchFiles& files) {
  if (fills.size() == 1 && fills[0].field().empty())
    return Pattern(fills[0], files);
  OrderedJson fields = OrderedJson::object();
  for (const v1::Fill& fill : fills) {
    fields[fill.field().empty() ? "*" : fill.field()] = Pattern(fill, files);
  }
  return {{"fields", fields}};
}

OrderedJson Argument(const v1::ArgumentPlan& plan, LaunchFiles& files) {
  const v1::Argument::Kind kind = plan.argument().kind();
  OrderedJson json = OrderedJson::object();
  if (plan.is_null()) {
    json["buffer"] = nullptr;
    return json;
  }
  if (plan.has_view()) {
    json["buffer"] = plan.view().buffer();
    if (plan.view().offset() != 0) json["offset_bytes"] = plan.view().offset();
    if (plan.elements() != 0 && kind != v1::Argument::IMAGE)
      json["length"] = plan.elements();
    return json;
  }
  if (kind == v1::Argument::SAMPLER) {
    const v1::Sampler& sampler = plan.sampler();
    json["sampler"] = {
        {"normalized", sampler.normalized()},
        {"addressing",
         Lowercase(v1::Sampler::Addressing_Name(sampler.addressing()))},
        {"linear", sampler.linear()}};
  } else if (kind == v1::Argument::IMAGE) {
    json["shape"] = plan.image_shape();
    if (plan.has_image_format()) {
      json["format"] = OrderedJson::array(
          {plan.image_format().order(), plan.image_format().type()});
    } else {
      json["channel"] = ScalarName(plan.argument().scalar_type());
    }
  } else if (kind != v1::Argument::VALUE) {
    json["length"] = plan.elements();
  }
  if (plan.lane_type() != v1::SCALAR_TYPE_UNSPECIFIED)
    json["as"] = ScalarName(plan.lane_type());
  if (!plan.fills().empty()) {
    json[kind == v1::Argument::VALUE ? "value" : "fill"] =
        Content(plan.fills(), files);
  }
  if (plan.has_random_stream()) json["stream"] = plan.random_stream();
  if (!plan.other_fills().empty())
    json["other"] = Content(plan.other_fills(), files);
  if (plan.has_captured_output())
    json["captured"] = PathOf(plan.captured_output(), files);
  return json;
}

// Returns `items` between the two brackets, each on its own line.
std::string OnLines(std::string_view brackets,
                    const std::vector<std::string>& items) {
  return fmt::format("{}\n  {}\n{}", brackets[0],
                     ReplaceAll(Join(items, ",\n"), "\n", "\n  "), brackets[1]);
}

std::string Member(const std::string& key, const std::string& value) {
  return OrderedJson(key).dump() + ": " + value;
}

std::string Arguments(
    const google::protobuf::RepeatedPtrField<v1::ArgumentPlan>& arguments,
    LaunchFiles& files) {
  std::vector<std::string> members;
  for (const v1::ArgumentPlan& argument : arguments) {
    const std::string& name = argument.argument().name();
    members.push_back(
        Member(name.empty() ? std::to_string(members.size()) : name,
               Argument(argument, files).dump()));
  }
  return OnLines("{}", members);
}

// Adds all of a step's members but its kernel.
void AddStepMembers(const v1::LaunchPlan& step, LaunchFiles& files,
                    std::vector<std::string>& members) {
  members.push_back(Member("global", OrderedJson(step.global_shape()).dump()));
  members.push_back(
      Member("local", step.runtime_picks_group()
                          ? "null"
                          : OrderedJson(step.local_shape()).dump()));
  if (!step.global_offset().empty())
    members.push_back(
        Member("offset", OrderedJson(step.global_offset()).dump()));
  members.push_back(Member("arguments", Arguments(step.arguments(), files)));
}

}  // namespace

LaunchFiles FormatLaunchFile(const v1::Result& result) {
  const v1::LaunchPlan& plan = result.plan();
  LaunchFiles files;
  std::vector<std::string> members;
  if (plan.steps().empty())
    members.push_back(
        Member("kernel", OrderedJson(result.kernel_name()).dump()));
  members.push_back(Member(
      "inputs", result.inputs() == v1::INPUTS_CLDRIVE    ? R"("cldrive")"
                : result.inputs() == v1::INPUTS_CAPTURED ? R"("captured")"
                                                         : R"("auto")"));
  members.push_back(Member("seed", std::to_string(plan.seed())));
  if (!plan.buffers().empty())
    members.push_back(Member("buffers", Arguments(plan.buffers(), files)));
  std::vector<std::string> steps;
  for (const v1::LaunchPlan& step : plan.steps()) {
    std::vector own = {
        Member("kernel", OrderedJson(step.kernel_name()).dump())};
    AddStepMembers(step, files, own);
    steps.push_back(OnLines("{}", own));
  }
  if (steps.empty()) {
    AddStepMembers(plan, files, members);
  } else {
    members.push_back(Member("steps", OnLines("[]", steps)));
  }
  files.json = OnLines("{}", members) + "\n";
  return files;
}

}  // namespace clharvest
