-- Version 1. The views are the public contract (docs/tables.md). The tables,
-- which have singular names, are ours to change through migrations.
-- AUTOINCREMENT keeps the id of a removed row from ever meaning another.

CREATE TABLE job (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  uid TEXT NOT NULL UNIQUE DEFAULT (hex(randomblob(16))),  -- Survives merges.
  kind TEXT NOT NULL,
  state TEXT NOT NULL DEFAULT 'STARTED',
  request TEXT,  -- A DriveRequest as JSON.
  clharvest_version TEXT NOT NULL,
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
  finished_at TEXT,
  import_id INTEGER REFERENCES import,  -- The merge that brought it.
  -- The rest are for db/drive_jobs.h, and do not survive merges.
  work_digest TEXT,
  owner TEXT,  -- The name of a Claimant.
  for_server INTEGER NOT NULL DEFAULT 0,
  finished_launches INTEGER NOT NULL DEFAULT 0,
  total_launches INTEGER NOT NULL DEFAULT 0,
  message TEXT
);
CREATE INDEX job_by_work ON job (work_digest);
CREATE INDEX job_by_owner ON job (owner) WHERE owner NOT NULL;

-- The devices that a fleet has had, so that work can wait for one that is absent.
CREATE TABLE fleet_device (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  hostname TEXT NOT NULL,
  device TEXT NOT NULL,  -- A Device as JSON.
  UNIQUE (name, hostname)
);

CREATE TABLE import (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  path TEXT NOT NULL,  -- The first file that it was given.
  state TEXT NOT NULL DEFAULT 'STARTED',
  options TEXT NOT NULL,  -- ImportOptions as JSON, without the sources.
  clharvest_version TEXT NOT NULL,
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ'))
);

-- What an import adds whole or not at all: db/records.h.
CREATE TABLE record (
  id INTEGER PRIMARY KEY,
  digest TEXT NOT NULL UNIQUE,
  content TEXT,  -- This and the next five are a Likeness.
  twin INTEGER NOT NULL,
  place TEXT,
  first_times TEXT,
  fullness INTEGER NOT NULL,
  sources TEXT,
  path TEXT NOT NULL,
  complete INTEGER NOT NULL,
  -- Some of its rows went with their origin. Importing it again restores them.
  thinned INTEGER NOT NULL DEFAULT 0,
  -- Set if the record is a kernel alone.
  kernel_id INTEGER REFERENCES kernel ON DELETE CASCADE
);
CREATE INDEX record_by_content ON record (content, twin) WHERE content NOT NULL;
CREATE INDEX record_by_place ON record (place) WHERE place NOT NULL;
CREATE INDEX record_by_kernel ON record (kernel_id) WHERE kernel_id NOT NULL;

-- The imports that held a record. It stays until the last of them is removed.
CREATE TABLE claim (
  record_id INTEGER NOT NULL REFERENCES record ON DELETE CASCADE,
  import_id INTEGER NOT NULL REFERENCES import,
  PRIMARY KEY (record_id, import_id)
) WITHOUT ROWID;

CREATE TABLE problem (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  record_id INTEGER NOT NULL REFERENCES record ON DELETE CASCADE,
  line INTEGER,
  kind TEXT NOT NULL,
  message TEXT NOT NULL,
  text TEXT
);
CREATE INDEX problem_by_record ON problem (record_id);

CREATE TABLE device_alias (
  alias TEXT PRIMARY KEY,
  name TEXT NOT NULL,  -- Never itself an alias.
  import_id INTEGER REFERENCES import  -- The merge that brought it.
) WITHOUT ROWID;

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
  -- Imported text that is shown, but cannot stand for the source.
  draft_program_id INTEGER REFERENCES program,
  build_options TEXT,  -- As imported, while there is no program to hold them.
  slot TEXT,  -- Tells apart imported kernels that have one name and no source.
  origin TEXT NOT NULL,
  named_by_origin INTEGER NOT NULL DEFAULT 0,  -- As a benchmark's kernels are.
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
  structure_hash TEXT,
  inferred_options TEXT,
  labels TEXT,  -- A JSON object.
  job_id INTEGER REFERENCES job,
  import_id INTEGER REFERENCES import
);
CREATE UNIQUE INDEX kernel_identity
  ON kernel (program_id, origin, ifnull(kernel_name, ''), ifnull(slot, ''));
