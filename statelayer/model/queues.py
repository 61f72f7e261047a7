"""The queues in which runs wait to be claimed."""

from typing import NamedTuple

from statelayer.model.definitions.subscriptions import ActionKind

_BEGUN = "!"


class Queue(NamedTuple):
    """Identifies a queue: the runs of one subscription that need the same workflow or agent next.

    Workers claim runs by queue, so each takes only those whose code it has. `version` is None for runs that have not
    started that action yet, and will use its latest version.
    """

    subscription_id: str
    kind: ActionKind
    id: str
    version: int | None
    losses: int = 0
    """How often each of its runs has lost its worker. Such runs queue by themselves, so that they hold up no others."""
    unfit_code: tuple[str, ...] = ()
    """The versions of the handler that have failed to fit the records of its runs."""
    key_templates: str = ""
    """The `LimitKeys.templates` of its runs."""
    has_begun: bool = False
    """True if its runs go on with an attempt that has begun. No rate limit holds those up, so they queue apart."""

    def __str__(self) -> str:
        """The text keeps to four parts, because a process of release 0.1 fails on any queue that has more."""
        more = [str(self.losses), *self.unfit_code] if self.losses or self.unfit_code else []
        limits = f"@{self.key_templates}{_BEGUN * self.has_begun}" if self.key_templates or self.has_begun else ""
        kind = "+".join([self.kind + limits, *more])
        return f"{self.subscription_id}/{kind}/{self.id}/{self.version or ''}"

    @staticmethod
    def parse(text: str) -> "Queue":
        subscription_id, kind_and_more, id, version = text.split("/")
        kind_and_limits, *more = kind_and_more.split("+")
        kind, _, limits = kind_and_limits.partition("@")
        action_kind: ActionKind = "agents" if kind == "agents" else "workflows"
        losses, *unfit_code = more or ["0"]
        action = (action_kind, id, int(version or 0) or None)
        templates, has_begun = limits.removesuffix(_BEGUN), limits.endswith(_BEGUN)
        return Queue(subscription_id, *action, int(losses), tuple(unfit_code), templates, has_begun)


class Misfit(NamedTuple):
    """Says since when a run has been waiting for code that fits its record, and which versions have not."""

    since: int
    unfit_code: list[str]
