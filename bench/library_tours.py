"""Python programs that call many kernels of four libraries from Debian.

They need python3-pyopencl, python3-opencv, libclblast1 and python3-silx.
"""

PYOPENCL = """
import numpy, pyopencl, pyopencl.algorithm as algorithm, pyopencl.array as arrays
import pyopencl.clmath as maths, pyopencl.clrandom
queue = pyopencl.CommandQueue(pyopencl.create_some_context(interactive=False))
random = pyopencl.clrandom.PhiloxGenerator(queue.context, seed=1)
x = random.uniform(queue, 50_003, numpy.float32)
y = maths.sin(2 * x + 1) * random.normal(queue, x.size, numpy.float32)
whole = (100 * x).astype(numpy.int32)
arrays.sum(y), arrays.max(y), arrays.dot(x, y), arrays.cumsum(whole)
arrays.take(y, whole), arrays.if_positive(y, x, y), abs(y) ** 1.5, y.reverse()
arrays.arange(queue, 20_000, dtype=numpy.int32)
algorithm.copy_if(whole, "ary[i] > 30")
queue.finish()
"""

OPENCV = """
import cv2, numpy
pixels = numpy.random.default_rng(1).integers(0, 256, (720, 1280, 3), numpy.uint8)
image = cv2.UMat(cv2.GaussianBlur(pixels, (3, 3), 0))
grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
real = cv2.UMat(grey.get().astype(numpy.float32))
turn = cv2.getRotationMatrix2D((640, 360), 20, 1)
across, down = map(cv2.UMat, numpy.mgrid[:720, :1280][::-1].astype(numpy.float32) * .9)
for result in (
    cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb), cv2.GaussianBlur(image, (7, 7), 0),
    cv2.blur(grey, (5, 5)), cv2.medianBlur(grey, 3), cv2.resize(image, (999, 555)),
    cv2.resize(grey, (640, 360), interpolation=cv2.INTER_AREA), cv2.equalizeHist(grey),
    cv2.resize(grey, (500, 300), interpolation=cv2.INTER_AREA), cv2.flip(grey, 1),
    cv2.Sobel(grey, cv2.CV_32F, 1, 0), cv2.dilate(grey, None), cv2.transpose(grey),
    cv2.threshold(grey, 128, 255, cv2.THRESH_BINARY)[1], cv2.pyrDown(grey),
    cv2.pyrUp(grey), cv2.warpAffine(grey, turn, (1280, 720)), cv2.integral(grey),
    cv2.remap(grey, across, down, cv2.INTER_LINEAR), cv2.magnitude(real, across),
    cv2.bilateralFilter(grey, 5, 30, 3), cv2.Canny(grey, 40, 120), cv2.split(image)[0],
    cv2.filter2D(real, -1, numpy.ones((5, 5), numpy.float32) / 25),
    cv2.copyMakeBorder(grey, 4, 4, 4, 4, cv2.BORDER_REFLECT), cv2.add(real, across),
    cv2.cornerHarris(grey, 3, 3, 0.04), cv2.createCLAHE().apply(grey),
    cv2.inRange(grey, 90, 150),
    cv2.reduce(real, 0, cv2.REDUCE_SUM), cv2.merge([grey, grey]),
):
    result.get()
cv2.sumElems(real), cv2.minMaxLoc(real), cv2.meanStdDev(grey), cv2.moments(grey)
"""

CLBLAST = """
import ctypes, numpy, pyopencl, pyopencl.array
from ctypes import c_float as real, c_size_t as size, c_void_p as handle
library = ctypes.CDLL("libclblast.so.1")
queue = pyopencl.CommandQueue(pyopencl.create_some_context(interactive=False))
n = 300
numbers = numpy.random.default_rng(1).random((3, n, n), numpy.float32)
arrays = [pyopencl.array.to_device(queue, matrix) for matrix in numbers]
a, b, c = ([handle(x.data.int_ptr), size(0), size(n)] for x in arrays)
x, y = ([*matrix[:2], size(1)] for matrix in (b, c))
side, whole = size(n), size(n * n)
for name, *arguments in (
    ("Sgemm", 101, 111, 111, side, side, side, real(1), *a, *b, real(2), *c),
    ("Sgemv", 101, 111, side, side, real(1), *a, *x, real(1), *y),
    ("Sger", 101, side, side, real(1), *x, *y, *a),
    ("Ssyr", 101, 121, side, real(1), *x, *a),
    ("Saxpy", whole, real(3), *x, *y), ("Sscal", whole, real(.5), *x),
    ("Scopy", whole, *x, *y), ("Sswap", whole, *x, *y),
    ("Sdot", whole, *c[:2], *x, *a[:2], size(1)), ("Snrm2", whole, *c[:2], *x),
    ("iSamax", whole, *c[:2], *x), ("Somatcopy", 101, 112, side, side, real(1), *a, *b),
    ("Ssyrk", 101, 121, 111, side, side, real(1), *a, real(1), *c),
    ("Sim2col", 151, *map(size, (3, 50, 50, 3, 3, 1, 1, 1, 1, 1, 1)), *a[:2], *b[:2]),
):
    call = getattr(library, "CLBlast" + name)
    assert call(*arguments, ctypes.byref(handle(queue.int_ptr)), None) == 0, name
    queue.finish()
"""

SILX = """
import numpy
from silx.opencl import (
    backprojection, convolution, image, linalg, medfilt, projection, statistics)
pixels = numpy.random.default_rng(1).random((128, 128), numpy.float32)
taps = numpy.ones(5, numpy.float32)
medfilt.MedianFilter2D(pixels.shape, (5, 5)).medfilt2d(pixels)
for kernel in (taps, numpy.outer(taps, taps)):
    convolution.Convolution(pixels.shape, kernel)(pixels)
volume = numpy.resize(pixels, (32, 32, 32))
convolution.Convolution(volume.shape, taps)(volume)
statistics.Statistics(template=pixels)(pixels)
processing = image.ImageProcessing(template=pixels)
processing.normalize(pixels), processing.histogram(pixels)
processing.to_float((255 * pixels).astype(numpy.uint8))
algebra = linalg.LinAlg(pixels.shape)
algebra.gradient(pixels), algebra.divergence(numpy.stack([pixels, pixels]))
sinogram = projection.Projection(pixels.shape, 60).projection(pixels)
backprojection.Backprojection(sinogram.shape).backprojection(sinogram)
"""

TOURS = {"PyOpenCL": PYOPENCL, "OpenCV": OPENCV, "CLBlast": CLBLAST, "silx": SILX}
