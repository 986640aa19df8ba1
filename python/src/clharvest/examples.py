"""Arrays, or a function of the inputs, as the reference of a check."""
import copy
import inspect
from typing import Any, Callable, Iterator, Mapping, Sequence

import numpy

from clharvest.arrays import Array

#: Takes arguments by name. It returns arrays by name, or else the one output.
Function = Callable[..., Any]
Arrays = dict[str, Array]


def drawn_families(random: Any) -> Iterator[tuple[str, Callable[[Any], Array]]]:
    """Yields each family's name, and a function that draws an array of a shape."""
    def between(low: float, high: float) -> Callable[[Any], Array]:
        return lambda shape: random.uniform(low, high, shape)

    def one_of(*numbers: float) -> Callable[[Any], Array]:
        return lambda shape: random.choice(numbers, shape)

    yield "fresh", between(0.125, 1)
    yield "signs", between(-2, 2)
    yield "negatives", between(-3, -0.01)
    yield "zeros", one_of(0, 0, 0, 0.37, 0.81)
    yield "ties", one_of(-2.5, -1.5, -1, -0.5, 0.5, 1, 1.5, 2.5)
    yield "large", between(-200, 200)
    yield "large", between(2, 200)
    yield "large", between(-200, -110)
    yield "tiny", between(-1e-6, 1e-6)
    yield "mixed magnitudes", one_of(*(1.03e-3 * (-1.35) ** numpy.arange(47)))


def not_finite(arrays: Arrays) -> int:
    numbers = [array for array in arrays.values() if not array.dtype.names]
    return sum(numpy.count_nonzero(~numpy.isfinite(array)) for array in numbers)


def as_array(value: Any) -> Array:
    # NumPy cannot read a PyTorch tensor that is on a GPU or has a gradient.
    return numpy.asarray(value.detach().cpu() if hasattr(value, "detach") else value)


def call(function: Function, inputs: Arrays, outputs: Sequence[str]) -> Arrays:
    """The function gets copies of the arguments that it names."""
    parameters = inspect.signature(function).parameters
    takes_all = any(one.kind == one.VAR_KEYWORD for one in parameters.values())
    result = function(**{
        name: copy.copy(given)
        for name, given in inputs.items() if takes_all or name in parameters
    })
    if isinstance(result, Mapping):
        return {name: as_array(array) for name, array in result.items()}
    if len(outputs) != 1 or result is None:
        raise ValueError(
            "the reference must return a dict of arrays, or one array that outputs="
            " names"
        )
    return {outputs[0]: as_array(result)}


def examples_of(
    reference: Function | Mapping[str, Array],
    inputs: Arrays,
    outputs: Sequence[str],
    seed: int,
    only_given_inputs: bool,
) -> Iterator[tuple[str, Arrays, Arrays]]:
    """Yields a family, its inputs and their expected arrays. The given come first.

    A function is also called with other numbers in each array of floats. A family on
    which it raises an arithmetic error, or gives more NaNs and infinities than on the
    given inputs, is outside its domain.
    """
    if isinstance(reference, Mapping):
        yield "", inputs, {name: as_array(a) for name, a in reference.items()}
        return
    usual = call(reference, inputs, outputs)
    yield "", inputs, usual
    floats = [
        name for name, given in inputs.items()
        if getattr(given, "ndim", 0) and given.dtype.kind == "f"
    ]
    if only_given_inputs or not floats:
        return
    for family, draw in drawn_families(numpy.random.default_rng(seed)):
        other = inputs | {
            name: draw(inputs[name].shape).astype(inputs[name].dtype) for name in floats
        }
        try:
            with numpy.errstate(all="ignore"):
                expected = call(reference, other, outputs)
        except (ArithmeticError, ValueError):
            continue
        if not_finite(expected) <= not_finite(usual):
            yield family, other, expected
