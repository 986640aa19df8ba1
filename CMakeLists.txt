cmake_minimum_required(VERSION 3.25)
project(clharvest VERSION 0.2.0 LANGUAGES C CXX)

option(CLHARVEST_TESTS "Build the tests" ON)
option(CLHARVEST_WERROR "Treat compiler warnings as errors" OFF)
option(CLHARVEST_FUZZ "Build the libFuzzer target; needs Clang" OFF)
option(CLHARVEST_SANITIZE "Build with ASan, LeakSanitizer and UBSan" OFF)

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/SelfContained.cmake)

add_subdirectory(proto)
add_subdirectory(base)
add_subdirectory(model)
add_subdirectory(features)
add_subdirectory(driver)
add_subdirectory(db)
add_subdirectory(importers)
add_subdirectory(server)
add_subdirectory(cli)

include(cmake/Install.cmake)

if(CLHARVEST_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