CREATE INDEX kernel_by_origin ON kernel (origin, kernel_name, program_id);
CREATE INDEX kernel_by_name ON kernel (kernel_name);
CREATE INDEX kernel_by_slot ON kernel (slot) WHERE slot NOT NULL;
CREATE INDEX kernel_by_draft ON kernel (draft_program_id)
  WHERE draft_program_id NOT NULL;

-- The source and counts that each import, or a later `add`, had for an imported
-- kernel. The kernel has the first of each; the rest wait for that to be removed.
CREATE TABLE offer (
  id INTEGER PRIMARY KEY,
  kernel_id INTEGER NOT NULL REFERENCES kernel ON DELETE CASCADE,
  import_id INTEGER REFERENCES import,
  program_id INTEGER REFERENCES program,
  is_draft INTEGER NOT NULL,
  counts_imported INTEGER NOT NULL,
  kernel TEXT NOT NULL  -- A Kernel as JSON.
);
CREATE INDEX offer_by_kernel ON offer (kernel_id);
CREATE INDEX offer_by_program ON offer (program_id);

CREATE TABLE launch_plan (
  id INTEGER PRIMARY KEY,
  digest TEXT NOT NULL UNIQUE,
  plan TEXT NOT NULL  -- A LaunchPlan as JSON.
);

-- The content of the data files that plans name by their digests.
CREATE TABLE launch_data (
  sha256 TEXT PRIMARY KEY,
  content BLOB NOT NULL
);

CREATE TABLE plan_data (
  plan_id INTEGER NOT NULL REFERENCES launch_plan ON DELETE CASCADE,
  sha256 TEXT NOT NULL REFERENCES launch_data,
  PRIMARY KEY (plan_id, sha256)
) WITHOUT ROWID;

-- Those that an unfinished job needs.
CREATE TABLE job_data (
  job_id INTEGER NOT NULL REFERENCES job ON DELETE CASCADE,
  sha256 TEXT NOT NULL REFERENCES launch_data,
  PRIMARY KEY (job_id, sha256)
) WITHOUT ROWID;

-- The launches that a kernel was added with.
CREATE TABLE own_launch (
  id INTEGER PRIMARY KEY,
  kernel_id INTEGER NOT NULL REFERENCES kernel ON DELETE CASCADE,
  digest TEXT NOT NULL,
  spec TEXT NOT NULL,  -- A LaunchSpec as JSON.
  UNIQUE (kernel_id, digest)
);

CREATE TABLE own_launch_data (
  own_launch_id INTEGER NOT NULL REFERENCES own_launch ON DELETE CASCADE,
  sha256 TEXT NOT NULL REFERENCES launch_data,
  PRIMARY KEY (own_launch_id, sha256)
) WITHOUT ROWID;

-- db/result_key.h explains key, scope, series and attempt.
CREATE TABLE result (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  key TEXT NOT NULL UNIQUE,
  uid TEXT,  -- Random for a row that clharvest drove; survives merges.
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
  launch_digest TEXT,
  requested_tolerance REAL,
  requested_budget_seconds REAL,
  stopped_by TEXT,
  merged_build INTEGER,
  dropped_samples INTEGER,
  printf_output TEXT,
  incomplete_run_count INTEGER,
  plan_id INTEGER REFERENCES launch_plan,
  clharvest_version TEXT,
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
  job_id INTEGER REFERENCES job,
  import_id INTEGER REFERENCES import,
  -- Set if one record brought the row whole. A pooled row has many records.
  record_id INTEGER REFERENCES record ON DELETE CASCADE
);
CREATE INDEX result_by_record ON result (record_id) WHERE record_id NOT NULL;
CREATE INDEX result_by_uid ON result (uid) WHERE uid NOT NULL;
CREATE INDEX result_by_kernel ON result (static_features_id, scope, attempt);
CREATE INDEX result_by_job ON result (job_id);
CREATE INDEX result_by_plan ON result (plan_id);
CREATE INDEX result_by_outcome ON result (outcome);

