#include "driver/sources/optional_features.h"

#include <algorithm>
#include <vector>

#include "base/strings.h"
#include "model/program/program.h"

namespace clharvest {
namespace {

void BlankOut(std::string& text, size_t begin, size_t end) {
  bool in_directive = false;
  for (size_t start = begin; start < std::min(end, text.size());) {
    const size_t stop = std::min({text.find('\n', start), end, text.size()});
    const std::string_view line =
        Trim(std::string_view(text).substr(start, stop - start));
    in_directive = in_directive || line.starts_with('#');
    const bool goes_on = in_directive && line.ends_with('\\');
    if (!in_directive) text.replace(start, stop - start, stop - start, ' ');
    in_directive = goes_on;
    start = stop + 1;
  }
}

}  // namespace

FeatureDescription DescribeFeature(worker::Feature feature) {
  switch (feature) {
    case worker::HALF_ARITHMETIC:
      return {"half arithmetic (cl_khr_fp16)",
              "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
              "kernel void K(global half* a) { half h = a[0]; a[1] = h * h; }"};
    case worker::DOUBLES:
      return {"doubles (cl_khr_fp64)",
              "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
              "kernel void K(global double* a) { a[1] = a[0] * a[0]; }"};
    case worker::SUB_GROUPS:
      return {"sub-groups (cl_khr_subgroups)",
              "#pragma OPENCL EXTENSION cl_khr_subgroups : enable\n"
              "kernel void K(global int* a) { a[1] = "
              "sub_group_reduce_add(a[0]); }"};
    case worker::INTEL_SUB_GROUPS:
      return {"Intel's sub-groups (cl_intel_subgroups)",
              "kernel void K(global int* a) { a[1] = "
              "intel_sub_group_shuffle(a[0], 0); }"};
    case worker::AMD_MEDIA_OPERATIONS:
      return {"AMD's media operations (cl_amd_media_ops)",
              "#pragma OPENCL EXTENSION cl_amd_media_ops : enable\n"
              "kernel void K(global uint* a) { a[3] = amd_bitalign(a[0], a[1], "
              "a[2]); }"};
    case worker::IMAGES:
      return {"images",
              "kernel void K(write_only image2d_t a) { write_imagef(a, "
              "(int2)0, (float4)0); }"};
    case worker::IMAGE_3D_WRITES:
      return {"writes to 3D images (cl_khr_3d_image_writes)",
              "#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable\n"
              "kernel void K(write_only image3d_t a) { write_imagef(a, "
              "(int4)0, (float4)0); }"};
    case worker::WORK_GROUP_FUNCTIONS:
      return {"the work-group functions of OpenCL C 2.0",
              "kernel void K(global int* a) { a[1] = "
              "work_group_reduce_add(a[0]); }"};
    case worker::C11_ATOMICS:
      return {"the atomics of OpenCL C 2.0",
              "kernel void K(global atomic_int* a) {\n"
              "  atomic_fetch_add_explicit(a, 1, memory_order_relaxed, "
              "memory_scope_work_group); }"};
    default:
      return {"64-bit atomics (cl_khr_int64_base_atomics)",
              "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n"
              "kernel void K(global long* a) { atom_add(a, 1L); }"};
  }
}

std::string MissingOf(const worker::NeedyDeclaration& declaration,
                      const std::set<worker::Feature>& missing) {
  std::vector<std::string> names;
  for (int i = 0; i < declaration.features_size(); ++i) {
    if (missing.contains(declaration.features(i)))
      names.emplace_back(DescribeFeature(declaration.features(i)).name);
  }
  return Join(names, " and ");
}

v1::Program WithoutNeedyDeclarations(v1::Program program,
                                     const worker::Analysis& analysis,
                                     const std::set<worker::Feature>& missing) {
  for (const worker::NeedyDeclaration& declaration : analysis.needs()) {
    // The prelude that was parsed may have had a dialect's lines before it.
    if (MissingOf(declaration, missing).empty() ||
        declaration.path() == kPreludePath)
      continue;
    std::string* text =
        declaration.path().empty() ? program.mutable_source() : nullptr;
    for (v1::Header& header : *program.mutable_headers()) {
      if (header.path() == declaration.path()) text = header.mutable_source();
    }
    if (text != nullptr)
      BlankOut(*text, static_cast<size_t>(declaration.begin()),
               static_cast<size_t>(declaration.end()));
  }
  return program;
}

}  // namespace clharvest
