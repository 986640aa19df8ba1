SELECT origin, kernel_name, opencl_env, hostname, dataset, outcome, gsize, wgsize, transferred_bytes, transfer_time_ns, kernel_time_ns, run_count, incomplete_run_count FROM results;
SELECT kernel_name, grewe_compute_operation_count, counts_source FROM static_features;
SELECT kernel_time_median_ns, kernel_time_min_ns, kernel_time_stddev_ns, clock, driver FROM results LIMIT 1;
SELECT line, kind FROM import_problems;
