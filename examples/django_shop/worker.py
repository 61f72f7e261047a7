"""Sets Django up for `statelayer worker --url sqlite:///shop.sqlite3 --app worker:app`."""

import os

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "settings")
django.setup()

from orders.workflows import app  # noqa: E402

__all__ = ["app"]
