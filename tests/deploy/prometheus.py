"""A real Prometheus on loopback, with the deployment's own configuration and rules, in which minutes become seconds."""

import json
import re
from urllib.parse import urlsplit

import httpx
from ruamel.yaml import YAML

from tests.rig.needs import need_program
from tests.rig.postgres import free_port
from tests.rig.processes import ROOT


class Prometheus:
    """Only Docker's network knows the services' names, so each job reads its targets from a file that `point` writes.

    `targets` has the addresses that the configuration itself gives, by job.
    """

    def __init__(self, processes):
        self._folder, address = processes.folder, f"127.0.0.1:{free_port()}"
        self._url = f"http://{address}/api/v1"
        config = YAML(typ="safe").load(ROOT / "deploy/prometheus.yml")
        config["global"].update(scrape_interval="1s", scrape_timeout="1s", evaluation_interval="250ms")
        self.targets = {}
        for job in config["scrape_configs"]:
            [self.targets[job["job_name"]]] = _take_targets(job)
            job["file_sd_configs"] = [{"files": [f"{job['job_name']}.json"], "refresh_interval": "1s"}]
        (self._folder / "prometheus.yml").write_text(json.dumps(config))
        for name in config["rule_files"]:
            (self._folder / name).write_text(_hurried((ROOT / "deploy" / name).read_text()))
        processes.start(f"--web.listen-address={address}", *_OPTIONS, program=need_program("prometheus"))

    def point(self, job, ports):
        targets = [f"127.0.0.1:{port}" for port in ports]
        (self._folder / "next").write_text(json.dumps([{"targets": targets}]))
        (self._folder / "next").replace(self._folder / f"{job}.json")

    def query(self, expression):
        """The series that it gives now. There are none while Prometheus is starting."""
        try:
            reply = httpx.get(f"{self._url}/query", params={"query": expression}, trust_env=False, timeout=30)
        except httpx.ConnectError:
            return []
        assert reply.status_code in (200, 503), reply.text
        return reply.json()["data"]["result"] if reply.is_success else []

    def firing(self):
        found = self.query('ALERTS{alertstate="firing"}')
        return {it["metric"]["alertname"].removeprefix("Statelayer") for it in found}


_OPTIONS = ("--config.file=prometheus.yml", "--storage.tsdb.path=series", "--log.level=warn")


def _take_targets(job):
    named = [f"{name}:{it['port']}" for it in job.pop("dns_sd_configs", []) for name in it["names"]]
    named += [target for it in job.pop("static_configs", []) for target in it["targets"]]
    return [urlsplit(f"//{it}") for it in named]


def _hurried(rules):
    return re.sub(r"for: \d+m", "for: 1s", rules).replace("[10m]", "[4s]").replace("> 300", "> 2")
