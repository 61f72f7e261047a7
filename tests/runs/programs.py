"""Random handlers, made of every way in which asyncio lets calls run side by side.

A program is a tree. Each node returns what it saw, such as the winner of a race, and commits that in a step. A replay
that sees anything else finds out when the step returns the earlier value.
"""

import asyncio
import itertools
from contextlib import suppress
from dataclasses import dataclass, field
from random import Random

from sqlalchemy import text

LEAVES = ("step", "step", "pay", "pay", "caught", "read", "sleep", "fact", "ask", "nap")
BRANCHES = ("sequence", "gather", "race", "as_completed", "group", "timeout", "wait_for", "timed_wait", "queue")
LONGEST = 0.03


def program(random, depth=3, ids=None):
    """Returns (kind, id, seconds, children)."""
    ids = ids or itertools.count()
    id, seconds = f"n{next(ids)}", random.uniform(0.2, 1) * LONGEST
    if depth == 0 or (id != "n0" and random.random() < 0.3):
        return random.choice(LEAVES), id, seconds, []
    return random.choice(BRANCHES), id, seconds, [program(random, depth - 1, ids) for _ in range(random.randint(2, 3))]


@dataclass
class World:
    """What lies outside one run. Steps take a new random time, and may fail or not, whenever they are called."""

    random: Random
    committed_steps: set = field(default_factory=set)
    payments: list = field(default_factory=list)
    violations: list = field(default_factory=list)

    async def act(self, name, may_fail=False):
        self.note_call(name)
        await asyncio.sleep(self.random.uniform(0, LONGEST))
        if may_fail and self.random.random() < 0.5:
            raise KeyError(self.random.randrange(1000))
        return self.random.randrange(1000)

    async def echo(self, name, value):
        self.note_call(name)
        return value

    def note_call(self, name):
        if name in self.committed_steps:
            self.violations.append(f"{name} was called again")


class Interpreter:
    def __init__(self, run, world):
        self.run, self.world, self.task = run, world, run.event.namespace

    async def evaluate(self, node):
        kind, id, seconds, children = node
        saw = await getattr(self, kind)(id, seconds, children)
        if children:
            self.run.write(f"{self.task}/saw/{id}", saw)
            committed = await self.run.step(f"{id} saw", self.world.echo, f"{id} saw", saw)
            if committed != saw:
                self.world.violations.append(f"{kind} {id} had committed {committed}, and now saw {saw}")
        return saw

    def start(self, children):
        return [asyncio.create_task(self.evaluate(child)) for child in children]

    async def step(self, id, *_):
        return await self.run.step(id, self.world.act, id)

    async def pay(self, id, *_):
        async def insert(connection, name):
            await connection.execute(
                text("INSERT INTO payments VALUES (:task, :name)"), {"task": self.task, "name": name}
            )
            return await self.world.act(name)

        try:
            return await self.run.transaction(name := f"{id} pay", insert, name)
        except asyncio.CancelledError:
            if name in self.world.payments and not self.run._journal.is_over:
                self.world.violations.append(f"{name} was cancelled although it had committed")
            raise

    async def caught(self, id, *_):
        try:
            return await self.run.step(id, self.world.act, id, may_fail=True)
        except KeyError as error:
            return ["failed", *error.args]

    async def read(self, *_):
        return (await self.run.read(f"{self.task}/clock")).version

    async def sleep(self, _, seconds, __):
        return await self.run.sleep(seconds)

    async def nap(self, _, seconds, __):
        return await asyncio.sleep(seconds, "napped")

    async def fact(self, id, *_):
        version = await self.read()
        target = f"{self.task}/clock" if len(id) % 2 else f"{self.task}/clock/**"
        return (await self.run.wait_for(target, after_version=version)).version

    async def ask(self, id, *_):
        if (answer := await self.run.ask(id))[0] != id:
            self.world.violations.append(f"{id} got the answer {answer}")
        return answer

    async def sequence(self, _, __, children):
        return [await self.evaluate(child) for child in children]

    async def gather(self, _, __, children):
        order = []

        async def noting(child):
            order.append([child[1], await self.evaluate(child)])

        await asyncio.gather(noting(children[0]), asyncio.gather(asyncio.gather(*map(noting, children[1:]))))
        return order

    async def race(self, _, __, children):
        tasks = self.start(children)
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            return [[index, task.result()] for index, task in enumerate(tasks) if task in done]
        finally:
            for task in tasks:
                task.cancel()

    async def as_completed(self, _, __, children):
        tasks = self.start(children)
        try:
            return [await next_done for next_done in asyncio.as_completed(tasks)]
        finally:
            for task in tasks:
                task.cancel()

    async def group(self, id, _, children):
        # In Python 3.11 a failed group leaves its task marked as cancelled, which breaks any timeout around it.
        return await asyncio.create_task(self.in_a_group(id, children))

    async def in_a_group(self, id, children):
        tasks = []
        with suppress(ExceptionGroup):
            async with asyncio.TaskGroup() as group:
                tasks += [group.create_task(self.evaluate(child)) for child in children]
                group.create_task(self.run.step(id, self.world.act, id, may_fail=True))
        return ["cancelled" if task.cancelled() else task.result() for task in tasks]

    async def timeout(self, id, seconds, children):
        found = []
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds * 2):
                found.append(await self.step(id))
                found.append(await self.sequence(id, seconds, children))
        return found

    async def wait_for(self, id, seconds, children):
        try:
            return await asyncio.wait_for(self.gather(id, seconds, children), seconds * 2)
        except TimeoutError:
            return "timed out"

    async def timed_wait(self, _, seconds, children):
        tasks = self.start(children)
        try:
            done, _ = await asyncio.wait(tasks, timeout=seconds)
            return [[task in done for task in tasks], await asyncio.gather(*tasks)]
        finally:
            for task in tasks:
                task.cancel()

    async def queue(self, _, __, children):
        waiting = list(children)

        async def take_from_the_queue():
            taken = []
            while waiting:
                taken.append([(child := waiting.pop(0))[1], await self.evaluate(child)])
            return taken

        return list(await asyncio.gather(take_from_the_queue(), take_from_the_queue()))
