"""Runs each statement on an ndarray and on a pp.Array, and compares the results and the arrays."""

import collections
import copy
import itertools
import operator
import pickle
import random
import subprocess
import sys
import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
from common import PAIR, SessionTest

import pp

BODY = np.dtype([("id", "i4"), ("live", "?"), ("at", "f4", 2), ("in", [("seen", "?", 2)])])
SAMPLES = (
    np.array([3.5, 0, np.nan, -1]),
    np.array([2, 0, 1], np.int32),
    np.arange(9.0).reshape(3, 3),
    np.arange(8, dtype=np.uint8).reshape(4, 2),
    np.array([-128, 127], np.int8),
    np.array([True, False, True]),
    np.array([1 + 2j, 0], np.complex64),
    np.zeros(1),
    np.ones((1, 1), np.int64),
    np.zeros(0),
    np.zeros((2, 0)),
    np.array(0.0),
    np.array(2),
    np.array([(1, 0.5), (2, 7.0), (3, -1.0)], [("tag", "i1"), ("value", "f8")]),
    np.ones(2, BODY),
)
VALUES = (
    *("0", "-1", "300", "2**63", "2**70", "2.7", "1e300", "np.nan", "1j", "True", "None", "'7'"),
    *("np.int64(300)", "np.float64('nan')", "np.float32(-1.5)", "np.array(300)", "np.array([1])"),
    *("[1]", "[1, 2]", "(1, 2)", "[[1, 2, 3]]", "[]", "range(3)", "np.ones((1, 1, 3), '>i2')"),
    *("np.full(a.shape, 300.5)", "np.ones(a.shape, a.dtype.newbyteorder())", "a", "a[0]", "a[1:]"),
)
SCOPE = {module.__name__: module for module in (collections, copy, operator, pickle, random)}
REFUSED = "refused"


def described(value: Any) -> object:
    if isinstance(value, list | tuple):
        return [described(item) for item in value]
    if isinstance(value, pp.Array | np.ndarray | np.generic):
        host = np.asarray(value)
        return host.shape, host.dtype, repr(host.tolist())
    return repr(value)


def outcome(statement: str, array: Any) -> tuple[object, object]:
    """What the statement leaves in `r`, and in the array."""
    scope = {**SCOPE, "np": np, "a": array, "r": None}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            exec(statement, scope)
        except Exception:
            return REFUSED, described(array)
    return (described(scope["r"]), scope["a"] is array), described(array)


