"""The people who answer the questions of runs. They race each other, answer late, and repeat their requests."""

import asyncio
import random
from collections.abc import Callable
from typing import Any

from faults.checker.history import Answer, History, Question
from faults.http import TRANSIENT, Reply, call_once

_OPEN_QUESTIONS = "/v1/runs?subscriptionId=escrow&status=needs_input"


class People:
    """Answers every question that the API shows. Each answer's value is its id."""

    def __init__(self, ports: list[int], seed: int, history: History, new_id: Callable[[], int]) -> None:
        self._ports, self._history, self._new_id = ports, history, new_id
        self._random = random.Random(f"{seed}/people")
        self._first_answers: dict[str, Answer] = {}

    async def answer_questions(self) -> None:
        """Goes on until it is cancelled."""
        async with asyncio.TaskGroup() as tasks:
            while True:
                reply = await self._call("GET", _OPEN_QUESTIONS)
                for run in reply.body["items"] if reply.code == "ok" else ():
                    question = Question(run["id"], run["questionId"], run["prompt"]["about"], run["prompt"]["winner"])
                    if question not in self._history.questions:
                        self._history.questions.add(question)
                        tasks.create_task((self._accept if question.about == "acceptance" else self._release)(question))
                await asyncio.sleep(0.2)

    async def _accept(self, question: Question) -> None:
        """Answers a run's first question, often in a race with a second person.

        One answer in five names no question, so that only its key keeps a repeat from answering the next one. It has
        no rival, because it would rightly go to the next question if it lost the race.
        """
        is_named = self._random.random() < 0.8
        answers = [self._new_answer(question, is_named)]
        if is_named and self._random.random() < 0.5:
            answers.append(self._new_answer(question))
        self._first_answers[question.run_id] = answers[0]
        await asyncio.gather(*map(self._send, answers))

    async def _release(self, question: Question) -> None:
        """Answers a run's second question twice over, in a race with a repeated and a late answer to its first."""
        strays = []
        if first := self._first_answers.get(question.run_id):
            strays = [self._send(first), self._send(self._new_answer(first.question))]
        await asyncio.gather(*strays, self._send_twice(self._new_answer(question)))

    def _new_answer(self, question: Question, is_named: bool = True) -> Answer:
        answer = Answer(self._new_id(), question, is_named, has_key=not is_named or self._random.random() < 0.5)
        self._history.answers.append(answer)
        return answer

    async def _send_twice(self, answer: Answer) -> None:
        await asyncio.sleep(self._random.uniform(0, 0.05))
        await self._send(answer)
        await self._send(answer)

    async def _send(self, answer: Answer) -> None:
        """Sends the same request until it is taken or refused. A try counts as unanswered until its reply comes."""
        body: dict[str, Any] = {"value": answer.id}
        if answer.is_named:
            body["questionId"] = answer.question.id
        if answer.has_key:
            body["idempotencyKey"] = str(answer.id)
        while True:
            place = len(answer.codes)
            answer.codes.append("no_reply")
            answer.codes[place] = (await self._call("POST", f"/v1/runs/{answer.question.run_id}/resume", body)).code
            if answer.codes[place] not in TRANSIENT:
                return
            await asyncio.sleep(0.2)

    async def _call(self, method: str, target: str, body: object = None) -> Reply:
        return await call_once(self._random.choice(self._ports), method, target, body)
