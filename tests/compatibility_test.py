"""What releases have promised: their databases, their API and their flags."""
import collections
import contextlib
import json
import os
import pathlib
import re
import sqlite3
import subprocess
import tempfile
import time
import unittest

from google.protobuf.descriptor_pb2 import FileDescriptorSet

from support.flags import PROGRAM, flags_by_command

ROOT = pathlib.Path(__file__).resolve().parent.parent
RELEASED = ROOT / "tests/released"
SCHEMA = "SELECT name, sql FROM sqlite_schema WHERE name NOT LIKE 'sqlite_%'"


def views_of(path):
    """Each view's columns and rows."""
    with contextlib.closing(sqlite3.connect(path)) as database:
        names = database.execute("SELECT name FROM sqlite_schema WHERE type = 'view'")
        views = {}
        for name, in names.fetchall():
            rows = database.execute(f"SELECT * FROM {name}")
            views[name] = [column[0] for column in rows.description], rows.fetchall()
        return views


class Databases(unittest.TestCase):

    def setUp(self):
        self.folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))

    def restored(self):
        versions = range(1, len(list(RELEASED.glob("database-*.sql"))) + 1)
        self.assertIn(2, versions)
        for version in versions:
            path = self.folder / f"{version}.db"
            with contextlib.closing(sqlite3.connect(path)) as database:
                database.executescript(
                    (RELEASED / f"database-{version}.sql").read_text())
            yield version, path

    def clharvest(self, path, *arguments):
        return subprocess.check_output([PROGRAM, "--db", path, *arguments], text=True)

    def import_with_problem(self, path, source):
        """The log has a bad line, so that the sample has a row of that kind."""
        with self.assertRaisesRegex(subprocess.CalledProcessError, "status 3"):
            self.clharvest(path, "import", source)

    def test_each_opens_whole(self):
        for _, path in self.restored():
            before = views_of(path)
            for name, (columns, rows) in before.items():
                self.assertTrue(rows, f"the sample has no {name}")
                printed = self.clharvest(
                    path, "sql", f"SELECT * FROM {name}", "--format", "jsonl")
                now = [json.loads(line) for line in printed.splitlines()]
                self.assertEqual(list(now[0])[:len(columns)], columns)
                self.assertEqual(len(now), len(rows), name)
            for name, (_, rows) in views_of(path).items():
                if name in before:
                    width = len(before[name][0])
                    self.assertEqual(collections.Counter(row[:width] for row in rows),
                                     collections.Counter(before[name][1]), name)

    def test_each_opens_though_it_cannot_be_written(self):
        # Without this capability, root too is bound by a file's mode.
        bound = ["setpriv", "--bounding-set=-dac_override"] * (os.getuid() == 0)
        for _, path in self.restored():
            before = path.read_bytes()
            path.chmod(0o400)
            printed = subprocess.check_output(
                [*bound, PROGRAM, "--db", path, "show", "1"], text=True)
            self.assertIn("PASS", printed)
            self.assertEqual(path.read_bytes(), before)

    def test_timeout_of_version_1_keeps_its_limit(self):
        _, path = next(self.restored())
        with contextlib.closing(sqlite3.connect(path)) as database, database:
            database.execute(
                "UPDATE result SET outcome = 'DRIVER_TIMEOUT', phase = 'BUILD', "
                "detail = 'after 2.5 s, the worker ran out of time' WHERE id = 1")
        self.assertIn("\nbuild-timeout,2.5\n", self.clharvest(
            path, "query", "attempts", "--columns", "limit_name,limit_value",
            "--format", "csv"))

    def test_plans_of_version_1_get_digests_and_that_planner_version(self):
        _, path = next(self.restored())
        printed = self.clharvest(
            path, "sql", "SELECT DISTINCT plan NOT NULL, length(plan_digest),"
            " planner_version FROM attempts ORDER BY 1", "--format", "csv")
        self.assertEqual(printed.splitlines()[1:], ["0,,", "1,32,1"])

    def test_plans_of_version_1_are_taken_until_they_are_made_anew(self):
        _, path = next(self.restored())
        kernel, size = json.loads(self.clharvest(
            path, "sql", "SELECT static_features_id, requested_size FROM results"
            " WHERE plan NOT NULL AND inputs = 'auto' AND launch_digest IS NULL"
            " AND seed = 0 LIMIT 1", "--format", "jsonl")).values()
        drive = ["drive", "--kernel", str(kernel), "--size", size, "--device", "pocl"]

        def older_plans():
            said = subprocess.run([PROGRAM, "--db", path, *drive, "--dry-run"],
                                  capture_output=True, text=True).stderr
            return sum(map(int, re.findall(r"older planner made (\d+)", said)))

        at_first = older_plans()
        for flag, version, left in (("--again", 1, at_first),
                                    ("--replan", 5, at_first - 1)):
            row = json.loads(self.clharvest(path, *drive, flag, "--format", "jsonl"))
            self.assertEqual((row["planner_version"], older_plans()), (version, left))

    def test_kill_during_the_upgrade_leaves_the_old_file(self):
        _, path = next(self.restored())
        with contextlib.closing(sqlite3.connect(path)) as database, database:
            database.execute(
                "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n"
                " WHERE i < 50000) INSERT INTO launch_plan (digest, plan)"
                " SELECT i, (SELECT plan FROM launch_plan) FROM n")
        before, old_time = views_of(path), path.stat().st_mtime_ns
        with subprocess.Popen([PROGRAM, "--db", path, "jobs"]) as upgrade:
            # So many plans do not fit in the cache, and go to the file early.
            while path.stat().st_mtime_ns == old_time and upgrade.poll() is None:
                time.sleep(0.001)
            upgrade.kill()
        self.assertEqual(views_of(path), before)
        self.assertIn("PASS", self.clharvest(path, "show", "1"))

    def test_stored_work_is_still_known(self):
        for version, path in self.restored():
            before = views_of(path)
            self.clharvest(path, "add", RELEASED / "scale.cl", "--origin", "released")
            self.import_with_problem(path, RELEASED / "app.log")
            after = views_of(path)
            for name in ("static_features", "samples", "imports"):
                self.assertEqual(len(after[name][1]), len(before[name][1]), name)
            self.assertIn("PASS", self.clharvest(path, "show", "1"))
            self.clharvest(path, "repro", "1", "-o", self.folder / f"repro{version}")
            merged = self.folder / f"merged{version}.db"
            self.import_with_problem(merged, path)
            for name in before.keys() & {"attempts", "samples", "verdicts", "tunings",
                                         "cpu_gpu_mapping_set", "datasets"}:
                self.assertEqual(len(views_of(merged)[name][1]), len(before[name][1]))

    def test_released_scripts_have_not_changed(self):
        with contextlib.closing(sqlite3.connect(":memory:")) as new:
            new.create_function("digest_of_plan", 1, str)
            for version, path in self.restored():
                new.executescript((ROOT / f"db/schema/{version}.sql").read_text())
                with contextlib.closing(sqlite3.connect(path)) as old:
                    self.assertEqual(dict(new.execute(SCHEMA)),
                                     dict(old.execute(SCHEMA)))


