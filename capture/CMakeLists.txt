# The layer is loaded into other people's processes. It links none of our
# libraries, exports only its two entry points, and needs only the C library.
add_library(clharvest-capture MODULE
  choice.cc command.cc entry.cc folder.cc included_files.cc kernels.cc
  launches.cc memory_objects.cc programs.cc queues.cc snapshot.cc)
find_library(crypto_ARCHIVE libcrypto.a REQUIRED)
target_link_libraries(clharvest-capture PRIVATE clharvest_options
  nlohmann_json::nlohmann_json ${crypto_ARCHIVE})
target_compile_definitions(clharvest-capture PRIVATE
  CL_TARGET_OPENCL_VERSION=300 OPENSSL_SUPPRESS_DEPRECATED)
target_link_options(clharvest-capture PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  LINKER:--gc-sections,--as-needed,-z,nodelete)
# The sanitizers' own libraries need the shared libstdc++.
if(NOT CLHARVEST_SANITIZE AND NOT CLHARVEST_FUZZ)
  target_link_options(clharvest-capture PRIVATE -static-libstdc++ -static-libgcc
                      LINKER:--no-undefined)
endif()
set_target_properties(clharvest-capture PROPERTIES
  CXX_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/clharvest)
