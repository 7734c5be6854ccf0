"""NumPy's values as the bytes that a kernel reads."""

from __future__ import annotations

import itertools
from typing import TYPE_CHECKING, Any

import numpy as np

from ._errors import ArgumentError

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

# NumPy's most dimensions. It refuses deeper lists, such as one that holds itself.
MAX_NESTING = 64


def native(dtype: DTypeLike) -> np.dtype[Any]:
    """The type in this machine's byte order, if kernels can use it."""
    given = np.dtype(dtype)
    if given.kind not in "biufcV" or given.hasobject or given.itemsize == 0:
        raise ArgumentError(f"kernels take numbers and structs of numbers, not {given}")
    return given.newbyteorder("=")


def has_mask(kind: type) -> bool:
    """Only a subclass of ndarray makes this import numpy.ma, which takes 10 ms."""
    return np.ndarray in kind.__mro__[1:] and issubclass(kind, np.ma.MaskedArray)


def refuse_masked(values: object) -> None:
    """Converting an array, or nested lists of them, would expose what lies under a mask."""
    level = [values]
    for _ in range(MAX_NESTING):
        kinds = set(map(type, level))
        if any(map(has_mask, kinds)):
            masks = (item.mask for item in level if isinstance(item, np.ma.MaskedArray))
            if any(b"\1" in mask.tobytes() for mask in masks):
                raise ArgumentError("kernels cannot see a mask: pass values.filled(number)")
        if not any(issubclass(kind, list | tuple) for kind in kinds):
            return
        lists = (item for item in level if isinstance(item, list | tuple))
        level = list(itertools.chain.from_iterable(lists))


def from_dlpack(value: Any) -> NDArray[Any]:
    """A view of another library's array."""
    try:
        view: NDArray[Any] = np.from_dlpack(value)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise ArgumentError(f"cannot use a {type(value).__name__}: {error}") from None
    return view


def prepare_in_place(host: NDArray[Any], *, is_written: bool) -> None:
    """Refuses an array whose bytes, as they lie, are not its elements to a kernel.

    One that is written may come from np.empty(), so its true bools are made 1.
    """
    if type(host) is not np.ndarray:
        refuse_masked(host)
    if not host.flags.c_contiguous:
        raise ArgumentError(
            "the array is not contiguous in C order: pass np.ascontiguousarray(a), "
            "or a.T for one in Fortran order"
        )
    if host.dtype.kind in "iuf" and host.dtype.isnative:
        return
    if native(host.dtype) != host.dtype:
        raise ArgumentError(f"{host.dtype} is not in this machine's byte order")
    for flags in _bools(np.asarray(host)):
        raw = flags.view(np.uint8)
        if raw.max(initial=0) <= 1:
            continue
        if not is_written:
            raise ArgumentError("the array has a bool whose byte is neither 0 nor 1: pass a != 0")
        raw[raw > 1] = 1


def laid_out(values: Any, dtype: np.dtype[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    """What `array[:] = values` stores, or `array[i] = values` for no shape, in C's layout."""
    is_alike = type(values) is np.ndarray and (values.dtype, values.shape) == (dtype, shape)
    if is_alike and values.flags.c_contiguous and not _bools(values):
        same: NDArray[Any] = values
        return same
    refuse_masked(values)
    host = np.zeros(shape or 1, dtype)
    try:
        host[slice(None) if shape else 0] = values
    except ValueError as error:
        raise ArgumentError(f"cannot assign to {dtype} of shape {shape}: {error}") from None
    # NumPy takes any byte but 0 for true, and C only 1.
    for flags in _bools(host):
        raw = flags.view(np.uint8)
        np.minimum(raw, 1, out=raw)
    return host


def _bools(host: NDArray[Any]) -> list[NDArray[Any]]:
    """Views of the bools in `host`, but for members of unions, whose bytes may be another's."""
    if host.dtype.kind == "b":
        return [host]
    fields = host.dtype.fields
    if fields is None:
        return []
    spans = {
        name: (fields[name][1], fields[name][1] + fields[name][0].itemsize)
        for name in host.dtype.names or ()
    }
    return [
        flags
        for name, (start, end) in spans.items()
        for flags in _bools(host[name])
        if sum(start < stop and first < end for first, stop in spans.values()) == 1
    ]
