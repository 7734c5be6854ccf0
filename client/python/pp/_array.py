"""Arrays: a NumPy type and shape over a part of a buffer. Data crosses only by copying."""

from __future__ import annotations

import functools
import inspect
import math
import operator
import struct
import weakref
from ctypes import c_size_t, c_void_p
from typing import TYPE_CHECKING, Any, NoReturn, SupportsIndex

import numpy as np

from ._errors import ArgumentError, OutOfMemoryError
from ._handles import Buffer, Link
from ._values import has_mask, laid_out, native, refuse_masked

if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterator, Sequence

    from numpy.typing import ArrayLike, DTypeLike, NDArray

    Key = SupportsIndex | slice | tuple[SupportsIndex | slice, ...]

# pp_type. The rest are PP_STRUCT, which is 0.
TYPES = {
    name: number
    for number, name in enumerate(
        ("f8", "f4", "i8", "i4", "i2", "i1", "u8", "u4", "u2", "u1", "b1"), start=1
    )
}

# A pp_arg that holds an address: kind, type, address, size.
pack_address = struct.Struct("=iiQQ").pack
ARG_BUFFER = 4


def type_of(dtype: np.dtype[Any]) -> int:
    return TYPES.get(f"{dtype.kind}{dtype.itemsize}", 0)


def allocate(
    link: Link,
    shape: SupportsIndex | Sequence[SupportsIndex],
    dtype: DTypeLike,
    *,
    mapped: bool = False,
) -> Array:
    # An array turns the sub-arrays of its type into dimensions.
    model = np.empty(0, native(dtype))
    element = model.dtype
    given: Any = shape if np.iterable(shape) else (shape,)
    try:
        lengths = (*map(operator.index, given), *model.shape[1:])
    except TypeError:
        raise ArgumentError(f"a shape is an integer or a tuple of them, not {shape!r}") from None
    if any(length < 0 for length in lengths):
        raise ArgumentError(f"the shape {lengths} has a negative length")
    count = math.prod(lengths)
    if count >> 63:
        raise OutOfMemoryError(f"{count} elements are more than any memory holds")
    buffer = Buffer(link, type_of(element), element.itemsize, count, mapped=mapped)
    return Array(buffer, element, lengths, 0)


class _Pages:
    """A buffer's bytes as NumPy takes them. Every view of those refers to this."""

    def __init__(self, buffer: Buffer, size: int) -> None:
        self._buffer = buffer
        data = (buffer.address.value, False)
        self.__array_interface__ = {"version": 3, "shape": (size,), "typestr": "|u1", "data": data}


def to_ndarray(array: Array) -> NDArray[Any]:
    """Makes NumPy the owner of a whole mapped array."""
    pages = np.asarray(_Pages(array._buffer, array.size * array.dtype.itemsize))
    return np.ndarray(array.shape, array.dtype, pages)


def _on_copy(operation: Callable[..., Any]) -> Callable[..., Any]:
    def method(self: Array, *others: object) -> Any:
        return operation(self.numpy(), *map(_copied, others))

    return method


def _in_place(operation: Callable[[Any, Any], Any]) -> Callable[[Array, Any], Array]:
    """Without these, `a += ndarray` would leave the buffer alone and bind `a` to an ndarray."""

    def method(self: Array, other: object) -> Array:
        refuse_masked(other)
        self._assign(operation(self.numpy(), _copied(other)))
        return self

    return method