-- Named sets of kernels, 64 ids to a row: db/kernel_sets.h.
CREATE TABLE kernel_set (
  name TEXT NOT NULL,
  chunk INTEGER NOT NULL,  -- id / 64.
  bits INTEGER NOT NULL,
  PRIMARY KEY (name, chunk)
) WITHOUT ROWID;

CREATE TRIGGER kernel_added AFTER INSERT ON kernel
WHEN new.program_id NOT NULL BEGIN
  INSERT INTO kernel_set
  VALUES ('drivable', new.id / 64, 1 << new.id % 64),
    ('origin ' || new.origin, new.id / 64, 1 << new.id % 64)
  ON CONFLICT DO UPDATE SET bits = bits | excluded.bits;
END;

CREATE TRIGGER kernel_set_emptied AFTER UPDATE ON kernel_set WHEN new.bits = 0 BEGIN
  DELETE FROM kernel_set WHERE name = new.name AND chunk = new.chunk;
END;

CREATE TRIGGER kernel_changed AFTER UPDATE OF program_id, origin ON kernel BEGIN
  UPDATE kernel_set SET bits = bits & ~(1 << old.id % 64)
  WHERE name IN ('drivable', 'origin ' || old.origin) AND chunk = old.id / 64;
  INSERT INTO kernel_set
  SELECT column1, new.id / 64, 1 << new.id % 64
  FROM (VALUES ('drivable'), ('origin ' || new.origin))
  WHERE new.program_id NOT NULL
  ON CONFLICT DO UPDATE SET bits = bits | excluded.bits;
END;

CREATE TRIGGER kernel_removed AFTER DELETE ON kernel BEGIN
  UPDATE kernel_set SET bits = bits & ~(1 << old.id % 64)
  WHERE name IN ('drivable', 'origin ' || old.origin) AND chunk = old.id / 64;
END;

CREATE TRIGGER result_added AFTER INSERT ON result WHEN new.uid NOT NULL BEGIN
  INSERT INTO kernel_set
  VALUES (
    new.series, new.static_features_id / 64, 1 << new.static_features_id % 64
  ), (
    iif(new.series = new.scope, new.series, 'sized ' || new.scope),
    new.static_features_id / 64, 1 << new.static_features_id % 64
  )
  ON CONFLICT DO UPDATE SET bits = bits | excluded.bits;
END;

CREATE TRIGGER result_removed AFTER DELETE ON result WHEN old.uid NOT NULL BEGIN
  UPDATE kernel_set SET bits = bits & ~(1 << old.static_features_id % 64)
  WHERE name = old.series AND chunk = old.static_features_id / 64
    AND NOT EXISTS (
      SELECT 1 FROM result WHERE static_features_id = old.static_features_id
        AND scope = old.scope AND series = old.series);
  UPDATE kernel_set SET bits = bits & ~(1 << old.static_features_id % 64)
  WHERE name = 'sized ' || old.scope AND chunk = old.static_features_id / 64
    AND NOT EXISTS (
      SELECT 1 FROM result WHERE static_features_id = old.static_features_id
        AND scope = old.scope AND series != scope);
END;

