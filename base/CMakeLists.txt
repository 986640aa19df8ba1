clharvest_library(clharvest_base
  SOURCES archive.cc build_options.cc byte_stream.cc child_process.cc
          claimant.cc device_name.cc digest.cc file_walk.cc folds.cc
          include_scanner.cc labels.cc launch_file_reader.cc
          launch_file_writer.cc launch_size.cc limits.cc line_reader.cc
          lock_lease.cc machine.cc message_fields.cc notice.cc npy.cc
          parallel_for.cc program.cc sandbox.cc scalar_type.cc scratch_folder.cc
          spool.cc statistics.cc strings.cc syscall_filter.cc text_encoding.cc
          turnstile.cc version.cc worker_loop.cc worker_process.cc
  PUBLIC clharvest_proto absl::status absl::statusor fmt::fmt Threads::Threads
  PRIVATE absl::strings ICU::uc LibArchive::LibArchive OpenSSL::Crypto
          nlohmann_json::nlohmann_json PkgConfig::Seccomp)
set_source_files_properties(version.cc PROPERTIES
  COMPILE_DEFINITIONS CLHARVEST_VERSION="${PROJECT_VERSION}")
