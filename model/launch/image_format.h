// Only workers may include this, since it needs OpenCL's header.
#pragma once

#include <CL/cl.h>

#include "clharvest/v1/kernel.pb.h"

namespace clharvest {

// Returns the format for an image argument. Every device with images supports
// these three.
inline cl_image_format ImageFormatOf(const v1::Argument& image) {
  if (image.scalar_type() == v1::SCALAR_TYPE_INT) {
    return {CL_RGBA, CL_SIGNED_INT32};
  }
  if (image.scalar_type() == v1::SCALAR_TYPE_UINT) {
    return {CL_RGBA, CL_UNSIGNED_INT32};
  }
  return {CL_RGBA, CL_FLOAT};
}

}  // namespace clharvest
