"""Patterns: `*` is one segment, `{name}` is one captured segment, and a final `**` is zero or more."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from statelayer.errors import InvalidPattern
from statelayer.model.paths import MAX_BYTES, MAX_SEGMENTS, quoted, segment_fault, split

ANY = "*"
_PARAM = re.compile(r"\{([^\W\d][\w-]*)\}")


@dataclass(frozen=True)
class Pattern:
    """`segments` holds literals and `ANY`; `open` says that a `**` follows them."""

    text: str
    segments: tuple[str, ...]
    open: bool
    params: tuple[tuple[str, int], ...] = ()

    def matches(self, path: str) -> bool:
        return self._regex.fullmatch(path) is not None

    def captures(self, path: str) -> dict[str, str]:
        """The params of a path that matches."""
        segments = path.split("/") if self.params else []
        return {name: segments[index + 1] for name, index in self.params}

    def covers(self, namespace: str) -> bool:
        """Whether every path of the namespace matches, `$` paths aside."""
        return self.open and len(self.segments) <= 2 and self.matches(namespace)

    def reaches(self, namespace: str) -> bool:
        """Whether some path of the namespace could match."""
        mine = (*self.segments, ANY, ANY)
        return all(segments_overlap(mine[index], segment) for index, segment in enumerate(split(namespace)))

    @cached_property
    def literals(self) -> tuple[str, ...]:
        """The segments before the first wildcard."""
        return tuple(takewhile(ANY.__ne__, self.segments))

    @property
    def namespace(self) -> str | None:
        """The one namespace that it can match in, if there is only one."""
        return "/" + "/".join(self.literals[:2]) if len(self.literals) >= 2 else None

    @cached_property
    def _regex(self) -> re.Pattern[str]:
        one = r"/[^/$][^/]*"
        head = "".join(one if segment == ANY else "/" + re.escape(segment) for segment in self.segments)
        return re.compile(head + (f"(?:{one})*" if self.open else ""))


def parse_pattern(text: str) -> Pattern:
    if not isinstance(text, str):
        raise InvalidPattern(f"A pattern is text such as '/tasks/*/escrow', not {type(text).__name__}.")
    if len(text) > 4 * MAX_BYTES:
        raise InvalidPattern(f"A pattern has at most {MAX_BYTES:,} bytes.")
    written = split(text)
    is_open = written[-1] == "**"
    segments, params = [], {}
    for index, segment in enumerate(written[:-1] if is_open else written):
        if param := _PARAM.fullmatch(segment):
            if param[1] in params:
                raise InvalidPattern(f"The pattern {quoted(text)} captures {segment} twice. Rename one.")
            params[param[1]] = index
        elif segment != ANY and (fault := segment_fault(segment)):
            raise InvalidPattern(
                f"The pattern {quoted(text)} has {fault}. A wildcard is a whole segment: *, {{name}}, or a final **."
            )
        segments.append(ANY if param else segment)
    if len(segments) > MAX_SEGMENTS or (len(segments) < 2 and not is_open):
        raise InvalidPattern(f"The pattern {quoted(text)} needs 2 to {MAX_SEGMENTS} segments, or a final **.")
    spelling = "/" + "/".join(written)
    if len(spelling.encode()) > MAX_BYTES + len("/**"):
        raise InvalidPattern(f"A pattern has at most {MAX_BYTES:,} bytes.")
    return Pattern(spelling, tuple(segments), is_open, tuple(params.items()))


def segments_overlap(one: str, other: str) -> bool:
    return one == other or (one == ANY and other[0] != "$") or (other == ANY and one[0] != "$")
