// Inputs that are made anew for single runs. Pure functions.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "clharvest/worker/workload.pb.h"
#include "driver/judging/trials/kernel_inputs.h"

namespace clharvest {

// What a check may draw anew for each pair of timed runs. Nothing simulates
// those inputs beforehand, so what steers the accesses stays as it is.
struct FreshInputs {
  // The numbers of the random streams.
  std::vector<int32_t> streams;
  // Every buffer that the kernel reads is among them.
  bool is_all = true;
};

FreshInputs FreshInputsOf(const v1::LaunchPlan& plan,
                          const std::vector<KernelInput>& inputs);

// These replace each of the streams with one that only `secret` gives away.
void Refresh(std::span<const int32_t> streams, uint64_t secret,
             worker::Workload& workload);
void Refresh(std::span<const int32_t> streams, uint64_t secret,
             v1::LaunchPlan& plan);

// Moves each float of an argument's content towards zero, by less than a third
// of the default rtol. Equal numbers move alike, so ties stay ties.
void Jitter(const v1::ArgumentPlan& argument, uint64_t seed,
            std::string& content);

}  // namespace clharvest
