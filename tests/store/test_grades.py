"""The one function that gives a grade, the table that keeps its answer, and the messages that follow a change."""

import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec.structs import replace

from grader.store import Channel, Origin, Role, Store, tables
from grader.store import courses as courses_module
from grader.store.counting import DAY_S, Attempt, Rule, Terms, count
from grader.store.courses import Extension, NewAssignment
from grader.store.grades import GradeAddress, NoAttemptsError
from grader.store.members import Enrolment
from grader.store.proposals import Outcome
from grader.store.regrades import Rerun
from grader.verdict import Status, Verdict, fault
from tests.store.examples import due, let_time_pass, rows, submit

DUE = 1_800_000_000
FAULT = fault(Status.GRADER_ERROR, "Broken.")


def scored(score):
    return Verdict(status=Status.ACCEPTED if score == 1 else Status.FAILED_CHECK, message="", score=score)


@pytest.mark.parametrize(
    ("made", "terms", "counted", "score", "progress"),
    [
        ([], {}, None, 0, "not_begun"),
        ([(0, 1)], {}, 0, 1, "passed"),
        ([(0.001, 1)], {}, 0, 0.9, "passed"),
        ([(DAY_S, 1)], {}, 0, 0.9, "passed"),
        ([(DAY_S + 1, 0.5)], {}, 0, 0.4, "trying"),
        ([(11 * DAY_S, 1)], {}, 0, 0, "passed"),
        ([(-9, 0.85), (2 * DAY_S, 1)], {}, 0, 0.85, "trying"),
        ([(-9, 0.5), (-8, 0.5), (-7, 0.1)], {}, 0, 0.5, "stuck"),
        ([(-9, 0.5)], {"attempts": 1}, 0, 0.5, "stuck"),
        ([(-9, 1), (-8, 0.2), (-7, None)], {"rule": Rule.LAST}, 1, 0.2, "trying"),
        ([(-9, 0.5), (10 * DAY_S, 1)], {"rule": Rule.LAST}, 0, 0.5, "trying"),
        ([(-9, 0.5), (1, 1)], {"rule": Rule.LAST, "late_per_day": 1}, 0, 0.5, "trying"),
        ([(-9, None)], {}, None, 0, "trying"),
    ],
)
def test_which_attempt_counts_and_for_how_much(made, terms, counted, score, progress):
    attempts = [
        Attempt(number, DUE + late_s, Status.TASK_ERROR if got is None else scored(got).status, got or 0)
        for number, (late_s, got) in enumerate(made)
    ]
    mark = count(attempts, Terms(**{"due_at": DUE, "late_per_day": 0.1} | terms))
    assert (mark.counted_id, mark.score, mark.progress) == (counted, pytest.approx(score), progress)
    assert mark.attempts == sum(got is not None for _, got in made)


class Homework:
    """One assignment, and one student whose grade goes to an LMS."""

    def __init__(self, store, **terms):
        self.store, self.course = store, store.courses.add("Robots")
        self.terms = Terms(**{"due_at": DUE, "late_per_day": 0.25} | terms)
        self.id = store.courses.add_assignment(self.course.id, "ride_1m", self.terms).id
        self.person = store.people.ensure("lti:lms", "5").id
        store.members.put(self.course.id, [Enrolment(self.person, section="A")])
        self.launch()

    def launch(self):
        address = GradeAddress(channel=Channel.SCORE, destination="lms.test", url="http://lms.test/1", header="5")
        self.store.grades.send_to(self.id, self.person, address)

    def hand_in(self, verdict, days_late=0):
        fields = {"person_id": self.person, "student": "5", "assignment_id": self.id}
        return submit(self.store, verdict=verdict, submitted_at=DUE + days_late * DAY_S, **fields)

    def edit(self, **terms):
        self.terms = replace(self.terms, **terms)
        self.store.courses.set_assignments(self.course.id, [NewAssignment("ride_1m", "ride_1m", self.terms)])

    def claim(self):
        return due(self.store, channel=Channel.SCORE)

    def deliver(self):
        replies = self.claim()
        for reply in replies:
            self.store.replies.settle(reply)
        return [reply.score for reply in replies]


