"""People. Whatever means "one student" points at one row here: a realm, and an id in that realm."""

import unicodedata
from collections.abc import Sequence

from msgspec import Struct
from sqlalchemy import ColumnElement, Connection, bindparam, func, select, update

from grader.store.database import Database
from grader.store.tables import people

SITE = "site"
"""The realm of this site's own accounts, where a person's id is their account's name."""
LTI = "lti:"
"""Starts the realm of an LMS that speaks LTI. The platform's name follows."""
XQUEUE = "xqueue:"
"""Starts the realm of an LMS that speaks XQueue. Its account's name follows; pulled queues have none."""


class StoredPerson(Struct, frozen=True):
    """`label` is their id in the realm. It stays on show after an account is removed and its name is free again."""

    id: int
    realm: str
    label: str
    name: str
    email: str
    timezone: str
    """Empty unless they chose one."""


_PEOPLE = select(*people.c["id", "realm", "label", "name", "email", "timezone"])
_FIND = select(people.c.id).where(people.c.realm == bindparam("in_realm"), people.c.key == bindparam("known_as"))
_DESCRIBE = update(people).where(people.c.id == bindparam("person"))


def fold(name: str) -> str:
    """Equal for names that differ only in case, or in how their accents are composed."""
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", name).casefold())


def ensure(database: Database, connection: Connection, realm: str, key: str) -> int:
    """The number of the person with this id in this realm, who is added if need be."""
    wanted = {"in_realm": realm, "known_as": key}
    found: int | None = connection.scalar(_FIND, wanted)
    if found is not None:
        return found
    add = database.upsert(people).on_conflict_do_nothing().returning(people.c.id)
    added: int | None = connection.scalar(add, {"realm": realm, "key": key, "label": key})
    if added is None:  # another transaction has just added them
        added = connection.execute(_FIND, wanted).scalar_one()
    return added


def known_as(person_id: ColumnElement[int], student: ColumnElement[str]) -> ColumnElement[str]:
    """What staff know a student by: the id in `student` or, since LTI's ids tell nothing, their name there."""
    named = people.alias()
    name = select(named.c.name).where(named.c.id == person_id, named.c.realm.startswith(LTI), named.c.name != "")
    return func.coalesce(name.correlate_except(named).scalar_subquery(), student)


def describe(connection: Connection, person_id: int, name: str, email: str) -> None:
    """An empty name or email changes nothing."""
    if details := {column: value for column, value in {"name": name, "email": email}.items() if value}:
        connection.execute(_DESCRIBE, {"person": person_id, **details})


def release_names(connection: Connection, names: Sequence[str]) -> None:
    """Parts these account names from their holders, so that a later account of the same name is another person."""
    connection.execute(update(people).where(people.c.realm == SITE, people.c.key.in_(names)).values(key=None))


class People:
    """Finds and describes people. An account's person is added with the account, and an LMS's with their first work."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def ensure(self, realm: str, key: str, *, name: str = "", email: str = "") -> StoredPerson:
        """Gets or adds the person whose id in `realm` is exactly `key`. An empty name or email changes nothing."""
        with self._database.write() as connection:
            person_id = ensure(self._database, connection, realm, key)
            describe(connection, person_id, name, email)
            return StoredPerson(*connection.execute(_PEOPLE.where(people.c.id == person_id)).one())

    def get(self, person_id: int) -> StoredPerson | None:
        with self._database.read() as connection:
            row = connection.execute(_PEOPLE.where(people.c.id == person_id)).first()
        return None if row is None else StoredPerson(*row)

    def set_timezone(self, person_id: int, timezone: str) -> None:
        with self._database.write() as connection:
            connection.execute(update(people).where(people.c.id == person_id).values(timezone=timezone))
