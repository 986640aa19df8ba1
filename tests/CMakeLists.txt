find_package(GTest CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)
include(GoogleTest)

# Tests compile several times faster unoptimised, and spend their time elsewhere.
add_compile_options(-O0)

clharvest_library(clharvest_test_support
  SOURCES support/workspace.cc
  PUBLIC clharvest_model GTest::gmock GTest::gtest_main)
target_compile_definitions(clharvest_test_support PUBLIC
  CLHARVEST_PROGRAM="$<TARGET_FILE:clharvest>"
  CLHARVEST_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_dependencies(clharvest_test_support clharvest)

# clharvest_tests(FOLDER libs...) makes one program of the tests in FOLDER.
function(clharvest_tests folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cc)
  add_executable(${folder}_tests ${sources})
  target_link_libraries(${folder}_tests PRIVATE clharvest_test_support ${ARGN})
  # Beside bin/, so that workers are found from here too.
  set_target_properties(${folder}_tests PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  gtest_discover_tests(${folder}_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
    PROPERTIES TIMEOUT 600 ENVIRONMENT RC_PARAMS=seed=1)
endfunction()

clharvest_tests(unit clharvest_cli clharvest_db clharvest_driver
                clharvest_features clharvest_importers clharvest_opencl
                clharvest_ir_counts clharvest_server rapidcheck SQLite::SQLite3)
# Apart from the other unit tests, since Oclgrind brings another LLVM.
clharvest_tests(checker clharvest_checker)
clharvest_tests(system)

add_library(prying_runtime MODULE support/prying_runtime.cc)
target_link_libraries(prying_runtime PRIVATE clharvest_options)
add_executable(without_landlock support/without_landlock.cc)
target_link_libraries(without_landlock PRIVATE clharvest_options
                      PkgConfig::Seccomp)
set_target_properties(without_landlock PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_library(faulty_runtime MODULE support/faulty_gpu.cc support/faulty_runtime.cc)
target_link_libraries(faulty_runtime PRIVATE clharvest_options ${CMAKE_DL_LIBS})
target_compile_definitions(faulty_runtime PRIVATE CL_TARGET_OPENCL_VERSION=120)
target_compile_definitions(clharvest_test_support PUBLIC
  CLHARVEST_FAULTY_RUNTIME="$<TARGET_FILE:faulty_runtime>")
add_executable(captured_application support/captured_application.cc)
target_link_libraries(captured_application PRIVATE clharvest_options
                      PkgConfig::OpenCL Threads::Threads)
target_compile_definitions(captured_application PRIVATE
  CL_HPP_TARGET_OPENCL_VERSION=300 CL_HPP_MINIMUM_OPENCL_VERSION=110
  CL_HPP_ENABLE_EXCEPTIONS)
set_target_properties(captured_application PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_compile_definitions(system_tests PRIVATE
  CLHARVEST_CAPTURED_APPLICATION="$<TARGET_FILE:captured_application>"
  CLHARVEST_PRYING_RUNTIME="$<TARGET_FILE:prying_runtime>"
  CLHARVEST_WITHOUT_LANDLOCK="$<TARGET_FILE:without_landlock>")
add_dependencies(system_tests captured_application faulty_runtime
 prying_runtime without_landlock)

# Debian's interpreter, which has Debian's packages.
file(GLOB scripts CONFIGURE_DEPENDS *_test.py)
foreach(script IN LISTS scripts)
  cmake_path(GET script STEM name)
  add_test(NAME ${name} COMMAND /usr/bin/python3 ${script})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900
    ENVIRONMENT CLHARVEST_PROGRAM=$<TARGET_FILE:clharvest>
    ENVIRONMENT_MODIFICATION OCL_ICD_VENDORS=set:/etc/OpenCL/vendors/pocl.icd)
endforeach()

# Always compiled, so that it cannot rot; linked only where libFuzzer is.
add_library(parsers_fuzzer_object OBJECT fuzz/parsers_fuzzer.cc)
target_link_libraries(parsers_fuzzer_object PUBLIC clharvest_importers)
if(CLHARVEST_FUZZ)
  add_executable(parsers_fuzzer)
  target_link_libraries(parsers_fuzzer PRIVATE parsers_fuzzer_object)
  target_link_options(parsers_fuzzer PRIVATE -fsanitize=fuzzer)
endif()
