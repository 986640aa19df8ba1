"""The Python client does what the CLI does, and its examples run."""
import contextlib
import json
import os
import pathlib
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import unittest
import warnings

from support.python_client import install_client, pip

ROOT = pathlib.Path(__file__).resolve().parent.parent
SCALE = '#include "{}"\nkernel void A(global int* a) {{ a[get_global_id(0)] *= K; }}'


def setUpModule():
    global clharvest, top
    top = pathlib.Path(unittest.enterModuleContext(tempfile.TemporaryDirectory()))
    sys.path.insert(0, str(install_client(top)))
    os.environ["PYTHONPATH"] = sys.path[0]
    os.environ["OCL_ICD_VENDORS"] = "/etc/OpenCL/vendors/pocl.icd"
    os.environ["CLHARVEST_LOCK_FILE"] = str(top / "lock")
    import clharvest


def write(path, text):
    pathlib.Path(path).parent.mkdir(parents=True, exist_ok=True)
    pathlib.Path(path).write_text(text)


class Workflows(unittest.TestCase):
    def setUp(self):
        self.enterContext(contextlib.chdir(tempfile.mkdtemp(dir=top)))
        self.client = self.enterContext(clharvest.start("python.db"))

    def python(self, *arguments):
        return subprocess.check_output([sys.executable, *arguments], text=True)

    def test_sources_are_stored_as_the_cli_stores_them(self):
        write("src/deep/a.cl", SCALE.format("../near.h"))
        write("src/near.h", "#include <far.h>")
        write("include/far.h", "#define K (2 + MORE)")
        write("src/b.cl", SCALE.format("deep/a.cl").replace("void A", "void B"))
        write("lone.cl", SCALE.format("src/near.h"))
        write("first.h", "// A prelude.")
        write("list/data.bin", "\0" * 16)
        write(
            "list/launch.json",
            '{"global": 4, "arguments": {"a": {"file": "data.bin"}}}',
        )
        write(
            "list/all.jsonl",
            "\r".join(
                map(
                    json.dumps,
                    [
                        {
                            "path": "../lone.cl",
                            "launch": "launch.json",
                            "origin": "listed",
                        },
                        {"source": SCALE.format("far.h"), "labels": {"model": "m"}},
                    ],
                )
            ),
        )
        paths = ["src", "lone.cl", "list/all.jsonl"]
        added = self.client.add(
            paths, include="include", define="MORE=1", prelude="first.h"
        )
        self.assertEqual([one.diagnostics + one.rejection for one in added], [""] * 5)
        command = [os.environ["CLHARVEST_PROGRAM"], "--db", "cli.db"]
        subprocess.run(
            [*command, "add", *paths, "-Iinclude", "-DMORE=1", "--prelude", "first.h"],
            check=True,
            capture_output=True,
        )
        statement = (
            "SELECT p.digest, k.origin, k.path, k.kernel_name, k.labels, (SELECT digest"
            " FROM own_launch WHERE kernel_id = k.id) AS launch FROM kernel k"
            " JOIN program p ON p.id = k.program_id ORDER BY 1, 2, 4"
        )
        with clharvest.start("cli.db") as other:
            self.assertEqual(
                self.client.sql(statement).to_csv(), other.sql(statement).to_csv()
            )

    def test_file_outside_the_named_folders_is_not_sent(self):
        write("secret", "#define K 2")
        write("src/a.cl", SCALE.format("../secret"))
        pathlib.Path("src/link.cl").symlink_to("../secret")
        with self.assertWarnsRegex(UserWarning, "outside the folders"):
            added = self.client.add(["src", "src/a.cl", "src/link.cl"])
        self.assertEqual([bool(one.rejection) for one in added], [True] * 4)

    def test_jobs_hints_and_files(self):
        seen = []
        self.client.progress = lambda *state: seen.append(state)
        job = self.client.run(
            ROOT / "data/saxpy.cl",
            size=["8/4", 16],
            runs=1,
            timeout=30,
            detach=True,
            hints=[{"name": "a", "value": 7}],
        ).job_id
        results = sorted(self.client.follow(job), key=lambda result: result.gsize)
        self.assertEqual([row.requested_size for row in results], ["8/4", "16/16"])
        self.assertIn((2, 2, "launches"), seen)
        self.assertEqual(self.client.cancel(job).id, self.client.jobs()[-1].id)
        self.client.repro("repro", result=results[0].id)
        launch = json.loads(pathlib.Path("repro/launch.json").read_text())
        self.assertIn("7", json.dumps(launch["arguments"]["a"]))
        self.client.backup("copy.db")
        with self.assertRaisesRegex(FileExistsError, "never replaced"):
            self.client.report("copy.db")
        self.assertEqual(self.client.remove(job_id=job).results, 2)

    def test_captured_kernel_is_replayed_and_tuned(self):
        self.assertEqual(
            self.client.capture([sys.executable, ROOT / "data/blas.py"]), 0
        )
        (replay,) = self.client.drive(inputs="captured", kernel="Xaxpy", runs=1)
        tuning = self.client.tune(
            reference=replay, param={"WGS": [32, 128]}, runs=2, t4="t4.json"
        )
        self.assertEqual(tuning.variants["wgsize"].tolist(), [32, 128])
        self.assertEqual(len(tuning.winners), 1)
        self.assertEqual(
            len(json.loads(pathlib.Path("t4.json").read_text())["results"]), 2
        )

    def test_keywords_take_the_clis_forms(self):
        source = """kernel void A(global int* y) {
            // It needs no #include "/dev/null".
            for (int k = 0; k < W; ++k) y[get_global_id(0) * W + k] += FAST; }"""
        program = clharvest.Program(source=source, build_options="-DW=1")
        outputs = self.client.evaluate(
            program, {"y": [0]}, size=1, define={"FAST": True}
        )
        self.assertEqual(outputs["y"].tolist(), [1])
        write("src/a.cl", source)
        tuning = self.client.tune(
            "src",
            param="W=1,2",
            global_="range_x / max(W, 1)",
            gsize=64,
            lsize=8,
            runs=1,
            build_options=["-DFAST=1", "-w"],
            outputs="y",
        )
        self.assertEqual(tuning.variants["verdict"].tolist(), ["MATCH", "MATCH"])
        with self.assertRaises(FileExistsError):
            self.client.backup("src/a.cl")
        self.assertGreater(self.client.remove(job=tuning.job_id).verdicts, 1)

    def test_candidate_that_is_no_source_has_failed(self):
        saxpy = ROOT / "data/saxpy.cl"
        with warnings.catch_warnings(action="ignore"):
            judged = self.client.check(
                saxpy,
                [clharvest.Program(source="\0\1"), saxpy],
                size=8,
                runs=1,
                candidate_launch={"local": 2},
            )
        self.assertEqual(
            [(one.index, one.matches) for one in judged], [(0, False), (1, True)]
        )
        self.assertEqual(
            self.client.verdict(judged[1].verdict.id).plan.local_shape, [2]
        )

    def test_ctrl_c_cancels_the_job(self):
        write(
            "endless.cl", "kernel void A(volatile global int* a) { for (;;) ++a[0]; }"
        )
        script = (
            f"import clharvest; client = clharvest.connect('{self.client.address}')\n"
            "try: list(client.run('endless.cl', size=1, timeout=500))\n"
            "except KeyboardInterrupt: input()"
        )
        with subprocess.Popen(
            [sys.executable, "-c", script],
            stdin=subprocess.PIPE,
            env=os.environ | {"CLHARVEST_TOKEN": self.client._server.token},
        ) as user:
            while not self.client.jobs() and user.poll() is None:
                time.sleep(0.1)
            user.send_signal(signal.SIGINT)
            with self.assertRaisesRegex(clharvest.Error, "was cancelled"):
                list(self.client.follow(self.client.jobs()[0].id))
            self.assertIsNone(user.poll())
            user.communicate(b"\n")

    def test_example_judges_every_text(self):
        said = self.python(ROOT / "python/examples/judge_texts.py").splitlines()
        self.assertRegex(
            " ".join(line.split()[1] for line in said),
            "^MATCH MATCH MISMATCH (MISMATCH|FAILED) FAILED FAILED 0.33,$",
        )

    def test_example_fits_run_times(self):
        for i, function in enumerate(("sin", "exp", "log", "tanh")):
            write(
                f"corpus/{i}.cl",
                "kernel void A(global float* a) {"
                f" int i = get_global_id(0); a[i] = {function}(a[i]); }}",
            )
        self.assertRegex(
            self.python(ROOT / "python/examples/predict_time.py", "corpus"),
            r"^\d+ rows of 12 results; typically off by [\d.]+ times",
        )

    def test_installs_from_a_git_url(self):
        for name in ("python", "proto"):
            shutil.copytree(ROOT / name, f"repository/{name}", symlinks=True)
        for words in (["init"], ["add", "."], ["commit", "-m", "All"]):
            subprocess.run(
                [
                    "git",
                    "-C",
                    "repository",
                    "-c",
                    "user.name=test",
                    "-c",
                    "user.email=test@example.org",
                    *words,
                ],
                check=True,
                capture_output=True,
            )
        pip(
            "install",
            "--target",
            "site",
            f"git+file://{os.getcwd()}/repository#subdirectory=python",
        )
        self.assertEqual(
            self.python(
                "-c",
                "import sys; sys.path[0] = 'site'; import clharvest;"
                "print(clharvest.__file__, clharvest.Outcome.Value('PASS'))",
            ),
            f"{os.getcwd()}/site/clharvest/__init__.py {clharvest.Outcome.PASS}\n",
        )


if __name__ == "__main__":
    unittest.main()