def facts_of(descriptors):
    """The names, numbers and types of the API, whichever files hold them."""
    def of_scope(prefix, messages, enums):
        for enum in enums:
            for value in enum.value:
                yield f"{prefix}.{enum.name}", value.name, value.number
        for message in messages:
            name = f"{prefix}.{message.name}"
            yield name,
            for field in message.field:
                oneof = (field.HasField("oneof_index")
                         and message.oneof_decl[field.oneof_index].name)
                yield (name, field.name, field.number, field.label, field.type,
                       field.type_name, field.json_name, oneof)
            yield from of_scope(name, message.nested_type, message.enum_type)

    facts = set()
    for file in FileDescriptorSet.FromString(descriptors).file:
        # The manual names one file, which imports the rest.
        prefix = file.package
        facts.update(of_scope(prefix, file.message_type, file.enum_type))
        facts.update(
            (prefix, service.name, call.name, call.input_type, call.output_type,
             call.client_streaming, call.server_streaming)
            for service in file.service for call in service.method)
    return facts


class Interfaces(unittest.TestCase):

    def test_api_has_only_grown(self):
        now = subprocess.check_output(
            ["protoc", "-I", ROOT / "proto", "-o", "/dev/stdout", "--include_imports",
             "clharvest/v1/service.proto"])
        released = set().union(
            *(facts_of(path.read_bytes()) for path in RELEASED.glob("api-*.binpb")))
        self.assertGreater(len(released), 400)
        self.assertEqual(released - facts_of(now), set())

    def test_commands_and_flags_have_only_grown(self):
        now = flags_by_command()
        lines = [line for path in RELEASED.glob("flags*.txt")
                 for line in path.read_text().splitlines()]
        self.assertGreater(len(lines), 20)
        for line in lines:
            command, _, flags = line.partition(":")
            self.assertLessEqual(set(flags.split()), now[command], command)


if __name__ == "__main__":
    unittest.main()
