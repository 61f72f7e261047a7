"""Each question took one answer that was meant for it, the run used that answer, and a race had one winner."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from faults.checker.history import Answer, History
from faults.checker.stored import Event, Stored

_IN_DOUBT = {"no_reply", "outcome_unknown"}
_CODES = {"ok", "stale_question", "unavailable", "not_sent", *_IN_DOUBT}


def each_question_took_one_answer(history: History, stored: Stored) -> Iterator[str]:
    taken = Counter(_question_of(event) for event in stored.answers)
    shown = {(question.run_id, question.id) for question in history.questions}
    for question in shown | taken.keys():
        if question not in shown or taken[question] != 1:
            yield f"question: {question} was {'shown' if question in shown else 'never shown'}, took {taken[question]}"
    asked = Counter((run_id, about) for run_id, _, about in {question[:3] for question in history.questions})
    for (run_id, about), count in asked.items():
        if count > 1:
            yield f"question: the run {run_id} asked about its {about} under {count} ids"


def each_answer_acted_as_its_sender_was_told(history: History, stored: Stored) -> Iterator[str]:
    taken: dict[int, list[Event]] = defaultdict(list)
    for event in stored.answers:
        taken[event.value["value"]].append(event)
    for answer in history.answers:
        yield from _held_to(answer, taken.pop(answer.id, []))
    for events in taken.values():
        yield f"invented: nobody sent {events}"


def _held_to(answer: Answer, events: list[Event]) -> Iterator[str]:
    codes = Counter(answer.codes)
    if codes.keys() - _CODES:
        yield f"reply: {answer}"
    if any(_question_of(event) != (answer.question.run_id, answer.question.id) for event in events):
        yield f"misdirected: {answer} went to {[_question_of(event) for event in events]}"
    if codes["ok"] and not events:
        yield f"lost: {answer}"
    if events and not codes.keys() & {"ok", *_IN_DOUBT}:
        yield f"refused: yet it is there: {answer}"
    # With a key, every repeat of an answer that was taken is acknowledged. Without one, every repeat is stale.
    is_told_wrongly = events and codes["stale_question"] if answer.has_key else codes["ok"] > 1
    if len(events) > 1 or is_told_wrongly:
        yield f"repeat: {answer} was taken {len(events)} times"


def each_run_used_the_answers_that_were_taken(history: History, stored: Stored) -> Iterator[str]:
    """The handler writes each answer that it was given, under the subject of its question."""
    taken = {(*_question_of(event), event.value["value"]) for event in stored.answers}
    answers = {answer.id: answer for answer in history.answers}
    for event in _written_by_escrows(stored):
        if "answer" in event.value:
            answer, about = answers.get(event.value["answer"]), event.path.rpartition("/")[2]
            if answer and (answer.question.run_id, answer.question.about) != (event.run_id, about):
                yield f"misdirected: {event} used {answer}"
            elif not answer or (event.run_id, answer.question.id, answer.id) not in taken:
                yield f"answer: {event} used an answer that its question did not take"


def each_race_had_one_winner(history: History, stored: Stored) -> Iterator[str]:
    """The handler names its winner in each prompt and each write, and it is replayed after each answer."""
    winners: dict[str | None, set[str]] = defaultdict(set)
    for question in history.questions:
        winners[question.run_id].add(question.winner)
    for event in _written_by_escrows(stored):
        winners[event.run_id].add(event.value["winner"])
    for run_id, names in winners.items():
        if len(names) > 1:
            yield f"race: the run {run_id} acted on {sorted(names)}"


def _question_of(answer: Event) -> tuple[str, str]:
    return answer.path.rpartition("/")[2], answer.value["questionId"]


def _written_by_escrows(stored: Stored) -> Iterator[Event]:
    return (it for it in stored.events if it.run_id and it.path.startswith("/escrows/") and "/requests/" in it.path)
