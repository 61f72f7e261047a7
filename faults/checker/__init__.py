"""Holds what the clients saw to what the tables hold. It imports nothing of statelayer.

Each violation starts with the name of the promise that it breaks.
"""

from faults.checker import answers, balances, crashes, order, runs, writes
from faults.checker.history import History
from faults.checker.stored import Stored

CHECKS = (
    writes.acknowledged_once_and_refused_never,
    writes.no_gap,
    writes.watchers_saw_everything,
    order.each_path_is_linearizable,
    order.writes_have_one_order,
    runs.definitions_apply_from_their_reply,
    runs.one_run_for_each_match,
    runs.each_run_wrote_once,
    answers.each_question_took_one_answer,
    answers.each_answer_acted_as_its_sender_was_told,
    answers.each_run_used_the_answers_that_were_taken,
    answers.each_race_had_one_winner,
    balances.each_balance_is_the_sum_of_its_facts,
    balances.each_sample_was_balanced,
    balances.each_transaction_ended_as_its_sender_was_told,
    balances.each_run_matched_the_bonus_that_it_committed,
    crashes.each_poison_run_crashed,
    crashes.no_healthy_run_crashed,
)


def violations_in(history: History, stored: Stored) -> list[str]:
    return [violation for check in CHECKS for violation in check(history, stored)]
