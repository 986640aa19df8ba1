"""An application for `clharvest capture`. It needs PyOpenCL."""
import numpy
import pyopencl
import pyopencl.array


def main() -> None:
    queue = pyopencl.CommandQueue(pyopencl.create_some_context(interactive=False))
    numbers = numpy.linspace(0, 1, 50_000, dtype=numpy.float32)
    x = pyopencl.array.to_device(queue, numbers)
    for _ in range(40):
        x = x * x / 2 + 0.125
    print(pyopencl.array.sum(x).get())


if __name__ == "__main__":
    main()
