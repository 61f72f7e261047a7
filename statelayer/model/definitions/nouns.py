"""What one definition of each kind is called."""

from statelayer.model.parameters import Kind

NOUNS: dict[Kind, str] = {
    "subscriptions": "subscription",
    "workflows": "workflow",
    "agents": "agent",
    "policies": "policy",
    "schedules": "schedule",
    "indexes": "index",
    "roles": "role",
}
