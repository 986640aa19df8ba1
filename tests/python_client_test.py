"""The Python client, as pip installs it."""
import hashlib
import os
import pathlib
import subprocess
import sys
import tempfile
import unittest

import numpy

from support.python_client import install_client

ROOT = pathlib.Path(__file__).resolve().parent.parent
DOUBLE_TEXT = "kernel void A(global int* a) { a[get_global_id(0)] *= 2; }"
SAXPY_TEXT = """kernel void saxpy(global const float* x, global float* y, float a) {
  y[get_global_id(0)] += a * x[get_global_id(0)];
}"""


def setUpModule():
    global clharvest, folder, DOUBLE
    folder = pathlib.Path(unittest.enterModuleContext(tempfile.TemporaryDirectory()))
    sys.path.insert(0, str(install_client(folder)))
    os.environ["OCL_ICD_VENDORS"] = "/etc/OpenCL/vendors/pocl.icd"
    os.environ["CLHARVEST_LOCK_FILE"] = str(folder / "lock")
    import clharvest
    DOUBLE = program(DOUBLE_TEXT)


def program(text):
    return clharvest.Program(source=text)


class PythonClient(unittest.TestCase):

    @classmethod
    def setUpClass(cls):
        cls.client = cls.enterClassContext(clharvest.start(folder / "test.db"))

    def test_results_stream_and_tables_have_nullable_integers(self):
        labelled = clharvest.Program(source=DOUBLE_TEXT)
        labelled.labels["model"] = "a"
        results = {
            clharvest.Outcome.Name(result.outcome): result
            for result in self.client.submit(
                [labelled, program("no OpenCL")], origin="two", sizes=[(64, 16)],
                runs=2)
        }
        self.assertEqual(set(results), {"PASS", "PROGRAM_COMPILATION_FAILURE"})
        self.assertEqual(results["PASS"].labels["model"], "a")
        frame = self.client.table("results", origin="two", order_by=["-gsize"])
        for column in ("gsize", "kernel_time_ns", "incomplete_run_count"):
            self.assertEqual(frame[column].dtype, "Int64", column)
        self.assertEqual(frame["gsize"].isna().tolist(), [False, True])
        counts = self.client.table("InstCount", where=[("labels.model", "=", "a")])
        self.assertEqual(counts["StoreCount"].tolist(), [1])

    def test_sequence_takes_a_launch_files_words_and_arrays(self):
        numbers = numpy.arange(4096, dtype=numpy.float32)
        whole = {"global": [4096], "local": None}
        launch = {"buffers": {"y": numbers}, "steps": [
            {"kernel": "saxpy", **whole, "arguments": [numbers, {"buffer": "y"}, 2]},
            {"kernel": "saxpy", **whole,
             "arguments": [{"buffer": "y"}, {"buffer": "y"}, numpy.float32(1)]}]}
        results = list(self.client.submit(program(SAXPY_TEXT), launch=launch, runs=1))
        self.assertEqual([(row.step, row.run_count) for row in results],
                         [(0, 1), (1, 1)])
        output = hashlib.sha256((6 * numbers).tobytes() + numbers.tobytes())
        self.assertEqual(results[1].output_digest, output.hexdigest())
        launch["buffers"]["y"] = numbers.astype(float)
        with self.assertRaisesRegex(clharvest.Error, "array of double, not float"):
            self.client.submit(program(SAXPY_TEXT), launch=launch)

    def test_compare_warns_of_the_pairs_that_it_leaves_out(self):
        strided = DOUBLE_TEXT.replace("get_global_id(0)", "N * get_global_id(0)")
        with clharvest.start(folder / "compare.db") as client:
            for options in ("-DN=1", "-DN=2"):
                sources = [DOUBLE, program(strided)]
                list(client.submit(sources, build_options=options, sizes=[8]))
            with self.assertWarnsRegex(UserWarning, "1 of the pairs left out"):
                frame = client.compare(build_options=["-DN=1", "-DN=2"])
        self.assertEqual(frame["output"].tolist(), ["IDENTICAL"])

    def test_empty_selection_drives_nothing(self):
        with clharvest.start(folder / "empty.db") as client:
            client.add(clharvest.Program(source=DOUBLE_TEXT))
            self.assertEqual(list(client.drive(kernel_ids=[])), [])
            self.assertEqual(list(client.drive(origins=[])), [])
            self.assertEqual(len(list(client.drive(sizes=[8], runs=1))), 1)

    def test_string_is_always_a_path(self):
        for text in (DOUBLE_TEXT, DOUBLE_TEXT * 1000, "Sorry, I cannot.", "\0"):
            with self.assertRaisesRegex(FileNotFoundError, r"Program\(source="):
                self.client.add(text)
        (folder / "{a}.cl").write_text(DOUBLE_TEXT)
        added, = self.client.add(str(folder / "{a}.cl"), origin="braces")
        self.assertEqual(added.kernels[0].kernel_name, "A")

    def test_database_in_use_is_imported_with_its_newest_rows(self):
        self.client.add(DOUBLE, origin="newest")
        with clharvest.start(folder / "merged.db") as client:
            client.import_files(folder / "test.db")
            self.assertEqual(len(client.table("kernels", origin="newest")), 1)

    def test_large_file_is_imported_whole(self):
        (folder / "large.log").write_text("clEnqueueTask ; k ; 10\n" * 100_000)
        summary = self.client.import_files(folder / "large.log")
        self.assertEqual(summary.added.launches, 100_000)

    def test_errors_carry_the_code_and_the_cause(self):
        with self.assertRaisesRegex(clharvest.Error, "INVALID_ARGUMENT.*no table"):
            self.client.table("nothing")
        with self.assertRaisesRegex(clharvest.Error, "is a folder"):
            clharvest.start(folder)

    def test_check_takes_and_returns_arrays(self):
        x = numpy.arange(6.0).reshape(2, 3)
        right, wrong = self.client.check(
            program(SAXPY_TEXT),
            [program(SAXPY_TEXT.replace("a * x", "1 * a * x")),
             program(SAXPY_TEXT.replace("+=", "="))],
            arguments={"x": x, "y": numpy.ones((2, 3)), "a": 0.5}, sizes=[6],
            seeds=1, runs=2, return_outputs=True)
        self.assertEqual((right.matches, wrong.matches), (True, False))
        numpy.testing.assert_array_equal(right.outputs["y"], 1 + x / 2)
        numpy.testing.assert_array_equal(wrong.outputs["y"], x / 2)
        numpy.testing.assert_array_equal(wrong.reference_outputs["y"], 1 + x / 2)
        self.assertEqual(wrong.verdict.argument, "y")

    def test_check_takes_arrays_or_a_function_as_the_reference(self):
        x, y = numpy.linspace(0, 1, 12, dtype="f4").reshape(2, 6)
        absolute = program(SAXPY_TEXT.replace("a * x[get_global_id(0)]",
                                              "a * fabs(x[get_global_id(0)])"))

        def check(reference, **more):
            return self.client.check(
                reference, [program(SAXPY_TEXT), absolute], sizes=[6], runs=2,
                arguments={"x": x, "y": y, "a": 0.5}, **more)

        def saxpy(x, y, a):
            return a * x.astype(float) + y

        self.assertEqual(clharvest.fast_p(check({"y": x / 2 + y}), 0), 1)
        self.assertEqual(clharvest.fast_p(check({"y": x + y}), 0), 0)
        right, wrong = check(saxpy, outputs="y")
        self.assertTrue(right.matches, right.verdict.detail)
        self.assertEqual((wrong.matches, wrong.verdict.family), (False, "signs"))
        self.assertTrue(check(saxpy, outputs="y", only_given_inputs=True)[1].matches)
        with self.assertRaisesRegex(ValueError, "outputs="):
            check(saxpy)

    def test_a_mask_does_not_cost_a_function_its_families(self):
        source = """kernel void A(global const float* x, global float* y) {
            int i = get_global_id(0); y[i] = i % 2 ? -INFINITY : x[i]; }"""
        (judged,) = self.client.check(
            lambda x: {"y": numpy.where(numpy.arange(64) % 2, -numpy.inf, abs(x))},
            [program(source)], arguments={"x": numpy.ones(64, "f4")}, sizes=[64])
        self.assertEqual((judged.matches, judged.verdict.family), (False, "signs"))

    def test_expected_arrays_keep_their_digits_and_may_have_cancelled(self):
        def matches(scalar, value, expected):
            source = (f"kernel void A(global {scalar}* y)"
                      f" {{ int i = get_global_id(0); y[i] = {value}; }}")
            (judged,) = self.client.check(
                {"y": numpy.array(expected)}, [program(source)], sizes=[2], runs=1)
            return judged.matches

        self.assertTrue(matches("ulong", "(1UL << 60) + i", [2**60, 2**60 + 1]))
        self.assertFalse(matches("ulong", "1UL << 60", [2**60, 2**60 + 1]))
        self.assertTrue(matches("float", "i + 1e-18f", [0.0, 1.0]))
        self.assertFalse(matches("float", "i + 5e-5f", [0.0, 1.0]))
        self.assertFalse(matches("float", "NAN", [numpy.nan] * 2))

    def test_check_takes_a_result_as_the_reference(self):
        (result,) = self.client.submit(DOUBLE, origin="from", sizes=[(8, 4)], runs=1)
        judged = self.client.check(
            result, [program(DOUBLE_TEXT.replace("*= 2", edit))
                     for edit in ("<<= 1", "+= 2")], runs=2)
        self.assertEqual([one.matches for one in judged], [True, False])
        self.assertEqual(judged[0].verdict.requested_size, "8/4")

    def test_evaluate_lays_out_vectors_and_structs(self):
        source = """typedef struct { char tag; int count; } Item;
            kernel void A(global float3* p, global Item* items, int2 shift) {
              int i = get_global_id(0);
              p[i] = p[i].zyx;
              items[i].count += items[i].tag + shift.y;
            }"""
        items = numpy.array([(10, 1), (20, 2)], [("count", "i8"), ("tag", "i8")])
        points = [[1, 2, 3], [4, 5, 6]]
        outputs = self.client.evaluate(
            program(source), {"p": points, "items": items, "shift": [0, 100]}, size=2)
        self.assertEqual(outputs["p"].tolist(), [[3, 2, 1], [6, 5, 4]])
        self.assertEqual(outputs["items"]["count"].tolist(), [111, 122])

    def test_data_that_does_not_fit_is_refused(self):
        with self.assertRaisesRegex(ValueError, "cannot hold"):
            self.client.evaluate(DOUBLE, {"a": [1.5]}, size=1)
        with self.assertRaisesRegex(clharvest.Error, "OUT_OF_BOUNDS"):
            self.client.evaluate(DOUBLE, {"a": [1, 2]}, size=4)
        flags = ["--set-limit", "launch-data-bytes=8"]
        with clharvest.start(folder / "small.db", flags=flags) as client:
            with self.assertRaisesRegex(clharvest.Error, "limit launch-data-bytes"):
                client.evaluate(DOUBLE, {}, size=4)

    def test_tokens_and_tls(self):
        with clharvest.connect(self.client.address) as stranger:
            with self.assertRaisesRegex(clharvest.Error, "UNAUTHENTICATED"):
                stranger.devices()
        pem, key, token = folder / "tls.pem", folder / "tls.key", "0123456789abcdef"
        subprocess.run(
            ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj",
             "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1", "-out", pem,
             "-keyout", key], check=True, capture_output=True)
        with subprocess.Popen(
                [os.environ["CLHARVEST_PROGRAM"], "serve", "--db", folder / "tls.db",
                 "--listen", "127.0.0.1:0", "--tls-cert", pem, "--tls-key", key,
                 "--until-stdin-closes"],
                env=os.environ | {"CLHARVEST_READ_TOKEN": token}, text=True,
                stdin=subprocess.PIPE, stderr=subprocess.PIPE) as server:
            banner = next(line for line in server.stderr if "Serving" in line)
            address = banner.split()[-1]
            with clharvest.connect(address, token=token, tls=pem) as reader:
                self.assertEqual(len(reader.table("results")), 0)
                with self.assertRaisesRegex(clharvest.Error, "PERMISSION_DENIED"):
                    reader.add(DOUBLE)
            server.communicate()

    def test_private_server_ends_with_its_process(self):
        script = (f"import clharvest, os; c = clharvest.start(r'{folder}/end.db');"
                  "print(c.address, flush=True); os._exit(0)")
        # The server holds this pipe too, so the call returns once it has ended.
        address = subprocess.check_output(
            [sys.executable, "-c", script], text=True, timeout=120,
            env=os.environ | {"PYTHONPATH": str(folder / "site")})
        self.assertRegex(address, r"^127.0.0.1:\d+\n$")

    def test_example_learns_a_planted_rule(self):
        lines = ["benchmark,dataset,comp,rational,mem,localmem,coalesced,atomic,"
                 "transfer,wgsize,runtime_cpu,runtime_gpu"]
        for i in range(100):
            comp, cpu = (1000 + i, 3.0) if i % 2 else (1 + i, 1.0)
            lines.append(f"s-b-k{i},default,{comp},0,4,0,1,0,4096,64,{cpu},2.0")
        (folder / "table.csv").write_text("\n".join(lines) + "\n")
        said = subprocess.check_output(
            [sys.executable, ROOT / "python/examples/train_tree.py",
             folder / "table.csv"],
            text=True, env=os.environ | {"PYTHONPATH": str(folder / "site")})
        self.assertEqual(said, "100 rows, accuracy 100.0%\n")


if __name__ == "__main__":
    unittest.main()
