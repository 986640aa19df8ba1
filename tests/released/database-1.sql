-- A database as schema version 1 was released. Never change it.
PRAGMA application_id = 1668049014;
PRAGMA user_version = 1;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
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
INSERT INTO job VALUES(1,'B81D40538A9F1BD11607145F1F565DB9','ADD','DONE',NULL,'0.1.0','2026-12-25T16:07:41.080Z','2026-12-25T16:07:41.083Z',NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO job VALUES(2,'73FEC0BDE5A16E7934817D503F33C40E','DRIVE','DONE','{"selection":{"kernel_ids":["1"]},"settings":{"devices":["pocl"],"dynamic_params":[{"global_size":"16","local_size":"8"}],"runs":"2","inputs":"INPUTS_AUTO","timeout_seconds":60,"build_timeout_seconds":60,"workers":2},"include_stored":true}','0.1.0','2026-12-25T16:07:41.084Z','2026-12-25T16:07:42.029Z',NULL,'3f50729d9e130f1633145db79f95d8f9',NULL,0,1,1,NULL);
INSERT INTO job VALUES(3,'EA68BA2BEC14A897674CFB842E1C8BFF','ADD','DONE',NULL,'0.1.0','2026-12-25T16:07:42.296Z','2026-12-25T16:07:42.300Z',NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO job VALUES(4,'4B7DA870FDBEFD1E64D095C045148706','DRIVE','DONE','{"selection":{"kernel_ids":["1","2","3"]},"settings":{"devices":["pocl","oclgrind"],"dynamic_params":[{"global_size":"16","local_size":"8"}],"runs":"2","inputs":"INPUTS_AUTO","timeout_seconds":60,"build_timeout_seconds":60,"workers":2,"again":true},"include_stored":true}','0.1.0','2026-12-25T16:07:42.301Z','2026-12-25T16:07:43.482Z',NULL,'44f9b9cc17f56a7e1f93b8967c923511',NULL,0,6,6,NULL);
INSERT INTO job VALUES(5,'D6B3AE65634B089FC2745AA8A765EA01','DATASET','DONE','{"name":"pair","cpu":"pocl","gpu":"oclgrind","min_runs":"2","selection":{}}','0.1.0','2026-12-25T16:07:43.765Z','2026-12-25T16:07:43.767Z',NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO job VALUES(6,'C79E64A0E36C3555F54CE46561C14586','CHECK','DONE','{"settings":{"devices":["pocl"],"dynamic_params":[{"global_size":"16","local_size":"8"}],"runs":"2","inputs":"INPUTS_AUTO","timeout_seconds":60,"build_timeout_seconds":60,"workers":2,"launch":{}},"seeds":1,"tolerance":{}}','0.1.0','2026-12-25T16:07:44.961Z','2026-12-25T16:07:44.962Z',NULL,NULL,NULL,0,0,0,NULL);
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
INSERT INTO import VALUES(1,'app.log','DONE','{}','0.1.0','2026-12-25T16:07:43.715Z');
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
INSERT INTO record VALUES(1,'496c833a84a171ed2361f87edcf87e06','01b9a0ca4a6e38e516bc84249d6174a6',1,'1448a9d33cacf12a4649c2b08065cda2','[9000,7000]',8,NULL,'app.log',0,0,NULL);
CREATE TABLE claim (
  record_id INTEGER NOT NULL REFERENCES record ON DELETE CASCADE,
  import_id INTEGER NOT NULL REFERENCES import,
  PRIMARY KEY (record_id, import_id)
) WITHOUT ROWID;
INSERT INTO claim VALUES(1,1);
CREATE TABLE problem (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  record_id INTEGER NOT NULL REFERENCES record ON DELETE CASCADE,
  line INTEGER,
  kind TEXT NOT NULL,
  message TEXT NOT NULL,
  text TEXT
);
INSERT INTO problem VALUES(1,1,5,'MALFORMED','''soon'' is not a whole number','clEnqueueNDRangeKernel ; blur ; 1024 ; 128 ; soon');
CREATE TABLE device_alias (
  alias TEXT PRIMARY KEY,
  name TEXT NOT NULL,  -- Never itself an alias.
  import_id INTEGER REFERENCES import  -- The merge that brought it.
) WITHOUT ROWID;
INSERT INTO device_alias VALUES('Example GPU','GPU|Example|Example_GPU|1.0|1.2',NULL);
CREATE TABLE source_text (
  id INTEGER PRIMARY KEY,
  sha256 TEXT NOT NULL UNIQUE,
  text TEXT NOT NULL
);
INSERT INTO source_text VALUES(1,'f28a72961ff2ea1fd5a2ee7f96cd98cc1478fd45e60e507dfad083f69225f2e8',replace('#include "scale.h"\n\nkernel void scale(global int* a) { a[get_global_id(0)] *= FACTOR; }\n','\n',char(10)));
INSERT INTO source_text VALUES(2,'76e24c70a035ca7a7a478bb20359306125b22aae0f76ef71a4affe79d331c722',replace('#define FACTOR 3\n','\n',char(10)));
INSERT INTO source_text VALUES(3,'5982928b18409ce1830ba7b85b4f187ce403c57e9ec72c329d406a12048f61e6',replace('kernel void broken(\n','\n',char(10)));
INSERT INTO source_text VALUES(4,'afe0990cac99d1208445ca340eeaa8404d6577fd918d0d0b8fd7ba5de6e22084','kernel void twice(global int* a) { a[get_global_id(0)] *= 2; }');
CREATE TABLE program (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  digest TEXT NOT NULL UNIQUE,  -- Of source, headers and build options.
  text_id INTEGER NOT NULL REFERENCES source_text,
  build_options TEXT NOT NULL,
  parse_status TEXT NOT NULL,
  diagnostics TEXT,
  clharvest_version TEXT NOT NULL  -- Whose front end parsed it.
);
INSERT INTO program VALUES(1,'72e6e8324525d1e4bbeca6d4f103979de961476cd6b73db369419daf3827dd1d',1,'','PARSED',NULL,'0.1.0');
INSERT INTO program VALUES(2,'108a3ebc04e77ed5282764c2913ac60f161ff87fb63ad5d1deaafdd16865751b',3,'','PARSE_ERROR',replace('<source>:1:20: error: expected parameter declarator\nkernel void broken(\n                   ^\n<source>:1:20: error: expected '')''\n<source>:1:19: note: to match this ''(''\nkernel void broken(\n                  ^\n<source>:1:20: error: expected function body after function declarator\nkernel void broken(\n                   ^','\n',char(10)),'0.1.0');
INSERT INTO program VALUES(3,'44c2ccd007c61838067445fab4976762f60c1f51742b7c6af968cf8ec56cdeab',4,'','PARSED',NULL,'0.1.0');
CREATE TABLE header (
  program_id INTEGER NOT NULL REFERENCES program ON DELETE CASCADE,
  path TEXT NOT NULL,
  text_id INTEGER NOT NULL REFERENCES source_text,
  PRIMARY KEY (program_id, path)
) WITHOUT ROWID;
INSERT INTO header VALUES(1,'scale.h',2);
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
INSERT INTO kernel VALUES(1,1,NULL,NULL,NULL,'released',0,'scale','scale.cl','{"arguments":[{"name":"a","kind":"GLOBAL","type_name":"int","scalar_type":"SCALAR_TYPE_INT","lanes":1}],"dimensions":1}','EXTRACTED',0,0,1,0,0,0,'78eebe5444dc308f5d91e6896cd51cf9',NULL,NULL,1,NULL);
INSERT INTO kernel VALUES(2,2,NULL,NULL,NULL,'released',0,NULL,'broken.cl',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,3,NULL);
INSERT INTO kernel VALUES(3,3,NULL,NULL,NULL,'released',0,'twice','twice.cl','{"arguments":[{"name":"a","kind":"GLOBAL","type_name":"int","scalar_type":"SCALAR_TYPE_INT","lanes":1}],"dimensions":1}','EXTRACTED',0,0,1,0,0,0,'c7726f6e3304fca2b572b0f109b9032d',NULL,'{"model":"a"}',3,NULL);
INSERT INTO kernel VALUES(4,NULL,NULL,NULL,NULL,'libcecl',0,'blur','app.log',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1);
CREATE TABLE offer (
  id INTEGER PRIMARY KEY,
  kernel_id INTEGER NOT NULL REFERENCES kernel ON DELETE CASCADE,
  import_id INTEGER REFERENCES import,
  program_id INTEGER REFERENCES program,
  is_draft INTEGER NOT NULL,
  counts_imported INTEGER NOT NULL,
  kernel TEXT NOT NULL  -- A Kernel as JSON.
);
INSERT INTO offer VALUES(1,4,1,NULL,0,0,'{"kernel_name":"blur","origin":"libcecl","path":"app.log"}');
CREATE TABLE launch_plan (
  id INTEGER PRIMARY KEY,
  digest TEXT NOT NULL UNIQUE,
  plan TEXT NOT NULL  -- A LaunchPlan as JSON.
);
INSERT INTO launch_plan VALUES(1,'37526cafebb21e929c69b481571215b298f5274e3519df8e9325ccbd6b2c0fac','{"global_shape":["16"],"local_shape":["8"],"arguments":[{"argument":{"name":"a","kind":"GLOBAL","type_name":"int","scalar_type":"SCALAR_TYPE_INT","lanes":1},"elements":"16","fills":[{"uniform":{"low":1,"high":100}}],"role":"data"}],"check":{"checked_items":"16","active_fraction":1,"candidates":"2"}}');
INSERT INTO launch_plan VALUES(2,'cf1a13850e88879f0029a679067caf1c6566b1d3302337836f7b5d0d33e49086','{"global_shape":["4"],"local_shape":["4"],"arguments":[{"argument":{"name":"a","kind":"GLOBAL","type_name":"int","scalar_type":"SCALAR_TYPE_INT","lanes":1},"elements":"4","fills":[{"data":{"sha256":"cf97adeedb59e05bfd73a2b4c2a8885708c4f4f70c84c64b27120e72ab733b72"}}],"other_fills":[{"uniform":{"low":1,"high":100}}],"role":"given"}],"check":{"checked_items":"4","active_fraction":1,"candidates":"2"}}');
INSERT INTO launch_plan VALUES(3,'0b8e2f0038934cb3d75693b9267b29c00310441df22086f59326e86e6f1fa453','{"global_shape":["16"],"local_shape":["8"],"arguments":[{"argument":{"name":"a","kind":"GLOBAL","type_name":"int","scalar_type":"SCALAR_TYPE_INT","lanes":1},"elements":"16","fills":[{"uniform":{"low":1,"high":100}}],"role":"given"}],"check":{"checked_items":"16","active_fraction":1,"candidates":"2"}}');
CREATE TABLE launch_data (
  sha256 TEXT PRIMARY KEY,
  content BLOB NOT NULL
);
INSERT INTO launch_data VALUES('cf97adeedb59e05bfd73a2b4c2a8885708c4f4f70c84c64b27120e72ab733b72',X'01000000020000000300000004000000');
CREATE TABLE plan_data (
  plan_id INTEGER NOT NULL REFERENCES launch_plan ON DELETE CASCADE,
  sha256 TEXT NOT NULL REFERENCES launch_data,
  PRIMARY KEY (plan_id, sha256)
) WITHOUT ROWID;
INSERT INTO plan_data VALUES(2,'cf97adeedb59e05bfd73a2b4c2a8885708c4f4f70c84c64b27120e72ab733b72');
CREATE TABLE job_data (
  job_id INTEGER NOT NULL REFERENCES job ON DELETE CASCADE,
  sha256 TEXT NOT NULL REFERENCES launch_data,
  PRIMARY KEY (job_id, sha256)
) WITHOUT ROWID;
CREATE TABLE own_launch (
  id INTEGER PRIMARY KEY,
  kernel_id INTEGER NOT NULL REFERENCES kernel ON DELETE CASCADE,
  digest TEXT NOT NULL,
  spec TEXT NOT NULL,  -- A LaunchSpec as JSON.
  UNIQUE (kernel_id, digest)
);
INSERT INTO own_launch VALUES(1,3,'056278f18c8606a800b98237e4e28a3266e1065727cc3529e790680ab27a04f3','{"global_shape":["4"],"arguments":[{"name":"a","fills":[{"data":{"sha256":"cf97adeedb59e05bfd73a2b4c2a8885708c4f4f70c84c64b27120e72ab733b72"}}]}]}');
CREATE TABLE own_launch_data (
  own_launch_id INTEGER NOT NULL REFERENCES own_launch ON DELETE CASCADE,
  sha256 TEXT NOT NULL REFERENCES launch_data,
  PRIMARY KEY (own_launch_id, sha256)
) WITHOUT ROWID;
INSERT INTO own_launch_data VALUES(1,'cf97adeedb59e05bfd73a2b4c2a8885708c4f4f70c84c64b27120e72ab733b72');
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
INSERT INTO result VALUES(1,'d29dd4076dd7f26d3a22cc0921f42360','B8908C8F2C789E19F9AD6BA789512235','4358673b7db4ebfa45b740cc82470f70','e4cd0661d7f4bf8ce637ac1d25f842e0',1,1,'CLDRIVE','CPU|Portable_Computing_Language|pthread-skylake-avx512-Intel_Xeon_Processor_@_2.60GHz|3.1+debian|3.0','lab1','PASS',16,8,0,1024,128,388,371,2,371,353,25,'START_TO_END','auto',NULL,NULL,NULL,'FULL',0,1.0,'fe44a5a0808815120e03e0127bdca64fb8ee10382a0c42acea693d3c0912c0ba','16/8',2,0,NULL,NULL,NULL,'COUNT',0,0,NULL,NULL,1,'0.1.0','2026-12-25T16:07:42.027Z',2,NULL,NULL);
INSERT INTO result VALUES(2,'99b0b7ea3f99999445bce35a7c7c5c56','0662964BBF6555D279BC7D6E67D99340','4358673b7db4ebfa45b740cc82470f70','7548f922cfa63246a17765f3f76b6a6d',1,3,'CLDRIVE','CPU|Portable_Computing_Language|pthread-skylake-avx512-Intel_Xeon_Processor_@_2.60GHz|3.1+debian|3.0','lab1','PASS',4,4,0,1024,32,418,395,2,395,386,13,'START_TO_END','auto',NULL,NULL,NULL,'FULL',0,1.0,'e4ac02eb8ffe5adb3f4dbd1cf4e351f0699c3eb19d1fd48ff297b62688774d32','4/4',2,0,'4abad07c328d933145bbf3358b32f9be',NULL,NULL,'COUNT',0,0,NULL,NULL,2,'0.1.0','2026-12-25T16:07:43.408Z',4,NULL,NULL);
INSERT INTO result VALUES(3,'e1fd51d42b7a705345a7fabc10502f16','B9B6013AC6C75B0CF1C19EAD1325B27D','4358673b7db4ebfa45b740cc82470f70','e4cd0661d7f4bf8ce637ac1d25f842e0',2,1,'CLDRIVE','CPU|Portable_Computing_Language|pthread-skylake-avx512-Intel_Xeon_Processor_@_2.60GHz|3.1+debian|3.0','lab1','PASS',16,8,0,1024,128,408,356,2,356,355,1,'START_TO_END','auto',NULL,NULL,NULL,'FULL',0,1.0,'fe44a5a0808815120e03e0127bdca64fb8ee10382a0c42acea693d3c0912c0ba','16/8',2,0,NULL,NULL,NULL,'COUNT',0,0,NULL,NULL,1,'0.1.0','2026-12-25T16:07:43.414Z',4,NULL,NULL);
INSERT INTO result VALUES(4,'bb7baad152435f6e419d5dc11fba414c','5CE8C5F74614F5CB8BA7A934DE7AC4DE','4358673b7db4ebfa45b740cc82470f70','4358673b7db4ebfa45b740cc82470f70',1,2,'CLDRIVE','CPU|Portable_Computing_Language|pthread-skylake-avx512-Intel_Xeon_Processor_@_2.60GHz|3.1+debian|3.0','lab1','PROGRAM_COMPILATION_FAILURE',NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'auto',NULL,'BUILD',replace('error: <source>:3:1: expected parameter declarator\nerror: <source>:3:1: expected '')''\nerror: <source>:3:1: expected function body after function declarator\nDevice pthread-skylake-avx512-Intel(R) Xeon(R) Processor @ 2.60GHz failed to build the program','\n',char(10)),NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'0.1.0','2026-12-25T16:07:43.415Z',4,NULL,NULL);
INSERT INTO result VALUES(5,'a33c315cf0fbb5d33a22053f807da7d0','E675A13819FC9039C0BF94E56358B243','61893a6017bca3d39bcb0825f52021a7','b838176b113c72edc0674d05301b2da5',1,3,'CLDRIVE','Emulator|Oclgrind|Oclgrind_Simulator|Oclgrind_21.10|1.2','lab1','PASS',4,4,0,0,32,1000,50048,2,50048,47104,4163,'START_TO_END','auto',NULL,NULL,NULL,'FULL',0,1.0,'e4ac02eb8ffe5adb3f4dbd1cf4e351f0699c3eb19d1fd48ff297b62688774d32','4/4',2,0,'4abad07c328d933145bbf3358b32f9be',NULL,NULL,'COUNT',0,0,NULL,NULL,2,'0.1.0','2026-12-25T16:07:43.472Z',4,NULL,NULL);
INSERT INTO result VALUES(6,'1fdf5a803d5ca12501c6ffeec8b6d254','69DDF8B2766F8CEA03817DB76CBD8A27','61893a6017bca3d39bcb0825f52021a7','96a1624d29995e8924cf002129863707',1,1,'CLDRIVE','Emulator|Oclgrind|Oclgrind_Simulator|Oclgrind_21.10|1.2','lab1','PASS',16,8,0,0,128,1000,60544,2,60544,60160,543,'START_TO_END','auto',NULL,NULL,NULL,'FULL',0,1.0,'fe44a5a0808815120e03e0127bdca64fb8ee10382a0c42acea693d3c0912c0ba','16/8',2,0,NULL,NULL,NULL,'COUNT',0,0,NULL,NULL,1,'0.1.0','2026-12-25T16:07:43.478Z',4,NULL,NULL);
INSERT INTO result VALUES(7,'3c8317c371c59b93ccf48d3c430345b9','50672FF87A2FB3302F37CA4EBA25CEF4','61893a6017bca3d39bcb0825f52021a7','61893a6017bca3d39bcb0825f52021a7',1,2,'CLDRIVE','Emulator|Oclgrind|Oclgrind_Simulator|Oclgrind_21.10|1.2','lab1','PROGRAM_COMPILATION_FAILURE',NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'auto',NULL,'BUILD',replace('<source>:3:1: error: expected parameter declarator\n^\n<source>:3:1: error: expected '')''\n<source>:1:19: note: to match this ''(''\nkernel void broken(\n                  ^\n<source>:3:1: error: expected function body after function declarator\n^','\n',char(10)),NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'0.1.0','2026-12-25T16:07:43.481Z',4,NULL,NULL);
INSERT INTO result VALUES(8,'050d670e100f8850a6d2da0534e34a7e',NULL,'7e5c405c21145f88ced868dead98fe02','7e5c405c21145f88ced868dead98fe02',1,4,'LIBCECL','Example GPU',NULL,'PASS',1024,128,NULL,NULL,4096,12000,8000,2,8000,7000,1414,'QUEUED_TO_END',NULL,NULL,NULL,'2 of 2 launches from an incomplete execution',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,2,NULL,NULL,'2026-12-25T16:07:43.716Z',NULL,1,NULL);
CREATE TABLE kernel_set (
  name TEXT NOT NULL,
  chunk INTEGER NOT NULL,  -- id / 64.
  bits INTEGER NOT NULL,
  PRIMARY KEY (name, chunk)
) WITHOUT ROWID;
INSERT INTO kernel_set VALUES('4358673b7db4ebfa45b740cc82470f70',0,4);
INSERT INTO kernel_set VALUES('61893a6017bca3d39bcb0825f52021a7',0,4);
INSERT INTO kernel_set VALUES('7548f922cfa63246a17765f3f76b6a6d',0,8);
INSERT INTO kernel_set VALUES('96a1624d29995e8924cf002129863707',0,2);
INSERT INTO kernel_set VALUES('b838176b113c72edc0674d05301b2da5',0,8);
INSERT INTO kernel_set VALUES('drivable',0,14);
INSERT INTO kernel_set VALUES('e4cd0661d7f4bf8ce637ac1d25f842e0',0,2);
INSERT INTO kernel_set VALUES('origin released',0,14);
INSERT INTO kernel_set VALUES('sized 4358673b7db4ebfa45b740cc82470f70',0,10);
INSERT INTO kernel_set VALUES('sized 61893a6017bca3d39bcb0825f52021a7',0,10);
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
INSERT INTO sample_set VALUES(1,1,NULL,0,NULL,NULL,'[[388,385],[353,390]]');
INSERT INTO sample_set VALUES(2,2,NULL,0,NULL,NULL,'[[404,411],[386,425]]');
INSERT INTO sample_set VALUES(3,3,NULL,0,NULL,NULL,'[[356,412],[355,404]]');
INSERT INTO sample_set VALUES(4,5,NULL,0,NULL,NULL,'[[52992,1000],[47104,1000]]');
INSERT INTO sample_set VALUES(5,6,NULL,0,NULL,NULL,'[[60928,1000],[60160,1000]]');
INSERT INTO sample_set VALUES(6,8,1,0,4096,12000,'[9000,7000]');
CREATE TABLE pool (
  result_id INTEGER PRIMARY KEY REFERENCES result ON DELETE CASCADE,
  kernel_time_sum TEXT NOT NULL,  -- In decimal; 64 bits may not do.
  transfer_time_sum TEXT NOT NULL,
  transferred_bytes_sum TEXT NOT NULL
);
INSERT INTO pool VALUES(8,'16000','24000','8192');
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
INSERT INTO mapping VALUES(1,'pair',1,'CLDRIVE',16,8,128,'CPU|Portable_Computing_Language|pthread-skylake-avx512-Intel_Xeon_Processor_@_2.60GHz|3.1+debian|3.0','Emulator|Oclgrind|Oclgrind_Simulator|Oclgrind_21.10|1.2',764,61544,'released-scale.72e6e832-scale',NULL,'lab1','lab1',0,0,1,0,0,0,NULL,5);
INSERT INTO mapping VALUES(2,'pair',3,'CLDRIVE',4,4,32,'CPU|Portable_Computing_Language|pthread-skylake-avx512-Intel_Xeon_Processor_@_2.60GHz|3.1+debian|3.0','Emulator|Oclgrind|Oclgrind_Simulator|Oclgrind_21.10|1.2',813,51048,'released-twice.44c2ccd0-twice',NULL,'lab1','lab1',0,0,1,0,0,0,NULL,5);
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
INSERT INTO verdict VALUES(1,'A8E91BC76C7FF632672F30E2A3D3E235',1,1,'scale.cl','CPU|Portable_Computing_Language|pthread-skylake-avx512-Intel_Xeon_Processor_@_2.60GHz|3.1+debian|3.0','lab1','16/8','MATCH','PASS',NULL,0,1,NULL,NULL,NULL,NULL,0.0,1.2661813889435373781,NULL,NULL,523,417,2,'FULL',0,NULL,NULL,NULL,NULL,3,6,'0.1.0','2026-12-25T16:07:44.961Z',NULL);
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
INSERT INTO feature_vector VALUES(1,'scale','InstCount','','1-llvm-15.0.6','[6,1,1,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,1,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0]',NULL);
INSERT INTO feature_vector VALUES(3,'twice','InstCount','','1-llvm-15.0.6','[6,1,1,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,1,1,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0]',NULL);
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('program',3);
INSERT INTO sqlite_sequence VALUES('job',6);
INSERT INTO sqlite_sequence VALUES('kernel',4);
INSERT INTO sqlite_sequence VALUES('result',8);
INSERT INTO sqlite_sequence VALUES('import',1);
INSERT INTO sqlite_sequence VALUES('problem',1);
INSERT INTO sqlite_sequence VALUES('mapping',2);
INSERT INTO sqlite_sequence VALUES('verdict',1);
CREATE INDEX job_by_work ON job (work_digest);
CREATE INDEX job_by_owner ON job (owner) WHERE owner NOT NULL;
CREATE INDEX record_by_content ON record (content, twin) WHERE content NOT NULL;
CREATE INDEX record_by_place ON record (place) WHERE place NOT NULL;
CREATE INDEX record_by_kernel ON record (kernel_id) WHERE kernel_id NOT NULL;
CREATE INDEX problem_by_record ON problem (record_id);
CREATE INDEX program_by_text ON program (text_id);
CREATE INDEX header_by_text ON header (text_id);
CREATE UNIQUE INDEX kernel_identity
  ON kernel (program_id, origin, ifnull(kernel_name, ''), ifnull(slot, ''));
CREATE INDEX kernel_by_origin ON kernel (origin, kernel_name, program_id);
CREATE INDEX kernel_by_name ON kernel (kernel_name);
CREATE INDEX kernel_by_slot ON kernel (slot) WHERE slot NOT NULL;
CREATE INDEX kernel_by_draft ON kernel (draft_program_id)
  WHERE draft_program_id NOT NULL;
CREATE INDEX offer_by_kernel ON offer (kernel_id);
CREATE INDEX offer_by_program ON offer (program_id);
CREATE INDEX result_by_record ON result (record_id) WHERE record_id NOT NULL;
CREATE INDEX result_by_uid ON result (uid) WHERE uid NOT NULL;
CREATE INDEX result_by_kernel ON result (static_features_id, scope, attempt);
CREATE INDEX result_by_job ON result (job_id);
CREATE INDEX result_by_plan ON result (plan_id);
CREATE INDEX result_by_outcome ON result (outcome);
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
CREATE INDEX sample_set_by_result ON sample_set (result_id);
CREATE INDEX sample_set_by_record ON sample_set (record_id)
  WHERE record_id NOT NULL;
CREATE INDEX result_without_median ON result (id)
  WHERE kernel_time_median_ns IS NULL AND incomplete_run_count NOT NULL;
CREATE INDEX mapping_by_set ON mapping (cpu_gpu_mapping_set_name);
CREATE INDEX mapping_by_kernel ON mapping (static_features_id);
CREATE INDEX mapping_by_record ON mapping (record_id);
CREATE INDEX verdict_by_kernel ON verdict (static_features_id);
CREATE INDEX verdict_by_reference ON verdict (reference_id);
CREATE INDEX verdict_by_plan ON verdict (plan_id);
CREATE INDEX verdict_by_record ON verdict (record_id) WHERE record_id NOT NULL;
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
COMMIT;
