-- Version 2.

-- Of a pool's runs, those that add nothing to its sums, since their log showed
-- no buffer or no transfer. In sample_set their figure is NULL, and times_ns
-- has its first form.
ALTER TABLE pool ADD COLUMN runs_without_bytes INTEGER NOT NULL DEFAULT 0;
ALTER TABLE pool ADD COLUMN runs_without_transfer INTEGER NOT NULL DEFAULT 0;
