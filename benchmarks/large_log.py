"""A log of a million events: single operations, its size on disk, and the commands that read all of it."""

import os
import subprocess
import tempfile
import time

from benchmarks.chains import COMMAND
from benchmarks.filling import FACTS_IN_A_TASK
from benchmarks.growth import TASKS, Filled, compare, filled
from benchmarks.load import Figures
from benchmarks.report import Ratio, number, show, show_ratios
from benchmarks.trial import note
from tests.rig.postgres import Server, run_sql


def _command(*arguments: str) -> Figures:
    began = time.perf_counter()
    process = subprocess.Popen([COMMAND, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise RuntimeError(f"statelayer {arguments[0]} failed")
    figures = {"seconds": time.perf_counter() - began, "peak_mb": usage.ru_maxrss / 1024}
    note(arguments[0], figures)
    return figures


def _commands(server: Server, database: Filled) -> dict[str, Figures]:
    target = server.new_database()
    with tempfile.TemporaryDirectory() as folder:
        found = {
            "verify": _command("verify", "--url", database.url),
            "export": _command("export", f"{folder}/all.jsonl", "--url", database.url),
            "import": _command("import", f"{folder}/all.jsonl", "--url", target),
        }
    server.drop_database(target)
    return found


def measure(server: Server) -> list[Ratio]:
    few, many = TASKS.sizes
    with filled(server, TASKS) as databases:
        [(size,)] = run_sql(databases[1].url, "SELECT pg_database_size(current_database())")
        ratios = compare(TASKS, databases)
        small, large = (_commands(server, database) for database in databases)
    ratios += [
        Ratio(f"`{name}`, {many:,} events", f"{few:,}", it["seconds"], small[name]["seconds"], " s", 12, at_most=True)
        for name, it in large.items()
    ]
    show_ratios(ratios)
    rows = [[f"Peak memory of `{name}`", f"{number(it['peak_mb'])} MB", "200 MB"] for name, it in large.items()]
    writer = f"Peak memory of the process that wrote all {many // FACTS_IN_A_TASK:,} namespaces"
    rows += [[writer, f"{number(databases[1].peak_mb)} MB", "250 MB"]]
    show([f"At {many:,} events", "Figure", "Limit"], [*rows, ["On disk, per event", f"{size / many:,.0f} bytes", ""]])
    return ratios
