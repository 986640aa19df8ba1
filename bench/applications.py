"""Captures applications from Debian's packages, and replays their launches.

It needs python3-pyopencl, python3-opencv, libclblast1 and clpeak. Each application
runs on the first device, alone and under capture, and its output must be the same.
Its launches are then replayed on each --device.
"""
import collections
import os
import pathlib
import re
import subprocess

import harness

PYOPENCL = """
import numpy, pyopencl, pyopencl.array as arrays, pyopencl.clmath, pyopencl.clrandom
queue = pyopencl.CommandQueue(pyopencl.create_some_context(interactive=False))
random = pyopencl.clrandom.PhiloxGenerator(queue.context, seed=1)
x = random.uniform(queue, 100_003, numpy.float32)
y = pyopencl.clmath.sin(2 * x + 1) * x
whole = (100 * y).astype(numpy.int32)
print(arrays.sum(y), arrays.max(y), arrays.dot(x, y), arrays.cumsum(whole).get()[-1])
print(arrays.sum(y[1000:].astype(numpy.complex64) * 1j))
"""
OPENCV = """
import cv2, numpy, zlib
pixels = numpy.random.default_rng(1).integers(0, 256, (480, 640, 3), numpy.uint8)
image = cv2.UMat(pixels)
grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
for result in (
    grey, cv2.cvtColor(image, cv2.COLOR_BGR2HSV), cv2.GaussianBlur(image, (7, 7), 0),
    cv2.blur(grey, (5, 5)), cv2.medianBlur(grey, 3), cv2.resize(image, (333, 222)),
    cv2.resize(grey, (320, 240), interpolation=cv2.INTER_AREA), cv2.equalizeHist(grey),
    cv2.Sobel(grey, cv2.CV_32F, 1, 0), cv2.dilate(grey, None), cv2.transpose(grey),
):
    print(zlib.crc32(result.get()))
"""
CLBLAST = """
import ctypes, numpy, pyopencl, pyopencl.array, zlib
from ctypes import c_float as real, c_size_t as size, c_void_p as handle
library = ctypes.CDLL("libclblast.so.1")
queue = pyopencl.CommandQueue(pyopencl.create_some_context(interactive=False))
on = ctypes.byref(handle(queue.int_ptr))
for n in (64, 300):
    numbers = numpy.random.default_rng(1).random((3, n, n), numpy.float32)
    arrays = [pyopencl.array.to_device(queue, matrix) for matrix in numbers]
    a, b, c = ([handle(x.data.int_ptr), size(0), size(n)] for x in arrays)
    x, y = ([*matrix[:2], size(1)] for matrix in (b, c))
    statuses = [
        library.CLBlastSgemm(101, 111, 111, *[size(n)] * 3, real(1), *a, *b, real(2),
                             *c, on, None),
        library.CLBlastSgemv(101, 111, *[size(n)] * 2, real(1), *a, *x, real(1), *y,
                             on, None),
        library.CLBlastSaxpy(size(n * n), real(3), *x, *y, on, None),
        library.CLBlastSdot(size(n * n), *c[:2], *x, *a[:2], size(1), on, None),
    ]
    assert statuses == [0] * 4, statuses
    print(zlib.crc32(arrays[2].get()))
"""
APPLICATIONS = {
    "PyOpenCL": ["/usr/bin/python3", "-c", PYOPENCL],
    "OpenCV": ["/usr/bin/python3", "-c", OPENCV],
    "CLBlast": ["/usr/bin/python3", "-c", CLBLAST],
    "clpeak": ["clpeak", "--compute-sp", "--compute-integer", "--kernel-latency"],
}


def output_of(command: harness.Words) -> str:
    environment = os.environ | {"OPENCV_OPENCL_DEVICE": ":CPU:"}
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    harness.require(done.returncode == 0, done.stderr)
    # clpeak prints the speeds that it measures.
    return re.sub(r": +[\d.]+", "", done.stdout)


def print_replays(database: pathlib.Path, name: str) -> None:
    rows = harness.select(
        database,
        "SELECT opencl_env, ifnull(capture_match, outcome), kernel_name, detail"
        " FROM results WHERE origin = ? AND inputs = 'captured' ORDER BY id",
        (name,),
    )
    for device in dict.fromkeys(row[0] for row in rows):
        own = [row for row in rows if row[0] == device]
        print(f"  {device}: {dict(collections.Counter(row[1] for row in own))}")
        for _, match, kernel, detail in own:
            if match != "IDENTICAL":
                print(f"    {kernel} {match}: {detail!r:.250}", flush=True)


def main() -> None:
    parser = harness.flag_parser(__doc__)
    parser.add_argument("--db", type=pathlib.Path, required=True)
    parser.add_argument("--device", action="append", default=[], help="repeats")
    parser.add_argument("application", nargs="*", default=list(APPLICATIONS))
    flags = parser.parse_args()
    clharvest = [flags.program, "--db", flags.db]
    for name in flags.application:
        command = APPLICATIONS[name]
        captured = output_of([*clharvest, "capture", "--origin", name, "--", *command])
        harness.require(captured == output_of(command), f"{name}'s output changed")
        (counts,) = harness.select(
            flags.db,
            "SELECT count(DISTINCT static_features_id), sum(run_count) FROM results"
            " WHERE origin = ? AND driver = 'CAPTURE'",
            (name,),
        )
        print(f"{name}: {counts[0]} kernels, {counts[1]} launches", flush=True)
        for device in flags.device:
            harness.timed([*clharvest, "drive", "--origin", name, "--inputs",
                           "captured", "--device", device, "--runs", "3"])
        print_replays(flags.db, name)


if __name__ == "__main__":
    main()
