"""Gives a Django project a state in the database that `DATABASES` names, which under test is the test database."""

from statelayer.integrations.django.databases import database_url
from statelayer.integrations.django.states import get_state, within

__all__ = ["database_url", "get_state", "within"]
