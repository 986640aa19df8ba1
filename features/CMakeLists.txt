clharvest_library(clharvest_features
  SOURCES front_end.cc ir_spaces.cc PUBLIC clharvest_base)
target_compile_definitions(clharvest_features PRIVATE
  CLHARVEST_LLVM_VERSION="${llvm_version}")

clharvest_library(clharvest_ir_counts
  SOURCES worker/ir_counts.cc PUBLIC clang_cpp)

clharvest_worker(clharvest-front-end
  SOURCES worker/analysis.cc worker/compilation.cc worker/function_counts.cc
          worker/ir_features.cc worker/macro_guesses.cc
          worker/macro_inference.cc worker/main.cc worker/own_names.cc
          worker/signature.cc worker/structure_hash.cc
  LIBRARIES clharvest_base clharvest_ir_counts)
target_compile_definitions(clharvest-front-end PRIVATE
  CLHARVEST_OPENCL_HEADER="${CLANG_OPENCL_HEADER}")
add_dependencies(clharvest_features clharvest-front-end)
