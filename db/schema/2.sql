-- Version 2.

-- Of a pool's runs, those that add nothing to its sums, since their log showed
-- no buffer or no transfer. In sample_set their figure is NULL, and times_ns
-- has its first form.
ALTER TABLE pool ADD COLUMN runs_without_bytes INTEGER NOT NULL DEFAULT 0;
ALTER TABLE pool ADD COLUMN runs_without_transfer INTEGER NOT NULL DEFAULT 0;

-- Whether the attempt came to a finding on the kernel's accesses and output.
ALTER TABLE result ADD COLUMN judged INTEGER GENERATED ALWAYS AS (outcome IN (
  'PASS', 'INPUT_INSENSITIVE', 'NO_OUTPUT', 'NONDETERMINISTIC', 'OUT_OF_BOUNDS',
  'WRONG_OUTPUT'));
ALTER TABLE result ADD COLUMN simulator_match TEXT;

-- The limit that ended an attempt. Version 1 had it only in the detail.
ALTER TABLE result ADD COLUMN limit_name TEXT;
ALTER TABLE result ADD COLUMN limit_value REAL;
UPDATE result
SET limit_name = iif(phase = 'BUILD', 'build-timeout', 'timeout'),
  limit_value = CAST(substr(detail, length('after ') + 1) AS REAL)
WHERE outcome = 'DRIVER_TIMEOUT' AND uid NOT NULL;
-- Its value is not known, so these are tried once more.
UPDATE result SET limit_name = 'launch-bytes', limit_value = 0
WHERE outcome IN ('INVALID_DYNAMIC_PARAMS', 'OUT_OF_BOUNDS') AND uid NOT NULL
  AND (detail LIKE '%limit launch-bytes%' OR detail LIKE '%buffers would take%'
    OR detail LIKE '%may have at most%');
CREATE INDEX result_by_limit ON result (scope, limit_name, limit_value)
  WHERE limit_name NOT NULL;

-- A JSON object of the variables that the worker got, and a digest of those
-- that count in the row's scope.
ALTER TABLE result ADD COLUMN runtime_variables TEXT;
ALTER TABLE result ADD COLUMN runtime_digest TEXT;
ALTER TABLE verdict ADD COLUMN runtime_variables TEXT;
ALTER TABLE verdict ADD COLUMN runtime_digest TEXT;

-- model/launch/plan_digest.h. Migrate() supplies the function.
ALTER TABLE launch_plan ADD COLUMN plan_digest TEXT;
UPDATE launch_plan SET plan_digest = digest_of_plan(plan);
ALTER TABLE result ADD COLUMN step INTEGER NOT NULL DEFAULT 0;
-- It counts only where the row has a plan.
ALTER TABLE result ADD COLUMN planner_version INTEGER DEFAULT 1;
CREATE INDEX result_by_planner ON result (planner_version) WHERE plan_id NOT NULL;

-- Version 1 looked for unset reads only in local memory, and noted them in words.
ALTER TABLE result ADD COLUMN has_unset_read INTEGER;
UPDATE result SET has_unset_read = 1
WHERE uid NOT NULL AND detail LIKE '%, which nothing has written%';

-- Version 1 timed every launch with its transfers, from pageable memory. The two
-- count only in a row that clharvest drove at some size.
ALTER TABLE result ADD COLUMN timing TEXT DEFAULT 'transfers';
ALTER TABLE result ADD COLUMN pinned INTEGER DEFAULT 0;
ALTER TABLE verdict ADD COLUMN timing TEXT DEFAULT 'transfers';
ALTER TABLE verdict ADD COLUMN pinned INTEGER DEFAULT 0;
ALTER TABLE verdict ADD COLUMN clock TEXT;
UPDATE verdict SET clock = 'START_TO_END' WHERE run_count > 0;

-- Near the floor, over a tenth of a time is the cost of any launch.
ALTER TABLE result ADD COLUMN launch_floor_ns INTEGER;
ALTER TABLE result ADD COLUMN near_floor INTEGER GENERATED ALWAYS AS (
  kernel_time_median_ns < 10 * launch_floor_ns);
ALTER TABLE verdict ADD COLUMN launch_floor_ns INTEGER;
ALTER TABLE verdict ADD COLUMN near_floor INTEGER GENERATED ALWAYS AS (
  min(reference_time_ns, candidate_time_ns) < 10 * launch_floor_ns);
ALTER TABLE result ADD COLUMN clock_tick_ns INTEGER;

ALTER TABLE result ADD COLUMN instance TEXT;
ALTER TABLE verdict ADD COLUMN instance TEXT;
ALTER TABLE result ADD COLUMN broke_device INTEGER;
CREATE INDEX result_that_broke ON result (scope) WHERE broke_device;

