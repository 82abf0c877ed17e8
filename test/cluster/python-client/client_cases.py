"""Run by client.test.ts, in a folder of their own, beside a node."""

import datetime
import os
import signal
import sys
import threading
import types
import unittest
from pathlib import Path
from unittest import mock

import labreduce


def setUpModule():
    global lab
    lab = labreduce.connect()
    Path("rows.js").write_text("export default { input: 'jsonl', reducers: 0, map: (row, emit) => emit([], row) }")
    Path("words.txt").write_text("b a b\n")


def tearDownModule():
    lab.close()


class Jobs(unittest.TestCase):
    def test_datasets_are_stored_listed_and_removed(self):
        self.assertEqual(lab.put(Path("words.txt"), "words")["records"], 1)
        counts = lab.run("wordcount", "@words", name="counts")
        self.assertEqual(list(counts), [("a", 1), ("b", 2)])
        counts.save("counts.csv")
        self.assertEqual(Path("counts.csv").read_text().split(), ["key,value", "a,1", "b,2"])
        names = lambda: {"words", "counts"} & {dataset["name"] for dataset in lab.list()}
        self.assertEqual(names(), {"words", "counts"})
        lab.remove("words")
        counts.remove()
        self.assertEqual(names(), set())

    def test_pairs_keep_their_types(self):
        Path("types.js").write_text(
            "export default { map(line, emit, task) { task.count('lines');"
            "emit([task.params.name, 1], [2n ** 70n, 0.1, Infinity, null, new Uint8Array([255]), new Date(0), { a: '1' }]) } }"
        )
        result = lab.run("types.js", "words.txt", params={"name": "上海\u2028"})
        epoch = datetime.datetime(1970, 1, 1, tzinfo=datetime.timezone.utc)
        self.assertEqual(dict(result), {("上海\u2028", 1): [2**70, 0.1, float("inf"), None, b"\xff", epoch, {"a": "1"}]})
        self.assertEqual(result.counters, {"lines": 1})

    def test_ranges_values_and_results_are_inputs(self):
        first = lab.run("rows.js", [range(0, 10_000, 2), labreduce.Values(["x"])])
        self.assertEqual(next(iter(first)), ((), 0))
        Path("again.js").write_text("export default { input: 'pairs', reducers: 0, map: ([, v], emit) => emit(v) }")
        self.assertEqual(list(lab.run("again.js", first)), [(key, None) for key in [*range(0, 10_000, 2), "x"]])

    def test_paths_follow_the_working_folder(self):
        os.mkdir("inner")
        os.chdir("inner")
        self.addCleanup(os.chdir, "..")
        Path("-").write_text("inner")
        self.assertEqual(list(lab.run("wordcount", "-")), [("inner", 1)])

    def test_errors_have_codes(self):
        with self.assertRaises(labreduce.LabReduceError) as raised:
            lab.run("wordcount", "absent.txt")
        self.assertEqual(raised.exception.code, "no-such-file")
        with self.assertRaisesRegex(labreduce.LabReduceError, "no option skip_bad\\b"):
            lab.run("wordcount", "words.txt", skip_bad=True)

    def test_ctrl_c_cancels_the_job_and_keeps_the_connection(self):
        Path("endless.js").write_text("export default { map() { for (;;); } }")
        interrupt = threading.Thread(target=os.kill, args=(os.getpid(), signal.SIGINT))
        with mock.patch("labreduce._lab.Progress") as progress, self.assertRaises(KeyboardInterrupt):
            progress().show.side_effect = lambda _, text: "%" in text and not interrupt.ident and interrupt.start()
            lab.run("endless.js", "words.txt")
        self.assertEqual(dict(lab.run("wordcount", "words.txt")), {"a": 1, "b": 2})

    def test_a_notebook_gets_one_bar_whose_text_stays_text(self):
        shell = types.SimpleNamespace(kernel=None)
        display = mock.Mock()
        Path("<b>.js").write_text("export default { map() {} }")
        with mock.patch.dict(sys.modules, {"IPython": mock.Mock(get_ipython=lambda: shell), "IPython.display": display}):
            lab.run("<b>.js", "words.txt")
        display.display.assert_called_once()
        last = display.display.return_value.update.call_args.args[0]
        self.assertEqual(last["text/html"], '<progress value="1.000"></progress> &lt;b&gt;.js: done')


class Frames(unittest.TestCase):
    def test_values_come_back_exactly(self):
        import pandas

        frame = pandas.DataFrame(
            {
                "large": [2**63 - 1, -(2**63), 2**53 + 1],
                "unsigned": [2**64 - 1, 0, 1],
                "huge": [10**30, 1, None],
                "gaps": pandas.array([2**53 + 1, None, 0], dtype="Int64"),
                "floats": [0.1 + 0.2, 5e-324, 1e22],
                "odd floats": [float("inf"), float("nan"), 2.0],
                "text": ["007", "1e3", "NaN"],
                "odd text": ["", None, '=上海,"\n'],
                "flags": pandas.array([True, None, False], dtype="boolean"),
            }
        )
        lab.put(frame, "frame")
        pandas.testing.assert_frame_equal(lab.run("rows.js", "@frame").to_pandas(), frame, check_exact=True)

    def test_a_named_index_and_times_are_kept(self):
        import pandas

        at = pandas.to_datetime(["2026-01-18 02:24:00.000000001", None])
        frame = pandas.DataFrame({"site": ["a", "b"], "at": at}).set_index("site")
        back = lab.run("rows.js", frame).to_pandas()
        self.assertEqual(list(back["site"]), ["a", "b"])
        self.assertTrue(pandas.to_datetime(back["at"]).equals(pandas.Series(at)))

    def test_the_table_builtins_read_a_frame(self):
        import pandas

        frame = pandas.DataFrame({"city": ["Oslo", "Bern", "Oslo"], "amount": [1.125, 3, None]})
        totals = lab.run("summarise", frame, params={"by": "city", "sum": "amount"}).to_pandas()
        self.assertEqual(totals.values.tolist(), [["Bern", 1, 3], ["Oslo", 2, 1.125]])

    def test_what_would_be_lost_is_refused(self):
        import pandas

        with self.assertRaisesRegex(ValueError, "Two columns are called '1'"):
            lab.put(pandas.DataFrame({1: [1], "1": [2]}), "twice")
        with self.assertRaisesRegex(TypeError, "complex"):
            lab.put(pandas.DataFrame({"a": [1j]}), "complex")


unittest.main()
