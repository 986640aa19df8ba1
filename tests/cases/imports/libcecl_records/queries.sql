SELECT origin, kernel_name, opencl_env, hostname, dataset, outcome, gsize, wgsize, transferred_bytes, transfer_time_ns, kernel_time_ns, run_count, incomplete_run_count FROM results;
SELECT kernel_name, build_options, grewe_compute_operation_count FROM static_features;
SELECT line, kind FROM import_problems;
