"""A log of a million events: single operations, its size on disk, and the commands that read all of it."""

import subprocess
import sys
import tempfile
import time

from benchmarks.chains import COMMAND
from benchmarks.filling import FACTS_IN_A_TASK
from benchmarks.growth import TASKS, Filled, compare, filled
from benchmarks.load import Figures
from benchmarks.report import Ratio, number, show, show_ratios
from benchmarks.trial import note
from tests.rig.postgres import Server, run_sql

# A child's peak includes the size of its parent, so the parent is a small one.
_PEAK_OF = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def timed_command(*arguments: str) -> Figures:
    began = time.perf_counter()
    peak = subprocess.check_output([sys.executable, "-c", _PEAK_OF, COMMAND, *arguments])
    figures = {"seconds": time.perf_counter() - began, "peak_mb": int(peak) / 1024}
    note(arguments[0], figures)
    return figures


def _commands(server: Server, database: Filled) -> dict[str, Figures]:
    target = server.new_database()
    with tempfile.TemporaryDirectory() as folder:
        found = {
            "verify": timed_command("verify", "--url", database.url),
            "export": timed_command("export", f"{folder}/all.jsonl", "--url", database.url),
            "import": timed_command("import", f"{folder}/all.jsonl", "--url", target),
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
