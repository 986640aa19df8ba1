"""Real runtimes other than Debian's PoCL, each in the sandbox.

scripts/test-peers installs them and runs this.
"""
import contextlib
import os
import pathlib
import re
import sqlite3
import subprocess
import tempfile
import unittest

PEERS = pathlib.Path(os.environ["PEERS_DIR"])
SAMPLES = pathlib.Path(__file__).resolve().parents[2] / "data"
MODERN = pathlib.Path(__file__).resolve().parents[1] / "cases/modern"


def directive(case, name):
    found = re.search(f"^// {name}: (.*)", case.read_text(), re.MULTILINE)
    return found[1] if found else ""


class Peer:
    lacks = ()
    miscomputes = ()
    clock = "START_TO_END"
    endless = "DRIVER_TIMEOUT"

    def setUp(self):
        self.folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))

    def clharvest(self, *arguments):
        done = subprocess.run(
            [os.environ["CLHARVEST_PROGRAM"], *arguments], cwd=self.folder, text=True,
            capture_output=True, env={"PATH": "/usr/bin:/bin", **self.variables})
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def select(self, statement):
        with contextlib.closing(sqlite3.connect(self.folder / "clharvest.db")) as db:
            return db.execute(statement).fetchall()

    def test_passes_the_self_test(self):
        page = self.clharvest("selftest")
        self.assertIn(self.name, page)
        self.assertRegex(page, "OK +sandbox")
        self.assertRegex(
            page, ("WARNING" if self.clock == "HOST" else "OK") + " +clock")

    def test_gives_the_samples_their_outcomes(self):
        self.clharvest("run", SAMPLES, "--build-options=-DGONE -UGONE")
        self.assertEqual(
            self.select("SELECT kernel_name, outcome FROM results ORDER BY 1"),
            [(None, "PROGRAM_COMPILATION_FAILURE"), ("clear", "INPUT_INSENSITIVE"),
             # Its tiles are smaller than the default group.
             ("gemm", "INVALID_DYNAMIC_PARAMS"),
             ("group_sum", "PASS"), ("saxpy", "PASS"), ("to_grey", "PASS")])

    def test_checks_and_passes_kernels_in_modern_styles(self):
        for case in sorted(MODERN.glob("*.cl")):
            if directive(case, "needs") in self.lacks:
                continue
            self.clharvest("run", case, *directive(case, "flags").split())
            rows = self.select(
                f"SELECT outcome = 'PASS' AND ({directive(case, 'where')}), outcome,"
                f" detail, kernel_name FROM results WHERE path = '{case}'")
            with self.subTest(case.name):
                sound = {row[0] for row in rows if row[3] not in self.miscomputes}
                self.assertEqual(sound, {1}, rows)
        for kernel in self.miscomputes:
            self.assertEqual(
                self.select(
                    f"SELECT outcome FROM results WHERE kernel_name = '{kernel}'"),
                [("WRONG_OUTPUT",)])

    def test_never_passes_a_loop_that_did_not_reach_its_end(self):
        (self.folder / "spin.cl").write_text(
            "kernel void spin(global uint* a) { uint x = a[get_global_id(0)];"
            " for (ulong i = 0; i < 1ul << 50; ++i) x = (x ^ x >> 7) * 69069 + 1;"
            " a[get_global_id(0)] = x; }")
        self.clharvest("run", "spin.cl", "--timeout", "2")
        self.assertEqual(self.select("SELECT outcome FROM results"), [(self.endless,)])

    def test_times_every_mode_on_a_true_clock(self):
        for mode in ("transfers", "hot", "cold"):
            self.clharvest("run", SAMPLES / "saxpy.cl", "--timing", mode,
                           "--size", "1048576", "--runs", "3")
        # No CPU streams 12 MiB in 10 µs.
        self.assertEqual(
            self.select("SELECT clock, kernel_time_min_ns > 10000 FROM results"),
            3 * [(self.clock, 1)])


class Pocl7(Peer, unittest.TestCase):
    name = "|Portable_Computing_Language|cpu-"
    lacks = ("half", "Intel's sub-groups", "work-group functions")
    # It is found without its .icd file.
    variables = {"LD_LIBRARY_PATH": str(PEERS / "pocl7/lib"),
                 "OCL_ICD_VENDORS": str(PEERS)}


class Intel(Peer, unittest.TestCase):
    name = "CPU|Intel|"
    variables = {"OCL_ICD_VENDORS": str(PEERS / "intel/etc/OpenCL/vendors")}


class Rusticl(Peer, unittest.TestCase):
    name = "|rusticl|"
    lacks = ("half", "sub-groups", "Intel's sub-groups", "work-group functions")
    # It loses most of what is written to an image1d_buffer_t.
    miscomputes = ("pairs_of_a_buffer",)
    clock = "HOST"
    endless = "INVALID_DYNAMIC_PARAMS"
    variables = {"OCL_ICD_VENDORS": "/etc/OpenCL/vendors/rusticl.icd",
                 "RUSTICL_ENABLE": "llvmpipe"}

    def test_does_not_time_a_loop_that_nothing_simulated(self):
        self.variables = self.variables | {"CLHARVEST_OCLGRIND": ""}
        self.clharvest("run", SAMPLES / "group_sum.cl", SAMPLES / "saxpy.cl")
        self.assertEqual(
            self.select("SELECT kernel_name, run_count FROM results ORDER BY 1"),
            [("group_sum", 0), ("saxpy", 30)])


if __name__ == "__main__":
    unittest.main()
