"""The project uses PostgreSQL if PGDATABASE is set, and otherwise a file in the working directory."""

import os

INSTALLED_APPS = ["orders"]
ROOT_URLCONF = "orders.urls"
ALLOWED_HOSTS = ["127.0.0.1", "localhost"]
SECRET_KEY = os.environ.get("SECRET_KEY", "only for trying the example")
TEST_RUNNER = "statelayer.integrations.django.testing.TestRunner"

if name := os.environ.get("PGDATABASE"):
    login = {key: os.environ.get(f"PG{key}", "") for key in ("HOST", "PORT", "USER", "PASSWORD")}
    DATABASES = {"default": {"ENGINE": "django.db.backends.postgresql", "NAME": name, **login}}
else:
    # A transaction that reads before it writes would otherwise fail whenever a worker has written in between.
    options = {"transaction_mode": "IMMEDIATE"}
    DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "shop.sqlite3", "OPTIONS": options}}
