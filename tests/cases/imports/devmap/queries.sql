SELECT cpu_gpu_mapping_set_name, static_features_id, dataset, driver, gsize, wgsize, grewe1, grewe2, grewe3, grewe4, cpu_opencl_env, cpu_runtime_ns, oracle, oracle_runtime_ns, round(max_speedup, 3) FROM cpu_gpu_mapping_set;
SELECT origin, kernel_name, grewe_compute_operation_count, counts_source, length(src) FROM static_features;
SELECT count(*) FROM dynamic_features;
