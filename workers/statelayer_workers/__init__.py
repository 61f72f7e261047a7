"""Runs workflows, agents and schedules."""

from statelayer_workers.record_check import check_runs
from statelayer_workers.worker import Worker

__all__ = ["Worker", "check_runs"]
