"""The route that takes an order. Its row and its fact commit together, or neither does."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated
from uuid import UUID

from fastapi import Depends, FastAPI, HTTPException, Request
from fastapi.responses import JSONResponse
from sqlalchemy.ext.asyncio import AsyncSession, create_async_engine

import statelayer
from examples.shop.models import Order, OrderPlaced, Seller


@asynccontextmanager
async def lifespan(api: FastAPI) -> AsyncIterator[None]:
    url = os.environ["DATABASE_URL"]
    api.state.engine = create_async_engine(url)
    async with statelayer.connect(url) as api.state.statelayer:
        yield
    await api.state.engine.dispose()


api = FastAPI(lifespan=lifespan)


async def get_session(request: Request) -> AsyncIterator[AsyncSession]:
    async with AsyncSession(request.app.state.engine) as session:
        yield session


async def get_state(request: Request) -> statelayer.State:
    return request.app.state.statelayer


Session = Annotated[AsyncSession, Depends(get_session)]
State = Annotated[statelayer.State, Depends(get_state)]


@api.put("/orders/{order_id}", status_code=201)
async def place_order(order_id: UUID, placed: OrderPlaced, session: Session, state: State) -> None:
    async with session.begin():
        if await session.get(Seller, placed.seller_id) is None:
            raise HTTPException(404, "There is no such seller.")
        await state.within(session).write(f"/orders/{order_id}/placed", placed, expected_version=0)
        session.add(Order(id=order_id, seller_id=placed.seller_id, cents=placed.cents))


@api.exception_handler(statelayer.Conflict)
async def refuse(request: Request, error: statelayer.Conflict) -> JSONResponse:
    return JSONResponse({"code": error.code, "detail": error.detail}, status_code=409)
