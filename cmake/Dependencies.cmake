# Every dependency is a Debian 12 package; scripts/setup lists them.

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Protobuf MODULE REQUIRED)
find_package(gRPC CONFIG REQUIRED)
find_package(absl CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(LibArchive REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(SQLiteCpp CONFIG REQUIRED)
find_package(ZLIB REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
find_library(UNISTRING_LIBRARY unistring REQUIRED)
find_file(CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED)

pkg_check_modules(Seccomp REQUIRED IMPORTED_TARGET libseccomp)
pkg_check_modules(Nats REQUIRED IMPORTED_TARGET libnats)
pkg_check_modules(Muparser REQUIRED IMPORTED_TARGET muparser)
pkg_check_modules(Re2 REQUIRED IMPORTED_TARGET re2)

# CMake's own module would prefer a vendor SDK to the system's ICD loader.
pkg_check_modules(OpenCL REQUIRED IMPORTED_TARGET OpenCL)

# Clang's CMake package demands every Clang tool, so ask llvm-config instead.
find_program(LLVM_CONFIG NAMES llvm-config-15 llvm-config-19 llvm-config
             REQUIRED)
foreach(item version includedir libdir)
  execute_process(COMMAND ${LLVM_CONFIG} --${item} OUTPUT_VARIABLE llvm_${item}
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
endforeach()
string(REGEX MATCH "^[0-9]+" llvm_major ${llvm_version})
find_library(CLANG_CPP_LIBRARY clang-cpp PATHS ${llvm_libdir}
             NO_DEFAULT_PATH REQUIRED)
find_library(LLVM_LIBRARY LLVM PATHS ${llvm_libdir} NO_DEFAULT_PATH REQUIRED)
find_file(CLANG_OPENCL_HEADER opencl-c-base.h
          PATHS ${llvm_libdir}/clang/${llvm_major}/include
                ${llvm_libdir}/clang/${llvm_version}/include
          NO_DEFAULT_PATH REQUIRED)
add_library(clang_cpp INTERFACE)
target_include_directories(clang_cpp SYSTEM INTERFACE ${llvm_includedir})
target_link_libraries(clang_cpp INTERFACE ${CLANG_CPP_LIBRARY} ${LLVM_LIBRARY})

# The checker works on Oclgrind's IR, so it needs the LLVM that Oclgrind was
# built with, whichever the front end uses.
find_path(OCLGRIND_INCLUDE_DIR oclgrind/Plugin.h REQUIRED)
find_library(OCLGRIND_LIBRARY oclgrind REQUIRED)
find_program(OCLGRIND_LLVM_CONFIG NAMES llvm-config-14 REQUIRED)
foreach(item includedir libdir)
  execute_process(COMMAND ${OCLGRIND_LLVM_CONFIG} --${item}
                  OUTPUT_VARIABLE oclgrind_llvm_${item}
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
endforeach()
find_library(OCLGRIND_LLVM_LIBRARY LLVM PATHS ${oclgrind_llvm_libdir}
             NO_DEFAULT_PATH REQUIRED)
add_library(oclgrind INTERFACE)
target_include_directories(oclgrind SYSTEM INTERFACE ${OCLGRIND_INCLUDE_DIR}
                           ${oclgrind_llvm_includedir})
target_link_libraries(oclgrind INTERFACE ${OCLGRIND_LIBRARY}
                      ${OCLGRIND_LLVM_LIBRARY})
