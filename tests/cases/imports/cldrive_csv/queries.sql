SELECT static_features_id, kernel_name, opencl_env, build_options, outcome, gsize, work_item_private_mem_size, transferred_bytes, transfer_time_ns, kernel_time_ns, run_count, driver FROM results;
SELECT line, kind FROM import_problems;
