# Compiler settings, and the functions that declare our targets.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# LLVM's libraries may lie outside the loader's folders.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

# Most of a build's time would go on reading library headers again. Private
# names must therefore differ among the files of a target.
option(CMAKE_UNITY_BUILD "Compile several files as one unit" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 12)
# A unit brings code that a program does not call. Only LLD then also drops the
# shared libraries that this code would need.
add_link_options(-fuse-ld=lld LINKER:--as-needed,--gc-sections)

find_program(CCACHE ccache)
if(CCACHE)
  # Relative paths let checkouts in different folders share one cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env
      CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${CCACHE})
endif()

if(CLHARVEST_SANITIZE)
  # NDEBUG stays: the layout of gRPC's and Abseil's classes depends on it, and
  # the packaged libraries were built with it.
  set(CMAKE_CXX_FLAGS_RELEASE "-O0 -g1 -DNDEBUG -D_GLIBCXX_ASSERTIONS")
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()

if(CLHARVEST_FUZZ)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1 -DNDEBUG -D_GLIBCXX_ASSERTIONS")
  add_compile_options(-fsanitize=fuzzer-no-link,address,undefined
                      -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

add_library(clharvest_options INTERFACE)
target_include_directories(clharvest_options INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_options(clharvest_options INTERFACE
  # The driver worker then drops ICU's converters and their 31 MB of tables.
  -ffunction-sections -fdata-sections
  -Wall -Wextra -Wconversion -Wshadow -Wno-missing-field-initializers
  $<$<BOOL:${CLHARVEST_WERROR}>:-Werror>)

# clharvest_library(NAME SOURCES files... [PUBLIC libs...] [PRIVATE libs...])
function(clharvest_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
  add_library(${name} STATIC ${ARG_SOURCES})
  target_link_libraries(${name} PUBLIC clharvest_options ${ARG_PUBLIC}
                        PRIVATE ${ARG_PRIVATE})
endfunction()

# clharvest_worker(NAME SOURCES files... LIBRARIES libs...)
# A worker lies where WorkerPath() looks for it, relative to the program.
function(clharvest_worker name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE clharvest_options ${ARG_LIBRARIES})
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/clharvest)
endfunction()
