SELECT static_features_id, kernel_name, opencl_env, outcome, gsize, kernel_time_ns FROM results ORDER BY 3, 1, 5;
