"""Skills: folders with a `SKILL.md`. The model is shown their names and descriptions, and loads what it needs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pydantic_ai import Tool
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from statelayer import InvalidRequest
from statelayer.runtime.failures import RunFailure
from statelayer.text import decode_lines


class _Skill(NamedTuple):
    name: str
    description: str
    instructions: str
    folder: Path


class Skills:
    """The skills of one agent. Each of `folders` has a `SKILL.md` itself, or has subfolders that do."""

    def __init__(self, folders: Sequence[str]) -> None:
        self._skills: dict[str, _Skill] = {}
        for folder in map(Path, folders):
            files = [*folder.glob("SKILL.md"), *folder.glob("*/SKILL.md")]
            if not files:
                raise RunFailure("validation", "missing_skill", f"This worker has no SKILL.md in {folder}.")
            self._skills.update({skill.name: skill for skill in map(_read_skill, files)})

    @property
    def listing(self) -> str:
        """Returns the part of the agent's instructions that lists its skills."""
        lines = [f"- {name}: {skill.description}" for name, skill in sorted(self._skills.items())]
        return "\n".join(["Skills, whose instructions load_skill gives:", *lines]) if lines else ""

    @property
    def tools(self) -> list[Tool[Any]]:
        return [Tool(self._load, name="load_skill", metadata={"safe_to_repeat": True})] if self._skills else []

    def _load(self, name: str, file: str | None = None) -> str:
        """Gives a skill's instructions, or a file of its folder that they mention."""
        if name not in self._skills:
            raise InvalidRequest(f"There is no such skill. Use one of: {', '.join(sorted(self._skills))}.")
        skill = self._skills[name]
        if file is None:
            return skill.instructions
        if not (wanted := (skill.folder / file).resolve()).is_relative_to(skill.folder) or not wanted.is_file():
            raise InvalidRequest("The skill's folder has no such file.")
        return _read_text(wanted)


def _read_skill(file: Path) -> _Skill:
    try:
        front_matter, _, instructions = _read_text(file).lstrip().removeprefix("---").partition("\n---")
        fields = YAML(typ="base").load(front_matter)
    except (YAMLError, InvalidRequest):
        fields = None
    if not isinstance(fields, dict) or not isinstance(fields.get("description"), str):
        message = f"{file} must be UTF-8, and begin with a name and a description between --- lines."
        raise RunFailure("validation", "invalid_skill", message)
    description = " ".join(fields["description"].split())
    return _Skill(fields.get("name", file.parent.name), description, instructions.strip(), file.parent.resolve())


def _read_text(file: Path) -> str:
    with file.open("rb") as stream:
        return "".join(decode_lines(stream))
