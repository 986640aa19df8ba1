clharvest_library(clharvest_base
  SOURCES digest.cc limits.cc strings.cc version.cc io/archive.cc
          io/byte_stream.cc io/file_tree.cc io/file_walk.cc io/line_reader.cc
          io/scratch_folder.cc io/spool.cc io/text_encoding.cc
          process/child_process.cc process/job_owner.cc process/lock_lease.cc
          process/machine.cc process/sandbox.cc
          process/spawning.cc process/syscall_filter.cc
          process/worker_loop.cc process/worker_process.cc threads/notice.cc
          threads/parallel_for.cc threads/turnstile.cc
  PUBLIC absl::status absl::statusor fmt::fmt protobuf::libprotobuf
         Threads::Threads
  PRIVATE absl::strings ICU::uc LibArchive::LibArchive OpenSSL::Crypto
          PkgConfig::Seccomp)
set_source_files_properties(version.cc PROPERTIES
  COMPILE_DEFINITIONS CLHARVEST_VERSION="${PROJECT_VERSION}")
