import pytest

import statelayer


@pytest.fixture
def app():
    return statelayer.App()


@pytest.fixture
def on_go(app):
    """Makes a function the workflow `w`, fired by `/tasks/{task}/go`. Keywords are the subscription's."""

    def register(**subscription):
        app.subscribe("s", "/tasks/{task}/go", workflow="w", **subscription)
        return app.workflow("w")

    return register


@pytest.fixture
def balance(sql):
    """Creates the user's table, and returns a function that reads its one balance."""
    sql("CREATE TABLE balances (id text PRIMARY KEY, cents integer NOT NULL CHECK (cents >= 0))")
    sql("INSERT INTO balances VALUES ('S', 0)")
    return lambda: sql("SELECT cents FROM balances WHERE id = 'S'")[0][0]