ALTER TABLE result ADD COLUMN capture_match TEXT;
ALTER TABLE result ADD COLUMN disturbed INTEGER;

ALTER TABLE result ADD COLUMN coverage REAL;
ALTER TABLE result ADD COLUMN plan_warnings TEXT;

-- A captured launch holds an application's data, so it goes with the last record
-- that brought it.
CREATE TABLE own_launch_claim (
  own_launch_id INTEGER NOT NULL REFERENCES own_launch ON DELETE CASCADE,
  record_id INTEGER NOT NULL REFERENCES record ON DELETE CASCADE,
  PRIMARY KEY (own_launch_id, record_id)
) WITHOUT ROWID;
CREATE INDEX own_launch_claim_by_record ON own_launch_claim (record_id);
CREATE TRIGGER own_launch_unclaimed AFTER DELETE ON own_launch_claim
WHEN NOT EXISTS (SELECT 1 FROM own_launch_claim WHERE own_launch_id = old.own_launch_id)
BEGIN
  DELETE FROM own_launch WHERE id = old.own_launch_id;
END;

-- A data file lies in pieces of 256 KiB, which are read and sent one at a time.
CREATE TABLE data_piece (
  sha256 TEXT NOT NULL REFERENCES launch_data ON DELETE CASCADE,
  number INTEGER NOT NULL,
  content BLOB NOT NULL,
  UNIQUE (sha256, number)
);
WITH RECURSIVE piece (sha256, number, bytes) AS (
  SELECT sha256, 0, length(content) FROM launch_data
  UNION ALL
  SELECT sha256, number + 1, bytes FROM piece WHERE (number + 1) * 262144 < bytes)
INSERT INTO data_piece
SELECT sha256, number, ifnull(substr(content, number * 262144 + 1, 262144), x'')
FROM piece JOIN launch_data USING (sha256);
ALTER TABLE launch_data ADD COLUMN bytes INTEGER NOT NULL DEFAULT 0;
UPDATE launch_data SET bytes = length(content);
ALTER TABLE launch_data DROP COLUMN content;

-- With the job, the device and the size, it tells a verdict that comes twice.
ALTER TABLE verdict ADD COLUMN candidate_index INTEGER;
CREATE INDEX verdict_by_job ON verdict (job_id);
CREATE INDEX verdict_by_candidate ON verdict (job_id, candidate_index);

-- Version 1 judged a candidate at the given size alone.
ALTER TABLE verdict ADD COLUMN only_given_sizes INTEGER DEFAULT 1;
ALTER TABLE verdict ADD COLUMN family TEXT;
ALTER TABLE verdict ADD COLUMN shape TEXT;
ALTER TABLE verdict ADD COLUMN families_matched INTEGER;
ALTER TABLE verdict ADD COLUMN shapes_matched INTEGER;
-- Where this is set there is no reference kernel, and reference_id, which cannot
-- be NULL, repeats the candidate's.
ALTER TABLE verdict ADD COLUMN expected_digest TEXT;
ALTER TABLE verdict ADD COLUMN reference_plan_id INTEGER REFERENCES launch_plan;
CREATE INDEX verdict_by_reference_plan ON verdict (reference_plan_id);

-- A row that has parameters is the verdict on a variant of a tuning.
ALTER TABLE verdict ADD COLUMN parameters TEXT;
ALTER TABLE verdict ADD COLUMN tuning INTEGER;
ALTER TABLE verdict ADD COLUMN variant INTEGER;
ALTER TABLE verdict ADD COLUMN group_shape TEXT;
ALTER TABLE verdict ADD COLUMN wgsize INTEGER;
ALTER TABLE verdict ADD COLUMN standing TEXT;
ALTER TABLE verdict ADD COLUMN times_ns TEXT;
ALTER TABLE verdict ADD COLUMN plan_warnings TEXT;
CREATE INDEX verdict_by_variant ON verdict (job_id, variant) WHERE variant NOT NULL;

-- The plans of kernels that were a check's reference, and so have no result to
-- hold them. See db/results/stored_plans.h.
CREATE TABLE reference_plan (
  id INTEGER PRIMARY KEY,
  static_features_id INTEGER NOT NULL REFERENCES kernel ON DELETE CASCADE,
  requested_size TEXT NOT NULL,
  seed INTEGER NOT NULL,
  inputs TEXT NOT NULL,
  launch_digest TEXT,
  plan_id INTEGER NOT NULL REFERENCES launch_plan,
  planner_version INTEGER NOT NULL,
  checked INTEGER NOT NULL,
  job_id INTEGER NOT NULL REFERENCES job ON DELETE CASCADE
);
CREATE INDEX reference_plan_by_kernel ON reference_plan (static_features_id);
CREATE INDEX reference_plan_by_plan ON reference_plan (plan_id);

