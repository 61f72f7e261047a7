"""The kinds of workflow."""

from collections import Counter
from functools import cached_property
from typing import ClassVar, Literal

from pydantic import Field, field_validator

from statelayer.model.conditions import uses_previous
from statelayer.model.definitions.nodes import Node
from statelayer.model.definitions.spec import Seconds, TopSpec
from statelayer.model.values import dumps


class NodeWorkflow(TopSpec):
    shown_defaults: ClassVar = ("kind",)

    kind: Literal["nodes"] = "nodes"
    nodes: list[Node] = Field(min_length=1)

    @field_validator("nodes")
    @classmethod
    def _ids_differ(cls, nodes: list[Node]) -> list[Node]:
        [(id, count)] = Counter(node.id for node in nodes).most_common(1)
        if count > 1:
            raise ValueError(f"Two nodes have the id {id!r}. Rename one.")
        return nodes

    def mentions(self, root: str) -> bool:
        """Whether it may use that root, so that a run need not fetch what it will not use."""
        return root in self._text

    @cached_property
    def uses_previous(self) -> bool:
        """`changed` does, without naming it."""
        conditions = filter(None, (node.compiled_condition for node in self.nodes))
        return self.mentions("$previous") or any(map(uses_previous, conditions))

    @cached_property
    def _text(self) -> str:
        return dumps(self.to_dict())


class PythonWorkflow(TopSpec):
    kind: Literal["python"]


class TemporalWorkflow(TopSpec):
    """A worker finds the server in Temporal's own variables, such as `TEMPORAL_ADDRESS`, unless `address` is given."""

    works_outside: ClassVar = True

    kind: Literal["temporal"]
    workflow_type: str = Field(min_length=1)
    task_queue: str = Field(min_length=1)
    address: str | None = Field(None, pattern=r"^[A-Za-z0-9_.:\[\]-]+:[0-9]{1,5}$")
    namespace: str | None = None
    poll_seconds: Seconds = Field(30, gt=0)
    """The longest pause between two looks at a workflow that is still going."""


Workflow = NodeWorkflow | PythonWorkflow | TemporalWorkflow
