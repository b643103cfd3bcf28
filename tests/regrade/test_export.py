import csv
import io
import json
from datetime import UTC, datetime

import pytest
from sqlalchemy import delete, update

from grader.course import export
from grader.course.people import Invitation
from grader.errors import GraderError
from grader.store import Origin, Role, gradebook, tables
from grader.store.counting import Rule
from grader.store.regrades import Rerun
from grader.task.catalog import Catalog
from grader.verdict import Status, Verdict, fault
from tests.regrade.course import command
from tests.store.examples import FAIL, PASS, due, grade_next, submit
from tests.web.visitors import read_csv

NOON = datetime(2026, 3, 1, 12, tzinfo=UTC).timestamp()


def hand_in(store, student, score, minutes=0, **fields):
    status = Status.ACCEPTED if score == 1 else Status.FAILED_CHECK
    verdict = fault(score, "Broken.") if isinstance(score, Status) else Verdict(status=status, message="", score=score)
    return submit(store, student=student, submitted_at=NOON + 60 * minutes, verdict=verdict, **fields).receipt


def grades(store, attempt="best", task_points=1, **options):
    selection = export.select(store, Catalog(), **options)
    return list(gradebook.grades(store.database, selection, Rule(attempt), {"ride_1m": task_points}.get))


@pytest.mark.parametrize("batch", [2, 1000])
def test_best_or_last_before_a_cut_off_by_the_lms_clock_without_faults(store, batch, monkeypatch):
    monkeypatch.setattr(gradebook, "BATCH", batch)
    hand_in(store, "ada", 0.5, minutes=-1)  # it reached us first, though it was sent last
    best = hand_in(store, "ada", 0.7, minutes=-30, points=10)
    hand_in(store, "ada", 0.7, minutes=-20)
    hand_in(store, "ada", 1.0, minutes=0)
    hand_in(store, "ada", Status.TASK_ERROR, minutes=-0.5)
    hand_in(store, "bob", Status.GRADER_ERROR, minutes=-5)
    hand_in(store, "ada", 0.1, minutes=-9, task="round_trip", queue="other")
    submit(store, student="cy", submitted_at=NOON - 60)

    for before in ("2026-03-01T12:00", "2026-03-01 15:00+03:00", " 2026-03-01T12:00:00Z "):
        (line,) = grades(store, task="Ride1M", before=before)
        assert (line.receipt, line.score, line.points, line.max_points, line.attempts) == (best, 0.7, 7, 10, 3)
    assert [line.score for line in grades(store, "last", before="2026-03-01T12:00")] == [0.5, 0.1]
    assert [line.score for line in grades(store)] == [1, 0.1]
    assert [line.task for line in grades(store, queue="other")] == ["round_trip"]
    assert gradebook.ungraded(store.database, gradebook.Selection()) == 3


def test_namesakes_and_unnamed_students_are_never_merged(store, monkeypatch):
    monkeypatch.setattr(gradebook, "BATCH", 1)
    hand_in(store, "ada", 0.1)
    hand_in(store, "ada", 0.2, origin=Origin.WEB)
    hand_in(store, "ada", 0.3, origin=Origin.PULLED)
    hand_in(store, "", 0.4)
    hand_in(store, "", 0.5)
    found = [(line.student, line.source, line.score) for line in grades(store)]
    assert found == [("", "lms", 0.4), ("", "lms", 0.5), ("ada", "lms", 0.3), ("ada", "account", 0.2)]


def test_two_lmss_and_two_holders_of_an_account_name_are_different_people(store):
    hand_in(store, "42", 0.1, account="edx")
    hand_in(store, "42", 0.2, account="stepik")
    for score in (1, 0.3):
        store.accounts.add("ada", Role.STUDENT, None)
        hand_in(store, "ada", score, origin=Origin.WEB)
        if score == 1:
            store.accounts.remove("ada")
    found = [(line.student, line.source, line.score) for line in grades(store)]
    assert found == [("42", "lms", 0.1), ("42", "lms", 0.2), ("ada", "earlier_account", 1), ("ada", "account", 0.3)]


@pytest.mark.parametrize("dropped_by_the_first_release", [False, True])
def test_work_that_was_in_time_is_graded_though_a_late_resubmission_overtook_it(store, dropped_by_the_first_release):
    in_time, late = (submit(store, "http://lms.test/1", student="ada", submitted_at=NOON + each) for each in (-5, 5))
    selection = export.select(store, Catalog(), before="2026-03-01T12:00")
    assert grade_next(store, FAIL) == late.id
    assert (grades(store, before="2026-03-01T12:00"), gradebook.ungraded(store.database, selection)) == ([], 1)
    if dropped_by_the_first_release:
        with store.database.write() as connection:
            connection.execute(delete(tables.jobs))
            connection.execute(update(tables.replies).filter_by(submission_id=in_time.id).values(state="expected"))
        store.regrades.start("ride_1m", ["ride_1m"], Rerun.NEEDED, "teacher", "", "")
    assert grade_next(store, PASS) == in_time.id
    assert [(line.receipt, line.score) for line in grades(store, before="2026-03-01T12:00")] == [(in_time.receipt, 1)]
    assert [reply.submission_id for reply in due(store)] == [late.id]


