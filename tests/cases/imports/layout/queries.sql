SELECT origin, kernel_name, opencl_env, hostname, dataset, outcome, gsize, wgsize, transferred_bytes, transfer_time_ns, kernel_time_ns, run_count, incomplete_run_count FROM results ORDER BY 1, 3, 5;
