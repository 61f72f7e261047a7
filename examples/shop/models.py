"""The shop's own tables, and the value of an order's fact."""

from uuid import UUID

from pydantic import BaseModel, PositiveInt
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column


class Base(DeclarativeBase):
    pass


class Seller(Base):
    __tablename__ = "sellers"

    id: Mapped[str] = mapped_column(primary_key=True)
    balance_cents: Mapped[int] = mapped_column(default=0)


class Order(Base):
    __tablename__ = "orders"

    id: Mapped[UUID] = mapped_column(primary_key=True)
    seller_id: Mapped[str]
    cents: Mapped[int]


class OrderPlaced(BaseModel):
    seller_id: str
    cents: PositiveInt
