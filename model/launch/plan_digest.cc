#include "model/launch/plan_digest.h"

#include <fmt/core.h>

#include "base/digest.h"
#include "model/launch/buffer_content.h"
#include "model/launch/launch_size.h"
#include "model/launch/scalar_type.h"

namespace clharvest {

std::string PlanDigest(const v1::LaunchPlan& plan) {
  Digest digest;
  digest.AddField("global", ShapeName(plan.global_shape()))
      .AddField("local", ShapeName(plan.local_shape()))
      .AddField("seed", std::to_string(plan.seed()));
  for (int i = 0; i < plan.arguments_size(); ++i) {
    const v1::Argument& argument = plan.arguments(i).argument();
    digest.AddField("argument", fmt::format("{} {}", int{argument.kind()},
                                            argument.struct_bytes()));
    for (const v1::Field& field : FieldsOf(argument))
      digest.AddField("field",
                      fmt::format("{} {} {}", field.offset(),
                                  int{field.scalar_type()}, field.lanes()));
    digest.AddField("content", ContentRecipe(plan, i));
  }
  return digest.FinishShort();
}

std::string ContentRecipe(const v1::LaunchPlan& plan, int index) {
  const v1::ArgumentPlan& planned = plan.arguments(index);
  v1::ArgumentPlan recipe;
  recipe.set_elements(planned.elements());
  recipe.set_random_stream(StreamOf(plan, index));
  recipe.mutable_argument()->set_scalar_type(planned.argument().scalar_type());
  *recipe.mutable_image_shape() = planned.image_shape();
  *recipe.mutable_sampler() = planned.sampler();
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
