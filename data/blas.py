"""An application that calls CLBlast's SAXPY. It needs PyOpenCL and libclblast1."""
import ctypes

import numpy
import pyopencl
import pyopencl.array


def main() -> None:
    queue = pyopencl.CommandQueue(pyopencl.create_some_context(interactive=False))
    numbers = numpy.random.default_rng(1).random((2, 5001), numpy.float32)
    x, y = (pyopencl.array.to_device(queue, row) for row in numbers)
    size, handle = ctypes.c_size_t, ctypes.c_void_p
    status = ctypes.CDLL("libclblast.so.1").CLBlastSaxpy(
        size(x.size), ctypes.c_float(3),
        handle(x.data.int_ptr), size(0), size(1),
        handle(y.data.int_ptr), size(0), size(1),
        ctypes.byref(handle(queue.int_ptr)), None,
    )
    print(status, y.get().sum())


if __name__ == "__main__":
    main()
