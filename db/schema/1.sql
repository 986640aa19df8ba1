-- Version 1. The views are the public contract (docs/tables.md). The tables,
-- which have singular names, are ours to change through migrations.
-- AUTOINCREMENT keeps the id of a removed row from ever meaning another.

CREATE TABLE job (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  kind TEXT NOT NULL,
  state TEXT NOT NULL DEFAULT 'STARTED',
  request TEXT,  -- A DriveRequest as JSON.
  clharvest_version TEXT NOT NULL,
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
  finished_at TEXT
);

-- Sources and headers, each stored once.
CREATE TABLE source_text (
  id INTEGER PRIMARY KEY,
  sha256 TEXT NOT NULL UNIQUE,
  text TEXT NOT NULL
);

CREATE TABLE program (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  digest TEXT NOT NULL UNIQUE,  -- Of source, headers and build options.
  text_id INTEGER NOT NULL REFERENCES source_text,
  build_options TEXT NOT NULL,
  parse_status TEXT NOT NULL,
  diagnostics TEXT,
  clharvest_version TEXT NOT NULL  -- Whose front end parsed it.
);
CREATE INDEX program_by_text ON program (text_id);

CREATE TABLE header (
  program_id INTEGER NOT NULL REFERENCES program ON DELETE CASCADE,
  path TEXT NOT NULL,
  text_id INTEGER NOT NULL REFERENCES source_text,
  PRIMARY KEY (program_id, path)
) WITHOUT ROWID;
CREATE INDEX header_by_text ON header (text_id);

CREATE TABLE kernel (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  program_id INTEGER REFERENCES program,  -- NULL while the source is unknown.
  origin TEXT NOT NULL,
  kernel_name TEXT,
  path TEXT,
  signature TEXT,  -- A Signature as JSON.
  counts_source TEXT CHECK (counts_source IN ('EXTRACTED', 'IMPORTED')),
  compute_operation_count INTEGER,
  rational_operation_count INTEGER,
  global_memory_access_count INTEGER,
  local_memory_access_count INTEGER,
  coalesced_memory_access_count INTEGER,
  atomic_operation_count INTEGER,
  job_id INTEGER REFERENCES job
);
CREATE UNIQUE INDEX kernel_identity
  ON kernel (program_id, origin, ifnull(kernel_name, ''));
CREATE INDEX kernel_by_origin ON kernel (origin, program_id);

CREATE TABLE launch_plan (
  id INTEGER PRIMARY KEY,
  digest TEXT NOT NULL UNIQUE,
  plan TEXT NOT NULL  -- A LaunchPlan as JSON.
);

-- db/result_key.h explains key, scope, series and attempt.
CREATE TABLE result (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  key TEXT NOT NULL UNIQUE,
  scope TEXT NOT NULL,
  series TEXT NOT NULL,
  attempt INTEGER NOT NULL,
  static_features_id INTEGER NOT NULL REFERENCES kernel ON DELETE CASCADE,
  driver TEXT NOT NULL,
  opencl_env TEXT,
  hostname TEXT,
  outcome TEXT NOT NULL,
  gsize INTEGER,
  wgsize INTEGER,
  work_item_local_mem_size INTEGER,
  work_item_private_mem_size INTEGER,
  transferred_bytes INTEGER,
  transfer_time_ns INTEGER,
  kernel_time_ns INTEGER,
  run_count INTEGER NOT NULL,
  kernel_time_median_ns INTEGER,
  kernel_time_min_ns INTEGER,
  kernel_time_stddev_ns INTEGER,
  clock TEXT,
  inputs TEXT,
  dataset TEXT,
  phase TEXT,
  detail TEXT,
  memory_check TEXT,
  has_race INTEGER,
  active_fraction REAL,
  output_digest TEXT,
  requested_size TEXT,
  requested_runs INTEGER,
  seed INTEGER,
  dropped_samples INTEGER,
  printf_output TEXT,
  plan_id INTEGER REFERENCES launch_plan,
  clharvest_version TEXT,
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
  job_id INTEGER REFERENCES job
);
CREATE INDEX result_by_kernel ON result (static_features_id, scope, attempt);
CREATE INDEX result_by_job ON result (job_id);
CREATE INDEX result_by_plan ON result (plan_id);

-- Timed runs, packed: a row for each would make up most of a database.
CREATE TABLE sample_set (
  id INTEGER PRIMARY KEY,
  result_id INTEGER NOT NULL REFERENCES result ON DELETE CASCADE,
  times_ns TEXT NOT NULL  -- JSON: [[kernel, transfer], ...].
);
CREATE INDEX sample_set_by_result ON sample_set (result_id);

CREATE VIEW static_features AS
SELECT
  k.id, t.sha256 AS src_sha256, k.origin,
  k.compute_operation_count AS grewe_compute_operation_count,
  k.rational_operation_count AS grewe_rational_operation_count,
  k.global_memory_access_count AS grewe_global_memory_access_count,
  k.local_memory_access_count AS grewe_local_memory_access_count,
  k.coalesced_memory_access_count AS grewe_coalesced_memory_access_count,
  k.atomic_operation_count AS grewe_atomic_operation_count,
  t.text AS src, k.kernel_name, k.path, p.build_options,
  k.counts_source, p.parse_status, p.diagnostics, k.signature, k.program_id,
  k.job_id
FROM kernel k
LEFT JOIN program p ON p.id = k.program_id
LEFT JOIN source_text t ON t.id = p.text_id;

CREATE VIEW attempts AS
SELECT
  r.id, r.static_features_id, r.driver, r.opencl_env, r.hostname, r.outcome,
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
  ) AS superseded,
  r.clharvest_version, r.created_at, r.job_id
FROM result r
LEFT JOIN launch_plan p ON p.id = r.plan_id;

CREATE VIEW dynamic_features AS SELECT * FROM attempts WHERE NOT superseded;

CREATE VIEW results AS
SELECT d.*, s.origin, s.kernel_name, s.path, s.build_options
FROM dynamic_features d
JOIN static_features s ON s.id = d.static_features_id;

CREATE VIEW samples AS
SELECT
  s.result_id AS dynamic_features_id, run.key + 1 AS run,
  json_extract(run.value, '$[0]') AS kernel_time_ns,
  json_extract(run.value, '$[1]') AS transfer_time_ns
FROM sample_set s, json_each(s.times_ns) run;

CREATE VIEW headers AS
SELECT h.program_id, h.path, t.sha256 AS src_sha256, t.text AS src
FROM header h
JOIN source_text t ON t.id = h.text_id;

CREATE VIEW jobs AS
SELECT id, kind, state, created_at, finished_at, clharvest_version, request
FROM job;
