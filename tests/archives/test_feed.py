"""The feed and projections stop at an archived event, unless they are told to skip it."""

from statelayer import App, Write
from tests.archives.archiving import TASK, archive, refusal
from tests.rig.feeds import take, whole_feed
from tests.rig.working import working


async def write_around_an_archive(state, folder):
    await state.write("/tasks/A/paid", 1)
    await state.write_many([Write("/tasks/B/paid", 2), Write(f"{TASK}/paid", 3)])
    await state.write("/tasks/C/paid", 4)
    await archive(state, folder)


def values(events):
    return [event.value for event in events]


async def test_the_feed_stops_before_the_commit_and_goes_on_after_a_restore(state, folder):
    await write_around_an_archive(state, folder)
    page = await state.feed()
    assert values(page) == [1]
    error = await refusal(state.feed(cursor=page.next))
    assert error.namespace == TASK and "skipArchived" in error.detail
    await refusal(take(state.follow(), 2))
    await state.restore(TASK)
    assert sorted(values(await whole_feed(state, cursor=page.next))) == [2, 3, 4]


async def test_skipping_keeps_the_positions_and_another_pattern_need_not_skip(state, folder):
    await write_around_an_archive(state, folder)
    skipping = await state.feed(skip_archived=True)
    assert values(skipping) == [1, 2, 4] and skipping[-1].position == 4
    assert await take(state.follow(skip_archived=True), 3) == skipping
    assert values(await whole_feed(state, "/tasks/C/**")) == [4]


def projecting(seen, **options):
    app = App()

    async def reset(connection):
        seen.clear()

    @app.projection("seen", "/tasks/*/paid", reset=reset, **options)
    async def see(connection, events):
        seen.extend(values(events))

    return app


async def test_a_projection_finds_the_archive_before_it_empties_its_tables(state, folder):
    seen = []
    async with working(state, projecting(seen)) as scratch:
        await state.write(f"{TASK}/paid", 1)
        await scratch.run_until_idle()
        assert [it.archived for it in await archive(state, folder)] == [True]
        await state.write("/tasks/U/paid", 2)
        await scratch.run_until_idle()
        await state.reset_projection("seen")
        await scratch.run_until_idle()
        [projection] = await state.projections()
        assert seen == [1, 2] and projection.error.code == "archived" and "skip_archived" in projection.error.message
        await state.restore(TASK)
        seen.append("stale")
        await scratch.advance(60)
    assert seen == [1, 2] and (await state.projections())[0].error is None


async def test_a_new_version_that_skips_archives_is_built_from_the_rest(state, folder):
    await write_around_an_archive(state, folder)
    seen = ["stale"]
    async with working(state, projecting(seen)):
        pass
    assert seen == ["stale"]
    async with working(state, projecting(seen, version=2, skip_archived=True)):
        pass
    assert seen == [1, 2, 4]
