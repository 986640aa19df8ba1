-- Version 2.

-- Of a pool's runs, those that add nothing to its sums, since their log showed
-- no buffer or no transfer. In sample_set their figure is NULL, and times_ns
-- has its first form.
ALTER TABLE pool ADD COLUMN runs_without_bytes INTEGER NOT NULL DEFAULT 0;
ALTER TABLE pool ADD COLUMN runs_without_transfer INTEGER NOT NULL DEFAULT 0;

-- Whether the attempt came to a finding on the kernel's accesses and output.
ALTER TABLE result ADD COLUMN judged INTEGER GENERATED ALWAYS AS (outcome IN (
  'PASS', 'INPUT_INSENSITIVE', 'NO_OUTPUT', 'NONDETERMINISTIC', 'OUT_OF_BOUNDS'));

-- db/result_key.h says which attempts replace which.
DROP VIEW attempts;
CREATE VIEW attempts AS
SELECT
  r.id, r.static_features_id, r.driver,
  CAST(ifnull(a.name, r.opencl_env) AS TEXT) AS opencl_env, r.hostname, r.outcome,
  r.gsize, r.wgsize, r.work_item_local_mem_size, r.work_item_private_mem_size,
  r.transferred_bytes, r.transfer_time_ns, r.kernel_time_ns, r.run_count,
  r.kernel_time_median_ns, r.kernel_time_min_ns, r.kernel_time_stddev_ns,
  r.clock, r.inputs, r.dataset, r.phase, r.detail, r.memory_check, r.has_race,
  r.active_fraction, r.output_digest,
  r.requested_size, r.requested_runs, r.seed, r.dropped_samples,
  r.printf_output, p.plan, r.attempt,
  EXISTS (
    SELECT 1 FROM result later
    WHERE later.static_features_id = r.static_features_id
      AND later.scope = r.scope AND later.attempt > r.attempt
      AND (later.series IN (r.series, r.scope) OR r.series = r.scope)
      AND (later.import_id IS NULL OR later.hostname IS r.hostname)
      AND later.judged >= r.judged
  ) OR (NOT r.judged AND EXISTS (
    SELECT 1 FROM result earlier
    WHERE earlier.static_features_id = r.static_features_id
      AND earlier.scope = r.scope AND earlier.attempt < r.attempt
      AND earlier.series = r.series AND earlier.hostname IS r.hostname
      AND earlier.judged
  )) AS superseded,
  r.clharvest_version, r.created_at, r.job_id, r.import_id,
  r.incomplete_run_count, r.opencl_env AS recorded_opencl_env,
  r.launch_digest, r.requested_tolerance, r.requested_budget_seconds,
  r.stopped_by, r.merged_build
FROM result r
LEFT JOIN device_alias a ON a.alias = r.opencl_env
LEFT JOIN launch_plan p ON p.id = r.plan_id;
