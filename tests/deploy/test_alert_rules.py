"""Each alert on made-up series, through `promtool test rules`, with the rules' own thresholds and waits."""

import json
import subprocess
from dataclasses import dataclass, field

import pytest
from ruamel.yaml import YAML

from tests.rig.needs import need_program
from tests.rig.processes import ROOT

RULES = ROOT / "deploy/alerts.yml"
API = 'job="statelayer-api",instance="api:9700"'
ONE, TWO = (f'job="statelayer-worker",instance="{name}:9700"' for name in ("one", "two"))
POD = 'job="pods",instance="pod:9700"'


@dataclass
class Case:
    """Series with a sample each minute, in promtool's notation, and the minutes at which the alert is looked at."""

    alert: str
    series: dict[str, str]
    quiet: list[int]
    firing: list[int] = field(default_factory=list)
    labels: str = ""


def ended(status, process):
    return f'statelayer_runs_ended_total{{status="{status}",{process}}}'


def cases_of_an_ending(alert, status):
    return {
        f"the first {status} run of one worker in two": Case(
            alert, {ended(status, ONE): "0x4 1x20", ended(status, TWO): "7x25"}, quiet=[4, 16], firing=[5, 13]
        ),
        f"a run was {status} before its worker's first scrape": Case(
            alert,
            {ended(status, ONE): "_x5 1x20", f'statelayer_recent_runs{{status="{status}",{API}}}': "0x4 1x9 0x10"},
            quiet=[4, 15],
            firing=[5, 14],
        ),
        f"a worker that restarts has no new {status} run": Case(
            alert, {ended(status, ONE): "3x4 stale 0x9", ended(status, TWO): "_x3 2x12"}, quiet=[4, 6, 12]
        ),
    }


def of_both(metric, values, label=""):
    return {f"statelayer_{metric}{{{label}{process}}}": values for process in (API, ONE)}


CASES = {
    **cases_of_an_ending("RunsFail", "failed"),
    **cases_of_an_ending("RunsFail", "exhausted"),
    **cases_of_an_ending("LoopWasSuppressed", "suppressed"),
    "debounced runs are no loop": Case("LoopWasSuppressed", {ended("debounced", ONE): "0+1x9"}, quiet=[9]),
    "completed runs are no failure": Case("RunsFail", {ended("completed", ONE): "0+1x9"}, quiet=[9]),
    "a backlog grows old and is worked off": Case(
        "BacklogIsOld", of_both("oldest_pending_run_seconds", "0+60x14 0"), quiet=[10, 15], firing=[11, 14]
    ),
    "one projection falls behind and catches up": Case(
        "ProjectionIsBehind",
        of_both("projection_lag_seconds", "0+60x14 0", 'projection="slow",')
        | of_both("projection_lag_seconds", "1x15", 'projection="fast",'),
        quiet=[10, 15],
        firing=[11, 14],
        labels='projection="slow"',
    ),
    "a projection stops and is deleted": Case(
        "ProjectionHasStopped",
        of_both("projection_stopped", "0 1x4 stale", 'projection="sales",'),
        quiet=[2, 6],
        firing=[3, 5],
        labels='projection="sales"',
    ),
    "sealing stops and resumes": Case("SealIsOld", of_both("unsealed_seconds", "0+60x9 0"), quiet=[6, 10], firing=[7]),
    "one process in two loses the database for a while": Case(
        "DatabaseIsDown",
        {f"statelayer_database_up{{{API}}}": "1x9", f"statelayer_database_up{{{ONE}}}": "1 0 1 0x3 1"},
        quiet=[1, 2, 3, 7],
        firing=[4, 6],
    ),
    "a process cannot start, and then does": Case(
        "ProcessIsDown",
        {f"up{{{API}}}": "0x4 1", f"statelayer_database_up{{{API}}}": "_x5 1", 'up{job="other",instance="x"}': "0x5"},
        quiet=[1, 5],
        firing=[2, 4],
        labels=API,
    ),
    "a handler blocks a process whose job has another name": Case(
        "ProcessIsDown",
        {
            f"up{{{POD}}}": "1x9",
            f"statelayer_commits_total{{{POD}}}": "4x9",
            f"statelayer_database_up{{{POD}}}": "1 stale _x4 1",
        },
        quiet=[2, 6],
        firing=[3, 5],
        labels=POD,
    ),
    "a worker that is scaled away is not down": Case(
        "ProcessIsDown",
        {f"{name}{{{ONE}}}": "1 1 stale" for name in ("up", "statelayer_database_up", "statelayer_commits_total")},
        quiet=[1, 4, 9],
    ),
    "the last worker goes and one returns": Case(
        "HasNoWorker", {f"statelayer_workers{{{API}}}": "2 1 0x3 1"}, quiet=[3, 6], firing=[4, 5]
    ),
    "every target goes and they return": Case(
        "MetricsAreMissing", of_both("database_up", "1 stale _x4 1"), quiet=[2, 6], firing=[3, 5]
    ),
}


def promtool(*arguments):
    done = subprocess.run([need_program("promtool"), *arguments], capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_an_alert_fires_and_clears_when_it_should(case, tmp_path):
    firing = f'ALERTS{{alertname="Statelayer{case.alert}",alertstate="firing"}}'
    query = f"sum without (alertname, alertstate, severity) ({firing})"
    fired = [{"labels": f"{{{case.labels}}}", "value": 1}]
    test = {
        "interval": "1m",
        "input_series": [{"series": series, "values": values} for series, values in case.series.items()],
        "promql_expr_test": [
            {"expr": query, "eval_time": f"{minute}m", "exp_samples": fired if minute in case.firing else []}
            for minute in case.quiet + case.firing
        ],
    }
    (tmp_path / "test.yml").write_text(json.dumps({"rule_files": [str(RULES)], "tests": [test]}))
    promtool("test", "rules", tmp_path / "test.yml")


def test_every_alert_has_a_case_in_which_it_fires_and_then_clears_and_is_in_the_manual():
    alerts = {rule["alert"] for group in YAML(typ="safe").load(RULES)["groups"] for rule in group["rules"]}
    assert alerts == {f"Statelayer{it.alert}" for it in CASES.values() if it.firing and max(it.quiet) > max(it.firing)}
    manual = (ROOT / "docs/monitoring.md").read_text()
    assert [alert for alert in alerts if f"`{alert}`" not in manual] == []


def test_prometheus_accepts_its_configuration():
    promtool("check", "config", ROOT / "deploy/prometheus.yml")
