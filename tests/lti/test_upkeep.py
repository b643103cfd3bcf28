"""LTI's data across servers, a backup, erasing and retention."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import update

from grader.app import running
from grader.store import tables
from grader.upkeep.retention import prune
from tests.lti.platforms import ABSENT, INSTRUCTOR, NRPS
from tests.lti.visitors import form_of, hand_in, settled
from tests.postgres import DATABASES, settings_for
from tests.store.examples import rows
from tests.upkeep.filled import dump


@pytest.mark.parametrize("database", DATABASES)
def test_first_launches_at_once_make_one_course_and_another_server_can_finish_them(moodle, new_user, store, settings):
    users = [new_user() for _ in range(6)]
    launches = [user.launch_form(moodle.link(str(number % 3))) for number, user in enumerate(users)]
    with running(settings.model_copy(update={"public_url": moodle.tool}), None) as other, ThreadPoolExecutor(6) as pool:
        servers = [moodle.tool, other.url.replace("127.0.0.1", "localhost")] * 3

        def finish(user, server, launch):
            return user.post(f"{server}/lti/launch", launch[1], follow_redirects=False).status_code

        assert list(pool.map(finish, users, servers, launches)) == [303] * 6
    counts = [len(rows(store, table)) for table in (tables.courses, tables.assignments, tables.people, tables.members)]
    assert counts == [1, 1, 3, 3]
    # Two sessions of one person take each other's forms, since a browser keeps only the later cookie.
    assert users[0].csrf() == users[3].csrf() != users[1].csrf()


def test_a_restored_site_has_the_same_keys_and_still_sends_grades(canvas, user, store, settings, run, tmp_path):
    number = hand_in(store, user, user.launch(canvas.link()), "right")
    assert not settled(store)
    run(settings, "backup", tmp_path / "saved")
    elsewhere = settings_for("sqlite", tmp_path / "restored")
    run(elsewhere, "restore", tmp_path / "saved")
    with running(elsewhere, None) as restored:
        assert user.get(f"{restored.url}/lti/jwks").json() == user.get("/lti/jwks").json()
        restored.store.overrides.add(number, 0.5, False, "teacher", "A test")
        assert (settled(restored.store), canvas.grades) == ([], {("12", "5"): 0.5})


@pytest.mark.parametrize("database", DATABASES)
def test_erasing_and_retention_leave_nothing_of_a_person(moodle, canvas, user, store, settings, run):
    def stored():
        return repr(dump(store.database))

    for lms, name in [(moodle, "Ada"), (canvas, "Bob")]:
        hand_in(store, user, user.launch(lms.link("same-id", name=name, email=f"{name}@lms.test")), "right")
    user.launch(canvas.link("9", [INSTRUCTOR], name="Cyd", **{NRPS: ABSENT}))
    receipt = rows(store, tables.submissions)[1].receipt
    user.send_form(f"/console/submissions/{receipt}/override", percent="50", reason="Half").raise_for_status()
    assert rows(store, tables.verdicts)[-1].author.split()[:3] == ["Cyd", "(LMS", "user"]
    assert (settled(store), canvas.grades) == ([], {("12", "same-id"): 0.5})
    form_of(user.launch(canvas.link("9", [INSTRUCTOR], pick=True)))

    run(settings, "erase", "same-id", "--source", "lti:moodle", "--yes")
    run(settings, "erase", "9", "--yes")
    assert ["'Ada" in stored(), "'Bob" in stored(), "'Cyd" in stored()] == [False, True, False]

    with store.database.write() as connection:
        for table in tables.metadata.sorted_tables:
            if times := {each: each - 40 * 86_400 for each in table.c if each.name.endswith("_at")}:
                connection.execute(update(table).values(times))
    prune(store.database, 30)
    assert "'Bob" not in stored() and "same-id" not in stored()
    kept = [name for name, found in dump(store.database).items() if found and name.startswith("lti_")]
    assert sorted(kept) == ["lti_contexts", "lti_keys", "lti_links", "lti_platforms", "lti_registrations"]
    assert canvas.grades == {("12", "same-id"): 0.5}
