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
