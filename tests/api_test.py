"""The API as a client that is not ours sees it: grpcio, and no proto files."""
import os
import pathlib
import subprocess
import tempfile
import time
import unittest

import grpc
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

ROOT = pathlib.Path(__file__).resolve().parent.parent
SERVICE = "clharvest.v1.Clharvest"
HEALTH = "grpc.health.v1.Health"
DOUBLE = "kernel void A(global int* a) { a[get_global_id(0)] *= 2; }"
ENDLESS = "kernel void A(volatile global int* a) { for (;;) a[0] += 1; }"


def compile_protos(folder, *names):
    return descriptor_pb2.FileDescriptorSet.FromString(subprocess.check_output(
        ["protoc", "-I", folder, "--include_source_info", "-o", "/dev/stdout",
         *names])).file


class Stub:
    """Calls any method that `files` describe."""

    def __init__(self, channel, files):
        self.channel = channel
        self.pool = descriptor_pool.DescriptorPool()
        self.factory = message_factory.MessageFactory(self.pool)
        pending = {file.name: file for file in files}
        while pending:
            for name, file in list(pending.items()):
                if not set(file.dependency) & set(pending):
                    self.pool.Add(pending.pop(name))

    def start(self, service, name, /, timeout=120, later=(), **fields):
        """Returns a stream, which is what every call is on the wire.

        `later` holds the fields of further messages.
        """
        method = self.pool.FindServiceByName(service).methods_by_name[name]
        request = self.factory.GetPrototype(method.input_type)
        response = self.factory.GetPrototype(method.output_type)
        return self.channel.stream_stream(
            f"/{service}/{name}", response_deserializer=response.FromString)(
                iter([request(**f).SerializeToString() for f in (fields, *later)]),
                timeout=timeout)


