"""Python programs under `rafter record`, and the module.

RAFTER_PYTHONS names further interpreters to try, with spaces between them, and RAFTER_TORCH one that has PyTorch.
"""

import json
import os
import pathlib
import subprocess
import sys
import tempfile
import unittest

import rafter

SCRIPTS = pathlib.Path(__file__).parent / "scripts"
FOLDER = tempfile.TemporaryDirectory()


def run(*words):
    done = subprocess.run(["rafter", *words], capture_output=True, text=True, cwd=FOLDER.name)
    assert done.returncode == 0, done.stderr
    return done.stdout


class Recording:
    def __init__(self, script, *flags, python=(sys.executable,)):
        self.lines = script.read_text().splitlines()
        self.file = f"{FOLDER.name}/{script.stem}.rafter"
        self.output = run("record", "-o", self.file, *flags, "--", *python, "-B", script)
        self.report = json.loads(run("report", self.file, "--format", "json"))
        self.kernels = {kernel["id"]: kernel for kernel in self.report["kernels"]}

    def line(self, mark):
        """The number of the line that ends with that comment."""
        return [line.endswith(f"# {mark}") for line in self.lines].index(True) + 1

    def row(self, mark):
        rows = [{**self.kernels[row["kernel"]], **row} for row in self.report["table"]]
        (row,) = [row for row in rows if row["kind"] == "line" and row["line"] == self.line(mark)]
        return row

    def flops(self, mark, precision="fp64"):
        return self.row(mark)["flops"].get(precision, 0)

    def under(self, mark):
        return {each["name"]: each for each in self.kernels.values() if each["parent"] == self.row(mark)["id"]}


