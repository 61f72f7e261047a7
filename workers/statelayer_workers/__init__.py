"""Runs workflows, agents and schedules."""

from statelayer_workers.worker import Worker

__all__ = ["Worker"]
