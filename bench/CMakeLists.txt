# Programs that call OpenCL directly, to set clharvest against.
foreach(source bare_loop many_launches)
  string(REPLACE _ - name ${source})
  add_executable(${name} ${source}.cc)
  target_link_libraries(${name} PRIVATE clharvest_options PkgConfig::OpenCL)
  target_compile_definitions(${name} PRIVATE
    CL_HPP_TARGET_OPENCL_VERSION=120 CL_HPP_MINIMUM_OPENCL_VERSION=120
    CL_HPP_ENABLE_EXCEPTIONS)
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()