class Api(unittest.TestCase):

    @classmethod
    def setUpClass(cls):
        folder = cls.enterClassContext(tempfile.TemporaryDirectory())
        server = cls.enterClassContext(subprocess.Popen(
            [os.environ["CLHARVEST_PROGRAM"], "serve", "--listen",
             "127.0.0.1:0", "--db", folder + "/api.db", "--log-rpc"],
            stderr=cls.enterClassContext(open(folder + "/log", "w"))))
        cls.addClassCleanup(server.terminate)
        log = pathlib.Path(folder, "log")
        while "Serving" not in log.read_text() and server.poll() is None:
            time.sleep(0.01)
        channel = cls.enterClassContext(grpc.insecure_channel(
            log.read_text().split()[-1], [("grpc.enable_http_proxy", 0)]))
        reflection = Stub(channel, compile_protos(
            "/usr/share/grpc-proto", "grpc/reflection/v1alpha/reflection.proto"))
        cls.stub = Stub(channel, [
            descriptor_pb2.FileDescriptorProto.FromString(file)
            for service in (SERVICE, HEALTH)
            for reply in reflection.start(
                "grpc.reflection.v1alpha.ServerReflection",
                "ServerReflectionInfo", file_containing_symbol=service)
            for file in reply.file_descriptor_response.file_descriptor_proto])

    def call(self, name, **fields):
        return list(self.stub.start(SERVICE, name, **fields))

    def cells(self, statement):
        return [value.text for batch in self.call("Sql", statement=statement)
                for row in batch.rows for value in row.values]

    def wait_for_last_job(self):
        for _ in range(1200):
            state = self.cells("SELECT state FROM jobs ORDER BY id")[-1]
            if state != "STARTED":
                return state
            time.sleep(0.05)

    def assert_fails(self, code, text, name, **fields):
        with self.assertRaises(grpc.RpcError) as caught:
            self.call(name, **fields)
        self.assertEqual(caught.exception.code().name, code)
        self.assertIn(text, caught.exception.details())

    def test_is_healthy(self):
        for service in ("", SERVICE):
            reply, = self.stub.start(HEALTH, "Check", service=service)
            self.assertEqual(reply.status, reply.SERVING)

    def test_submit_streams_rows_that_can_be_read_back(self):
        request = dict(
            programs=[
                dict(source='#include "a.h"', origin="api", headers=[
                    dict(path="a.h", source_bytes=DOUBLE.encode("utf-16"))]),
                dict(source_bytes=b"\0\1\2", path="junk")],
            settings=dict(devices=["pocl"], runs=4, dynamic_params=[
                dict(global_size=256, local_size=64)]))
        added, rejected, started, row, finished = self.call("Submit", **request)
        self.assertEqual(added.added.kernels[0].kernel_name, "A")
        self.assertIn("binary", rejected.added.rejection)
        self.assertEqual(started.started.pending_launches, 1)
        result = row.result.result
        self.assertEqual((result.run_count, result.transferred_bytes), (4, 2048))
        self.assertEqual(finished.finished.counts[0].added, 1)

        stored, = self.call("GetResult", id=result.id)
        self.assertEqual(stored.result, result)
        self.assertEqual(len(stored.samples), 4)
        batch, = self.call("Query", table="dynamic_features",
                           columns=["outcome"],
                           filters=[dict(column="origin", values=["api"])])
        self.assertEqual([r.values[0].text for r in batch.rows], ["PASS"])
        again = self.call("Submit", **request)[3].result
        self.assertTrue(again.already_stored)
        self.assertEqual(again.result, result)

    def test_errors_have_standard_codes_and_store_nothing(self):
        def submit(code, text, settings=None, **program):
            self.assert_fails(code, text, "Submit", settings=settings, programs=[
                {"source": DOUBLE, "origin": "refused", **program}])

        submit("INVALID_ARGUMENT", "runs", dict(runs=0))
        submit("INVALID_ARGUMENT", "global", dict(dynamic_params=[{}]))
        submit("INVALID_ARGUMENT", "timeout", dict(timeout_seconds=-1))
        submit("NOT_FOUND", "abacus", dict(devices=["abacus"]))
        submit("RESOURCE_EXHAUSTED", "runs", dict(runs=10**6))
        submit("RESOURCE_EXHAUSTED", "program-bytes", source=" " * (5 << 20))
        submit("INVALID_ARGUMENT", "-I", build_options="-I include")
        submit("INVALID_ARGUMENT", "no kernel of that", launch=dict(kernel_name="B"))
        submit("INVALID_ARGUMENT", "relative", headers=[dict(path="/a.h")])
        self.assert_fails("INVALID_ARGUMENT", "no program", "Submit")
        self.assert_fails("NOT_FOUND", "refused", "Remove", origin="refused")
        self.assert_fails("NOT_FOUND", "999", "GetKernel", id=999)

    def test_large_answer_to_add_programs_comes_in_parts(self):
        replies = self.call("AddPrograms", programs=[
            dict(source=DOUBLE, origin="many", path="p" * 100_000)] * 60)
        self.assertEqual([p.index for r in replies for p in r.programs], [*range(60)])
        self.assertEqual([reply.more for reply in replies], [True, True, False])

    def test_large_row_is_not_joined_to_others(self):
        batches = self.call(
            "Sql", statement="SELECT zeroblob(column1) FROM (VALUES (2e5), (4.1e6))")
        self.assertEqual([len(batch.rows) for batch in batches], [1, 1])

    def test_front_end_does_not_read_the_disk(self):
        header = self.enterContext(tempfile.NamedTemporaryFile())
        reply, = self.call("AddPrograms", programs=[
            dict(source=f'#include "{header.name}"', origin="disk")])
        self.assertIn("file not found", reply.programs[0].diagnostics)

    def test_sent_files_become_programs_with_headers_and_launches(self):
        files = {
            "src/k.cl": '#include "op.h"\n'
                        "kernel void A(global int* a) { a[get_global_id(0)] OP; }",
            "inc/op.h": "#define OP += 7",
            "launch.json": '{"global": 2, "arguments": {"a": {"file": "a.bin"}}}',
            "a.bin": "\1\0\0\0\2\0\0\0",
            "all.jsonl": '{"path": "src/k.cl", "launch": "launch.json"}\n'
                         '{"path": "gone.cl"}'}
        sent = [{"path": path, "content": text.encode()}
                for path, text in files.items()]
        found, gone = self.call(
            "ReadSources", files=sent, paths=["all.jsonl"], include_folders=["inc"])
        self.assertEqual(gone.place, "all.jsonl:2: gone.cl")
        self.assertIn("not among the files", gone.rejection)
        launch, = self.call("ReadLaunch", files=sent, path="launch.json")
        self.assertEqual(launch.launch, found.program.launch)
        events = self.call("Check", reference=found.program, seeds=1,
                           return_outputs=True, settings={"devices": ["pocl"]})
        self.assertEqual(events[0].reference.outputs[0].content,
                         bytes([8, 0, 0, 0, 9, 0, 0, 0]))
        whole_tree, = self.call("ReadSources", files=sent, build_options="-Iinc")
        self.assertEqual(whole_tree.program.headers, found.program.headers)

    def test_requests_that_name_nothing_are_refused(self):
        files = [{"path": "m.jsonl", "content": b'{"source": "kernel void A() {}"}'}]
        for method, words in (("ReadSources", "`paths`"), ("ReadLaunch", "`path`")):
            with self.assertRaisesRegex(grpc.RpcError, words):
                self.call(method, files=files)

    def test_sent_files_do_not_reach_the_disk(self):
        on_disk = str(ROOT / "data/saxpy.cl")
        source = f'#include "../../../../../..{on_disk}"\n#include "{on_disk}"\n'
        ours, theirs = self.call(
            "ReadSources", files=[{"path": "k.cl", "content": source.encode()}],
            paths=["k.cl", on_disk], include_folders=["/"])
        self.assertEqual((ours.program.source, len(ours.program.headers)), (source, 0))
        self.assertIn("not among the files", theirs.rejection)

    def test_import_takes_whole_files_only(self):
        log = b"clEnqueueTask ; k ; 10\nclEnqueueTask ; k ; 30\n"
        summary, = self.call("Import", options=dict(origin="logged"), parts=[
            dict(path="broken off", data=log, more=True),
            dict(path="whole", data=log[:30], more=True), dict(data=log[30:])])
        self.assertEqual(summary.added.launches, 2)
        self.assertEqual([notice.path for notice in summary.notices], ["broken off"])
        self.assertEqual(self.cells(
            "SELECT kernel_time_ns || '' FROM results WHERE origin = 'logged'"), ["20"])

    def test_import_understands_a_path_in_every_part(self):
        line = b"clEnqueueTask ; k ; 10\n"
        options = dict(origin="repeated")
        summary, = self.call(
            "Import", options=options, parts=[dict(path="a", data=line, more=True)],
            later=[dict(options=options, parts=[dict(path="a", data=line)])])
        self.assertEqual((summary.added.launches, summary.rejected_files), (2, 0))

    def test_doubtful_import_stores_nothing(self):
        part = dict(path="a", data=b"clEnqueueTask ; doubtful ; 10\n")
        self.assert_fails("INVALID_ARGUMENT", "first message", "Import", parts=[part],
                          later=[dict(options=dict(dry_run=True))])
        self.assert_fails("INVALID_ARGUMENT", "`more`", "Import", parts=[part, part])
        self.assertEqual(self.cells(
            "SELECT origin FROM results WHERE kernel_name = 'doubtful'"), [])

    def test_deadline_ends_the_work_and_is_no_outcome(self):
        self.call("AddPrograms", programs=[dict(source=ENDLESS, origin="late")])
        self.call("ListDevices")
        self.assert_fails("DEADLINE_EXCEEDED", "", "Drive", timeout=3,
                          selection=dict(origins=["late"]),
                          settings=dict(devices=["pocl"]))
        self.assertEqual(self.wait_for_last_job(), "CANCELLED")
        self.assertEqual(
            self.cells("SELECT outcome FROM results WHERE origin = 'late'"), [])

    def test_results_arrive_before_the_end_and_survive_cancelling(self):
        stream = self.stub.start(
            SERVICE, "Submit", settings=dict(devices=["pocl"], workers=1),
            programs=[dict(source=source + "//", origin="cancelled")
                      for source in (DOUBLE, ENDLESS)])
        self.assertTrue(any(event.HasField("result") for event in stream))
        stream.cancel()
        self.assertEqual(self.wait_for_last_job(), "CANCELLED")
        self.assertEqual(self.cells(
            "SELECT outcome FROM results WHERE origin = 'cancelled'"), ["PASS"])


class Documentation(unittest.TestCase):

    def test_everything_in_the_api_has_a_comment(self):
        protos = sorted(ROOT.glob("proto/clharvest/v1/*.proto"))
        checked = 0
        for file in compile_protos(ROOT / "proto", *protos):
            for location in file.source_code_info.location:
                path = location.path
                # Even paths below message, enum or service name a declaration.
                if path and path[0] in (4, 5, 6) and len(path) % 2 == 0:
                    checked += 1
                    self.assertTrue(location.leading_comments.strip(),
                                    f"{file.name}:{location.span[0] + 1}")
        self.assertGreater(checked, 200)


if __name__ == "__main__":
    unittest.main()
