"""The kinds of workflow."""

from collections import Counter
from typing import ClassVar, Literal

from pydantic import Field, field_validator

from statelayer.model.definitions.nodes import Node
from statelayer.model.definitions.spec import TopSpec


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


class PythonWorkflow(TopSpec):
    kind: Literal["python"]


Workflow = NodeWorkflow | PythonWorkflow
