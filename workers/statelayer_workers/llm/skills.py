"""Skills: folders with a `SKILL.md`. The model is shown their names and descriptions, and loads what it needs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic_ai import Tool
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from statelayer import InvalidRequest
from statelayer.runtime.failures import RunFailure


class Skills:
    """Each folder is a skill, or holds skills."""

    def __init__(self, folders: Sequence[str]) -> None:
        self._skills: dict[str, tuple[str, str, Path]] = {}
        for folder in map(Path, folders):
            files = [*folder.glob("SKILL.md"), *folder.glob("*/SKILL.md")]
            if not files:
                raise RunFailure("validation", "missing_skill", f"This worker has no SKILL.md in {folder}.")
            self._skills.update(map(_read, files))

    @property
    def listing(self) -> str:
        lines = [f"- {name}: {description}" for name, (description, _, _) in sorted(self._skills.items())]
        return "\n".join(["Skills, whose instructions load_skill gives:", *lines]) if lines else ""

    @property
    def tools(self) -> list[Tool[Any]]:
        return [Tool(self._load, name="load_skill", metadata={"safe_to_repeat": True})] if self._skills else []

    def _load(self, name: str, file: str | None = None) -> str:
        """Gives a skill's instructions, or a file of its folder that they mention."""
        if name not in self._skills:
            raise InvalidRequest(f"There is no such skill. Use one of: {', '.join(sorted(self._skills))}.")
        _, body, folder = self._skills[name]
        if file is None:
            return body
        if not (wanted := (folder / file).resolve()).is_relative_to(folder) or not wanted.is_file():
            raise InvalidRequest("The skill's folder has no such file.")
        return wanted.read_text(encoding="utf-8-sig")


def _read(file: Path) -> tuple[str, tuple[str, str, Path]]:
    try:
        front, _, body = file.read_text(encoding="utf-8-sig").lstrip().removeprefix("---").partition("\n---")
        fields = YAML(typ="base").load(front)
        return fields.get("name", file.parent.name), (
            " ".join(fields["description"].split()),
            body.strip(),
            file.parent.resolve(),
        )
    except (YAMLError, AttributeError, KeyError, UnicodeError):
        raise RunFailure(
            "validation",
            "invalid_skill",
            f"{file} must be UTF-8, and begin with a name and a description between --- lines.",
        ) from None
