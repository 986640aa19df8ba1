// For workers.
#pragma once

#include <CL/cl.h>

#include "clharvest/v1/kernel.pb.h"

namespace clharvest {

// These three are formats that every device with images has.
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