-- server/fleet/fleet_answers.h. The content is a FleetAnswer, as it came.
CREATE TABLE refused_answer (
  id INTEGER PRIMARY KEY,
  job_id INTEGER REFERENCES job ON DELETE CASCADE,
  hostname TEXT,
  reason TEXT NOT NULL,
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
  content BLOB NOT NULL
);
CREATE VIEW refused_answers AS
SELECT id, job_id, hostname, reason, created_at FROM refused_answer;

-- db/results/result_key.h says which attempts replace which.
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
  r.stopped_by, r.merged_build, r.limit_name, r.limit_value,
  r.runtime_variables, r.runtime_digest, p.plan_digest,
  CAST(iif(r.plan_id NOT NULL, r.planner_version, NULL) AS INTEGER) AS planner_version,
  r.step, r.has_unset_read, r.simulator_match,
  CAST(iif(r.requested_size NOT NULL, r.timing, NULL) AS TEXT) AS timing,
  CAST(iif(r.requested_size NOT NULL, r.pinned, NULL) AS INTEGER) AS pinned,
  r.launch_floor_ns, r.near_floor, r.clock_tick_ns, r.instance, r.broke_device,
  r.capture_match, r.disturbed, r.coverage, r.plan_warnings
FROM result r
LEFT JOIN device_alias a ON a.alias = r.opencl_env
LEFT JOIN launch_plan p ON p.id = r.plan_id;

-- The columns of version 1 keep their places. Division by zero gives NULL.
DROP VIEW results;
CREATE VIEW results AS
SELECT
  d.id, d.static_features_id, d.driver, d.opencl_env, d.hostname, d.outcome,
  d.gsize, d.wgsize, d.work_item_local_mem_size, d.work_item_private_mem_size,
  d.transferred_bytes, d.transfer_time_ns, d.kernel_time_ns, d.run_count,
  d.kernel_time_median_ns, d.kernel_time_min_ns, d.kernel_time_stddev_ns,
  d.clock, d.inputs, d.dataset, d.phase, d.detail, d.memory_check, d.has_race,
  d.active_fraction, d.output_digest, d.requested_size, d.requested_runs, d.seed,
  d.dropped_samples, d.printf_output, d.plan, d.attempt, d.superseded,
  d.clharvest_version, d.created_at, d.job_id, d.import_id,
  d.incomplete_run_count, d.recorded_opencl_env, d.launch_digest,
  d.requested_tolerance, d.requested_budget_seconds, d.stopped_by,
  d.merged_build, s.origin, s.kernel_name, s.path, s.build_options, s.labels,
  s.structure_hash, s.grewe_compute_operation_count,
  s.grewe_rational_operation_count, s.grewe_global_memory_access_count,
  s.grewe_local_memory_access_count, s.grewe_coalesced_memory_access_count,
  s.grewe_atomic_operation_count,
  1.0 * d.transferred_bytes
    / (s.grewe_compute_operation_count + s.grewe_global_memory_access_count)
    AS grewe1,
  1.0 * s.grewe_coalesced_memory_access_count
    / s.grewe_global_memory_access_count AS grewe2,
  1.0 * d.wgsize * s.grewe_local_memory_access_count
    / s.grewe_global_memory_access_count AS grewe3,
  1.0 * s.grewe_compute_operation_count / s.grewe_global_memory_access_count
    AS grewe4,
  d.limit_name, d.limit_value, d.runtime_variables, d.runtime_digest,
  d.plan_digest, d.planner_version, d.step, d.has_unset_read, d.simulator_match,
  d.timing, d.pinned, d.launch_floor_ns, d.near_floor, d.clock_tick_ns, d.instance,
  d.broke_device, d.capture_match, d.disturbed, d.coverage, d.plan_warnings
FROM dynamic_features d
JOIN static_features s ON s.id = d.static_features_id;

