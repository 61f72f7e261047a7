"""The user's table of balances always equals the sum of the facts, and each transaction is whole or absent."""

import re
from collections import Counter
from collections.abc import Iterator

from faults.checker.history import History, Transaction
from faults.checker.stored import Event, Stored

_CODES = {"ok", "rolled_back", "aborted", "deadlock", "not_sent", "no_reply", "outcome_unknown", "unavailable"}
_MONEY = re.compile(r"/accounts/\w+/(deposits/|payments/|hold-).+")


def each_balance_is_the_sum_of_its_facts(_: History, stored: Stored) -> Iterator[str]:
    sums: Counter[str] = Counter()
    for event in _money(stored):
        sums[event.namespace.removeprefix("/accounts/")] += event.value
    for account in sorted(sums.keys() | stored.balances.keys()):
        if stored.balances.get(account) != sums[account]:
            yield f"balance: {account} has {stored.balances.get(account)}, and its facts add up to {sums[account]}"


def each_sample_was_balanced(history: History, _: Stored) -> Iterator[str]:
    for number, sample in enumerate(history.samples, 1):
        for account, cents, sum_of_facts in sample:
            if cents != sum_of_facts:
                yield f"sample: in number {number}, {account} had {cents}, and its facts added up to {sum_of_facts}"


def each_transaction_ended_as_its_sender_was_told(history: History, stored: Stored) -> Iterator[str]:
    for transaction in history.transactions:
        if transaction.code not in _CODES:
            yield f"reply: {transaction}"
        yield from _held_to(transaction, stored)
    sent = {entry.path for transaction in history.transactions for entry in transaction.entries}
    for event in _money(stored):
        if not event.run_id and event.path not in sent:
            yield f"invented: nobody sent {event}"


def _held_to(transaction: Transaction, stored: Stored) -> Iterator[str]:
    found = [(it.path, it.value) for entry in transaction.entries for it in stored.by_path.get(entry.path, [])]
    kept = [(entry.path, entry.cents) for entry in transaction.entries if entry.fate == "kept"]
    if not found:
        if kept and transaction.outcome == "committed":
            yield f"lost: {transaction}"
    elif transaction.outcome == "rolled back" or dict(found).keys() - dict(kept).keys():
        yield f"rollback: {transaction} left {found}"
    elif found != kept:
        yield f"once: {transaction} wrote {found}"


def each_run_matched_the_bonus_that_it_committed(_: History, stored: Stored) -> Iterator[str]:
    """The first transaction draws an amount and returns it, and after a replay the second credits that result.

    `runs` checks that each of the two facts is there once. As the balances equal the facts, so is each credit.
    """
    for match in _money(stored):
        deposit, _slash, name = match.path.rpartition("/")
        bonuses = [it.value for it in stored.by_path.get(f"{deposit}/bonus", [])]
        if name == "match" and match.value not in bonuses:
            yield f"result: {match} follows the bonuses {bonuses}"


def _money(stored: Stored) -> Iterator[Event]:
    return (event for event in stored.events if _MONEY.fullmatch(event.path))