def test_an_overridden_fault_is_worth_what_its_task_is(store):
    faulty = submit(store, student="ada", verdict=fault(Status.GRADER_ERROR, "Broken."))
    store.overrides.add(faulty.id, 1, True, "teacher", "It works on my machine.")
    assert [(line.points, line.max_points) for line in grades(store, task_points=5)] == [(5, 5)]
    (changed,) = gradebook.changes(store.database, gradebook.Selection(), {"ride_1m": 5}.get)
    assert (changed.points, changed.max_points) == (5, 5)


def test_the_last_attempt_is_still_the_last_after_a_clock_is_set_back(store):
    first = submit(store, student="ours", origin=Origin.WEB, verdict=PASS.verdict)
    with store.database.write() as connection:
        connection.execute(update(tables.submissions).values(submitted_at=tables.submissions.c.submitted_at + 3600))
    submit(store, student="ours", origin=Origin.WEB, verdict=FAIL.verdict)
    hand_in(store, "theirs", 1, url="http://lms.test/1")
    hand_in(store, "theirs", 0.5, minutes=-60, url="http://lms.test/1")
    assert [(line.student, line.score) for line in grades(store, "last")] == [("ours", 0), ("theirs", 0.5)]
    store.overrides.add(first.id, 0.9, True, "teacher", "Why not.")
    assert [line.last_attempt for line in gradebook.changes(store.database, gradebook.Selection(), {}.get)] == [False]


def test_a_slip_in_what_is_asked_for_is_a_message_and_not_an_empty_file(store):
    for options, reason in [
        ({"before": "01/03/2026"}, "not a time such as"),
        ({"before": "2026-03-01"}, "add a time"),
        ({"task": "ride_1k"}, "nearest is 'ride_1m'"),
        ({"queue": "defualt"}, "No submission came through"),
    ]:
        with pytest.raises(GraderError, match=reason):
            grades(store, **options)


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ("=1+1", "'=1+1"),
        (" @SUM(A1)", "' @SUM(A1)"),
        ("+79001234567", "'+79001234567"),
        ("-2", "'-2"),
        ("a;=1+1", "a;'=1+1"),
        ("a\t=1+1", "a\t'=1+1"),
        ("0042", "'0042"),
        ("12345678901234567890", "'12345678901234567890"),
        ("1234e5", "'1234e5"),
        ("42", "42"),
        ('Анна-Мария "O\'Neil", Jr.', 'Анна-Мария "O\'Neil", Jr.'),
    ],
)
def test_text_stays_text_in_a_spreadsheet_and_is_untouched_in_json(text, cell):
    table, listed = (b"".join(export.encode(Invitation, [Invitation(text, "")], each)) for each in export.Format)
    assert list(csv.reader(io.StringIO(table.decode("utf-8-sig"))))[1] == [cell, ""]
    assert json.loads(listed) == [{"name": text, "link": ""}]


@pytest.mark.parametrize("count", [0, 1, 2, 5])
def test_pieces_join_into_one_file(count, monkeypatch):
    monkeypatch.setattr(export, "LINES_A_PIECE", 2)
    lines = [Invitation(f"s{number}", "x") for number in range(count)]
    table, listed = (b"".join(export.encode(Invitation, lines, each)) for each in export.Format)
    assert read_csv(table) == json.loads(listed) == [{"name": line.name, "link": "x"} for line in lines]


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
def test_the_command_writes_csv_or_json_and_says_what_it_left_out(store, settings, tmp_path):
    receipt = hand_in(store, "Ада", 0.5, points=4)
    hand_in(store, "bob", Status.TASK_ERROR)
    done = command(settings, "export", "ride_1m", "--before", "2026-03-01T16:00+03:00")
    assert done.stdout.splitlines() == [
        "\ufeffstudent,source,task,status,score,points,max_points,submitted_at,receipt,attempts",
        f"Ада,lms,ride_1m,failed_check,0.5,2.0,4.0,2026-03-01T12:00:00Z,{receipt},1",
    ]
    assert "before 2026-03-01 13:00:00 UTC" in done.stderr
    assert "met a fault: 1." in done.stderr
    command(settings, "export", "-o", tmp_path / "grades.json")
    assert json.loads((tmp_path / "grades.json").read_bytes())[0]["points"] == 2
    assert "Cannot write" in command(settings, "export", "-o", tmp_path / "no" / "such.csv", status=2).stderr
