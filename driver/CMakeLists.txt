# Decisions, shared by the supervisor and the worker. No processes, no OpenCL.
clharvest_library(clharvest_driver_rules
  SOURCES buffer_content.cc device_selection.cc launch_plan.cc verdict.cc
  PUBLIC clharvest_base)

clharvest_library(clharvest_driver
  SOURCES device_catalog.cc device_worker.cc driver.cc runtime.cc
  PUBLIC clharvest_driver_rules)

clharvest_library(clharvest_opencl
  SOURCES worker/device_info.cc worker/launch.cc worker/opencl_error.cc
          worker/program_build.cc worker/session.cc
  PUBLIC clharvest_driver_rules PkgConfig::OpenCL)
target_compile_definitions(clharvest_opencl PUBLIC
  CL_TARGET_OPENCL_VERSION=120 CL_HPP_TARGET_OPENCL_VERSION=120
  CL_HPP_MINIMUM_OPENCL_VERSION=120 CL_HPP_ENABLE_EXCEPTIONS)

clharvest_worker(clharvest-driver
  SOURCES worker/main.cc LIBRARIES clharvest_opencl)
add_dependencies(clharvest_driver clharvest-driver)
