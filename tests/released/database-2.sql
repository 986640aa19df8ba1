-- A database as schema version 2 was released. Never change it.
PRAGMA application_id = 1668049014;
PRAGMA user_version = 2;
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
INSERT INTO job VALUES(7,'91AAA5B8A4900896507F6D10CC042603','ADD','DONE',NULL,'0.2.0','2026-12-31T11:14:42.459Z','2026-12-31T11:14:42.462Z',NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO job VALUES(8,'124A3AA574885B69C2A82279420D026A','DRIVE','DONE','{"selection":{"kernel_ids":["5"]},"settings":{"devices":["oclgrind"],"dynamic_params":[{"global_size":"4","local_size":"2"}],"runs":"2","inputs":"INPUTS_AUTO","timeout_seconds":60,"build_timeout_seconds":60,"workers":2,"launch":{"global_shape":["4"],"local_shape":["2"],"arguments":[{"name":"a","fills":[{"data":{"sha256":"147eb9dcde0e090429c01dbf634fd9b69a7f141f005c387a9c00498908499dde"}}]}]},"timing":"TIMING_TRANSFERS"},"include_stored":true,"include_activity":true}','0.2.0','2026-12-31T11:14:42.465Z','2026-12-31T11:14:42.569Z',NULL,'8f0253b12637c4f310f16b5d6944a06a',NULL,0,1,1,NULL);
INSERT INTO job VALUES(9,'11E5F5AE0DCC4E18369119BC98A1E0FE','DRIVE','DONE','{"selection":{"kernel_ids":["5"]},"settings":{"devices":["oclgrind"],"dynamic_params":[{"global_size":"8","local_size":"8"}],"runs":"2","inputs":"INPUTS_AUTO","timeout_seconds":60,"build_timeout_seconds":60,"workers":2,"timing":"TIMING_HOT"},"include_stored":true,"include_activity":true}','0.2.0','2026-12-31T11:14:42.675Z','2026-12-31T11:14:42.952Z',NULL,'1a3d41f6f6261637618055cc9c517894',NULL,0,1,1,NULL);
INSERT INTO job VALUES(10,'956D126A55C4C00F9CB66FD659026C78','ADD','DONE',NULL,'0.2.0','2026-12-31T11:14:43.089Z','2026-12-31T11:14:43.093Z',NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO job VALUES(11,'88DBAD7B18C85469F139FD5377DA07EA','TUNE','DONE','{"settings":{"devices":["oclgrind"],"dynamic_params":[{"global_size":"8","local_size":"8"}],"runs":"2","inputs":"INPUTS_AUTO","timeout_seconds":60,"build_timeout_seconds":60,"workers":2,"timing":"TIMING_TRANSFERS"},"checks":[{"settings":{"devices":["oclgrind"],"dynamic_params":[{"global_size":"8","local_size":"2"}],"runs":"2","inputs":"INPUTS_AUTO","timeout_seconds":60,"build_timeout_seconds":60,"workers":2,"timing":"TIMING_TRANSFERS"},"seeds":1,"tolerance":{},"stored_candidates":[{"kernel_ids":["5"],"path":"twice.cl","launch":{"local_shape":["2"]},"parameters":"{\"K\":2}"},{"kernel_ids":["5"],"path":"twice.cl","launch":{"local_shape":["4"]},"parameters":"{\"K\":2}"},{"kernel_ids":["6"],"path":"twice.cl","launch":{"local_shape":["2"]},"parameters":"{\"K\":3}"},{"kernel_ids":["6"],"path":"twice.cl","launch":{"local_shape":["4"]},"parameters":"{\"K\":3}"}],"reference_id":"5"}]}','0.2.0','2026-12-31T11:14:43.094Z','2026-12-31T11:14:43.480Z',NULL,'3b730a132868cad0c5ccd914a3d989c9',NULL,0,6,6,NULL);
INSERT INTO job VALUES(12,'EB33F2B8B46238E9E886D57DAB246C1B','CHECK','DONE','{"settings":{"devices":["oclgrind"],"dynamic_params":[{"global_size":"8","local_size":"8"}],"runs":"2","inputs":"INPUTS_AUTO","timeout_seconds":60,"build_timeout_seconds":60,"workers":2,"timing":"TIMING_TRANSFERS"},"seeds":1,"tolerance":{},"stored_candidates":[{"kernel_ids":["5"],"path":"twice.cl"}],"reference_id":"5"}','0.2.0','2026-12-31T11:14:43.623Z','2026-12-31T11:14:43.858Z',NULL,'ae1254aef1e7c540df1f0c14b3b59466',NULL,0,1,1,NULL);
INSERT INTO job VALUES(13,'D3F232471F84FFA021FCAB1140A71693','DATASET','DONE','{"name":"times","min_runs":"2","selection":{"origins":["second"]},"keep_plan_warnings":true,"kind":"RUNTIME","features":["InstCount"],"keep_near_floor":true}','0.2.0','2026-12-31T11:14:43.970Z','2026-12-31T11:14:43.970Z',NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO job VALUES(14,'086E3B8448742150C9E6CADC69681481','DATASET','DONE','{"name":"winners","min_runs":"2","selection":{},"keep_plan_warnings":true,"kind":"BEST","keep_near_floor":true}','0.2.0','2026-12-31T11:14:44.014Z','2026-12-31T11:14:44.014Z',NULL,NULL,NULL,0,0,0,NULL);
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
INSERT INTO source_text VALUES(5,'2fb1d511b23bc3816e774092b130c456956d6ed602f12f4f7301743ebf468af9',replace('kernel void twice(global int* a) { a[get_global_id(0)] *= K; }\n','\n',char(10)));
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
INSERT INTO program VALUES(4,'44aada9039f3f028acfcdc5a572e16e43cd1d19e9999c194ceeef206edfa2bf9',5,'-DK=2','PARSED',NULL,'0.2.0');
INSERT INTO program VALUES(5,'7663bc8d2ec5be1f7572cbb60ad26eecadf2d706808e5010de6111fb7a098dc4',5,'-DK=3','PARSED',NULL,'0.2.0');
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
INSERT INTO kernel VALUES(5,4,NULL,NULL,NULL,'second',0,'twice','twice.cl','{"arguments":[{"name":"a","kind":"GLOBAL","type_name":"int","scalar_type":"SCALAR_TYPE_INT","lanes":1}],"dimensions":1}','EXTRACTED',0,0,1,0,0,0,'c7726f6e3304fca2b572b0f109b9032d',NULL,NULL,7,NULL);
INSERT INTO kernel VALUES(6,5,NULL,NULL,NULL,'second',0,'twice','twice.cl','{"arguments":[{"name":"a","kind":"GLOBAL","type_name":"int","scalar_type":"SCALAR_TYPE_INT","lanes":1}],"dimensions":1}','EXTRACTED',0,0,1,0,0,0,'78eebe5444dc308f5d91e6896cd51cf9',NULL,NULL,10,NULL);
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
, plan_digest TEXT);
INSERT INTO launch_plan VALUES(1,'37526cafebb21e929c69b481571215b298f5274e3519df8e9325ccbd6b2c0fac','{"global_shape":["16"],"local_shape":["8"],"arguments":[{"argument":{"name":"a","kind":"GLOBAL","type_name":"int","scalar_type":"SCALAR_TYPE_INT","lanes":1},"elements":"16","fills":[{"uniform":{"low":1,"high":100}}],"role":"data"}],"check":{"checked_items":"16","active_fraction":1,"candidates":"2"}}','1a4af246e675a7f1168209c2b105c9b0');
INSERT INTO launch_plan VALUES(2,'cf1a13850e88879f0029a679067caf1c6566b1d3302337836f7b5d0d33e49086','{"global_shape":["4"],"local_shape":["4"],"arguments":[{"argument":{"name":"a","kind":"GLOBAL","type_name":"int","scalar_type":"SCALAR_TYPE_INT","lanes":1},"elements":"4","fills":[{"data":{"sha256":"cf97adeedb59e05bfd73a2b4c2a8885708c4f4f70c84c64b27120e72ab733b72"}}],"other_fills":[{"uniform":{"low":1,"high":100}}],"role":"given"}],"check":{"checked_items":"4","active_fraction":1,"candidates":"2"}}','5f44e018313912070f896e0efc38067c');
INSERT INTO launch_plan VALUES(3,'0b8e2f0038934cb3d75693b9267b29c00310441df22086f59326e86e6f1fa453','{"global_shape":["16"],"local_shape":["8"],"arguments":[{"argument":{"name":"a","kind":"GLOBAL","type_name":"int","scalar_type":"SCALAR_TYPE_INT","lanes":1},"elements":"16","fills":[{"uniform":{"low":1,"high":100}}],"role":"given"}],"check":{"checked_items":"16","active_fraction":1,"candidates":"2"}}','1a4af246e675a7f1168209c2b105c9b0');
INSERT INTO launch_plan VALUES(4,'d7768e1f7b8d34a516887baf98c333cfba976ad7209a621c87f7c616e220a501','{"global_shape":["4"],"local_shape":["2"],"arguments":[{"argument":{"name":"a","kind":"GLOBAL","type_name":"int","scalar_type":"SCALAR_TYPE_INT","lanes":1},"elements":"4","fills":[{"data":{"sha256":"147eb9dcde0e090429c01dbf634fd9b69a7f141f005c387a9c00498908499dde"}}],"other_fills":[{"uniform":{"low":1,"high":100}}],"role":"given","field_roles":[{"role":"GIVEN"}]}],"check":{"checked_items":"4","active_fraction":1,"candidates":"2","coverage":1}}','cf2c8bf58622d3716bd251312cfa2625');
INSERT INTO launch_plan VALUES(5,'a9a4d96efc00eae7bdb7e15a5e868b410f91982bba6c10485389c49e771a4581','{"global_shape":["8"],"local_shape":["8"],"arguments":[{"argument":{"name":"a","kind":"GLOBAL","type_name":"int","scalar_type":"SCALAR_TYPE_INT","lanes":1},"elements":"8","fills":[{"uniform":{"low":1,"high":100}}],"role":"data","field_roles":[{"role":"DATA"}]}],"check":{"checked_items":"8","active_fraction":1,"candidates":"2","coverage":1}}','9a447a22c106f5d25eddf6662435595f');
INSERT INTO launch_plan VALUES(6,'f886d7c87f5e62a65e3e3adc1fa2dfc1c7a8ca31db6343c11fe11c5ae30986f8','{"global_shape":["8"],"local_shape":["2"],"arguments":[{"argument":{"name":"a","kind":"GLOBAL","type_name":"int","scalar_type":"SCALAR_TYPE_INT","lanes":1},"elements":"8","fills":[{"uniform":{"low":1,"high":100}}],"role":"data","field_roles":[{"role":"DATA"}]}],"check":{"checked_items":"8","active_fraction":1,"candidates":"2","coverage":1}}','76b87662446d5478da7c1e7b5292a578');
INSERT INTO launch_plan VALUES(7,'4c3088369cc2ccbe1ae378d6c434a58802fb5daf15d970f03f233ad66f97be70','{"global_shape":["8"],"local_shape":["2"],"arguments":[{"argument":{"name":"a","kind":"GLOBAL","type_name":"int","scalar_type":"SCALAR_TYPE_INT","lanes":1},"elements":"8","fills":[{"uniform":{"low":1,"high":100}}],"random_stream":0}],"check":{"checked_items":"8","active_fraction":1,"coverage":1}}','76b87662446d5478da7c1e7b5292a578');
INSERT INTO launch_plan VALUES(8,'284a879e1e05bb9a181b621370d73b1a3a38a80c031ee7efe4bc2687ff0cc95d','{"global_shape":["8"],"local_shape":["4"],"arguments":[{"argument":{"name":"a","kind":"GLOBAL","type_name":"int","scalar_type":"SCALAR_TYPE_INT","lanes":1},"elements":"8","fills":[{"uniform":{"low":1,"high":100}}],"random_stream":0}],"check":{"checked_items":"8","active_fraction":1,"coverage":1}}','ea98b2f5eed06c2d8c504a1ca7d2f6a8');
INSERT INTO launch_plan VALUES(9,'41a1590aa7731ff81b0963962aa4e8eb5c441b7639fd7d0daeaecf3dc8719cc0','{"global_shape":["8"],"local_shape":["8"],"arguments":[{"argument":{"name":"a","kind":"GLOBAL","type_name":"int","scalar_type":"SCALAR_TYPE_INT","lanes":1},"elements":"8","fills":[{"uniform":{"low":1,"high":100}}],"random_stream":0}],"check":{"checked_items":"8","active_fraction":1,"coverage":1}}','9a447a22c106f5d25eddf6662435595f');
CREATE TABLE launch_data (
  sha256 TEXT PRIMARY KEY,
  bytes INTEGER NOT NULL DEFAULT 0);
INSERT INTO launch_data VALUES('cf97adeedb59e05bfd73a2b4c2a8885708c4f4f70c84c64b27120e72ab733b72',16);
INSERT INTO launch_data VALUES('147eb9dcde0e090429c01dbf634fd9b69a7f141f005c387a9c00498908499dde',16);
CREATE TABLE plan_data (
  plan_id INTEGER NOT NULL REFERENCES launch_plan ON DELETE CASCADE,
  sha256 TEXT NOT NULL REFERENCES launch_data,
  PRIMARY KEY (plan_id, sha256)
) WITHOUT ROWID;
INSERT INTO plan_data VALUES(2,'cf97adeedb59e05bfd73a2b4c2a8885708c4f4f70c84c64b27120e72ab733b72');
INSERT INTO plan_data VALUES(4,'147eb9dcde0e090429c01dbf634fd9b69a7f141f005c387a9c00498908499dde');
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
, judged INTEGER GENERATED ALWAYS AS (outcome IN (
  'PASS', 'INPUT_INSENSITIVE', 'NO_OUTPUT', 'NONDETERMINISTIC', 'OUT_OF_BOUNDS',
  'WRONG_OUTPUT')), simulator_match TEXT, limit_name TEXT, limit_value REAL, runtime_variables TEXT, runtime_digest TEXT, step INTEGER NOT NULL DEFAULT 0, planner_version INTEGER DEFAULT 1, has_unset_read INTEGER, timing TEXT DEFAULT 'transfers', pinned INTEGER DEFAULT 0, launch_floor_ns INTEGER, near_floor INTEGER GENERATED ALWAYS AS (
  kernel_time_median_ns < 10 * launch_floor_ns), clock_tick_ns INTEGER, instance TEXT, broke_device INTEGER, capture_match TEXT, disturbed INTEGER, coverage REAL, plan_warnings TEXT);
INSERT INTO result VALUES(1,'d29dd4076dd7f26d3a22cc0921f42360','B8908C8F2C789E19F9AD6BA789512235','4358673b7db4ebfa45b740cc82470f70','e4cd0661d7f4bf8ce637ac1d25f842e0',1,1,'CLDRIVE','CPU|Portable_Computing_Language|pthread-skylake-avx512-Intel_Xeon_Processor_@_2.60GHz|3.1+debian|3.0','lab1','PASS',16,8,0,1024,128,388,371,2,371,353,25,'START_TO_END','auto',NULL,NULL,NULL,'FULL',0,1.0,'fe44a5a0808815120e03e0127bdca64fb8ee10382a0c42acea693d3c0912c0ba','16/8',2,0,NULL,NULL,NULL,'COUNT',0,0,NULL,NULL,1,'0.1.0','2026-12-25T16:07:42.027Z',2,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,1,NULL,'transfers',0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO result VALUES(2,'99b0b7ea3f99999445bce35a7c7c5c56','0662964BBF6555D279BC7D6E67D99340','4358673b7db4ebfa45b740cc82470f70','7548f922cfa63246a17765f3f76b6a6d',1,3,'CLDRIVE','CPU|Portable_Computing_Language|pthread-skylake-avx512-Intel_Xeon_Processor_@_2.60GHz|3.1+debian|3.0','lab1','PASS',4,4,0,1024,32,418,395,2,395,386,13,'START_TO_END','auto',NULL,NULL,NULL,'FULL',0,1.0,'e4ac02eb8ffe5adb3f4dbd1cf4e351f0699c3eb19d1fd48ff297b62688774d32','4/4',2,0,'4abad07c328d933145bbf3358b32f9be',NULL,NULL,'COUNT',0,0,NULL,NULL,2,'0.1.0','2026-12-25T16:07:43.408Z',4,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,1,NULL,'transfers',0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO result VALUES(3,'e1fd51d42b7a705345a7fabc10502f16','B9B6013AC6C75B0CF1C19EAD1325B27D','4358673b7db4ebfa45b740cc82470f70','e4cd0661d7f4bf8ce637ac1d25f842e0',2,1,'CLDRIVE','CPU|Portable_Computing_Language|pthread-skylake-avx512-Intel_Xeon_Processor_@_2.60GHz|3.1+debian|3.0','lab1','PASS',16,8,0,1024,128,408,356,2,356,355,1,'START_TO_END','auto',NULL,NULL,NULL,'FULL',0,1.0,'fe44a5a0808815120e03e0127bdca64fb8ee10382a0c42acea693d3c0912c0ba','16/8',2,0,NULL,NULL,NULL,'COUNT',0,0,NULL,NULL,1,'0.1.0','2026-12-25T16:07:43.414Z',4,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,1,NULL,'transfers',0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO result VALUES(4,'bb7baad152435f6e419d5dc11fba414c','5CE8C5F74614F5CB8BA7A934DE7AC4DE','4358673b7db4ebfa45b740cc82470f70','4358673b7db4ebfa45b740cc82470f70',1,2,'CLDRIVE','CPU|Portable_Computing_Language|pthread-skylake-avx512-Intel_Xeon_Processor_@_2.60GHz|3.1+debian|3.0','lab1','PROGRAM_COMPILATION_FAILURE',NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'auto',NULL,'BUILD',replace('error: <source>:3:1: expected parameter declarator\nerror: <source>:3:1: expected '')''\nerror: <source>:3:1: expected function body after function declarator\nDevice pthread-skylake-avx512-Intel(R) Xeon(R) Processor @ 2.60GHz failed to build the program','\n',char(10)),NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'0.1.0','2026-12-25T16:07:43.415Z',4,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,1,NULL,'transfers',0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO result VALUES(5,'a33c315cf0fbb5d33a22053f807da7d0','E675A13819FC9039C0BF94E56358B243','61893a6017bca3d39bcb0825f52021a7','b838176b113c72edc0674d05301b2da5',1,3,'CLDRIVE','Emulator|Oclgrind|Oclgrind_Simulator|Oclgrind_21.10|1.2','lab1','PASS',4,4,0,0,32,1000,50048,2,50048,47104,4163,'START_TO_END','auto',NULL,NULL,NULL,'FULL',0,1.0,'e4ac02eb8ffe5adb3f4dbd1cf4e351f0699c3eb19d1fd48ff297b62688774d32','4/4',2,0,'4abad07c328d933145bbf3358b32f9be',NULL,NULL,'COUNT',0,0,NULL,NULL,2,'0.1.0','2026-12-25T16:07:43.472Z',4,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,1,NULL,'transfers',0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO result VALUES(6,'1fdf5a803d5ca12501c6ffeec8b6d254','69DDF8B2766F8CEA03817DB76CBD8A27','61893a6017bca3d39bcb0825f52021a7','96a1624d29995e8924cf002129863707',1,1,'CLDRIVE','Emulator|Oclgrind|Oclgrind_Simulator|Oclgrind_21.10|1.2','lab1','PASS',16,8,0,0,128,1000,60544,2,60544,60160,543,'START_TO_END','auto',NULL,NULL,NULL,'FULL',0,1.0,'fe44a5a0808815120e03e0127bdca64fb8ee10382a0c42acea693d3c0912c0ba','16/8',2,0,NULL,NULL,NULL,'COUNT',0,0,NULL,NULL,1,'0.1.0','2026-12-25T16:07:43.478Z',4,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,1,NULL,'transfers',0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO result VALUES(7,'3c8317c371c59b93ccf48d3c430345b9','50672FF87A2FB3302F37CA4EBA25CEF4','61893a6017bca3d39bcb0825f52021a7','61893a6017bca3d39bcb0825f52021a7',1,2,'CLDRIVE','Emulator|Oclgrind|Oclgrind_Simulator|Oclgrind_21.10|1.2','lab1','PROGRAM_COMPILATION_FAILURE',NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'auto',NULL,'BUILD',replace('<source>:3:1: error: expected parameter declarator\n^\n<source>:3:1: error: expected '')''\n<source>:1:19: note: to match this ''(''\nkernel void broken(\n                  ^\n<source>:3:1: error: expected function body after function declarator\n^','\n',char(10)),NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'0.1.0','2026-12-25T16:07:43.481Z',4,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,1,NULL,'transfers',0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO result VALUES(8,'050d670e100f8850a6d2da0534e34a7e',NULL,'7e5c405c21145f88ced868dead98fe02','7e5c405c21145f88ced868dead98fe02',1,4,'LIBCECL','Example GPU',NULL,'PASS',1024,128,NULL,NULL,4096,12000,8000,2,8000,7000,1414,'QUEUED_TO_END',NULL,NULL,NULL,'2 of 2 launches from an incomplete execution',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,2,NULL,NULL,'2026-12-25T16:07:43.716Z',NULL,1,NULL,NULL,NULL,NULL,NULL,NULL,0,1,NULL,'transfers',0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO result VALUES(9,'90427bb39ef5aa43d1a7ee4ed4b7c2d2','AC2FB74DA2F1C5EDFF0FB55517AA4E8C','61893a6017bca3d39bcb0825f52021a7','444c43bb9a0343ec48b824587c23ee62',1,5,'CLDRIVE','Emulator|Oclgrind|Oclgrind_Simulator|Oclgrind_21.10|1.2','lab1','PASS',4,2,0,0,32,256,78464,2,78464,61952,23351,'START_TO_END','auto',NULL,NULL,NULL,'FULL',0,1.0,'c0ebd98c21ebe8ce991f93f67fb12b415e0c91c83b742a56b521d8f025723b36','4/2',2,0,'b538e2903f5ad41d04b03e548ef9c1ec',NULL,NULL,'COUNT',0,0,NULL,NULL,4,'0.2.0','2026-12-31T11:14:42.567Z',8,NULL,NULL,'IDENTICAL',NULL,NULL,'{"CUDA_HOME":"/usr/local/cuda"}',NULL,0,5,0,'transfers',0,86016,256,'0',NULL,NULL,NULL,1.0,NULL);
INSERT INTO result VALUES(10,'7181bc2ec09629878f89d89019bffbce','E66B57F8184D7DDE845198437E01B478','61893a6017bca3d39bcb0825f52021a7','b1f0c3a1b6b4de382e6f7cdeea808e2f',1,5,'CLDRIVE','Emulator|Oclgrind|Oclgrind_Simulator|Oclgrind_21.10|1.2','lab1','PASS',8,8,0,0,NULL,NULL,151552,2,151552,87040,91234,'START_TO_END','auto',NULL,NULL,NULL,'FULL',0,1.0,'f09f0aba8ab4da6d042463ef617bb1906e59032d6e1a153aae3fb4df2e8604bd','8/8',2,0,NULL,NULL,NULL,'COUNT',0,0,NULL,NULL,5,'0.2.0','2026-12-31T11:14:42.949Z',9,NULL,NULL,'IDENTICAL',NULL,NULL,'{"CUDA_HOME":"/usr/local/cuda"}',NULL,0,5,0,'hot',0,82944,256,'0',NULL,NULL,NULL,1.0,NULL);
CREATE TABLE kernel_set (
  name TEXT NOT NULL,
  chunk INTEGER NOT NULL,  -- id / 64.
  bits INTEGER NOT NULL,
  PRIMARY KEY (name, chunk)
) WITHOUT ROWID;
INSERT INTO kernel_set VALUES('4358673b7db4ebfa45b740cc82470f70',0,4);
INSERT INTO kernel_set VALUES('444c43bb9a0343ec48b824587c23ee62',0,32);
INSERT INTO kernel_set VALUES('61893a6017bca3d39bcb0825f52021a7',0,4);
INSERT INTO kernel_set VALUES('7548f922cfa63246a17765f3f76b6a6d',0,8);
INSERT INTO kernel_set VALUES('96a1624d29995e8924cf002129863707',0,2);
INSERT INTO kernel_set VALUES('b1f0c3a1b6b4de382e6f7cdeea808e2f',0,32);
INSERT INTO kernel_set VALUES('b838176b113c72edc0674d05301b2da5',0,8);
INSERT INTO kernel_set VALUES('drivable',0,110);
INSERT INTO kernel_set VALUES('e4cd0661d7f4bf8ce637ac1d25f842e0',0,2);
INSERT INTO kernel_set VALUES('origin released',0,14);
INSERT INTO kernel_set VALUES('origin second',0,96);
INSERT INTO kernel_set VALUES('sized 4358673b7db4ebfa45b740cc82470f70',0,10);
INSERT INTO kernel_set VALUES('sized 61893a6017bca3d39bcb0825f52021a7',0,42);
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
INSERT INTO sample_set VALUES(7,9,NULL,0,NULL,NULL,'[[94976,256],[61952,256]]');
INSERT INTO sample_set VALUES(8,10,NULL,0,NULL,NULL,'[216064,87040]');
CREATE TABLE pool (
  result_id INTEGER PRIMARY KEY REFERENCES result ON DELETE CASCADE,
  kernel_time_sum TEXT NOT NULL,  -- In decimal; 64 bits may not do.
  transfer_time_sum TEXT NOT NULL,
  transferred_bytes_sum TEXT NOT NULL
, runs_without_bytes INTEGER NOT NULL DEFAULT 0, runs_without_transfer INTEGER NOT NULL DEFAULT 0);
INSERT INTO pool VALUES(8,'16000','24000','8192',0,0);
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
, runtime_variables TEXT, runtime_digest TEXT, timing TEXT DEFAULT 'transfers', pinned INTEGER DEFAULT 0, clock TEXT, launch_floor_ns INTEGER, near_floor INTEGER GENERATED ALWAYS AS (
  min(reference_time_ns, candidate_time_ns) < 10 * launch_floor_ns), instance TEXT, candidate_index INTEGER, only_given_sizes INTEGER DEFAULT 1, family TEXT, shape TEXT, families_matched INTEGER, shapes_matched INTEGER, expected_digest TEXT, reference_plan_id INTEGER REFERENCES launch_plan, parameters TEXT, tuning INTEGER, variant INTEGER, group_shape TEXT, wgsize INTEGER, standing TEXT, times_ns TEXT, plan_warnings TEXT);
INSERT INTO verdict VALUES(1,'A8E91BC76C7FF632672F30E2A3D3E235',1,1,'scale.cl','CPU|Portable_Computing_Language|pthread-skylake-avx512-Intel_Xeon_Processor_@_2.60GHz|3.1+debian|3.0','lab1','16/8','MATCH','PASS',NULL,0,1,NULL,NULL,NULL,NULL,0.0,1.2661813889435373781,NULL,NULL,523,417,2,'FULL',0,NULL,NULL,NULL,NULL,3,6,'0.1.0','2026-12-25T16:07:44.961Z',NULL,NULL,NULL,'transfers',0,'START_TO_END',NULL,NULL,NULL,1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO verdict VALUES(2,'5B743646D44EA3CF6086AD912DEEE255',5,5,'twice.cl','Emulator|Oclgrind|Oclgrind_Simulator|Oclgrind_21.10|1.2','lab1','8/2','MATCH','PASS',NULL,0,1,NULL,NULL,NULL,NULL,0.0,0.77989944373127939591,NULL,NULL,68480,99456,2,'FULL',0,NULL,NULL,NULL,NULL,7,11,'0.2.0','2026-12-31T11:14:43.335Z',NULL,'{"CUDA_HOME":"/usr/local/cuda"}',NULL,'transfers',0,'START_TO_END',68864,'0',0,0,NULL,NULL,6,4,NULL,NULL,'{"K":2}',0,0,'2',2,'SCREENED','[125952,72960]',NULL);
INSERT INTO verdict VALUES(3,'DC8302D8C045958781E0F6938B085D77',5,5,'twice.cl','Emulator|Oclgrind|Oclgrind_Simulator|Oclgrind_21.10|1.2','lab1','8/2','MATCH','PASS',NULL,0,1,NULL,NULL,NULL,NULL,0.0,0.83705439220086175211,NULL,NULL,67968,83968,2,'FULL',0,NULL,NULL,NULL,NULL,8,11,'0.2.0','2026-12-31T11:14:43.383Z',NULL,'{"CUDA_HOME":"/usr/local/cuda"}',NULL,'transfers',0,'START_TO_END',68864,'0',1,0,NULL,NULL,5,2,NULL,NULL,'{"K":2}',0,1,'4',4,'SCREENED','[73984,93952]',NULL);
INSERT INTO verdict VALUES(4,'A3809CF8D73EC03B16717261CE70157F',6,5,'twice.cl','Emulator|Oclgrind|Oclgrind_Simulator|Oclgrind_21.10|1.2','lab1','8/2','MISMATCH','PASS','a[0] is 198, not 132; 8 values differ, by at most 79',0,0,'a',0,'132','198',79.0,NULL,NULL,NULL,NULL,NULL,0,'FULL',0,NULL,NULL,NULL,NULL,8,11,'0.2.0','2026-12-31T11:14:43.430Z',NULL,'{"CUDA_HOME":"/usr/local/cuda"}',NULL,'transfers',0,NULL,NULL,'0',3,0,NULL,NULL,0,0,NULL,6,'{"K":3}',0,3,'4',4,'REJECTED',NULL,NULL);
INSERT INTO verdict VALUES(5,'D1865E6C1D27AEA546AD42C6A216EDAB',6,5,'twice.cl','Emulator|Oclgrind|Oclgrind_Simulator|Oclgrind_21.10|1.2','lab1','8/2','MISMATCH','PASS','a[0] is 198, not 132; 8 values differ, by at most 79',0,0,'a',0,'132','198',79.0,NULL,NULL,NULL,NULL,NULL,0,'FULL',0,NULL,NULL,NULL,NULL,7,11,'0.2.0','2026-12-31T11:14:43.432Z',NULL,'{"CUDA_HOME":"/usr/local/cuda"}',NULL,'transfers',0,NULL,NULL,'0',2,0,NULL,NULL,0,0,NULL,6,'{"K":3}',0,2,'2',2,'REJECTED',NULL,NULL);
INSERT INTO verdict VALUES(6,'DA53135D28EDBFED97791E2786B999CC',5,5,'twice.cl','Emulator|Oclgrind|Oclgrind_Simulator|Oclgrind_21.10|1.2','lab1','8/2','MATCH','PASS',NULL,0,1,NULL,NULL,NULL,NULL,0.0,1.2106226533166457581,NULL,NULL,124032,123136,2,'FULL',0,NULL,NULL,NULL,NULL,8,11,'0.2.0','2026-12-31T11:14:43.478Z',NULL,'{"CUDA_HOME":"/usr/local/cuda"}',NULL,'transfers',0,'START_TO_END',68864,'0',5,0,NULL,NULL,5,2,NULL,NULL,'{"K":2}',0,1,'4',4,'WINNER','[174080,72192]',NULL);
INSERT INTO verdict VALUES(7,'229943E39E9AFA7D450AA50286B11795',5,5,'twice.cl','Emulator|Oclgrind|Oclgrind_Simulator|Oclgrind_21.10|1.2','lab1','8/2','MATCH','PASS',NULL,0,1,NULL,NULL,NULL,NULL,0.0,0.89605821710127342427,NULL,NULL,93568,105600,2,'FULL',0,NULL,NULL,NULL,NULL,7,11,'0.2.0','2026-12-31T11:14:43.478Z',NULL,'{"CUDA_HOME":"/usr/local/cuda"}',NULL,'transfers',0,'START_TO_END',68864,'0',4,0,NULL,NULL,6,4,NULL,NULL,'{"K":2}',0,0,'2',2,'TIED','[87040,124160]',NULL);
INSERT INTO verdict VALUES(8,'AEA656E1FBAB3A5EDA3DE777233D4C42',5,5,'twice.cl','Emulator|Oclgrind|Oclgrind_Simulator|Oclgrind_21.10|1.2','lab1','8/8','MATCH','PASS',NULL,0,1,NULL,NULL,NULL,NULL,0.0,1.0455647698026879766,NULL,NULL,78464,76032,2,'FULL',0,NULL,NULL,NULL,NULL,9,12,'0.2.0','2026-12-31T11:14:43.856Z',NULL,'{"CUDA_HOME":"/usr/local/cuda"}',NULL,'transfers',0,'START_TO_END',57088,'0',0,0,NULL,NULL,6,2,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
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
INSERT INTO feature_vector VALUES(4,'twice','InstCount','','1-llvm-15.0.6','[6,1,1,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,1,1,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0]',NULL);
CREATE TABLE own_launch_claim (
  own_launch_id INTEGER NOT NULL REFERENCES own_launch ON DELETE CASCADE,
  record_id INTEGER NOT NULL REFERENCES record ON DELETE CASCADE,
  PRIMARY KEY (own_launch_id, record_id)
) WITHOUT ROWID;
CREATE TABLE data_piece (
  sha256 TEXT NOT NULL REFERENCES launch_data ON DELETE CASCADE,
  number INTEGER NOT NULL,
  content BLOB NOT NULL,
  UNIQUE (sha256, number)
);
INSERT INTO data_piece VALUES('cf97adeedb59e05bfd73a2b4c2a8885708c4f4f70c84c64b27120e72ab733b72',0,X'01000000020000000300000004000000');
INSERT INTO data_piece VALUES('147eb9dcde0e090429c01dbf634fd9b69a7f141f005c387a9c00498908499dde',0,X'61616161626262626363636364646464');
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
INSERT INTO reference_plan VALUES(1,5,'8/2',0,'auto',NULL,6,5,1,11);
CREATE TABLE refused_answer (
  id INTEGER PRIMARY KEY,
  job_id INTEGER REFERENCES job ON DELETE CASCADE,
  hostname TEXT,
  reason TEXT NOT NULL,
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
  content BLOB NOT NULL
);
INSERT INTO refused_answer VALUES(1,1,'lab2','it cannot be parsed','2026-12-31T11:14:44.028Z',X'00');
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
INSERT INTO dataset VALUES(1,'times','2e42260d5d30ef3c5a4089754a40eb5e080ed64f9c465ee2094ba94b51805eda',NULL,'RUNTIME','{"name":"times","kind":"RUNTIME","row":"One launch that passed on one device, with its kernel time in nanoseconds.","clharvest_version":"0.2.0","request":{"name":"times","min_runs":"2","selection":{"origins":["second"]},"keep_plan_warnings":true,"kind":"RUNTIME","features":["InstCount"],"keep_near_floor":true},"devices":["Emulator|Oclgrind|Oclgrind_Simulator|Oclgrind_21.10|1.2"],"timing":"transfers","feature_spaces":{"InstCount":"1-llvm-15.0.6"},"rows":1,"kernels":1,"left_out":[{"reason":"it was timed in another way than the set''s; see --timing","count":1}],"created_at":"2026-12-31T11:14:43.970Z","columns":["origin","path","kernel_name","build_options","structure_hash","labels","grewe_compute_operation_count","grewe_rational_operation_count","grewe_global_memory_access_count","grewe_local_memory_access_count","grewe_coalesced_memory_access_count","grewe_atomic_operation_count","opencl_env","hostname","driver","dataset","step","gsize","wgsize","global_shape","group_shape","transferred_bytes","plan_digest","coverage","timing","clock","run_count","launch_floor_ns","transfer_time_ns","kernel_time_ns","kernel_time_stddev_ns","kernel_time_median_ns","InstCount.TotalInstsCount","InstCount.TotalBlocksCount","InstCount.TotalFuncsCount","InstCount.RetCount","InstCount.BrCount","InstCount.SwitchCount","InstCount.IndirectBrCount","InstCount.InvokeCount","InstCount.ResumeCount","InstCount.UnreachableCount","InstCount.CleanupRetCount","InstCount.CatchRetCount","InstCount.CatchSwitchCount","InstCount.CallBrCount","InstCount.FNegCount","InstCount.AddCount","InstCount.FAddCount","InstCount.SubCount","InstCount.FSubCount","InstCount.MulCount","InstCount.FMulCount","InstCount.UDivCount","InstCount.SDivCount","InstCount.FDivCount","InstCount.URemCount","InstCount.SRemCount","InstCount.FRemCount","InstCount.ShlCount","InstCount.LShrCount","InstCount.AShrCount","InstCount.AndCount","InstCount.OrCount","InstCount.XorCount","InstCount.AllocaCount","InstCount.LoadCount","InstCount.StoreCount","InstCount.GetElementPtrCount","InstCount.FenceCount","InstCount.AtomicCmpXchgCount","InstCount.AtomicRMWCount","InstCount.TruncCount","InstCount.ZExtCount","InstCount.SExtCount","InstCount.FPToUICount","InstCount.FPToSICount","InstCount.UIToFPCount","InstCount.SIToFPCount","InstCount.FPTruncCount","InstCount.FPExtCount","InstCount.PtrToIntCount","InstCount.IntToPtrCount","InstCount.BitCastCount","InstCount.AddrSpaceCastCount","InstCount.CleanupPadCount","InstCount.CatchPadCount","InstCount.ICmpCount","InstCount.FCmpCount","InstCount.PHICount","InstCount.CallCount","InstCount.SelectCount","InstCount.UserOp1Count","InstCount.UserOp2Count","InstCount.VAArgCount","InstCount.ExtractElementCount","InstCount.InsertElementCount","InstCount.ShuffleVectorCount","InstCount.ExtractValueCount","InstCount.InsertValueCount","InstCount.LandingPadCount","InstCount.FreezeCount"]}',13,NULL);
INSERT INTO dataset VALUES(2,'winners','7b0f7206ca60df22bc580f373d0193a885eafe51b357a50afee6b9bd3a1b440d',NULL,'BEST','{"name":"winners","kind":"BEST","row":"The fastest variant that matches the reference, for one kernel, device and size. The features are the reference''s.","clharvest_version":"0.2.0","request":{"name":"winners","min_runs":"2","selection":{},"keep_plan_warnings":true,"kind":"BEST","keep_near_floor":true},"devices":["Emulator|Oclgrind|Oclgrind_Simulator|Oclgrind_21.10|1.2"],"timing":"transfers","feature_spaces":{},"rows":1,"kernels":1,"left_out":[],"created_at":"2026-12-31T11:14:44.014Z","columns":["origin","path","kernel_name","build_options","structure_hash","labels","grewe_compute_operation_count","grewe_rational_operation_count","grewe_global_memory_access_count","grewe_local_memory_access_count","grewe_coalesced_memory_access_count","grewe_atomic_operation_count","opencl_env","hostname","requested_size","global_shape","variants","rejected_variants","parameters","group_shape","wgsize","tied","timing","clock","run_count","launch_floor_ns","kernel_time_median_ns","reference_time_ns","speedup","speedup_low","speedup_high"]}',14,NULL);
CREATE TABLE dataset_row (
  id INTEGER PRIMARY KEY,
  dataset_id INTEGER NOT NULL REFERENCES dataset ON DELETE CASCADE,
  static_features_id INTEGER NOT NULL REFERENCES kernel ON DELETE CASCADE,
  cells TEXT NOT NULL  -- A JSON array.
);
INSERT INTO dataset_row VALUES(1,1,5,'["second","twice.cl","twice","-DK=2","c7726f6e3304fca2b572b0f109b9032d",null,0,0,1,0,0,0,"Emulator|Oclgrind|Oclgrind_Simulator|Oclgrind_21.10|1.2","lab1","CLDRIVE",null,0,4,2,"4","2",32,"cf2c8bf58622d3716bd251312cfa2625",1.0,"transfers","START_TO_END",2,86016,256,78464,23351,78464,6,1,1,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,1,1,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0]');
INSERT INTO dataset_row VALUES(2,2,5,'["second","twice.cl","twice","-DK=2","c7726f6e3304fca2b572b0f109b9032d",null,0,0,1,0,0,0,"Emulator|Oclgrind|Oclgrind_Simulator|Oclgrind_21.10|1.2","lab1","8/2","8",4,2,"{\"K\":2}","4",4,"[{\"parameters\":{\"K\":2},\"group_shape\":\"2\"}]","transfers","START_TO_END",2,68864,123136,124032,1.2106226533166458,null,null]');
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('program',5);
INSERT INTO sqlite_sequence VALUES('job',14);
INSERT INTO sqlite_sequence VALUES('kernel',6);
INSERT INTO sqlite_sequence VALUES('result',10);
INSERT INTO sqlite_sequence VALUES('import',1);
INSERT INTO sqlite_sequence VALUES('problem',1);
INSERT INTO sqlite_sequence VALUES('mapping',2);
INSERT INTO sqlite_sequence VALUES('verdict',8);
INSERT INTO sqlite_sequence VALUES('dataset',2);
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
CREATE VIEW dynamic_features AS SELECT * FROM attempts WHERE NOT superseded;
CREATE VIEW counts AS
SELECT
  k.origin, d.opencl_env, d.outcome, count(*) AS results,
  count(DISTINCT k.id) AS kernels
FROM dynamic_features d
JOIN kernel k ON k.id = d.static_features_id
GROUP BY 1, 2, 3;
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
CREATE INDEX result_by_limit ON result (scope, limit_name, limit_value)
  WHERE limit_name NOT NULL;
CREATE INDEX result_by_planner ON result (planner_version) WHERE plan_id NOT NULL;
CREATE INDEX result_that_broke ON result (scope) WHERE broke_device;
CREATE INDEX own_launch_claim_by_record ON own_launch_claim (record_id);
CREATE TRIGGER own_launch_unclaimed AFTER DELETE ON own_launch_claim
WHEN NOT EXISTS (SELECT 1 FROM own_launch_claim WHERE own_launch_id = old.own_launch_id)
BEGIN
  DELETE FROM own_launch WHERE id = old.own_launch_id;
END;
CREATE INDEX verdict_by_job ON verdict (job_id);
CREATE INDEX verdict_by_candidate ON verdict (job_id, candidate_index);
CREATE INDEX verdict_by_reference_plan ON verdict (reference_plan_id);
CREATE INDEX verdict_by_variant ON verdict (job_id, variant) WHERE variant NOT NULL;
CREATE INDEX reference_plan_by_kernel ON reference_plan (static_features_id);
CREATE INDEX reference_plan_by_plan ON reference_plan (plan_id);
CREATE VIEW refused_answers AS
SELECT id, job_id, hostname, reason, created_at FROM refused_answer;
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
CREATE INDEX dataset_by_record ON dataset (record_id);
CREATE INDEX dataset_row_by_set ON dataset_row (dataset_id);
CREATE INDEX dataset_row_by_kernel ON dataset_row (static_features_id);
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
COMMIT;
