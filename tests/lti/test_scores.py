"""Grades on their way to stand-ins for Moodle's and Canvas's gradebooks."""

import threading
import time

import httpx2
import pytest
from msgspec.structs import replace

from grader.app import running
from grader.lti import calls
from grader.lti.errors import PlatformError
from grader.store import tables
from grader.store.counting import Terms
from grader.store.courses import Extension, NewAssignment
from tests.lti.platforms import ABSENT, AGS, INSTRUCTOR, LEARNER, NRPS, TEST_USER, answer, seconds
from tests.lti.visitors import form_of, hand_in, settled
from tests.postgres import DATABASES
from tests.processes import eventually
from tests.store.examples import rows
from tests.web.visitors import words


def override(store, submission_id, score):
    store.overrides.add(submission_id, score, False, "teacher", "A test")


def class_of(store, lms, browser, size):
    numbers = [hand_in(store, browser, browser.launch(lms.link(str(each))), "right") for each in range(size)]
    assert not settled(store)
    return numbers


@pytest.mark.parametrize("database", DATABASES)
def test_moodle_ends_with_the_grade_that_counts_however_fast_it_changes(moodle, user, store):
    page = user.launch(moodle.link())
    hand_in(store, user, page, "part")
    best = hand_in(store, user, page, "right")
    hand_in(store, user, page, "wrong")
    assert (settled(store), moodle.grades) == ([], {("12", "5"): 1})
    # As Moodle answers a grade that comes within the second of the last.
    moodle.troubles = [answer("", 409, "Refusing score with an earlier timestamp")]
    override(store, best, 0)
    assert (settled(store), moodle.grades) == ([], {("12", "5"): 0.7})
    assert any("409 Refusing score" in (row.error or "") for row in rows(store, tables.deliveries))
    assert moodle.requests.count("token") == 1


def test_a_late_penalty_and_an_extension_reach_the_gradebook(canvas, user, store):
    hand_in(store, user, user.launch(canvas.link()), "right")
    (course,) = store.courses.all()
    terms = Terms(points=100, due_at=time.time() - 3600, late_per_day=0.25)
    store.courses.set_assignments(course.id, [NewAssignment("ride_1m", "ride_1m", terms)])
    assert (settled(store), canvas.grades) == ([], {("12", "5"): 0.75})
    (assignment,), (person,) = store.courses.assignments(course.id), rows(store, tables.people)
    store.courses.extend(Extension(assignment_id=assignment.id, person_id=person.id, due_at=time.time() + 60))
    assert (settled(store), canvas.grades) == ([], {("12", "5"): 1})


def test_canvas_spends_no_attempt_on_an_override_and_keeps_a_teachers_own_grade(canvas, user, store):
    canvas.most_attempts = 1
    (number,) = class_of(store, canvas, user, 1)
    override(store, number, 0)
    assert (settled(store), canvas.grades) == ([], {("12", "0"): 0})
    first, second = canvas.scores
    assert first["submission"] == second["submission"] == {"submittedAt": second[canvas.flags]["submitted_at"]}
    assert seconds(first["submission"]["submittedAt"]) == pytest.approx(
        rows(store, tables.submissions)[0].submitted_at, abs=0.01
    )
    canvas.by_teacher.add(("12", "0"))
    override(store, number, 0.5)
    assert (settled(store), canvas.grades) == ([], {("12", "0"): 0})


def test_nothing_is_sent_for_a_fault_for_staff_or_without_a_column(canvas, user, store):
    page = user.launch(canvas.link())
    hand_in(store, user, page, "part")
    hand_in(store, user, page, "lose")
    for name, roles in {"teacher": [INSTRUCTOR, LEARNER], "tester": [LEARNER, TEST_USER], "nobody": []}.items():
        hand_in(store, user, user.launch(canvas.link(name, roles)), "right")
    assert "no grade will be sent" not in words(page)
    for endpoint in ({"scope": canvas.granted}, {"scope": [], "lineitem": canvas.line_item("13")}):
        page = user.launch(canvas.link(link="13", **{AGS: endpoint}))
        assert "no grade will be sent" in words(page)
    hand_in(store, user, page, "right")
    assert (settled(store), len(canvas.scores), canvas.grades) == ([], 1, {("12", "5"): 0.7})
    # Once the link has a column, the student's next launch brings the grade along.
    user.launch(canvas.link(link="13"))
    assert (settled(store), canvas.grades["13", "5"]) == ([], 1)


def test_a_refused_grade_is_parked_with_its_reason_until_a_launch_or_the_teacher_resends_it(moodle, new_user, store):
    student, teacher = new_user(), new_user()
    moodle.unenrolled = {"1", "2"}
    for name in "123":
        hand_in(store, student, student.launch(moodle.link(name)), "right")
    parked = settled(store)
    assert (moodle.grades, [each.attempts for each in parked]) == ({("12", "3"): 1}, [1, 1])
    assert "HTTP 400 Incorrect score received" in parked[0].last_error
    moodle.unenrolled = set()
    student.launch(moodle.link("1"))
    assert (len(settled(store)), len(moodle.grades)) == (1, 2)

    teacher.launch(moodle.link("9", [INSTRUCTOR], **{NRPS: ABSENT}))
    address = f"/courses/{store.courses.all()[0].id}/lms"
    assert "User 2" in teacher.read(address) and "Incorrect score received" in teacher.read(address)
    assert student.get(address).is_client_error
    teacher.post(*form_of(teacher.get(address), "/lms"))
    assert (settled(store), len(moodle.grades)) == ([], 3)


