"""Rafter from Python: region markers, profiles as data frames, and a cell magic.

    with rafter.region("solve"):
        ...
    rafter.load("profile.rafter").hot
    %load_ext rafter

A recorded script pays for every import, so each function makes those that only it needs.
"""

from __future__ import annotations

import contextlib
import ctypes
import os
import sys
from typing import TYPE_CHECKING, Any, BinaryIO, Iterator

if TYPE_CHECKING:
    import sqlite3

    from pandas import DataFrame  # type: ignore[import]

__all__ = ["Profile", "begin", "end", "load", "load_ipython_extension", "region"]

# rafter.h says how a marker works.
_marker = ctypes.PyDLL(None).swab
_marker.argtypes = [ctypes.c_char_p, ctypes.c_void_p, ctypes.c_ssize_t]
_marker.restype = None


def begin(name: str) -> None:
    _marker(name.encode(errors="replace"), None, -7001)


def end(name: str) -> None:
    _marker(name.encode(errors="replace"), None, -7002)


@contextlib.contextmanager
def region(name: str) -> Iterator[None]:
    """Marks a block, or as a decorator a function. It does nothing unless Rafter is recording."""
    begin(name)
    try:
        yield
    finally:
        end(name)


class Profile:
    """Each of the manual's SQL views is an attribute. Reading one needs pandas."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        views = database.execute("SELECT name FROM sqlite_master "
                                 "WHERE type = 'view' AND name != 'kernel_sum' OR name = 'advice'")
        self.tables: list[str] = sorted(name for (name,) in views)

    def query(self, sql: str) -> DataFrame:
        try:
            import pandas
        except ImportError:
            raise ImportError("a profile's tables are data frames: install pandas") from None
        return pandas.read_sql_query(sql, self._database)

    def __getitem__(self, table: str) -> DataFrame:
        if table not in self.tables:
            raise KeyError(table)
        return self.query(f'SELECT * FROM "{table}"')

    def __getattr__(self, table: str) -> DataFrame:
        if table not in vars(self).get("tables", ()):
            raise AttributeError(f"a profile has no table '{table}': see its attribute 'tables'")
        return self[table]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]

    def __repr__(self) -> str:
        return f"<rafter.Profile with the tables {', '.join(self.tables)}>"

    def __del__(self) -> None:
        self._database.close()


def load(path: str | os.PathLike[str] = "profile.rafter") -> Profile:
    """Reads a profile into memory."""
    import pathlib
    import sqlite3

    file = pathlib.Path(path)
    with file.open("rb") as stream:
        if stream.read(72)[68:] != b"RAFT":
            raise ValueError(f"{file} is not a profile of Rafter's")
    profile = sqlite3.connect(":memory:", check_same_thread=False)
    try:
        with contextlib.closing(sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True)) as source:
            source.backup(profile)
        loaded = Profile(profile)
    except sqlite3.DatabaseError as error:
        raise ValueError(f"{file} is damaged: {error}") from None
    if not loaded.tables:
        raise ValueError(f"{file} is from before profiles had views: use 'rafter query', or record it again")
    return loaded


def _program() -> str:
    """The one that was installed with this module, if there is one."""
    import pathlib
    import shutil

    above = pathlib.Path(__file__).absolute().parents
    is_in_prefix = len(above) > 4 and above[1].name.endswith("-packages")
    folders = [str(above[4 if is_in_prefix else 1] / "bin"), *os.get_exec_path()]
    found = shutil.which("rafter", path=os.pathsep.join(folders))
    if found is None:
        raise FileNotFoundError("the program 'rafter' is not on PATH")
    return found


class _Luggage:
    """What some code names of a notebook's state, packed for another process."""

    def __init__(self, namespace: dict[str, Any], code: str) -> None:
        self.namespace = namespace
        self.names: list[str] = []
        self.left_behind: list[str] = []
        # In the order in which they are unpacked. A value may be an instance of a class of the notebook's.
        self.modules: list[tuple[str, str]] = []
        self.values: list[str] = []
        self.definitions: dict[str, str] = {}
        self.instances: list[str] = []
        self._add_names_in(code)

    def _add_names_in(self, code: str) -> None:
        import ast

        tree = ast.parse(code)
        for node in ast.walk(tree):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
                self._add(node.id)
            elif isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
                self._add(node.target.id)
        # `import a.b` binds only `a`.
        for path in (ast.unparse(node) for node in ast.walk(tree) if isinstance(node, ast.Attribute)):
            root, _, rest = path.partition(".")
            module = f"{dict(self.modules).get(root)}.{rest}"
            if module in sys.modules:
                self.modules.append(("", module))

    def _add(self, name: str) -> None:
        import inspect

        if name not in self.namespace or name.startswith("__") or name in self.names + self.left_behind:
            return
        value = self.namespace[name]
        self.names.append(name)
        if inspect.ismodule(value):
            self.modules.append((name, value.__name__))
        elif source := self._source_of(name, value):
            self._add_names_in(source)
            self.definitions[name] = source
        elif (needed := self._needed_to_unpickle(value)) is not None:
            for other in needed:
                self._add(other)
            (self.instances if needed else self.values).append(name)
        else:
            self.left_behind.append(self.names.pop())

    @staticmethod
    def _source_of(name: str, value: Any) -> str | None:
        """Of a function or class of the notebook's, with its decorators. IPython keeps each cell in linecache."""
        import ast
        import inspect
        import linecache

        if not callable(value) or getattr(value, "__module__", None) != "__main__":
            return None
        plain = inspect.unwrap(value)
        members = vars(plain).values() if inspect.isclass(plain) else [plain]
        files = [each.__code__.co_filename for each in members if inspect.isfunction(each)]
        files += [file for file in reversed(linecache.cache) if "ipython-input" in file or "ipykernel_" in file]
        for lines in map(linecache.getlines, files if getattr(plain, "__name__", None) == name else []):
            with contextlib.suppress(SyntaxError):
                for node in reversed(ast.parse("".join(lines)).body):
                    if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)) and node.name == name:
                        first = min([node.lineno, *(each.lineno for each in node.decorator_list)]) - 1
                        return "\n" * first + "".join(lines[first:node.end_lineno])
        return None

    def _needed_to_unpickle(self, value: Any) -> list[str] | None:
        """The notebook's functions and classes in it, or None if it cannot be pickled."""
        import inspect
        import pickle

        needed: list[str] = []

        class Trial(pickle.Pickler):
            def reducer_override(self, part: Any) -> Any:
                if (inspect.isfunction(part) or inspect.isclass(part)) and part.__module__ == "__main__":
                    if _Luggage._source_of(part.__name__, part) is None:
                        raise pickle.PicklingError
                    needed.append(part.__name__)
                return NotImplemented

        try:
            with open(os.devnull, "wb") as nowhere:
                Trial(nowhere, pickle.HIGHEST_PROTOCOL).dump(value)
        except Exception:  # whatever the value's own methods raise
            return None
        return needed

    def write(self, stream: BinaryIO) -> None:
        import pickle

        # One pickler, so that two names of an object stay so.
        pickler = pickle.Pickler(stream, pickle.HIGHEST_PROTOCOL)
        pickler.dump((self.modules, self.definitions))
        for names in (self.values, self.instances):
            pickler.dump({name: self.namespace[name] for name in names})

    def note(self) -> str:
        seen = f"its own copies of {', '.join(sorted(self.names))}, and nothing else" if self.names else "nothing"
        left = f" These could not be copied: {', '.join(self.left_behind)}." if self.left_behind else ""
        return (f"The cell ran in a new Python process, which saw {seen} of the kernel's state.{left} "
                "What it assigned or changed there is not in the kernel.")


