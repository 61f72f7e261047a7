"""A task's batches, steps and decisions."""

from dataclasses import dataclass

from statelayer.model.replies import Reply, Trajectory
from statelayer_api.callers import Acting
from statelayer_api.fields import NO_FIELDS, NoFields
from statelayer_api.routing import strict_router

router = strict_router("Tasks")


@dataclass
class Reconciled(Reply):
    step_ids: list[str]


@router.get("/tasks/{id}/trajectory")
async def trajectory(state: Acting, id: str) -> Trajectory:
    """The task's batches and steps, in order of first write."""
    return await state.trajectory(id)


@router.post("/tasks/{id}/reconcile")
async def reconcile(state: Acting, id: str, body: NoFields = NO_FIELDS) -> Reconciled:
    """Marks each step that is still `running` as failed and interrupted."""
    return Reconciled(await state.reconcile_interrupted(id))
