clharvest_library(clharvest_features SOURCES front_end.cc PUBLIC clharvest_base)

clharvest_worker(clharvest-front-end
  SOURCES worker/analysis.cc worker/function_counts.cc worker/main.cc
          worker/own_names.cc worker/signature.cc
  LIBRARIES clharvest_base clang_cpp)
target_compile_definitions(clharvest-front-end PRIVATE
  CLHARVEST_OPENCL_HEADER="${CLANG_OPENCL_HEADER}")
add_dependencies(clharvest_features clharvest-front-end)