class AgainstNumPy(SessionTest):
    def compare(self, statements: Iterable[str], *, may_refuse: bool = False) -> None:
        for statement in statements:
            numpy_ran = False
            for sample in SAMPLES:
                expected = outcome(statement, sample.copy())
                got = outcome(statement, self.s.array(sample))
                numpy_ran |= expected[0] != REFUSED
                with self.subTest(statement=statement, a=sample):
                    if got[0] == REFUSED and (may_refuse or expected[0] == REFUSED):
                        self.assertIn(got[1], (described(sample), expected[1]))
                    else:
                        self.assertEqual(got, expected)
            self.assertTrue(numpy_ran or not may_refuse, f"{statement} tests nothing")

    def test_conversions_and_iteration(self) -> None:
        functions = "bool int float complex bytes len list hash any all sorted max"
        self.compare(f"r = {name}(a)" for name in functions.split())
        self.compare(["r = not a", "r = list(reversed(a))", "r = operator.index(a)", "x, r = a"])
        self.compare(
            ["r = a.size and np.arange(9)[a]", "r = np.iterable(a)", "r = np.array([a, a])"]
        )
        self.compare(["r = np.asarray(a, 'f4')", "r = []\nfor x in a: a[-1] = 1; r.append(x)"])
        self.compare(
            [
                *("r = bytearray(a)", "r = memoryview(a).tobytes()", "r = format(a, '.2f')"),
                *("r = copy.copy(a); r[0] = 1", "r = copy.deepcopy(a); r[0] = 1", "r = sum(a)"),
                *("r = pickle.loads(pickle.dumps(a))", "r = -a", "r = abs(a)", "r = a * 2"),
                *("r = [1]; r += a", "r = [1]; r *= a", "r = np.float64(2) * a"),
                *("r = [1, 2] + a", "r = 'abc'[a]", "a.real = 1", "a.flat = 1", "a.shape = -1"),
            ],
            may_refuse=True,
        )

    def test_comparisons(self) -> None:
        signs = ("==", "!=", "<", "<=", ">", ">=")
        others = ("0", "2.0", "None", "[2, 0, 1]", "np.float32(0)", "np.ones(3)", "a", "a[0]")
        for sign, other in itertools.product(signs, others):
            self.compare([f"r = a {sign} {other}"])
        self.compare(f"r = {other} {sign} a" for sign in ("==", "<") for other in others[:-1])
        self.compare(f"r = {other} in a" for other in others)

    def test_assignment_casts_and_broadcasts(self) -> None:
        for key, value in itertools.product(("0", ":", "1:", "()", "-1, 1"), VALUES):
            self.compare([f"a[{key}] = {value}"])
        self.compare(["a[1:] = a[:-1]", "a[:-1] = a[1:]", "a[0] = a[1]", "r = a[1:]; a[:] = 1"])

    def test_operators_in_place(self) -> None:
        signs = ("+", "-", "*", "@", "/", "//", "%", "**", "<<", ">>", "&", "|", "^")
        for sign, value in itertools.product(signs, ("2", "np.float64(2)", "np.ones(3, int)", "a")):
            self.compare([f"a {sign}= {value}"])
        self.compare(["a[1:] += a[:-1]", "a[0] += 1", "r = np.ones(a.shape); r += a"])

    def test_functions_that_read(self) -> None:
        functions = (
            "sum mean sort argsort cumsum unique shape ndim size zeros_like ravel transpose sqrt "
            "isnan count_nonzero nonzero median result_type iscomplexobj add.reduce nan_to_num"
        )
        self.compare(f"r = np.{name}(a)" for name in functions.split())
        self.compare(
            [
                *("r = np.concatenate([a, a])", "r = np.stack(collections.deque([a, a]))"),
                *("r = np.block([[a], [a]])", "r = np.where(a, a, 7)", "r = np.dot(a, b=a)"),
                *("r = np.array_equal(a, a)", "r = np.copy(a); r[0] = 1", "r = np.size(a, 0)"),
                *("r = np.shares_memory(a, a[1:])", "r = np.may_share_memory(a[:1], a[1:])"),
                "r = np.ones(a.shape); np.copyto(r, a)",
                "r = np.random.default_rng(1).permutation(a)",
            ]
        )

    def test_no_write_is_lost(self) -> None:
        views = "ravel transpose squeeze flip real atleast_1d atleast_2d"
        self.compare((f"np.{name}(a)[...] = 1" for name in views.split()), may_refuse=True)
        self.compare(
            [
                *("np.copyto(a, 1)", "np.put(a, 0, 1)", "np.putmask(a, np.ones(a.shape), 1)"),
                *("np.place(a, np.ones(a.shape), 1)", "np.fill_diagonal(a, 1)"),
                *("np.put_along_axis(a, np.array([0]), 1, 0)", "np.nan_to_num(a, copy=False)"),
                *("np.add(a, 1, out=a)", "np.add(a, 1, a)", "np.add.at(a, [0, 0], 1)"),
                *("np.cumsum(a, out=a)", "np.clip(a, 1, 2, out=a)", "np.dot(a, a, out=a)"),
                *("np.take(a, [1, 1, 1], out=a)", "np.concatenate([a[1:], a[:1]], out=a)"),
                *("np.sum(np.ones((2, 3)), 0, out=a)", "np.einsum('ij->ji', np.eye(3), out=a)"),
                *(
                    "np.cumsum(a, 0, None, a)",
                    "np.dot(a, a, a)",
                    "np.concatenate([a[1:], a[:1]], 0, a)",
                ),
                *("np.round(a, out=a)", "np.choose([0, 0, 0], [[5, 5, 5]], out=a)"),
                *("np.argmax(np.eye(3, dtype=int)[0], out=a)", "np.split(a, 1)[0][0] = 1"),
                *("np.reshape(a, -1)[0] = 1", "np.random.default_rng(1).random(out=a)"),
                *("a[0]['value'] = 5", "a[0][0] = 5", "a[0]['at'][1] = 5", "a['id'] = 5"),
                *("a[0]['in']['seen'] = False", "for x in a: x['id'] = 5", "a[0].fill(0)"),
            ],
            may_refuse=True,
        )
        self.compare(["r = a[0].copy(); r['id'] = 5; a[1] = r"])

    def test_shuffling_loses_nothing(self) -> None:
        for seed, maker in itertools.product(range(4), ("default_rng", "RandomState")):
            self.compare([f"np.random.{maker}({seed}).shuffle(a)"], may_refuse=True)
        rows = self.s.array([[1, 2], [3, 4]])
        with self.assertRaisesRegex(pp.ArgumentError, "swapping"):
            rows[0], rows[1] = rows[1], rows[0]
        rows[0], rows[1] = rows[1].numpy(), rows[0].numpy()
        self.assert_holds(rows, [[3, 4], [1, 2]])


