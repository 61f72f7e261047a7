"""What the Compose file builds, publishes, and tells each of its services."""

from pathlib import Path

from statelayer.settings import Settings, load_settings
from tests.deploy.compose import compose_config, environment_of, services
from tests.rig.processes import ROOT

MONITORING = ("--profile", "monitoring")
SHARED = ["public_url", "oidc_issuer", "oidc_audience", "oidc_client_id", "cors_origins", "lease_seconds"]
SHARED += [name for name in Settings.model_fields if name.startswith("max_")]
VARIABLES = [f"STATELAYER_{name.upper()}" for name in SHARED]


def test_one_service_builds_the_image_and_the_others_wait_for_it_and_never_pull_it(tmp_path):
    ours = {name: it for name, it in services(tmp_path).items() if it["image"] == "statelayer"}
    assert [name for name, it in ours.items() if "build" in it] == ["migrate"]
    assert [name for name, it in ours.items() if "migrate" in it["depends_on"]] == ["api", "worker"]
    assert {it["pull_policy"] for it in ours.values()} == {"never"}


def test_any_secret_reaches_the_workers_and_no_other_service(tmp_path):
    secrets = {"STATELAYER_SECRET_SHOP": "old new #1", "STATELAYER_SECRET_B_2": "x=y", "STATELAYER_SEAL_KEY": "k"}
    found = services(tmp_path, *MONITORING, STATELAYER_URL="sqlite:///mine.db", **secrets)
    assert [name for name, it in found.items() if secrets.keys() & environment_of(it)] == ["worker"]
    worker = environment_of(found["worker"])
    assert secrets.items() <= worker.items() and worker["STATELAYER_URL"].startswith("postgresql://")


def test_the_api_and_the_workers_get_the_same_addresses_and_limits(tmp_path):
    given = {name: f"value of {name}" for name in VARIABLES}
    found = services(tmp_path, **given)
    assert all(given.items() <= environment_of(found[name]).items() for name in ("api", "worker"))


def test_a_setting_that_is_missing_or_empty_keeps_its_default(tmp_path, monkeypatch):
    defaults = load_settings()
    for given in ({}, dict.fromkeys(VARIABLES, "")):
        for name, value in environment_of(services(tmp_path, **given)["api"]).items():
            monkeypatch.setenv(name, value)
        assert load_settings() == defaults


def test_it_does_not_start_without_a_password(tmp_path):
    refused = compose_config(tmp_path)
    assert refused.returncode != 0 and "put a POSTGRES_PASSWORD in .env" in refused.stderr


def test_prometheus_is_in_a_profile_with_its_files_and_no_metrics_port_is_published(tmp_path):
    assert "prometheus" not in services(tmp_path)
    found = services(tmp_path, *MONITORING)
    published = [(port["host_ip"], port["target"]) for it in found.values() for port in it.get("ports", [])]
    assert published == [("127.0.0.1", 8700), ("127.0.0.1", 9090)]
    mounts = {it["target"]: it["source"] for it in found["prometheus"]["volumes"] if it["type"] == "bind"}
    assert {target: ROOT / Path(source).relative_to(tmp_path) for target, source in mounts.items()} == {
        f"/etc/prometheus/{name}": ROOT / "deploy" / name for name in ("prometheus.yml", "alerts.yml")
    }
