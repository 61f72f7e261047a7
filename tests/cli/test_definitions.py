import pytest

AGENT = "agents:\n  a: {kind: pull}\n"
SCHEDULE = "schedules:\n  s: {cron: '%s', period: '%%Y', path: '/ticks/all/{period}', value: 1}\n"
PRUNE = ("apply", "-", "--owner", "ours", "--prune")


def test_a_pruned_definition_is_shown_first_and_can_be_rolled_back(either_cli):
    either_cli(*PRUNE, stdin=AGENT + SCHEDULE % "@yearly")
    assert either_cli(*PRUNE, "--dry-run", stdin=AGENT).stdout.splitlines() == [
        "agents/a unchanged (version 1)",
        "schedules/s would be deleted (version 2)",
    ]
    assert "schedules/s deleted (version 2)" in either_cli(*PRUNE, stdin=AGENT).stdout
    assert "v2, delete" in either_cli("diff", "/$system/schedules/s").stdout
    assert "is its deletion" in either_cli("rollback", "schedules", "s", 2, status=3).stderr
    assert "has no version 9" in either_cli("rollback", "schedules", "s", 9, status=4).stderr
    assert either_cli("rollback", "schedule", "s", 1).stdout == "schedules/s is as it was in version 1 (version 3)\n"


@pytest.mark.parametrize("text", ["", "\n", "# nothing yet\n", "---\n", "null", "[]"])
def test_a_file_that_came_out_empty_prunes_nothing(cli, text):
    cli(*PRUNE, stdin=AGENT)
    cli(*PRUNE, stdin=text, status=1)
    cli("definitions", "show", "agent", "a")


@pytest.mark.parametrize("text", ["{}", "agents: {}", "agents:\n"])
def test_a_file_that_says_it_has_none_prunes_all(cli, text):
    cli(*PRUNE, stdin=AGENT)
    assert cli(*PRUNE, stdin=text).stdout == "agents/a deleted (version 2)\n"
    assert cli(*PRUNE, stdin=text).stdout == "Nothing to change.\n"


def test_prune_needs_an_owner_with_a_name(cli):
    assert "--prune needs --owner" in cli("apply", "-", "--prune", stdin=AGENT, status=2).stderr
    assert "--owner" in cli("apply", "-", "--prune", "--owner", "", stdin=AGENT, status=2).stderr


def test_ticks_lists_times_and_paths_or_says_that_there_are_none(either_cli):
    either_cli("apply", "-", stdin=SCHEDULE % "@yearly")
    [tick] = either_cli.json("ticks", "s", "--limit", 1)["items"]
    year = tick["at"][:4]
    assert tick["path"] == f"/ticks/all/{year}"
    assert either_cli("ticks", "s").stdout.startswith(f"{year}-01-01T00:00:00Z  /ticks/all/{year}\n")
    assert "(never_fires)" in either_cli("apply", "-", stdin=SCHEDULE % "0 0 30 2 *").stderr
    assert "will write nothing" in either_cli("ticks", "s").stdout
    either_cli("ticks", "other", status=4)
