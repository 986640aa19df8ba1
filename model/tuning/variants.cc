#include "model/tuning/variants.h"

#include <re2/re2.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/strings.h"
#include "model/expression.h"
#include "model/launch/workload.h"
#include "model/message_fields.h"
#include "model/program/build_options.h"

namespace clharvest {
namespace {

// `name` is an identifier, so it means nothing to a pattern.
std::string WithoutDefinitions(const std::string& text,
                               const std::string& name) {
  // What may stand between the words of a directive.
  const std::string gap = R"((?:[ \t]|\\\n|/\*(?s:.*?)\*/))";
  const RE2 definition(fmt::format(
      R"((#{0}*(?:ifndef{0}|if{0}*!{0}*defined[ (]){0}*{1}\b[ )]*\n\s*)?#{0}*(?:define|undef){0}+{1}\b)",
      gap, name));
  std::string rewritten;
  re2::StringPiece rest(text);
  const char* copied = text.data();
  for (std::string guard; RE2::FindAndConsume(&rest, definition, &guard);) {
    rewritten.append(std::exchange(copied, rest.data()), rest.data());
    if (guard.empty()) rewritten += kUntunedSuffix;
  }
  return rewritten.append(rest.data(), rest.size());
}

void PutValues(const Variant& variant, std::string& formula) {
  for (const auto& [name, value] : variant.values) {
    if (formula == name) {
      formula = value;
    } else if (ParseReal(value)) {
      RE2::GlobalReplace(&formula, "\\b" + name + "\\b", "(" + value + ")");
    }
  }
}

void PutValues(const Variant& variant, v1::ArgumentSpec& argument) {
  PutValues(variant, *argument.mutable_length_formula());
  for (v1::Fill& fill : *argument.mutable_value()) {
    if (!fill.has_values()) continue;
    for (std::string& number : *fill.mutable_values()->mutable_numbers())
      PutValues(variant, number);
  }
}

void SettleGroup(v1::LaunchSpec& step) {
  GroupShape group;
  for (const std::string& formula : step.local_formulas()) {
    const StatusOr<int64_t> extent = EvaluateSize(formula, {});
    if (!extent.ok()) return;
    group.push_back(*extent);
  }
  step.mutable_local_shape()->Add(group.begin(), group.end());
  step.clear_local_formulas();
}

}  // namespace

bool UsesParameter(const v1::TuneRequest& request, const v1::Program& program,
                   const std::string& name) {
  std::string text = program.source() + "\n" +
                     ReplaceAll(program.build_options(), "-D" + name, "") +
                     "\n" + ToJson(request.variant_launch());
  for (const v1::Header& header : program.headers())
    text += "\n" + header.source();
  RE2::GlobalReplace(&text, R"(/\*(?s:.*?)\*/|//.*)", " ");
  return RE2::PartialMatch(WithoutDefinitions(text, name),
                           "\\b" + name + "\\b") ||
         std::any_of(request.groups().begin(), request.groups().end(),
                     [&](const std::string& group) {
                       return group.find(name) != std::string::npos;
                     });
}

v1::Program ProgramOfVariant(v1::Program program, const Variant& variant) {
  std::vector<std::string> options =
      SplitBuildOptions(program.build_options()).value();
  for (const auto& [name, value] : variant.values) {
    const std::string option = "-D" + name;
    std::erase_if(options, [&](const std::string& given) {
      return given == option || given.starts_with(option + "=");
    });
    options.push_back(fmt::format("{}={}", option, value));
    program.set_source(WithoutDefinitions(program.source(), name));
    for (v1::Header& header : *program.mutable_headers())
      header.set_source(WithoutDefinitions(header.source(), name));
  }
  program.set_build_options(JoinBuildOptions(options));
  return program;
}

v1::LaunchSpec LaunchOfVariant(v1::LaunchSpec launch, const Variant& variant) {
  for (v1::ArgumentSpec& buffer : *launch.mutable_buffers())
    PutValues(variant, buffer);
  for (int number = 0; number < StepCount(launch); ++number) {
    v1::LaunchSpec& step = MutableStep(launch, number);
    for (auto* formulas :
         {step.mutable_global_formulas(), step.mutable_local_formulas()}) {
      for (std::string& formula : *formulas) PutValues(variant, formula);
    }
    for (v1::ArgumentSpec& argument : *step.mutable_arguments())
      PutValues(variant, argument);
    SettleGroup(step);
  }
  launch.mutable_local_shape()->Add(variant.group.begin(), variant.group.end());
  return launch;
}

std::string ParametersJson(const Variant& variant) {
  using Json = nlohmann::ordered_json;
  Json object = Json::object();
  for (const auto& [name, value] : variant.values) {
    // 2.0 and 2 are different tokens to a compiler, so a number keeps its
    // spelling.
    const Json number = Json::parse(value, nullptr, false);
    object[name] =
        number.is_number() && number.dump() == value ? number : Json(value);
  }
  return object.dump();
}

}  // namespace clharvest
