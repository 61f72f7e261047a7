"""Does with the manifests of deploy/kubernetes what a kubelet would, with processes on loopback for containers."""

import re
import subprocess
from functools import cache

import httpx
from ruamel.yaml import YAML

from tests.rig.needs import need_program
from tests.rig.postgres import free_port
from tests.rig.processes import ROOT, Processes, eventually, is_listening


@cache
def manifests():
    command = [need_program("kustomize"), "build", ROOT / "deploy/kubernetes"]
    return list(YAML(typ="safe").load_all(subprocess.run(command, check=True, capture_output=True, text=True).stdout))


def manifest(kind, name):
    [found] = [it for it in manifests() if (it["kind"], it["metadata"]["name"]) == (kind, name)]
    return found


def environment_of(container, secrets):
    """Returns the container's variables. A secret that is missing raises `KeyError`, unless it is optional."""
    variables = {}
    for source in container.get("envFrom", []):
        if reference := source.get("configMapRef"):
            variables |= manifest("ConfigMap", reference["name"])["data"]
        elif (reference := source["secretRef"])["name"] in secrets or not reference.get("optional"):
            variables |= secrets[reference["name"]]
    for variable in container["env"]:
        reference = variable["valueFrom"]["secretKeyRef"]
        if reference["key"] in secrets[reference["name"]] or not reference.get("optional"):
            variables[variable["name"]] = secrets[reference["name"]][reference["key"]]
    return variables


class Pod:
    """One pod of a Deployment or a Job. `settings` stand for a user's edits of the ConfigMap."""

    def __init__(self, workload, folder, secrets, settings):
        self.spec, self._secrets, self._settings = workload["spec"]["template"]["spec"], secrets, settings
        [self.container] = self.spec["containers"]
        self._ports = {it["containerPort"]: free_port() for it in self.container.get("ports", [])}
        self._processes = Processes("", folder)

    def url(self, port_name):
        [port] = [it["containerPort"] for it in self.container["ports"] if it["name"] == port_name]
        return f"http://127.0.0.1:{self._ports[port]}"

    def initialize(self):
        """Returns whether every init container succeeded."""
        return all(self._start(it).wait(120) == 0 for it in self.spec.get("initContainers", []))

    def start(self):
        """Returns once the startup and readiness probes pass."""
        self.process = self._start(self.container)
        eventually(lambda: self.passes("startupProbe") and self.passes("readinessProbe"))
        return self

    def passes(self, probe):
        if probe not in self.container:
            return True
        assert self.process.poll() is None, self._processes.log()
        if connection := self.container[probe].get("tcpSocket"):
            return is_listening(self.url(connection["port"]))
        request = self.container[probe]["httpGet"]
        try:
            # A kubelet sends the pod's address as the host, which a server does not take for its own machine.
            url, headers = self.url(request["port"]) + request["path"], {"Host": "pod.example"}
            return httpx.get(url, headers=headers, timeout=30, trust_env=False).is_success
        except httpx.ConnectError:
            return False

    @property
    def seconds_after_sigterm(self):
        """The part of the grace period that preStop leaves."""
        pause = self.container["lifecycle"]["preStop"]["sleep"]["seconds"] if "lifecycle" in self.container else 0
        return self.spec["terminationGracePeriodSeconds"] - pause

    def close(self):
        self._processes.close()

    def _start(self, container):
        variables = environment_of(container, self._secrets) | self._settings
        self._processes.env |= variables

        def localized(argument):
            argument = re.sub(r"\$\((\w+)\)", lambda found: variables[found[1]], argument)
            argument = re.sub(r"(?<=port=)\d+", lambda found: str(self._ports[int(found[0])]), argument)
            return argument.replace("0.0.0.0", "127.0.0.1")

        return self._processes.start(*map(localized, container["args"]))