-- Timed runs, packed: a row for each would make up most of a database.
CREATE TABLE sample_set (
  id INTEGER PRIMARY KEY,
  result_id INTEGER NOT NULL REFERENCES result ON DELETE CASCADE,
  record_id INTEGER REFERENCES record ON DELETE CASCADE,  -- If it is pooled.
  runs_before INTEGER NOT NULL,  -- A long execution takes several sets.
  transferred_bytes INTEGER,     -- Of each run, if it is pooled.
  transfer_time_ns INTEGER,      -- Set if every run has the same.
  -- JSON: [kernel, ...] if transfer_time_ns is set, else [[kernel, transfer], ...].
  times_ns TEXT NOT NULL
);
CREATE INDEX sample_set_by_result ON sample_set (result_id);
CREATE INDEX sample_set_by_record ON sample_set (record_id)
  WHERE record_id NOT NULL;

-- The exact sums behind a result that pools imported launches: db/pools.h.
CREATE TABLE pool (
  result_id INTEGER PRIMARY KEY REFERENCES result ON DELETE CASCADE,
  kernel_time_sum TEXT NOT NULL,  -- In decimal; 64 bits may not do.
  transfer_time_sum TEXT NOT NULL,
  transferred_bytes_sum TEXT NOT NULL
);
CREATE INDEX result_without_median ON result (id)
  WHERE kernel_time_median_ns IS NULL AND incomplete_run_count NOT NULL;

CREATE TABLE mapping (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  cpu_gpu_mapping_set_name TEXT NOT NULL,
  static_features_id INTEGER NOT NULL REFERENCES kernel ON DELETE CASCADE,
  driver TEXT,
  gsize INTEGER,
  wgsize INTEGER,
  transferred_bytes INTEGER NOT NULL,
  cpu_opencl_env TEXT,
  gpu_opencl_env TEXT,
  cpu_runtime_ns INTEGER NOT NULL,
  gpu_runtime_ns INTEGER NOT NULL,
  benchmark TEXT,
  dataset TEXT,
  cpu_hostname TEXT,
  gpu_hostname TEXT,
  compute_operation_count INTEGER NOT NULL,
  rational_operation_count INTEGER NOT NULL,
  global_memory_access_count INTEGER NOT NULL,
  local_memory_access_count INTEGER NOT NULL,
  coalesced_memory_access_count INTEGER NOT NULL,
  atomic_operation_count INTEGER NOT NULL,
  record_id INTEGER REFERENCES record ON DELETE CASCADE,
  job_id INTEGER REFERENCES job  -- In place of a record, if it was made here.
);
CREATE INDEX mapping_by_set ON mapping (cpu_gpu_mapping_set_name);
CREATE INDEX mapping_by_kernel ON mapping (static_features_id);
CREATE INDEX mapping_by_record ON mapping (record_id);

-- The columns are the fields of a CandidateVerdict.
CREATE TABLE verdict (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  uid TEXT NOT NULL UNIQUE DEFAULT (hex(randomblob(16))),  -- Survives merges.
  static_features_id INTEGER NOT NULL REFERENCES kernel ON DELETE CASCADE,
  reference_id INTEGER NOT NULL REFERENCES kernel ON DELETE CASCADE,
  path TEXT,
  opencl_env TEXT NOT NULL,
  hostname TEXT,
  requested_size TEXT NOT NULL,
  verdict TEXT NOT NULL,
  outcome TEXT,
  detail TEXT,
  seed INTEGER NOT NULL,
  seeds_matched INTEGER NOT NULL,
  argument TEXT,
  element INTEGER,
  expected TEXT,
  actual TEXT,
  worst_error REAL,
  speedup REAL,
  speedup_low REAL,
  speedup_high REAL,
  reference_time_ns INTEGER,
  candidate_time_ns INTEGER,
  run_count INTEGER NOT NULL,
  memory_check TEXT,
  has_race INTEGER,
  rtol REAL,
  atol REAL,
  compared TEXT,
  labels TEXT,
  plan_id INTEGER REFERENCES launch_plan,
  job_id INTEGER REFERENCES job,
  clharvest_version TEXT NOT NULL,
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
  record_id INTEGER REFERENCES record ON DELETE CASCADE  -- If it was merged.
);
CREATE INDEX verdict_by_kernel ON verdict (static_features_id);
CREATE INDEX verdict_by_reference ON verdict (reference_id);
CREATE INDEX verdict_by_plan ON verdict (plan_id);
CREATE INDEX verdict_by_record ON verdict (record_id) WHERE record_id NOT NULL;

