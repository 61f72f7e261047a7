"""What nobody may do, admins and workflows included. Each is checked as the write commits."""

from typing import Any

_WRITTEN_ONCE = "$previous exists false"


def _object(**fields: Any) -> dict[str, Any]:
    return {"type": "object", "properties": fields, "required": list(fields)}


POLICIES: dict[str, dict[str, Any]] = {
    "buyers-make-requests": {
        "pattern": "/tasks/*/requests/*",
        "writers": ["buyer:*", "platform:*"],
        "schema": _object(
            status={"type": "string"}, goods={"type": "array", "items": {"type": "string"}, "minItems": 1}
        ),
    },
    "sellers-deliver": {
        "pattern": "/tasks/*/deliveries/*",
        "writers": ["agent:*", "seller:*"],
        "schema": _object(codes={"type": "object"}),
    },
    "no-seller-accepts": {
        "pattern": "/tasks/*/deliveries/*/acceptance",
        "writers": ["workflow:accept", "buyer:*"],
    },
    "resolution-needs-a-dispute": {
        "pattern": "/tasks/{task}/disputes/{dispute}/resolution",
        "writers": ["platform:*", "authority:*"],
        "state_reads": {"dispute": "/tasks/{task}/disputes/{dispute}"},
        "condition": "$reads.dispute exists",
    },
    "settled-once": {
        "pattern": "/tasks/*/settlement",
        "writers": ["workflow:settle", "workflow:refund", "platform:*"],
        "condition": _WRITTEN_ONCE,
    },
    "escrow-leaves-held-once": {
        "pattern": "/tasks/*/escrow",
        "writers": ["workflow:settle", "workflow:refund", "platform:*"],
        "schema": _object(cents={"type": "integer", "minimum": 1}, currency={"type": "string"}),
        "condition": {
            "any": [
                [_WRITTEN_ONCE, "$event.value.status eq held"],
                [
                    "$previous.value.status eq held",
                    '$event.value.status in ["released", "refunded"]',
                    "$event.value.cents eq $previous.value.cents",
                    "$event.value.currency eq $previous.value.currency",
                ],
            ]
        },
    },
}
