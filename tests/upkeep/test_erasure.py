import threading

import psycopg
import pytest
from sqlalchemy import event

from grader.errors import GraderError
from grader.store import Origin, Role, tables
from grader.store.counting import Terms
from grader.store.courses import Extension
from grader.store.members import Enrolment
from grader.upkeep import compaction, erasure
from grader.verdict import Grade, Status, Verdict
from tests.postgres import shared_postgres
from tests.store.examples import PASS, due, grade_next, rows, submit
from tests.upkeep.filled import dump, fill

NAME = "student-to-forget"


def leave_traces(store, name):
    for number in range(20):
        submit(store, f"http://lms.test/{name}/{number}", student=name, files={name: name.encode() * 20 * number})
        grade_next(store, Grade(Verdict(status=Status.ACCEPTED, message=name, output=name * 99), name.encode()))
        store.replies.settle(*due(store), f"no route to {name}", final=True)


def stored_bytes(store, settings):
    """SQLite's file and log; or PostgreSQL's files for our tables, their indexes and their large values."""
    if store.database.is_sqlite:
        return b"".join(path.read_bytes() for path in settings.data_dir.glob("grader.db*") if path.is_file())
    with store.database.read() as connection:
        connection.exec_driver_sql("CHECKPOINT")
        files = "SELECT pg_read_binary_file(pg_relation_filepath(oid)) FROM pg_class WHERE oid >= 16384"
        return b"".join(connection.exec_driver_sql(f"{files} AND relkind IN ('r', 'i', 't')").scalars())


def test_no_byte_is_left_though_the_service_has_the_database_open(run, settings, store):
    if store.database.is_sqlite:  # as most builds have it
        event.listen(store.database.engine, "checkout", lambda raw, *_: raw.execute("PRAGMA secure_delete = OFF"))
    leave_traces(store, "student-who-stays")
    others = dump(store.database)
    leave_traces(store, NAME)
    submit(store, queue="essays", student=NAME, envelope=NAME)
    assert "Submissions: 21, of which 21" in run(settings, "erase", NAME, stdin="y\n").output
    assert dump(store.database) == others
    left = stored_bytes(store, settings)
    assert b"student-who-stays" in left
    assert NAME.encode() not in left


@pytest.mark.parametrize("answer", ["n\n", "\n", ""])
def test_without_a_yes_it_is_only_a_preview(run, settings, store, answer):
    submit(store, student="ada")
    result = run(settings, "erase", "ada", stdin=answer)
    assert (result.exit_code, "Submissions: 1" in result.output, len(rows(store, tables.submissions))) == (1, True, 1)


def test_an_account_goes_with_its_tokens_and_proposals(run, settings, store):
    fill(store)
    assert "will be removed" in run(settings, "erase", "ада", "--yes").output
    after = dump(store.database)
    assert "ада" not in str(after)
    assert (after["tokens"], len(after["proposals"]), len(after["submissions"])) == ([], 1, 6)


def test_two_people_of_one_name_are_told_apart(run, settings, store):
    store.accounts.add("ada", Role.STUDENT, None)
    submit(store, student="ada", origin=Origin.WEB, account="ada")
    submit(store, student="ada")
    with pytest.raises(GraderError, match="--source"):
        run(settings, "erase", "ada", "--yes")
    run(settings, "erase", "ada", "--yes", "--source", "lms")
    assert [row.origin for row in rows(store, tables.submissions)] == ["web"]
    assert store.accounts.get("ada")


@pytest.mark.parametrize("name", ["", "%", "ADA", "lms"])
def test_a_name_matches_exactly_and_only_a_student(run, settings, store, name):
    fill(store)
    submit(store, student="")
    with pytest.raises(GraderError, match=r"Nothing is stored|Name the student"):
        run(settings, "erase", name, "--yes")


def test_a_run_under_way_does_not_bring_the_student_back(run, settings, store):
    submit(store, "http://lms.test/1", student=NAME)
    claim = store.jobs.claim("worker", 60)
    run(settings, "erase", NAME, "--yes")
    assert not store.jobs.finish(claim, PASS)
    assert rows(store, tables.verdicts) == []


def test_a_reader_that_keeps_the_remains_alive_is_reported(run, settings, store, monkeypatch):
    monkeypatch.setattr(compaction, "PATIENCE_S", 2)
    leave_traces(store, NAME)
    with store.database.read() as reader:
        reader.exec_driver_sql("BEGIN")
        reader.exec_driver_sql("SELECT count(*) FROM files").all()
        erasure.erase(store.database, *erasure.find(store.database, NAME, None))
        with pytest.raises(GraderError, match="grader compact"):
            compaction.compact(store.database)
    run(settings, "compact")
    assert NAME.encode() not in stored_bytes(store, settings)


@pytest.fixture
def busy_server():
    """A transaction that has begun to write in another database of the same PostgreSQL server, as autovacuum does."""
    with psycopg.connect(shared_postgres().new_database()) as connection:
        connection.execute("CREATE TABLE other ()")
        yield connection


@pytest.mark.parametrize("database", ["postgresql"])
def test_erasing_waits_for_a_transaction_that_would_keep_the_remains(run, settings, store, busy_server):
    leave_traces(store, NAME)
    threading.Timer(1, busy_server.commit).start()
    assert "Erased." in run(settings, "erase", NAME, "--yes").output
    assert NAME.encode() not in stored_bytes(store, settings)


@pytest.mark.parametrize("database", ["postgresql"])
def test_a_transaction_that_outlasts_the_wait_is_reported(run, settings, store, busy_server, monkeypatch):
    monkeypatch.setattr(compaction, "PATIENCE_S", 2)
    leave_traces(store, NAME)
    with pytest.raises(GraderError, match=r"grader compact.*older transaction"):
        run(settings, "erase", NAME, "--yes")
    busy_server.commit()
    run(settings, "compact")
    assert NAME.encode() not in stored_bytes(store, settings)


def test_a_member_who_never_submitted_is_erased_and_their_namesake_on_another_platform_stays(run, settings, store):
    course = store.courses.add("Robots")
    assignment = store.courses.add_assignment(course.id, "ride_1m", Terms(due_at=1000))
    gone, kept = (store.people.ensure(realm, "5", email=f"{realm}@school.test") for realm in ("lti:one", "lti:two"))
    store.members.put(course.id, [Enrolment(gone.id), Enrolment(kept.id)])
    store.courses.extend(Extension(assignment_id=assignment.id, person_id=gone.id, due_at=2000, reason=NAME))
    with pytest.raises(GraderError, match="--source 'lti:one' or --source 'lti:two'"):
        run(settings, "erase", "5", "--yes", "--source", "lms")
    assert "Courses:     1" in run(settings, "erase", "5", "--yes", "--source", "lti:one").output
    left = stored_bytes(store, settings)
    assert [text.encode() in left for text in (gone.email, NAME, kept.email)] == [False, False, True]


def test_an_erased_assistants_name_leaves_the_grades_that_they_set(run, settings, store):
    store.accounts.add(NAME, Role.STUDENT, None)
    overridden = submit(store, student="ada", verdict=PASS.verdict)
    store.overrides.add(overridden.id, 0.5, False, NAME, "Too slow.")
    run(settings, "erase", NAME, "--yes")
    assert (NAME in str(dump(store.database)), store.submissions.verdict(overridden.id).score) == (False, 0.5)