class Array:
    """Elements in C order that follow their launches between devices.

    Made by Session.array() and Session.zeros(). Indexing gives an element, or an Array over the
    same buffer, which must be one contiguous run of it. Whatever it shares with an ndarray gives
    NumPy's result, or raises.
    """

    __slots__ = ("__weakref__", "_argument", "_buffer", "_dtype", "_first", "_shape", "_taken")

    def __init__(
        self, buffer: Buffer, dtype: np.dtype[Any], shape: tuple[int, ...], first: int
    ) -> None:
        self._buffer = buffer
        self._dtype = dtype
        self._shape = shape
        self._first = first
        self._taken: tuple[weakref.ref[Array], ...] = ()  # the last two parts that indexing gave
        self._argument = pack_address(ARG_BUFFER, 0, buffer.handle.value, first)

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._dtype

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def size(self) -> int:
        return math.prod(self._shape)

    def numpy(self, out: NDArray[Any] | None = None) -> NDArray[Any]:
        """Waits for the launches that write the array, and returns a copy that the caller owns.

        That is `out`, if it is given. It must have the array's shape and type.
        """
        if out is None:
            out = np.empty(self._shape, self._dtype)
        elif not isinstance(out, np.ndarray) or has_mask(type(out)):
            raise ArgumentError(f"out must be a plain NumPy array, not {type(out).__name__}")
        elif (out.shape, out.dtype) != (self._shape, self._dtype):
            raise ArgumentError(
                f"out must be {self._dtype} of shape {self._shape}, "
                f"not {out.dtype} of shape {out.shape}"
            )
        elif not out.flags.writeable:
            raise ArgumentError("out is read-only")
        if out.flags.c_contiguous:
            self._transfer("pp_read", out)
        else:
            out[...] = self.numpy()
        return out

    def reshape(self, *shape: SupportsIndex | Sequence[SupportsIndex]) -> Array:
        """The same elements in another shape, given as for an ndarray."""
        outline: Any = np.broadcast_to(np.uint8(0), self._shape)
        try:
            lengths = outline.reshape(*shape).shape
        except (TypeError, ValueError) as error:
            raise ArgumentError(str(error)) from None
        return Array(self._buffer, self._dtype, lengths, self._first)

    def fill(self, value: object) -> None:
        """Sets every element where the array is, and returns at once."""
        element = laid_out(value, self._dtype, ())
        address = c_void_p(element.ctypes.data)
        self._buffer.call("pp_fill", c_size_t(self._first), c_size_t(self.size), address)

    def discard(self) -> None:
        """Zeroes the array without moving anything. A lost array is usable again afterwards."""
        self._whole("discard").call("pp_discard")

    def free(self) -> None:
        """Releases the array and its slices now, rather than when the last of them is dropped."""
        self._whole("free").free()

    def __len__(self) -> int:
        if not self._shape:
            raise TypeError("an array of no dimensions has no length")
        return self._shape[0]

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, key: Key) -> Any:
        part = self._part(key)
        if not part._shape:
            return _read_only(part)[()]
        self._taken = (*self._taken[-1:], weakref.ref(part))
        return part

    def __setitem__(self, key: Key, values: ArrayLike) -> None:
        part = self._part(key)
        if isinstance(values, Array):
            self._refuse_swap(part, values)
            values = values.numpy()
        part._assign(values)

    def __index__(self) -> int:
        # After a TypeError, bytearray() would go on to make a byte of each element.
        if self._shape:
            raise ArgumentError(f"an array of shape {self._shape} is not an integer: use .numpy()")
        return operator.index(self.numpy())

    def __radd__(self, other: object) -> NoReturn:
        """Otherwise `a_list += a` would append the elements, where NumPy adds them."""
        raise TypeError("a pp.Array has no arithmetic but in place: use .numpy()")

    __rmul__ = __radd__

    __bool__ = _on_copy(bool)
    __int__ = _on_copy(int)
    __float__ = _on_copy(float)
    __complex__ = _on_copy(complex)
    __bytes__ = _on_copy(bytes)
    __contains__ = _on_copy(operator.contains)

    __eq__ = _on_copy(operator.eq)
    __ne__ = _on_copy(operator.ne)
    __lt__ = _on_copy(operator.lt)
    __le__ = _on_copy(operator.le)
    __gt__ = _on_copy(operator.gt)
    __ge__ = _on_copy(operator.ge)

    __iadd__ = _in_place(operator.iadd)
    __isub__ = _in_place(operator.isub)
    __imul__ = _in_place(operator.imul)
    __imatmul__ = _in_place(operator.imatmul)
    __itruediv__ = _in_place(operator.itruediv)
    __ifloordiv__ = _in_place(operator.ifloordiv)
    __imod__ = _in_place(operator.imod)
    __ipow__ = _in_place(operator.ipow)
    __ilshift__ = _in_place(operator.ilshift)
    __irshift__ = _in_place(operator.irshift)
    __iand__ = _in_place(operator.iand)
    __ior__ = _in_place(operator.ior)
    __ixor__ = _in_place(operator.ixor)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ArgumentError("NumPy can have only a copy of a pp.Array")
        return np.asarray(self.numpy(), dtype)

    def __dlpack__(self, *, copy: bool | None = None, **options: Any) -> Any:
        if copy is False:
            raise BufferError("DLPack can have only a copy of a pp.Array: use session.ndarray()")
        return self.numpy().__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return np.empty(0).__dlpack_device__()

    def __array_function__(
        self,
        function: Callable[..., Any],
        types: Collection[Any],
        arguments: tuple[Any, ...],
        keywords: dict[str, Any],
    ) -> Any:
        """Gives NumPy read-only copies, so that a write raises where it would have been lost.

        Ufuncs need no such help: they refuse to write to anything but an ndarray.
        """
        plain = np.ndarray.__array_function__
        if any(kind is not Array and kind.__array_function__ is not plain for kind in types):
            return NotImplemented
        if function in (np.shares_memory, np.may_share_memory):
            return _overlap(*arguments[:2])
        # Some, such as cumsum in NumPy 1.24, write to an `out` that is read-only.
        named = dict(zip(_parameters(function), arguments, strict=False), **keywords)
        if isinstance(named.get("out"), Array):
            raise TypeError("NumPy cannot write to a pp.Array: assign the result to array[:]")
        convert = _outline if function in (np.shape, np.ndim, np.size) else _copied
        keywords = {name: convert(value) for name, value in keywords.items()}
        return plain(np.empty(0), function, (np.ndarray,), tuple(map(convert, arguments)), keywords)

    def __reduce__(self) -> Any:
        return self._buffer.link.__reduce__()

    def __repr__(self) -> str:
        return f"pp.Array(shape={self._shape}, dtype={self._dtype})"

    def _whole(self, action: str) -> Buffer:
        if self.size != self._buffer.count:
            raise ArgumentError(f"cannot {action} a slice, only a whole array")
        return self._buffer

    def _refuse_swap(self, target: Array, source: Array) -> None:
        """`m[i], m[j] = m[j], m[i]` loses row i, and is how np.random.shuffle treats a sequence."""
        taken = [part() for part in self._taken]
        if len(taken) < 2 or taken[0] is not source or taken[1] is None:
            return
        is_target = (taken[1]._first, taken[1]._shape) == (target._first, target._shape)
        if is_target and source._first != target._first:
            raise ArgumentError(
                "parts of an array are views, so swapping or shuffling them would lose one: "
                "assign copies from .numpy()"
            )

    def _assign(self, values: ArrayLike) -> None:
        self._transfer("pp_write", laid_out(values, self._dtype, self._shape))

    def _transfer(self, function: str, host: NDArray[Any]) -> None:
        address = c_void_p(host.ctypes.data)
        self._buffer.call(function, c_size_t(self._first), c_size_t(host.size), address)

    def _part(self, key: Key) -> Array:
        indices = key if isinstance(key, tuple) else (key,)
        if len(indices) > len(self._shape):
            raise IndexError(f"{len(indices)} indices for an array of shape {self._shape}")
        first = self._first
        shape: list[int] = []
        for axis, index in enumerate(indices):
            length = self._shape[axis]
            run = _run(index, length)
            if run.step != 1 or (math.prod(shape) > 1 and len(run) != length):
                raise ArgumentError("a slice must be contiguous; index .numpy() for any other")
            first += run.start * math.prod(self._shape[axis + 1 :])
            if isinstance(index, slice):
                shape.append(len(run))
        shape += self._shape[len(indices) :]
        return Array(self._buffer, self._dtype, tuple(shape), min(first, self._buffer.count))


@functools.cache
def _parameters(function: Callable[..., Any]) -> list[str]:
    """The names of the positional parameters; none where a function written in C hides them."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        return []
    return [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]


def _read_only(array: Array) -> NDArray[Any]:
    copy = array.numpy()
    copy.flags.writeable = False
    return copy


def _copied(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_copied, value))
    return _read_only(value) if isinstance(value, Array) else value


def _outline(value: Any) -> Any:
    """The shape alone, for which nothing has to move."""
    return np.broadcast_to(0, value.shape) if isinstance(value, Array) else value


def _overlap(one: object, other: object) -> bool:
    if not (isinstance(one, Array) and isinstance(other, Array) and one._buffer is other._buffer):
        return False
    return max(one._first, other._first) < min(one._first + one.size, other._first + other.size)


def _run(index: SupportsIndex | slice, length: int) -> range:
    if isinstance(index, slice):
        return range(length)[index]
    if isinstance(index, bool | np.bool_) or not isinstance(index, int | np.integer):
        raise ArgumentError(f"an index is an integer or a slice, not {type(index).__name__}")
    if not -length <= int(index) < length:
        raise IndexError(f"index {index} is outside a length of {length}")
    start = int(index) % length
    return range(start, start + 1)
