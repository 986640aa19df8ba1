add_executable(bare-loop bare_loop.cc)
target_link_libraries(bare-loop PRIVATE clharvest_options PkgConfig::OpenCL)
target_compile_definitions(bare-loop PRIVATE
  CL_HPP_TARGET_OPENCL_VERSION=120 CL_HPP_MINIMUM_OPENCL_VERSION=120
  CL_HPP_ENABLE_EXCEPTIONS)
set_target_properties(bare-loop PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
