"""Owners of libpp's pointers, which keep them safe from threads, the collector and fork."""

from __future__ import annotations

import atexit
import ctypes
import os
import sys
import threading
import weakref
from _thread import RLock
from collections.abc import Callable
from typing import NoReturn

from . import _library
from ._errors import ArgumentError, Error, error_for

# Python runs signal handlers only between calls, so libpp gives up this often and is asked again.
_TIMEOUT_S = 0.05
TIMEOUT, PENDING = -15, -16


class Link:
    """A pp_session. Its buffers and kernels refer to it, so it outlives them unless closed.

    Whoever uses a pointer of the session holds `lock`, and has seen under it that `handle` is set.
    The lock is reentrant because finalizers and signal handlers run in the middle of other calls.
    """

    handle: ctypes.c_void_p | None = None

    def __init__(self, options: bytes) -> None:
        self.library = _library.load()
        self.lock = RLock()
        self.why_closed = "the session is closed"
        # Buffers dropped while a thread had the lock, and whether each outlives the session.
        self.garbage: list[tuple[ctypes.c_void_p, bool]] = []
        # Stays set if an exception ends the wait. Its finalizer then abandons the launches.
        self.waiting = False
        # Opening may wait for a calibration, and has no timeout.
        failures: list[Error] = []
        opener = threading.Thread(target=self._open, args=(options, failures), daemon=True)
        opener.start()
        opener.join()
        if failures:
            raise failures.pop()

    def _open(self, options: bytes, failures: list[Error]) -> None:
        handle = ctypes.c_void_p()
        if status := self.library.pp_open(ctypes.byref(handle), options):
            failures.append(self.error(status))
            return
        self.library.pp_set_timeout(handle, ctypes.c_double(_TIMEOUT_S))
        self.handle = handle
        _links.add(self)

    def __del__(self) -> None:
        if self.handle:
            self.close(wait=not self.waiting)

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "a session, its arrays and its kernels cannot be copied or sent to another process: "
            "send array.numpy(), and open a session there"
        )

    def error(self, status: int) -> Error:
        return error_for(status, _library.decode(self.library.pp_last_error()))

    def check(self, status: int) -> None:
        if status:
            raise self.error(status)

    def persist(self, status: int, function: Callable[..., int], *arguments: object) -> int:
        """Repeats a call that gave `status`, for as long as it runs out of time."""
        while status in (TIMEOUT, PENDING):
            self.waiting = True
            status = function(*arguments)
            self.waiting = status in (TIMEOUT, PENDING)
        return status

    def run(self, function: str, *arguments: object) -> None:
        found = getattr(self.library, function)
        self.check(self.persist(found(*arguments), found, *arguments))

    def open_handle(self) -> ctypes.c_void_p:
        if self.handle is None:
            raise ArgumentError(self.why_closed)
        return self.handle

    def call(self, function: str, *arguments: object) -> None:
        """Calls a function that takes the session first and returns a status."""
        with self.lock:
            self.free_garbage()
            self.run(function, self.open_handle(), *arguments)

    def text(self, function: str, *arguments: object) -> str:
        """The same for one that returns a string, or NULL for an empty one."""
        with self.lock:
            text = getattr(self.library, function)(self.open_handle(), *arguments)
        return _library.decode(text or b"")

    def output(self) -> str:
        with self.lock:
            while (text := self.library.pp_output(self.open_handle())) is None:
                self.waiting = True
            self.waiting = False
        return _library.decode(text)

    def free_garbage(self) -> None:
        # pp_free fails only if the session has, which the next call reports.
        while self.garbage:
            buffer, is_kept = self.garbage.pop()
            if self.handle or is_kept:
                self.library.pp_free(buffer)

    def is_in_call(self) -> bool:
        return bool(self.lock._is_owned())  # type: ignore[attr-defined]

    def refuse_in_call(self, action: str) -> None:
        """The interrupted call may have looked up the pointer that is about to be released."""
        if self.is_in_call():
            raise ArgumentError(
                f"cannot {action} from a signal handler or finalizer that interrupts its use"
            )

    def close(self, *, wait: bool = True) -> None:
        """Without `wait`, or if that is interrupted, unfinished launches are abandoned."""
        self.refuse_in_call("close a session")
        with self.lock:
            try:
                if wait and self.handle:
                    self.run("pp_wait", self.handle)
            finally:
                handle, self.handle = self.handle, None
                status = self.library.pp_close(handle)
            try:
                if wait:
                    self.check(status)
            finally:
                self.free_garbage()

    def disown(self) -> None:
        """After fork. In a child, pp_close only drops that process's descriptors and mappings."""
        if not self.is_in_call() and self.lock.acquire(blocking=False):
            self.library.pp_close(self.handle)
        # Otherwise libpp's state may be half changed, and the lock's owner is not in this process.
        self.handle = None
        self.lock = RLock()
        self.why_closed = "the session belongs to the parent process; open a new one after fork()"


class Buffer:
    """A pp_buffer, shared by an array and its slices. `owner` is None once it is freed.

    One that is `mapped` has an `address`, which is valid for as long as this object lives.
    """

    __slots__ = ("address", "count", "handle", "link", "owner")

    def __init__(
        self, link: Link, element_type: int, element_size: int, count: int, *, mapped: bool
    ) -> None:
        self.owner: Link | None = None
        self.link = link
        self.count = count
        self.handle, self.address = ctypes.c_void_p(), ctypes.c_void_p()
        function = "pp_malloc" if mapped else "pp_alloc"
        rest = ctypes.c_size_t(count), ctypes.byref(self.address if mapped else self.handle)
        with link.lock:
            if element_type:
                link.call(function, element_type, *rest)
            else:
                link.call(f"{function}_struct", ctypes.c_size_t(element_size), *rest)
            if mapped:
                link.call("pp_buffer_of", self.address, ctypes.byref(self.handle))
                link.run("pp_keep", self.handle)
        self.owner = link

    def __del__(self) -> None:
        link, self.owner = self.owner, None
        if link is None:
            return
        link.garbage.append((self.handle, bool(self.address)))
        # A finalizer that waited for another thread could deadlock.
        if link.lock.acquire(blocking=False):
            try:
                link.free_garbage()
            finally:
                link.lock.release()

    def why_unusable(self) -> str:
        """For a buffer that a session does not own."""
        return (
            "the array has been freed" if self.owner is None else "the array is another session's"
        )

    def call(self, function: str, *arguments: object) -> None:
        """Calls a function that takes the buffer first and returns a status."""
        link = self.link
        with link.lock:
            link.open_handle()
            if self.owner is None:
                raise ArgumentError(self.why_unusable())
            link.run(function, self.handle, *arguments)

    def free(self) -> None:
        link = self.link
        link.refuse_in_call("free an array")
        with link.lock:
            owner, self.owner = self.owner, None
            if owner and link.handle:
                link.check(link.library.pp_free(self.handle))


_links: weakref.WeakSet[Link] = weakref.WeakSet()


def _disown_all() -> None:
    for link in list(_links):
        link.disown()


@atexit.register
def _note_interrupted_exit() -> None:
    for link in list(_links):
        link.waiting |= getattr(sys, "last_type", None) is KeyboardInterrupt


os.register_at_fork(after_in_child=_disown_all)
