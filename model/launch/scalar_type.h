// OpenCL C's types, and how arguments lie in memory.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "clharvest/v1/kernel.pb.h"

namespace clharvest {

struct VectorType {
  v1::ScalarType scalar = v1::SCALAR_TYPE_UNSPECIFIED;
  int lanes = 0;  // 1 for a scalar.

  bool operator==(const VectorType&) const = default;
};

VectorType TypeOf(const v1::Argument& argument);

// Reads a built-in name such as "float4", "uint" or "unsigned int".
std::optional<VectorType> ParseVectorType(std::string_view name);

// 0 for SCALAR_TYPE_UNSPECIFIED.
int64_t ScalarBytes(v1::ScalarType type);

// sizeof: three lanes take the room of four.
int64_t ElementBytes(VectorType type);

// The size of the value, of what is pointed to, or of a pixel; 0 if unknown.
int64_t ElementBytes(const v1::Argument& argument);

// The lanes of one element. A scalar or vector is one field without a name.
std::vector<v1::Field> FieldsOf(const v1::Argument& argument);

bool IsFloat(v1::ScalarType type);

// The least and greatest finite values. Those of 64-bit integers are the
// nearest doubles that are in range.
double LowestOf(v1::ScalarType type);
double HighestOf(v1::ScalarType type);

// Whether its lanes lie within its elements, as all that reads them assumes.
// One from outside this process may be made up.
bool IsSoundArgument(const v1::Argument& argument);
bool IsSoundSignature(const v1::Signature& signature);

// "float".
std::string_view ScalarName(v1::ScalarType type);

// "global const float4* in".
std::string Declaration(const v1::Argument& argument);

// "saxpy(global const float* x, float a)".
std::string Declaration(std::string_view kernel_name,
                        const v1::Signature& signature);

}  // namespace clharvest