def test_a_lost_token_is_renewed_and_an_outage_is_ridden_out(canvas, user, store):
    (number,) = class_of(store, canvas, user, 1)
    canvas.tokens.clear()
    override(store, number, 0.5)
    assert (settled(store), canvas.grades["12", "0"], canvas.requests.count("token")) == ([], 0.5, 2)
    assert [row.error for row in rows(store, tables.deliveries)] == [None, None]

    canvas.troubles = [answer("<h1>Locked</h1>", 500)]
    override(store, number, 0.25)
    assert (settled(store), canvas.grades["12", "0"]) == ([], 0.25)

    canvas.tokens.clear()
    canvas.on_token = lambda *_: answer("<!doctype html>", 404)
    override(store, number, 0.1)
    (waiting,) = eventually(lambda: [each for each in store.replies.undelivered() if each.attempts])
    assert waiting.state == "due" and "can fetch our /lti/jwks" in waiting.last_error
    del canvas.on_token
    assert (settled(store), canvas.grades["12", "0"]) == ([], 0.1)


@pytest.mark.parametrize("database", DATABASES)
def test_two_servers_send_one_at_a_time_and_both_heed_a_request_to_wait(canvas, user, store, settings):
    numbers = class_of(store, canvas, user, 4)
    canvas.pause_s, canvas.troubles = 0.05, [answer({}, 429, **{"Retry-After": "1"})]
    with running(settings, None):
        began = time.time()
        for number in numbers:
            override(store, number, 0.5)
        assert (settled(store), set(canvas.grades.values()), canvas.most_at_once) == ([], {0.5}, 1)
    assert min(seconds(score["timestamp"]) for score in canvas.scores[4:]) > began + 0.99


@pytest.mark.parametrize(
    ("status", "headers", "wait_s"),
    [
        (429, {}, calls.THROTTLED_S),
        (403, {"X-Rate-Limit-Remaining": "0.0"}, calls.THROTTLED_S),
        (403, {"X-Rate-Limit-Remaining": "650.1"}, 0),
        (503, {"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}, calls.LONGEST_WAIT_S),
        (503, {"Retry-After": "soon"}, 0),
    ],
)
def test_how_long_a_refusal_makes_us_wait(status, headers, wait_s):
    with pytest.raises(PlatformError) as refusal:
        calls.check(httpx2.Response(status, headers=headers), "the grade")
    assert (refusal.value.wait_s, refusal.value.final) == (wait_s, False)


def test_each_tab_hands_in_to_its_own_link_and_a_link_with_a_new_task_forgets_the_old(canvas, user, store):
    first, second = user.launch(canvas.link(link="1")), user.launch(canvas.link(link="2"))
    number = hand_in(store, user, first, "part")
    hand_in(store, user, second, "right")
    assert (settled(store), canvas.grades) == ([], {("1", "5"): 0.7, ("2", "5"): 1})

    for task in ("lane_center", "no_move"):
        page = user.launch(canvas.link(link="1", task=task))
    hand_in(store, user, page, "wrong")
    override(store, number, 0.9)
    assert (settled(store), canvas.grades["1", "5"]) == ([], 0)
    names = [each.name for each in store.courses.assignments(store.courses.all()[0].id)]
    assert names == ["ride_1m", "ride_1m-2", "no_move"]


def test_a_new_grade_goes_before_a_backlog_of_changed_ones(canvas, user, store):
    numbers = class_of(store, canvas, user, 3)
    page, held, take = user.launch(canvas.link("waiting")), threading.Event(), canvas.on_scores
    canvas.on_scores = lambda *request: held.wait(25) and take(*request)
    for number in numbers:
        override(store, number, 0.5)
    eventually(lambda: canvas.requests.count("scores") == 4)
    hand_in(store, user, page, "right")
    held.set()
    assert not settled(store)
    assert [score["userId"] for score in canvas.scores[3:]] == ["0", "waiting", "1", "2"]


def test_an_lms_s_teacher_runs_a_final_round_and_its_lower_grade_reaches_the_gradebook(canvas, user, store, grading):
    canvas.most_attempts = 1
    class_of(store, canvas, user, 1)
    grade = grading.grade
    grading.grade = lambda job, cancel: grade(replace(job, files={"solution.py": b"part"}), cancel)
    page = user.launch(canvas.link("9", [INSTRUCTOR], **{NRPS: ABSENT}))
    assignment = f"/courses/{store.courses.all()[0].id}/assignments/{page.url.params['assignment']}"
    preview = user.send_form(f"{assignment}/final-round").raise_for_status().url.path
    eventually(lambda: "This is a preview" in user.read(preview))
    assert "User 0" in user.read(preview)
    assert canvas.grades == {("12", "0"): 1}
    user.send_form(f"{preview}/apply").raise_for_status()
    assert (settled(store), canvas.grades) == ([], {("12", "0"): 0.7})


def test_a_copy_of_a_course_starts_empty_even_once_the_first_is_removed(canvas, user, store):
    class_of(store, canvas, user, 1)
    store.courses.remove(store.courses.all()[0].id)
    user.launch(canvas.link("0", course="copy", link="13"))
    assert (settled(store), canvas.grades) == ([], {("12", "0"): 1})
    assert [row.assignment_id for row in rows(store, tables.submissions)] == [None]