DROP VIEW verdicts;
CREATE VIEW verdicts AS
SELECT
  v.id, v.static_features_id,
  CAST(iif(v.expected_digest IS NULL, v.reference_id, NULL) AS INTEGER) AS reference_id,
  v.path, k.origin, k.kernel_name,
  CAST(ifnull(a.name, v.opencl_env) AS TEXT) AS opencl_env, v.hostname,
  v.requested_size, v.verdict, v.outcome, v.detail, v.seed, v.seeds_matched,
  v.argument, v.element, v.expected, v.actual, v.worst_error, v.speedup,
  v.speedup_low, v.speedup_high, v.reference_time_ns, v.candidate_time_ns,
  v.run_count, v.memory_check, v.has_race, v.rtol, v.atol, v.compared, v.labels,
  p.plan, v.job_id, v.clharvest_version, v.created_at,
  (SELECT min(import_id) FROM claim WHERE record_id = v.record_id) AS import_id,
  v.runtime_variables, v.candidate_index, v.runtime_digest, v.timing, v.pinned,
  v.clock, v.launch_floor_ns, v.near_floor, v.instance, v.only_given_sizes,
  v.family, v.shape, v.families_matched, v.shapes_matched, v.expected_digest,
  (SELECT plan FROM launch_plan WHERE id = v.reference_plan_id) AS reference_plan
FROM verdict v
JOIN kernel k ON k.id = v.static_features_id
LEFT JOIN device_alias a ON a.alias = v.opencl_env
LEFT JOIN launch_plan p ON p.id = v.plan_id
WHERE v.parameters IS NULL;

-- A finalist has two verdicts, and the final's has the higher candidate_index.
CREATE VIEW tunings AS
SELECT
  v.id, v.job_id, v.tuning, v.reference_id, v.static_features_id, k.origin,
  k.kernel_name, v.path, CAST(ifnull(a.name, v.opencl_env) AS TEXT) AS opencl_env,
  v.hostname, v.requested_size, v.variant, v.parameters, v.group_shape, v.wgsize, v.verdict,
  v.standing, v.outcome, v.detail, v.family, v.shape, v.speedup, v.speedup_low,
  v.speedup_high, v.candidate_time_ns, v.reference_time_ns, v.run_count,
  v.times_ns, v.timing, v.pinned, v.clock, v.launch_floor_ns, v.near_floor,
  v.memory_check, v.has_race, v.plan_warnings, v.only_given_sizes,
  (SELECT build_options FROM program WHERE id = k.program_id) AS build_options,
  p.plan, v.instance, v.runtime_digest, v.clharvest_version, v.created_at
FROM verdict v
JOIN kernel k ON k.id = v.static_features_id
LEFT JOIN device_alias a ON a.alias = v.opencl_env
LEFT JOIN launch_plan p ON p.id = v.plan_id
WHERE v.parameters NOT NULL AND NOT EXISTS (
  SELECT 1 FROM verdict later
  WHERE later.job_id = v.job_id AND later.variant = v.variant
    AND later.candidate_index > v.candidate_index
    AND later.opencl_env = v.opencl_env AND later.runtime_digest IS v.runtime_digest
    AND later.requested_size = v.requested_size);

-- A data set that clharvest made. A mapping set has its rows in `mapping`, and
-- the other kinds in dataset_row. db/datasets/stored_sets.h says how one is
-- written.
CREATE TABLE dataset (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  name TEXT UNIQUE,  -- NULL until it is complete, as are the digest and the card.
  digest TEXT UNIQUE,  -- Survives merges.
  owner TEXT,  -- Until then, a JobOwner's token.
  kind TEXT NOT NULL,
  card TEXT,  -- A JSON object, whose "columns" name a row's cells.
  job_id INTEGER REFERENCES job,
  record_id INTEGER REFERENCES record ON DELETE CASCADE  -- If it was merged.
);
CREATE INDEX dataset_by_record ON dataset (record_id);
CREATE TABLE dataset_row (
  id INTEGER PRIMARY KEY,
  dataset_id INTEGER NOT NULL REFERENCES dataset ON DELETE CASCADE,
  static_features_id INTEGER NOT NULL REFERENCES kernel ON DELETE CASCADE,
  cells TEXT NOT NULL  -- A JSON array.
);
CREATE INDEX dataset_row_by_set ON dataset_row (dataset_id);
CREATE INDEX dataset_row_by_kernel ON dataset_row (static_features_id);

DROP VIEW datasets;
CREATE VIEW datasets AS
SELECT
  cpu_gpu_mapping_set_name AS name, count(*) AS "rows",
  count(DISTINCT static_features_id) AS kernels, cpu_opencl_env, gpu_opencl_env,
  import_id, job_id, CAST('MAPPING' AS TEXT) AS kind,
  (SELECT card FROM dataset WHERE name = cpu_gpu_mapping_set_name) AS card
FROM cpu_gpu_mapping_set
GROUP BY 1
UNION ALL
SELECT
  s.name, count(*), count(DISTINCT r.static_features_id), NULL, NULL,
  (SELECT min(import_id) FROM claim WHERE record_id = s.record_id), s.job_id,
  s.kind, s.card
FROM dataset s JOIN dataset_row r ON r.dataset_id = s.id
WHERE s.name NOT NULL
GROUP BY s.name;
