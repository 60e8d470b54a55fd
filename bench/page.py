"""The dashboard on a large profile: a real one, with its kernels and windows repeated."""

import os
import sqlite3
import tempfile

from .running import RAFTER, ROOT, built, run

KERNELS = 5_000
WINDOWS = 100_000


def copy_of_work(database: sqlite3.Connection, work: int, new: int) -> int:
    for table, key in [("work", "id"), ("work_flops", "work"), ("work_bytes", "work")]:
        for row in database.execute(f"SELECT * FROM {table} WHERE {key} = ?", (work,)).fetchall():
            database.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", (new, *row[1:]))
    return new


def enlarge(path: str) -> None:
    with sqlite3.connect(path) as database:
        database.executescript("CREATE INDEX flops ON work_flops (work); CREATE INDEX bytes ON work_bytes (work);")
        works, kernels, end = database.execute(
            "SELECT (SELECT count(*) FROM work), (SELECT count(*) FROM kernel), max(end_seconds) FROM window").fetchone()
        hot = database.execute("SELECT work FROM kernel JOIN work ON work.id = work ORDER BY seconds DESC LIMIT 3").fetchall()
        windows = database.execute("SELECT * FROM window").fetchall()
        for number in range(kernels + 1, KERNELS + 1):
            database.execute("INSERT INTO kernel (id, work, kind, name, device, joinable) VALUES (?, ?, 'function', ?, 0, 1)",
                             (number, copy_of_work(database, hot[number % 3][0], works), f"kernel_{number}"))
            works += 1
        for number in range(len(windows), WINDOWS):
            work, thread, first, last = windows[number % len(windows)]
            shift = number // len(windows) * end
            database.execute("INSERT INTO window VALUES (?, ?, ?, ?)", (copy_of_work(database, work, works), thread, first + shift, last + shift))
            works += 1


def speed() -> None:
    with tempfile.TemporaryDirectory() as folder:
        run([RAFTER, "record", "--timeline", "-o", f"{folder}/large", "--", built("phases")])
        enlarge(f"{folder}/large")
        written = run([RAFTER, "report", f"{folder}/large", "-o", f"{folder}/large.html"])
        print(f"{written.errors}{KERNELS} kernels and {WINDOWS} windows: written in {written.seconds:.1f} s, "
              f"{os.path.getsize(f'{folder}/large.html') / 1e6:.0f} MB")
        done = run(["node", str(ROOT / "dashboard/test/speed.js"), f"{folder}/large.html"])
        print(done.output + done.errors)