def _enter_cell(namespace: dict[str, Any]) -> None:
    """The first line of a cell's script calls this."""
    import atexit
    import importlib
    import pathlib
    import pickle

    folder = pathlib.Path(namespace["__file__"]).parent
    with (folder / "state").open("rb") as stream:
        unpickler = pickle.Unpickler(stream)
        modules, definitions = unpickler.load()
        namespace.update({name: importlib.import_module(module) for name, module in modules})
        namespace.update(unpickler.load())
        for name, source in definitions.items():
            file = folder / f"{name}.notebook.py"
            file.write_text(source, encoding="utf-8")
            exec(compile(source, file, "exec", dont_inherit=True), namespace)
        namespace.update(unpickler.load())
    atexit.register(end, "cell")
    begin("cell")


def load_ipython_extension(shell: Any) -> None:
    def rafter(line: str, cell: str) -> None:
        """Records the cell in a new process, and shows its summary and roofline.

        The process has copies of the variables, functions and modules that the cell names.
        `%%rafter -o FILE` keeps the profile; any other option is one of `rafter record`.
        """
        import argparse
        import importlib
        import pathlib
        import shlex
        import subprocess
        import tempfile

        def run(*words: str | pathlib.Path) -> bool:
            done = subprocess.run([_program(), *words], stdin=subprocess.DEVNULL, capture_output=True,
                                  encoding="utf-8", errors="replace")
            print(done.stdout, end="")
            print(done.stderr, end="", file=sys.stderr)
            return done.returncode == 0

        luggage = _Luggage(shell.user_ns, cell)
        with tempfile.TemporaryDirectory() as temporary:
            folder = pathlib.Path(temporary)
            parser = argparse.ArgumentParser("%%rafter", add_help=False)
            parser.add_argument("-o", "--output", default=folder / "profile.rafter")
            given, options = parser.parse_known_args(shlex.split(line))
            with (folder / "state").open("wb") as stream:
                luggage.write(stream)
            start = f"__import__('sys').path[:] = {sys.path!r}; __import__('rafter')._enter_cell(globals())"
            (folder / "cell.py").write_text(f"{start}\n{cell}", encoding="utf-8")
            has_run = run("record", "--quiet", "--region", "cell", "-o", given.output, *options, "--",
                          sys.executable, folder / "cell.py")
            if has_run and run("report", given.output) and run("report", given.output, "-o", folder / "roofline.svg"):
                display = importlib.import_module("IPython.display")
                display.display(display.SVG((folder / "roofline.svg").read_text(encoding="utf-8")))
        print(luggage.note())
        if not has_run:
            raise RuntimeError("the cell failed under Rafter: see its output above")

    shell.register_magic_function(rafter, "cell")


# In a notebook, importing the module is enough.
if (_shell := getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()) is not None:
    load_ipython_extension(_shell)
