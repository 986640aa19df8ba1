"""Between NumPy arrays and a kernel's arguments."""
from typing import Any, Iterable, Mapping

import numpy

from clharvest.v1.check_pb2 import OutputBuffer
from clharvest.v1.launch_pb2 import ArgumentSpec, Fill
from clharvest.v1.signature_pb2 import Argument, ScalarType

#: An array, or anything that NumPy makes one of.
Array = Any

DTYPES = {
    "BOOL": "?", "CHAR": "i1", "UCHAR": "u1", "SHORT": "<i2", "USHORT": "<u2",
    "INT": "<i4", "UINT": "<u4", "LONG": "<i8", "ULONG": "<u8",
    "HALF": "<f2", "FLOAT": "<f4", "DOUBLE": "<f8",
}


def lane_dtype(scalar_type: int) -> Any:
    name = ScalarType.Name(scalar_type).removeprefix("SCALAR_TYPE_")
    return numpy.dtype(DTYPES[name])


def struct_dtype(argument: Argument) -> Any:
    fields = argument.fields
    return numpy.dtype({
        "names": [field.name for field in fields],
        "formats": [
            (lane_dtype(field.scalar_type), () if field.lanes == 1 else (field.lanes,))
            for field in fields
        ],
        "offsets": [field.offset for field in fields],
        "itemsize": argument.struct_bytes,
    })


def converted(array: Array, dtype: Any, name: str) -> Array:
    """Floats may be rounded; an integer type must hold each value exactly."""
    with numpy.errstate(invalid="ignore"):
        result = array.astype(dtype)
    if dtype.kind != "f" and not numpy.array_equal(result, array):
        raise ValueError(f"{name} takes {dtype}, which cannot hold these values")
    return result


def struct_bytes(argument: Argument, array: Array) -> bytes:
    dtype = struct_dtype(argument)
    if sorted(array.dtype.names or ()) != sorted(dtype.names):
        raise ValueError(f"{argument.name} takes an array with fields {dtype.names}")
    packed = numpy.zeros(array.size, dtype)
    for name in dtype.names:
        packed[name] = converted(array.ravel()[name], dtype[name].base, name)
    return packed.tobytes()


def spec_of(argument: Argument, given: Array) -> ArgumentSpec:
    spec = ArgumentSpec(name=argument.name)
    array = numpy.asarray(given)
    lanes, scalar_type = argument.lanes, argument.scalar_type
    if argument.kind == Argument.IMAGE:
        if array.ndim != argument.image_dimensions + 1 or array.shape[-1] != 4:
            raise ValueError(f"{argument.name} takes an array of RGBA pixels")
        channel = {"i": "INT", "u": "UINT"}.get(array.dtype.kind, "FLOAT")
        lanes, scalar_type = 4, ScalarType.Value("SCALAR_TYPE_" + channel)
        spec.channel_type = scalar_type
        spec.image_shape.extend(reversed(array.shape[:-1]))
    if argument.fields:
        content = struct_bytes(argument, array)
    elif lanes == 0 or argument.kind == Argument.LOCAL:
        raise ValueError(f"{argument.name} takes no data")
    else:
        array = converted(array, lane_dtype(scalar_type), argument.name)
        if argument.kind == Argument.VALUE:
            numbers = array.astype(int) if array.dtype.kind == "b" else array
            texts = [str(number) for number in numbers.ravel().tolist()]
            spec.value.add().values.numbers.extend(texts)
            return spec
        if lanes == 3:  # Three lanes take the room of four.
            array = numpy.pad(array.reshape(-1, 3), ((0, 0), (0, 1)))
        content = array.tobytes()
    fills = spec.value if argument.kind == Argument.VALUE else spec.fills
    fills.append(Fill(data=Fill.Data(content=content)))
    return spec


def specs_of(
    signature: Iterable[Argument], arguments: Mapping[str, Array]
) -> list[ArgumentSpec]:
    known = {argument.name: argument for argument in signature}
    for name in arguments:
        if name not in known:
            raise ValueError(f"there is no argument {name}, only {', '.join(known)}")
    return [spec_of(known[name], given) for name, given in arguments.items()]


def array_of(buffer: OutputBuffer) -> Array:
    argument = buffer.argument
    content = bytearray(buffer.content)
    if argument.fields:
        return numpy.frombuffer(content, struct_dtype(argument))
    lanes = numpy.frombuffer(content, lane_dtype(argument.scalar_type))
    if buffer.image_shape:
        return lanes.reshape(*reversed(buffer.image_shape), argument.lanes)
    room = 4 if argument.lanes == 3 else argument.lanes
    return lanes if room == 1 else lanes.reshape(-1, room)[:, :argument.lanes]


def arrays_of(
    buffers: Iterable[OutputBuffer], given: Mapping[str, Array]
) -> dict[str, Array]:
    """By argument. One that was given comes back in the same shape."""
    arrays = {buffer.argument.name: array_of(buffer) for buffer in buffers}
    for name in arrays.keys() & given.keys():
        arrays[name] = arrays[name].reshape(numpy.shape(given[name]))
    return arrays