def test_every_kind_of_change_sends_the_new_grade_and_nothing_else_does(store):
    homework = Homework(store)
    homework.hand_in(FAULT)
    assert homework.deliver() == []
    late = homework.hand_in(scored(1), days_late=2)
    assert homework.deliver() == [0.5]
    homework.hand_in(FAULT)
    homework.hand_in(scored(0.1))
    homework.launch()
    assert homework.deliver() == []
    homework.edit(late_per_day=0.1)
    assert homework.deliver() == [0.8]
    store.courses.extend(Extension(assignment_id=homework.id, section="A", due_at=DUE + DAY_S))
    assert homework.deliver() == [0.9]
    store.members.put(homework.course.id, [Enrolment(homework.person, section="B")])
    assert homework.deliver() == [0.8]
    store.courses.extend(Extension(assignment_id=homework.id, person_id=homework.person, due_at=DUE + 2 * DAY_S))
    assert homework.deliver() == [1]
    regrade = store.regrades.start("ride_1m", ["ride_1m"], Rerun.NONE, "teacher", "", late.receipt)
    store.regrades.propose(regrade, [(late.id, Outcome.DOWN, scored(0.6), "")])
    assert homework.deliver() == []
    store.regrades.apply(regrade, "teacher", allow_lower=True)
    assert homework.deliver() == [0.6]
    store.overrides.add(late.id, 0, False, "teacher", "Copied.")
    assert homework.deliver() == [0.1]
    assert len(rows(store, tables.replies)) == 7


@pytest.mark.parametrize("seed", range(2))
def test_whatever_happens_to_the_sends_the_lms_ends_with_the_newest_grade(store, seed):
    homework, rng = Homework(store, rule=Rule.LAST), random.Random(seed)
    sending, heard = [], []
    for step in range(1, 81):
        match rng.randrange(5):
            case 0:
                homework.hand_in(scored(step / 100))
            case 1 | 2:
                sending += homework.claim()
                assert len(sending) <= 1
            case 3 if sending:
                error = rng.choice([None, None, "HTTP 502"])
                heard += [] if error else [sending[0].score]
                store.replies.settle(sending.pop(), error, final=rng.random() < 0.3)
            case 4:
                sending.clear()  # its sender died
                let_time_pass(store)
                store.replies.resend()
    homework.launch()
    for _ in range(2):
        let_time_pass(store)
        heard += homework.deliver()
    assert heard == sorted(heard)
    assert heard[-1] == store.grades.mark(homework.id, homework.person).score
    assert store.replies.undelivered() == []


def test_several_servers_cannot_pass_the_limit_on_attempts_between_them(store, settings):
    homework = Homework(store, attempts=3)

    def try_twice(_):
        with Store(settings) as own:
            for _ in range(2):
                try:
                    submit(own, person_id=homework.person, student="5", assignment_id=homework.id)
                except NoAttemptsError:
                    return "refused"
        return None

    with ThreadPoolExecutor(4) as pool:
        assert "refused" in list(pool.map(try_twice, range(4)))
    assert len(rows(store, tables.submissions)) == 3


def test_an_edit_that_was_cut_off_reaches_the_grades_at_the_next_start(store, settings, monkeypatch):
    homework = Homework(store)
    homework.hand_in(scored(1), days_late=1)
    monkeypatch.setattr(courses_module, "recount_everyone", lambda database: None)
    homework.edit(late_per_day=0)
    assert store.grades.mark(homework.id, homework.person).score == 0.75
    with Store(settings):
        assert store.grades.mark(homework.id, homework.person).score == 1


def test_work_from_before_the_course_counts_but_not_for_a_later_holder_of_the_name(store):
    course = store.courses.add("Robots")
    store.accounts.add("ada", Role.STUDENT, None)
    ada = store.accounts.get("ada").person_id
    submit(store, origin=Origin.WEB, student="ada", verdict=scored(1), submitted_at=time.time() - 100)
    submit(store, origin=Origin.WEB, student="ada", verdict=scored(0.5))
    store.members.put(course.id, [Enrolment(ada)])
    assignment = store.courses.add_assignment(course.id, "ride_1m", Terms(opens_at=time.time() - 50))
    assert store.grades.mark(assignment.id, ada).score == 0.5
    store.accounts.remove("ada")
    store.accounts.add("ada", Role.STUDENT, None)
    namesake = store.accounts.get("ada").person_id
    assert (store.members.get(course.id, ada).active, store.members.of_person(namesake)) == (False, {})
    store.members.put(course.id, [Enrolment(namesake)])
    assert store.grades.mark(assignment.id, namesake).counted_id is None