-- A cache for db/feature_tables.h. It does not survive merges.
CREATE TABLE feature_vector (
  program_id INTEGER NOT NULL REFERENCES program ON DELETE CASCADE,
  kernel_name TEXT NOT NULL,
  space TEXT NOT NULL,
  plan_digest TEXT NOT NULL,  -- Empty unless the space is of launches.
  extractor_version TEXT NOT NULL,
  features TEXT,  -- A JSON array.
  error TEXT,
  UNIQUE (program_id, kernel_name, space, plan_digest)
);

CREATE VIEW static_features AS
SELECT
  k.id, t.sha256 AS src_sha256, k.origin,
  k.compute_operation_count AS grewe_compute_operation_count,
  k.rational_operation_count AS grewe_rational_operation_count,
  k.global_memory_access_count AS grewe_global_memory_access_count,
  k.local_memory_access_count AS grewe_local_memory_access_count,
  k.coalesced_memory_access_count AS grewe_coalesced_memory_access_count,
  k.atomic_operation_count AS grewe_atomic_operation_count,
  t.text AS src, k.kernel_name, k.path,
  ifnull(p.build_options, k.build_options) AS build_options,
  k.counts_source, p.parse_status, p.diagnostics, k.signature, k.program_id,
  k.job_id, k.import_id, k.structure_hash, k.inferred_options, k.labels
FROM kernel k
LEFT JOIN program p ON p.id = ifnull(k.program_id, k.draft_program_id)
LEFT JOIN source_text t ON t.id = p.text_id;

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
  ) AS superseded,
  r.clharvest_version, r.created_at, r.job_id, r.import_id,
  r.incomplete_run_count, r.opencl_env AS recorded_opencl_env,
  r.launch_digest, r.requested_tolerance, r.requested_budget_seconds,
  r.stopped_by, r.merged_build
FROM result r
LEFT JOIN device_alias a ON a.alias = r.opencl_env
LEFT JOIN launch_plan p ON p.id = r.plan_id;

CREATE VIEW dynamic_features AS SELECT * FROM attempts WHERE NOT superseded;

-- Division by zero gives NULL.
CREATE VIEW results AS
SELECT
  d.*, s.origin, s.kernel_name, s.path, s.build_options, s.labels,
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
    AS grewe4
FROM dynamic_features d
JOIN static_features s ON s.id = d.static_features_id;

CREATE VIEW counts AS
SELECT
  k.origin, d.opencl_env, d.outcome, count(*) AS results,
  count(DISTINCT k.id) AS kernels
FROM dynamic_features d
JOIN kernel k ON k.id = d.static_features_id
GROUP BY 1, 2, 3;

CREATE VIEW verdicts AS
SELECT
  v.id, v.static_features_id, v.reference_id, v.path, k.origin, k.kernel_name,
  CAST(ifnull(a.name, v.opencl_env) AS TEXT) AS opencl_env, v.hostname,
  v.requested_size, v.verdict, v.outcome, v.detail, v.seed, v.seeds_matched,
  v.argument, v.element, v.expected, v.actual, v.worst_error, v.speedup,
  v.speedup_low, v.speedup_high, v.reference_time_ns, v.candidate_time_ns,
  v.run_count, v.memory_check, v.has_race, v.rtol, v.atol, v.compared, v.labels,
  p.plan, v.job_id, v.clharvest_version, v.created_at,
  (SELECT min(import_id) FROM claim WHERE record_id = v.record_id) AS import_id
