#include "model/launch/plan_digest.h"

#include <fmt/core.h>

#include "base/digest.h"
#include "model/launch/buffer_content.h"
#include "model/launch/launch_size.h"
#include "model/launch/scalar_type.h"
#include "model/launch/workload.h"

namespace clharvest {

std::string PlanDigest(const v1::LaunchPlan& plan) {
  const worker::Workload workload = WorkloadOf(plan);
  Digest digest;
  for (const worker::Workload::Step& step : workload.steps()) {
    digest.AddField("global", ShapeName(step.global_shape()))
        .AddField("local", ShapeName(step.local_shape()))
        .AddField("seed", std::to_string(workload.seed()))
        .AddField("offset", ShapeName(step.global_offset()))
        .AddField("any group", step.runtime_picks_group() ? "1" : "");
    for (const worker::Workload::Argument& given : step.arguments()) {
      const v1::ArgumentPlan& content = ContentOf(workload, given);
      const v1::Argument& argument = content.argument();
      digest.AddField("argument", fmt::format("{} {}", int{argument.kind()},
                                              argument.struct_bytes()));
      for (const v1::Field& field : FieldsOf(argument))
        digest.AddField("field",
                        fmt::format("{} {} {}", field.offset(),
                                    int{field.scalar_type()}, field.lanes()));
      digest.AddField("content", ContentRecipe(content));
      if (given.has_buffer() && given.buffer() < plan.buffers_size())
        digest.AddField("view", fmt::format("{} {} {}", given.buffer(),
                                            given.offset(), given.bytes()));
    }
  }
  return digest.FinishShort();
}

std::string ContentRecipe(const v1::ArgumentPlan& planned) {
  v1::ArgumentPlan recipe;
  recipe.set_elements(planned.elements());
  recipe.set_random_stream(planned.random_stream());
  recipe.mutable_argument()->set_scalar_type(planned.argument().scalar_type());
  *recipe.mutable_image_shape() = planned.image_shape();
  *recipe.mutable_sampler() = planned.sampler();
  recipe.set_is_null(planned.is_null());
  recipe.set_lane_type(planned.lane_type());
  if (planned.has_image_format())
    *recipe.mutable_image_format() = planned.image_format();
  for (const v1::Field& field : FieldsOf(planned.argument())) {
    v1::Fill& fill = *recipe.add_fills();
    const v1::Fill* given = FillFor(planned.fills(), field.name());
    if (given != nullptr && given->has_data()) {
      fill.mutable_data()->set_sha256(given->data().sha256());
    } else if (given != nullptr) {
      fill = *given;
      fill.clear_field();
    }
  }
  return recipe.SerializeAsString();
}

}  // namespace clharvest
