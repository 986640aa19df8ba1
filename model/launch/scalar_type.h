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

// Returns 0 for SCALAR_TYPE_UNSPECIFIED.
int64_t ScalarBytes(v1::ScalarType type);

// Returns the type's sizeof, in which three lanes take the room of four.
int64_t ElementBytes(VectorType type);

// Returns the size of the value, of what is pointed to, or of a pixel; 0 if it
// is unknown.
int64_t ElementBytes(const v1::Argument& argument);

// Returns the fields of one element. A scalar or vector is one field without a
// name.
std::vector<v1::Field> FieldsOf(const v1::Argument& argument);

// Returns the one of those fields that holds this byte of an element, or null
// if the byte is padding.
const v1::Field* FieldAt(const std::vector<v1::Field>& fields, int64_t offset);

bool IsFloat(v1::ScalarType type);

// Whether it is a global or constant pointer to void, char or uchar.
bool PointsToBytes(const v1::Argument& argument);

// These return the least and greatest finite values. For 64-bit integers those
// are the nearest doubles that are in range.
double LowestOf(v1::ScalarType type);
double HighestOf(v1::ScalarType type);

// Returns whether the argument's lanes lie within its elements, which all code
// that reads them assumes. Call it on any argument from another process, which
// may be forged.
bool IsSoundArgument(const v1::Argument& argument);
bool IsSoundSignature(const v1::Signature& signature);

// Returns a name such as "float".
std::string_view ScalarName(v1::ScalarType type);

// Returns text such as "global const float4* in".
std::string Declaration(const v1::Argument& argument);

// Returns text such as "saxpy(global const float* x, float a)".
std::string Declaration(std::string_view kernel_name,
                        const v1::Signature& signature);

}  // namespace clharvest