FROM verdict v
JOIN kernel k ON k.id = v.static_features_id
LEFT JOIN device_alias a ON a.alias = v.opencl_env
LEFT JOIN launch_plan p ON p.id = v.plan_id;

CREATE VIEW samples AS
SELECT
  s.result_id AS dynamic_features_id, s.runs_before + run.key + 1 AS run,
  ifnull(run.atom, json_extract(run.value, '$[0]')) AS kernel_time_ns,
  ifnull(s.transfer_time_ns, json_extract(run.value, '$[1]'))
    AS transfer_time_ns,
  r.path, NOT r.complete AS incomplete
FROM sample_set s
LEFT JOIN record r ON r.id = s.record_id, json_each(s.times_ns) run;

-- Division by zero gives NULL.
CREATE VIEW cpu_gpu_mapping_set AS
SELECT
  m.id, m.cpu_gpu_mapping_set_name, m.static_features_id, k.origin, m.driver,
  m.gsize, m.wgsize, m.transferred_bytes,
  1.0 * m.transferred_bytes
    / (m.compute_operation_count + m.global_memory_access_count) AS grewe1,
  1.0 * m.coalesced_memory_access_count / m.global_memory_access_count AS grewe2,
  1.0 * m.wgsize * m.local_memory_access_count / m.global_memory_access_count
    AS grewe3,
  1.0 * m.compute_operation_count / m.global_memory_access_count AS grewe4,
  m.cpu_opencl_env, m.gpu_opencl_env, m.cpu_runtime_ns, m.gpu_runtime_ns,
  iif(m.cpu_runtime_ns < m.gpu_runtime_ns, 'CPU', 'GPU') AS oracle,
  min(m.cpu_runtime_ns, m.gpu_runtime_ns) AS oracle_runtime_ns,
  1.0 * max(m.cpu_runtime_ns, m.gpu_runtime_ns)
    / min(m.cpu_runtime_ns, m.gpu_runtime_ns) AS max_speedup,
  m.benchmark, m.dataset, m.cpu_hostname, m.gpu_hostname,
  m.compute_operation_count AS grewe_compute_operation_count,
  m.rational_operation_count AS grewe_rational_operation_count,
  m.global_memory_access_count AS grewe_global_memory_access_count,
  m.local_memory_access_count AS grewe_local_memory_access_count,
  m.coalesced_memory_access_count AS grewe_coalesced_memory_access_count,
  m.atomic_operation_count AS grewe_atomic_operation_count,
  (SELECT min(import_id) FROM claim WHERE record_id = m.record_id) AS import_id,
  m.job_id
FROM mapping m
JOIN kernel k ON k.id = m.static_features_id;

CREATE VIEW datasets AS
SELECT
  cpu_gpu_mapping_set_name AS name, count(*) AS "rows",
  count(DISTINCT static_features_id) AS kernels, cpu_opencl_env, gpu_opencl_env,
  import_id, job_id
FROM cpu_gpu_mapping_set
GROUP BY 1;

CREATE VIEW imports AS
SELECT id, path, state, created_at, clharvest_version, options FROM import;

CREATE VIEW import_problems AS
SELECT
  p.id,
  (SELECT min(import_id) FROM claim WHERE record_id = p.record_id) AS import_id,
  r.path, p.line, p.kind, p.message, p.text
FROM problem p
JOIN record r ON r.id = p.record_id;

CREATE VIEW device_aliases AS SELECT alias, name FROM device_alias;

CREATE VIEW headers AS
SELECT h.program_id, h.path, t.sha256 AS src_sha256, t.text AS src
FROM header h
JOIN source_text t ON t.id = h.text_id;

CREATE VIEW jobs AS
SELECT id, kind, state, created_at, finished_at, clharvest_version, request,
  import_id
FROM job;
