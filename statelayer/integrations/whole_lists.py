"""Lists facts for a framework that has no way to say that some of them are archived."""

from typing import Any

from statelayer import Archived, Event, Page, State


async def whole_facts(state: State, pattern: str, **options: Any) -> Page[Event]:
    """Returns what `state.facts` does, but raises `Archived` if more could match in an archive."""
    page = await state.facts(pattern, **options)
    if not page.archived:
        return page
    if "*" not in (namespace := "/".join(pattern.split("/")[:3])) and "{" not in namespace:
        await state.read(namespace)  # Its refusal names the namespace, and the file to an admin.
    raise Archived(
        f"{pattern} could match in archived namespaces ({page.archived:,}). Restore them, or narrow the search.",
        archived=page.archived,
    )
