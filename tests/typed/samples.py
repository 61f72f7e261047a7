"""Models of each sort that a user may write, with an instance of each."""

import dataclasses
import enum
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from typing import Annotated, Generic, Literal, TypeVar
from uuid import UUID

import pydantic
from pydantic import AliasChoices, AliasPath, BaseModel, ConfigDict, Field, Json, RootModel, computed_field
from pydantic.alias_generators import to_camel

T = TypeVar("T")


class Currency(enum.Enum):
    EUR = "EUR"


@dataclasses.dataclass(frozen=True)
class Price:
    amount: Decimal
    currency: Currency = Currency.EUR


class Order(BaseModel):
    id: UUID
    price: Price
    at: datetime
    note: str | None = None


ORDER = Order(id=UUID(int=7), price=Price(Decimal("1.10")), at=datetime(2026, 1, 2, 3, 4, 5, 6, tzinfo=UTC))
ORDER_JSON = {
    "id": "00000000-0000-0000-0000-000000000007",
    "price": {"amount": "1.10", "currency": "EUR"},
    "at": "2026-01-02T03:04:05.000006Z",
    "note": None,
}


class Strict(Order):
    model_config = ConfigDict(strict=True, extra="forbid")


class Camel(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, extra="forbid")
    unit_count: int
    from_: str = Field(alias="from")


class WrittenAlias(BaseModel):
    model_config = ConfigDict(extra="forbid", serialize_by_alias=True)
    count: int = Field(0, serialization_alias="n")
    inner: Camel


class ReadAlias(BaseModel):
    model_config = ConfigDict(extra="forbid")
    count: int = Field(validation_alias=AliasPath("counts", 0))
    size: int = Field(validation_alias=AliasChoices("big", "large"), serialization_alias="large")


class Computed(BaseModel):
    model_config = ConfigDict(extra="forbid")
    net: int

    @computed_field
    def gross(self) -> int:
        return self.net * 2


@pydantic.dataclasses.dataclass(config=ConfigDict(extra="forbid", alias_generator=to_camel))
class Checked:
    due_on: date

    @computed_field
    def year(self) -> int:
        return self.due_on.year


@dataclasses.dataclass
class Plain:
    id: UUID
    at: datetime
    prices: tuple[Price, ...]


class Box(BaseModel, Generic[T]):
    item: T


class Numbers(BaseModel):
    big: int
    small: float
    decimals: list[Annotated[Decimal, Field(ge=-1)]]


class Epoch(BaseModel):
    at: Annotated[datetime, pydantic.PlainSerializer(lambda at: int(at.timestamp()), return_type=int)]
    document: Json[list[int]]


class Tree(BaseModel):
    type: Literal["tree"] = "tree"
    default: list["Tree"] = []


class Tag(BaseModel, frozen=True):
    name: str = Field(pattern=r"^\w+$")


class Tagged(BaseModel):
    tags: frozenset[Tag]
    labels: set[str] = {"a", "b", "c", "d", "e", "f"}
    since: datetime = datetime.now(UTC)


CAMEL = Camel(**{"unitCount": 2, "from": "Oslo"})
INSTANCES = [
    ORDER,
    Strict(**dict(ORDER)),
    CAMEL,
    WrittenAlias(count=3, inner=CAMEL),
    ReadAlias(counts=[1], big=2),
    Computed(net=2),
    Checked(dueOn=date(2026, 1, 2)),
    Plain(UUID(int=1), datetime.fromisoformat("2026-01-02T03:04:05"), (Price(Decimal("0.00")),)),
    Plain(UUID(int=1), datetime(2026, 1, 2, tzinfo=timezone(timedelta(hours=5, minutes=30))), ()),
    RootModel[list[Price]]([Price(Decimal(1))]),
    Box[Order](item=ORDER),
    Numbers(big=10**999, small=1e-7, decimals=["1E+3", "1E-8", "-0.50", "0." + "1" * 60]),
    Epoch(at=datetime(2026, 1, 2, tzinfo=UTC), document="[1]"),
    Tree(default=[Tree()]),
    Tagged(tags={Tag(name="é")}),
]
