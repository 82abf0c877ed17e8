"""Run by client.test.ts, in a folder of their own, beside a node."""

import datetime
import decimal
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


class Queries(unittest.TestCase):
    def test_a_query_reads_files_datasets_and_results_with_parameters(self):
        Path("visits.csv").write_text("zip,day,n\n007,2026-01-02,1\n007,2026-03-04,2\n120,2026-03-05,4\n")
        query = "select zip, sum(n) n from visits where day > $since and n > $least and $all group by 1 order by 1"
        params = {"since": datetime.date(2026, 2, 1), "least": 1e-7, "all": True}
        totals = lab.sql(query, "visits.csv", params=params, name="totals")
        self.assertEqual([row for _, row in totals], [{"zip": "007", "n": 2}, {"zip": "120", "n": 4}])
        both = lab.sql("select n from totals join t using (n) where t.zip = $zip", inputs={"t": totals}, params={"zip": "007"})
        self.assertEqual(list(both), [((), {"n": 2})])

    def test_mistakes_are_explained(self):
        with self.assertRaises(labreduce.LabReduceError) as raised:
            lab.sql("select nme from (select 1 as name)")
        self.assertEqual((raised.exception.code, raised.exception.detail["nearest"]), ("sql-mistake", "name"))
        with self.assertRaisesRegex(TypeError, "inputs="):
            lab.sql("select * from input", range(3))
        with self.assertRaisesRegex(TypeError, "NoneType"):
            lab.sql("select $x", params={"x": None})
        with self.assertRaisesRegex(labreduce.LabReduceError, "no option reducers"):
            lab.sql("select 1", reducers=2)


class Frames(unittest.TestCase):
    def test_columns_keep_their_types_through_a_query(self):
        import pandas

        at = pandas.to_datetime(["2026-01-18 02:24:00.000001", None, "1969-12-31 00:00:00.000000"])
        frame = pandas.DataFrame(
            {
                "large": [2**63 - 1, -(2**63), 2**53 + 1],
                "2024": pandas.array([2**53 + 1, None, 0], dtype="Int64"),
                "unsigned": [2**64 - 1, 0, 1],
                "no integers": pandas.array([None] * 3, dtype="Int64"),
                "floats": [0.1 + 0.2, 5e-324, 1e22],
                "whole floats": [1.0, 2.0, 1.2],
                "odd floats": [float("inf"), float("nan"), 2.0],
                "flags": pandas.array([True, None, False], dtype="boolean"),
                "plain flags": [True, False, True],
                "day": [datetime.date(2026, 2, 1), None, datetime.date(999, 12, 31)],
                "time": [datetime.time(1, 2, 3, 450000), None, datetime.time(23, 0)],
                "at": at,
                "instant": at.tz_localize("UTC"),
                "price": [decimal.Decimal("1.200"), None, decimal.Decimal("3.000")],
                "exact": [decimal.Decimal("12345678901234567890.123456789"), decimal.Decimal("1E-9"), None],
                "code": ["007", "1e3", "12"],
                "like dates": ["2026-01-01", "2026-01-02", "2026-01-03"],
                "odd text": ["", None, '=上海,"\n'],
                "like gaps": ["NA", "null", " x "],
            }
        )
        lab.put(frame, "typed")
        for result in lab.sql("from typed"), lab.sql("from t", inputs={"t": frame}):
            back = result.to_pandas()
            pandas.testing.assert_frame_equal(back, frame, check_exact=True)
            self.assertEqual(str(back["price"][0]), "1.200")
        empty = lab.sql("select large, floats, \"at\" from typed where false").to_pandas()
        self.assertEqual(list(empty.dtypes), list(frame[["large", "floats", "at"]].dtypes))

    def test_what_has_no_type_on_the_other_side_keeps_its_digits(self):
        import pandas

        frame = pandas.DataFrame({"at": pandas.to_datetime(["2026-01-18 02:24:00.000000001"]), "n": [10**40]})
        back = lab.sql("from t", inputs={"t": frame}).to_pandas()
        self.assertEqual(back.values.tolist(), [["2026-01-18T02:24:00.000000001", str(10**40)]])
        query = """select interval '-1 day 1.5 second' a, interval 1 month b, 'infinity'::date c, [1, 2] d,
            '2026-01-18 02:24:00.000000001'::timestamp_ns e, timestamp '2026-01-01' - timestamp '2026-01-02 01:00' f"""
        expected = [pandas.Timedelta(days=-1, seconds=1.5), "1 month", "infinity", [1, 2], frame["at"][0]]
        self.assertEqual(lab.sql(query).to_pandas().values.tolist(), [[*expected, pandas.Timedelta(hours=-25)]])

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

    def test_a_frame_of_many_blocks_keeps_its_nested_cells_and_odd_names(self):
        import pandas

        count = 25_000
        cells = {"100%s": range(count), "list": [[n, n + 1] for n in range(count)], "text": ["]\n[" * 20] * count}
        back = lab.sql("select *, 'a'::blob as raw from t", inputs={"t": pandas.DataFrame(cells)}).to_pandas()
        pandas.testing.assert_frame_equal(back, pandas.DataFrame({**cells, "raw": [b"a"] * count}))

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
        Path("prices.csv").write_text("item,price\na,0.10\na,0.20\n")
        totals = lab.run("summarise", "prices.csv", params={"by": "item", "sum": "price"}).to_pandas()
        self.assertEqual(totals.values.tolist(), [["a", 2, 0.3]])

    def test_a_frame_with_no_rows_can_be_queried(self):
        import pandas

        lab.put(pandas.DataFrame({"a": [1]})[:0], "rowless")
        self.assertEqual(lab.sql("select count(*) from rowless").to_pandas().values.tolist(), [[0]])

    def test_what_would_be_lost_is_refused(self):
        import pandas

        with self.assertRaisesRegex(ValueError, "Two columns are called '1'"):
            lab.put(pandas.DataFrame({1: [1], "1": [2]}), "twice")
        with self.assertRaisesRegex(TypeError, "complex"):
            lab.put(pandas.DataFrame({"a": [1j]}), "complex")


unittest.main()
