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

OrderedJson Pattern(const v1::Fill& fill, LaunchFiles& files) {
  if (fill.has_uniform()) {
    return {{"uniform", {fill.uniform().low(), fill.uniform().high()}}};
  }
  if (fill.has_ramp())
    return {{"ramp", {fill.ramp().start(), fill.ramp().step()}}};
  if (fill.has_permutation()) return {{"permutation", fill.permutation()}};
  if (fill.has_data()) {
    const std::string path =
        "data/" + fill.data().sha256().substr(0, 16) + ".bin";
    files.data[path] = fill.data().content();
    return {{"file", path}};
  }
  if (fill.like_rand()) return "rand";
  OrderedJson numbers = OrderedJson::array();
  for (const std::string& text : fill.values().numbers()) {
    numbers.push_back(Number(text));
  }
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
  if (kind == v1::Argument::SAMPLER) {
    const v1::Sampler& sampler = plan.sampler();
    json["sampler"] = {
        {"normalized", sampler.normalized()},
        {"addressing",
         Lowercase(v1::Sampler::Addressing_Name(sampler.addressing()))},
        {"linear", sampler.linear()}};
  } else if (kind == v1::Argument::IMAGE) {
    json["shape"] = plan.image_shape();
    json["channel"] = ScalarName(plan.argument().scalar_type());
  } else if (kind != v1::Argument::VALUE) {
    json["length"] = plan.elements();
  }
  if (!plan.fills().empty()) {
    json[kind == v1::Argument::VALUE ? "value" : "fill"] =
        Content(plan.fills(), files);
  }
  if (plan.has_random_stream()) json["stream"] = plan.random_stream();
  if (!plan.other_fills().empty())
    json["other"] = Content(plan.other_fills(), files);
  return json;
}

}  // namespace

LaunchFiles FormatLaunchFile(const v1::Result& result) {
  const v1::LaunchPlan& plan = result.plan();
  LaunchFiles files;
  std::vector<std::string> arguments;
  for (const v1::ArgumentPlan& argument : plan.arguments()) {
    const std::string& name = argument.argument().name();
    const OrderedJson key =
        name.empty() ? std::to_string(arguments.size()) : name;
    arguments.push_back(fmt::format("    {}: {}", key.dump(),
                                    Argument(argument, files).dump()));
  }
  files.json = fmt::format(
      "{{\n  \"kernel\": {},\n  \"inputs\": \"{}\",\n  \"seed\": {},\n"
      "  \"global\": {},\n  \"local\": {},\n  \"arguments\": {{\n{}\n  "
      "}}\n}}\n",
      OrderedJson(result.kernel_name()).dump(),
      result.inputs() == v1::INPUTS_CLDRIVE ? "cldrive" : "auto", plan.seed(),
      OrderedJson(plan.global_shape()).dump(),
      OrderedJson(plan.local_shape()).dump(), Join(arguments, ",\n"));
  return files;
}

}  // namespace clharvest
