"""A shop on FastAPI and SQLAlchemy, whose orders and balances share transactions with its facts.

From the folder above `examples`:

    export DATABASE_URL=sqlite+aiosqlite:///shop.db
    alembic -c examples/shop/alembic.ini upgrade head
    statelayer worker --url $DATABASE_URL --app examples.shop.settlement:app &
    uvicorn examples.shop.api:api
"""
