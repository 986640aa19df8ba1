clharvest_library(clharvest_base
  SOURCES archive.cc byte_stream.cc child_process.cc claimant.cc digest.cc
          file_walk.cc limits.cc line_reader.cc lock_lease.cc machine.cc
          notice.cc parallel_for.cc sandbox.cc scratch_folder.cc spool.cc
          strings.cc syscall_filter.cc text_encoding.cc turnstile.cc version.cc
          worker_loop.cc worker_process.cc
  PUBLIC absl::status absl::statusor fmt::fmt protobuf::libprotobuf
         Threads::Threads
  PRIVATE absl::strings ICU::uc LibArchive::LibArchive OpenSSL::Crypto
          PkgConfig::Seccomp)
set_source_files_properties(version.cc PROPERTIES
  COMPILE_DEFINITIONS CLHARVEST_VERSION="${PROJECT_VERSION}")
