"""A grade that an instructor gives in place of the verdict's. The verdict stays in the history."""

from typing import Annotated

from msgspec import Meta, Struct

from grader.errors import GraderError
from grader.store import Store


class Override(Struct, frozen=True, forbid_unknown_fields=True):
    """Only instructors see the reason."""

    score: Annotated[float, Meta(ge=0, le=1)]
    passed: bool
    reason: Annotated[str, Meta(max_length=2000)]


def apply_override(store: Store, submission_id: int, override: Override, author: str) -> None:
    reason = override.reason.strip()
    if not reason:
        raise GraderError("An override needs a reason.")
    store.overrides.add(submission_id, override.score, override.passed, author, reason)