class Rows(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.run_ = Recording(SCRIPTS / "arrays.py", "--timeline")

    def test_lines_that_share_a_kernel_have_their_own_counts(self):
        self.assertEqual(self.run_.flops("large"), 40 * 500_000)
        self.assertEqual(self.run_.flops("small"), 40 * 5_000)
        self.assertAlmostEqual(self.run_.row("large")["bytes"]["L1"] / (40 * 500_000), 24, delta=0.5)
        self.assertEqual(self.run_.row("large")["name"], "Model.step")

    def test_a_statement_of_several_lines_is_one_row(self):
        self.assertEqual(self.run_.flops("continued"), 2 * 40 * 500_000)

    def test_native_kernels_lie_under_the_line(self):
        self.assertIn(40 * 500_000, [each["flops"].get("fp64") for each in self.run_.under("large").values()])

    def test_workers_go_to_the_line_that_asked(self):
        self.assertAlmostEqual(self.run_.flops("product") / (2 * 600**3), 1, delta=0.01)
        self.assertAlmostEqual(self.run_.flops("product in a thread") / (2 * 500**3), 1, delta=0.01)

    def test_a_forked_child_has_its_lines(self):
        self.assertEqual(self.run_.flops("child"), 500_000)

    def test_short_lines_are_merged_into_their_loop(self):
        self.assertEqual(self.run_.flops("short lines"), 2 * 60_000)

    def test_rows_add_up(self):
        table, total = self.run_.report["table"], self.run_.report["total"]
        self.assertEqual(sum(row["flops"].get("fp64", 0) for row in table if row["flops"]), total["flops"]["fp64"])
        self.assertAlmostEqual(sum(row["instructions"] or 0 for row in table) / total["instructions"], 1, delta=0.01)
        self.assertAlmostEqual(sum(row["seconds"] for row in table), total["seconds"])

    def test_arrays_are_named_by_variable_or_by_line(self):
        objects = {each["name"]: each for each in self.run_.report["objects"] if each["allocations"] != 1}
        self.assertIn(("self.field", 4_000_000), [(each["name"], each["size"]) for each in self.run_.report["objects"]])
        self.assertEqual(objects["x"]["line"], self.run_.line("behind a for"))
        self.assertIn(f"arrays.py:{self.run_.line('behind a for')}", objects)
        self.assertLessEqual(objects["x"]["size"], 2 * 4_000_000)
        self.assertFalse({"range", "in", "np", "os"} & set(objects))

    def test_the_program_does_the_same(self):
        native = subprocess.run([sys.executable, "-B", SCRIPTS / "arrays.py"], capture_output=True, text=True)
        self.assertEqual(self.run_.output, native.stdout)


class Interpreter(unittest.TestCase):
    def check(self, python):
        run_ = Recording(SCRIPTS / "loops.py", python=(python, "-S"))
        for mark, flops in [("with a call", 400_000), ("while", 200_000), ("in a thread", 300_000)]:
            self.assertAlmostEqual(run_.flops(mark) / flops, 1, delta=0.02, msg=f"{python}: {mark}")
            self.assertIn("[interpreter]", run_.under(mark))

    def test_loops_are_rows(self):
        self.check(sys.executable)


@unittest.skipUnless(os.environ.get("RAFTER_PYTHONS"), "RAFTER_PYTHONS names no other interpreter")
class Versions(Interpreter):
    def test_loops_are_rows(self):
        for python in os.environ["RAFTER_PYTHONS"].split():
            self.check(python)


@unittest.skipUnless(os.environ.get("RAFTER_TORCH"), "RAFTER_TORCH names no interpreter")
class Torch(unittest.TestCase):
    def test_operators_lie_under_the_line(self):
        run_ = Recording(SCRIPTS / "network.py", python=(os.environ["RAFTER_TORCH"],))
        product = 10 * 2 * 512**3
        for mark, operator in [("forward", "aten::linear"), ("backward", "aten::mm")]:
            self.assertAlmostEqual(run_.under(mark)[operator]["flops"]["fp32"] / product, 1, delta=0.01)


class Advice(unittest.TestCase):
    def test_each_slow_line_gets_its_own(self):
        run_ = Recording(SCRIPTS / "slow.py", "--cache", "L1=32K:8,L2=512K:8,L3=4M:16")
        advice = {(each["line"], each["id"]): each["text"] for kernel in run_.kernels.values() for each in kernel["advice"]}
        for mark in ["temporary-array", "axis-order", "interpreter-loop"]:
            self.assertIn((run_.line(mark), mark), advice)
        self.assertIn("broadcasts", advice[run_.line("temporary-array"), "temporary-array"])
        self.assertNotIn("MALLOC_", " ".join(advice.values()))


class Compare(unittest.TestCase):
    def test_lines_are_paired_though_they_move_or_change(self):
        loop = "for i in range({}): s = s {} 1.5\n"
        before = "s = 0.5\n" + loop.format(100_000, "+") + loop.format(300_000, "-")
        after = "s = 0.5\n\n" + loop.format(50_000, "-") + loop.format(100_000, "+")
        files = []
        for name, text in [("before.py", before), ("after.py", after)]:
            script = pathlib.Path(FOLDER.name, name)
            script.write_text(text)
            files.append(Recording(script, python=(sys.executable, "-S")).file)
        rows = {row["name"]: row for row in json.loads(run("compare", *files, "--format", "json"))["kernels"]}
        for name, counts in [("before.py:2", (100_000, 100_000)), ("before.py:3", (300_000, 50_000))]:
            for side, count in zip(rows[name]["profiles"], counts):
                self.assertAlmostEqual(side["flops"]["fp64"] / count, 1, delta=0.05)


class Module(unittest.TestCase):
    def test_a_region_is_harmless_when_nothing_records(self):
        self.assertEqual(rafter.region("marked")(lambda x: x + 1)(1), 2)
        with self.assertRaises(KeyError), rafter.region("größe"):
            raise KeyError

    def test_load_refuses_other_files(self):
        with self.assertRaisesRegex(ValueError, "not a profile"):
            rafter.load(__file__)
        with self.assertRaises(FileNotFoundError):
            rafter.load(f"{FOLDER.name}/absent.rafter")

    def test_a_cell_runs_on_copies_and_its_profile_loads(self):
        from IPython.core.interactiveshell import InteractiveShell
        from IPython.utils.capture import capture_output

        os.environ["IPYTHONDIR"] = FOLDER.name
        shell = InteractiveShell.instance()
        shell.run_cell("%load_ext rafter")
        shell.run_cell((SCRIPTS / "notebook.py").read_text())
        file = f"{FOLDER.name}/a cell.rafter"
        with capture_output() as shown:
            result = shell.run_cell(f"%%rafter -o '{file}'\nsteps += 1\nprint(total(box, steps))\nlambda: lock")
        self.assertTrue(result.success, shown.stdout + shown.stderr)
        self.assertIn("100000.0", shown.stdout)
        self.assertIn("copies of Box, box, steps, total, and nothing else", shown.stdout)
        self.assertIn("could not be copied: lock", shown.stdout)
        self.assertIn("<svg", shown.outputs[0].data["image/svg+xml"])
        self.assertEqual(shell.user_ns["steps"], 199_999)

        self.assertIn("saves_seconds", rafter.load(file).advice.columns)
        hot = rafter.load(file).hot
        self.assertAlmostEqual(hot[hot.name == "total"].flops.sum() / 200_000, 1, delta=0.02)
        with self.assertRaisesRegex(AttributeError, "no table 'cold'"):
            rafter.load(file).cold


if __name__ == "__main__":
    with FOLDER:
        unittest.main()