class WhatKernelsSee(SessionTest):
    def test_a_true_bool_is_1(self) -> None:
        k = self.s.register("""
            struct flags { bool on[2]; };
            PP_SUM int clear(pp_index i, const bool *x) { if (!x[i]) return 1; return 0; }
            PP_SUM int both(pp_index i, struct flags f) { return f.on[0] + f.on[1]; }
        """)
        raw = np.array([255, 0, 2, 1], np.uint8)
        made, assigned = self.s.array(raw.view(bool)), self.s.zeros(4, bool)
        assigned[:] = raw.view(bool)
        self.assertEqual((k.clear(4, made), k.clear(4, assigned)), (1, 1))
        nested = raw.view([("in", [("on", "?", 2)])])
        for array in (made, assigned, self.s.array(nested)):
            self.assertEqual(list(array.numpy().tobytes()), [1, 0, 1, 1])
        self.assertEqual(k.both(1, nested[1]), 2)
        self.assertEqual(raw.tolist(), [255, 0, 2, 1])
        union = np.dtype({"names": ["on", "n"], "formats": ["?", "u1"], "offsets": [0, 0]})
        self.assertEqual(self.s.array(raw.view(union)).numpy()["n"].tolist(), raw.tolist())

    def test_masked_values_are_refused(self) -> None:
        masked, array = np.ma.masked_equal([1.0, -9999.0], -9999.0), self.s.zeros((1, 2))
        records = np.ma.array(np.zeros(2, PAIR), mask=[(0, 0), (0, 1)])
        for values in (masked, [masked], [[1.0, np.ma.masked]], np.ma.masked, records):
            self.assertRaisesRegex(pp.ArgumentError, "mask", self.s.array, values)
            self.assertRaisesRegex(pp.ArgumentError, "mask", array.__setitem__, 0, values)
            self.assertRaisesRegex(pp.ArgumentError, "mask", array.__iadd__, values)
        for value in (np.ma.masked, records[1]):
            self.assertRaisesRegex(pp.ArgumentError, "mask", self.k.echo, 1, value)
        self.assert_holds(array, [[0, 0]])
        self.assert_holds(self.s.array(masked[:1]), [1])

    def test_a_first_result_imports_no_slow_module(self) -> None:
        script = """if True:
            import sys, numpy
            before = set(sys.modules)
            import pp
            with pp.Session() as s:
                s.array([numpy.ones(2)]).numpy(numpy.zeros((1, 2)))
            print(sorted({"numpy.ma", "logging"} & set(sys.modules) - before))
        """
        output = subprocess.check_output([sys.executable, "-B", "-c", script], text=True)
        self.assertEqual(output, "[]\n")

    def test_sub_arrays_become_dimensions(self) -> None:
        for dtype in ((">f4", 3), (("f4", 3), 2), (PAIR, (2, 2))):
            expected, got = np.zeros(2, dtype), self.s.zeros(2, dtype)
            self.assertEqual(got.shape, expected.shape)
            self.assertEqual(got.dtype, expected.dtype.newbyteorder("="))
            self.assert_holds(got, expected)

    def test_fields_are_in_native_byte_order(self) -> None:
        values = np.arange(4).astype(BODY)
        got = self.s.array(values.astype(BODY.newbyteorder(">")))
        self.assertEqual(got.numpy().tobytes(), values.tobytes())

    def test_a_number_arrives_as_it_is_or_is_refused(self) -> None:
        for value in (np.uint64(2**64 - 1), np.array(7, ">i2"), np.float16(3), np.True_, 2.0**63):
            self.assertEqual(self.k.echo(1, value), int(value))
        for value in (np.int8(-1), np.float32(0.5), np.timedelta64(1, "ns"), 1j, self.s.array(1)):
            self.assertRaises(pp.ArgumentError, self.k.echo, 1, value)
        if (huge := np.finfo(np.longdouble).max) > np.finfo(float).max:
            self.assertRaisesRegex(pp.ArgumentError, "fit", self.k.mix, 1, 1, huge, True)
