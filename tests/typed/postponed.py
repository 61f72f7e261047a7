"""Steps' functions whose annotations are text, as `from __future__ import annotations` leaves them."""

from __future__ import annotations

from collections.abc import Awaitable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from tests.typed.samples import ORDER, Order

if TYPE_CHECKING:
    from tests.typed.samples import Price


async def with_unknown_parameter(price: Price | None = None) -> list[Order]:
    return [ORDER]


def awaitable() -> Awaitable[list[Order]]:
    return with_unknown_parameter()


def unknown_and_plain() -> Price | tuple[int, int]:
    return 1, 2


def unknown_and_model() -> Price:
    return ORDER.price


@dataclass
class Shop:
    @dataclass
    class Receipt:
        cents: int

    def receipt(self) -> Receipt:
        return self.Receipt(1)

    @classmethod
    def branches(cls) -> list[Self]:
        return [cls()]


def local_class():
    @dataclass
    class Local:
        cents: int

    def make() -> Local | None:
        return Local(1)

    return make, Local(1)
