"""Run by executor.test.ts, in a folder of their own, beside a node with two slots."""

import concurrent.futures
import importlib.util
import os
import random
import signal
import sys
import threading
import time
import unittest
from pathlib import Path

import labreduce


class Odd(Exception):
    pass


class Diverged(Exception):
    def __init__(self, step, limit=100):
        super().__init__(f"at step {step} of {limit}")
        self.step = step


class Unreadable(OSError):
    def __init__(self, name, line):
        super().__init__(f"{name}:{line}")


def throw(kind, *arguments):
    raise kind(*arguments)


def even(number):
    if number % 2:
        raise Odd(number)
    return number


def endless():
    while True:
        time.sleep(1)


def until_running(future):
    while not future.running():
        time.sleep(0.01)


class Calls(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.lab = labreduce.connect()
        cls.addClassCleanup(cls.lab.close)
        cls.pool = cls.lab.executor()

    def test_map_keeps_order_on_this_version_of_python(self):
        self.assertEqual(list(self.pool.map(lambda a, b: a * b, range(3000), range(3000))), [n * n for n in range(3000)])
        self.assertEqual(self.pool.submit(lambda: sys.version_info[:2]).result(), sys.version_info[:2])

    def test_a_future_raises_its_own_exception_with_the_remote_traceback(self):
        futures = [self.pool.submit(even, number=number) for number in range(20)]
        self.assertEqual([future.result() for future in futures[::2]], list(range(0, 20, 2)))
        error = futures[7].exception()
        self.assertEqual((type(error), error.args), (Odd, (7,)))
        self.assertIn("in even", str(error.__cause__))

    def test_an_exception_with_its_own_constructor_arrives_as_it_was(self):
        for kind, *arguments in (Diverged, 7), (Unreadable, "a", 2), (FileNotFoundError, 2, "gone", "a"):
            error, expected = self.pool.submit(throw, kind, *arguments).exception(), kind(*arguments)
            self.assertEqual((type(error), str(error), vars(error)), (kind, str(expected), vars(expected)))

    def test_a_missing_module_says_where_to_name_it(self):
        error = self.pool.submit(__import__, "scipy").exception()
        self.assertIsInstance(error, ModuleNotFoundError)
        self.assertIn("packages=", str(error.__cause__))

    def test_what_cannot_be_pickled_fails_alone(self):
        def raise_lock():
            raise Odd(threading.Lock())

        self.assertIsInstance(self.pool.submit(lambda: threading.Lock()).exception(), TypeError)
        self.assertIn("Odd", str(self.pool.submit(raise_lock).exception()))
        self.assertIsInstance(self.pool.submit(sys.exit, 3).exception(), SystemExit)

    def test_a_crash_loses_no_other_call(self):
        fragile = lambda number: os._exit(1) if number == 25 else number
        futures = [self.pool.submit(fragile, number) for number in range(40)]
        error = futures.pop(25).exception()
        self.assertEqual((error.code, str(error).count("\n")), ("crashed", 0))
        self.assertEqual([future.result() for future in futures], [n for n in range(40) if n != 25])

    def test_a_call_that_is_killed_loses_no_other(self):
        fragile = lambda number: os.kill(os.getpid(), signal.SIGKILL) if number == 4 else number
        futures = [self.pool.submit(fragile, number) for number in range(6)]
        self.assertEqual(futures.pop(4).exception().code, "runner-killed")
        self.assertEqual([future.result() for future in futures], [0, 1, 2, 3, 5])

    def test_calls_draw_different_random_numbers(self):
        gauss = random.gauss
        for draw in lambda: random.random(), random.random, lambda: gauss(0, 1):
            self.assertNotEqual(self.pool.submit(draw).result(), self.pool.submit(draw).result())

    @unittest.skipUnless(importlib.util.find_spec("numpy"), "needs NumPy")
    def test_calls_draw_different_numbers_from_numpy(self):
        import numpy

        with self.lab.executor(packages=["numpy"]) as pool:
            for draw in lambda: numpy.random.rand(), numpy.random.normal:
                self.assertNotEqual(pool.submit(draw).result(), pool.submit(draw).result())

    def test_the_callers_own_modules_travel(self):
        Path("own_model.py").write_text("def triple(number): return 3 * number")
        sys.path.insert(0, os.getcwd())
        import own_model

        self.assertEqual(self.pool.submit(own_model.triple, 2).result(), 6)

    def test_results_arrive_beside_a_slow_call_and_ctrl_c_stops_it(self):
        with self.assertRaises(KeyboardInterrupt), self.lab.executor() as pool:
            slow, quick = pool.submit(endless), pool.submit(abs, -1)
            self.assertIs(next(concurrent.futures.as_completed([slow, quick])), quick)
            second, waiting, cancelled = (pool.submit(endless) for _ in range(3))
            until_running(second)
            self.assertEqual((second.cancel(), cancelled.cancel()), (False, True))
            raise KeyboardInterrupt
        self.assertRaises(concurrent.futures.CancelledError, slow.result)
        self.assertTrue(waiting.cancelled())
        self.assertFalse(concurrent.futures.wait([slow, second, waiting, cancelled], timeout=0).not_done)
        self.assertRaises(RuntimeError, pool.submit, abs, 1)

    def test_shutdown_waits_for_every_call(self):
        with self.lab.executor() as pool:
            futures = [pool.submit(abs, -number) for number in range(10)]
        self.assertEqual([future.result(timeout=0) for future in futures], list(range(10)))


unittest.main()
