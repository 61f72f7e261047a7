"""The kinds of workflow."""

from collections import Counter
from functools import cached_property
from typing import ClassVar, Literal

from pydantic import Field, field_validator

from statelayer.model.definitions.nodes import Node
from statelayer.model.definitions.spec import TopSpec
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
    def _text(self) -> str:
        return dumps(self.to_dict())


class PythonWorkflow(TopSpec):
    kind: Literal["python"]


Workflow = NodeWorkflow | PythonWorkflow
