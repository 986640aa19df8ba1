clharvest_library(clharvest_features
  SOURCES front_end.cc ir_spaces.cc
  PUBLIC clharvest_model)
target_compile_definitions(clharvest_features PRIVATE
  CLHARVEST_LLVM_VERSION="${llvm_version}")

clharvest_library(clharvest_ir_counts
  SOURCES worker/ir/ir_counts.cc
  PUBLIC clang_cpp)

file(READ ${CLANG_OPENCL_HEADER} BASE_HEADER)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
             ${CLANG_OPENCL_HEADER})
configure_file(worker/base_header.cc.in base_header.cc @ONLY)

clharvest_worker(clharvest-front-end
  SOURCES worker/analysis.cc worker/compilation.cc worker/function_counts.cc
          worker/inclusions.cc worker/ir/ir_features.cc
          worker/macros/macro_guesses.cc worker/macros/macro_inference.cc
          worker/macros/near_names.cc worker/macros/vendor_paths.cc
          worker/main.cc worker/needs.cc worker/own_names.cc worker/signature.cc
          worker/structure_hash.cc ${CMAKE_CURRENT_BINARY_DIR}/base_header.cc
  LIBRARIES clharvest_model clharvest_ir_counts)
add_dependencies(clharvest_features clharvest-front-end)
