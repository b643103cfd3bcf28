"""Final rounds and leaderboards, with real runs where the seeds matter."""

import time

import pytest
from msgspec.structs import replace

from grader.course.finals import NewFinalRound, start_final_round
from grader.course.leaderboard import leaderboard
from grader.errors import GraderError
from grader.store import Channel, Store, leaderboards
from grader.store.counting import Terms
from grader.store.courses import Extension
from grader.store.grades import GradeAddress
from grader.store.proposals import Outcome
from grader.store.regrades import Rerun
from grader.task.catalog import Catalog
from grader.task.measure import RETURN, Measure
from grader.verdict import Grade, Measurement, Status, fault
from grader_checkers.base import Episode
from tests.postgres import DATABASES, settings_for
from tests.store.examples import FAIL, PASS, due
from tests.web.term import Term


@pytest.fixture(params=DATABASES)
def term(request, tmp_path):
    with Store(settings_for(request.param, tmp_path)) as store:
        yield Term(store)


def measured(mean, grade=PASS, lower_is_better=False):
    return replace(grade.verdict, measurement=Measurement("Return", mean, 1.5, lower_is_better))


def start(term, assignment=None, judges=None, **options):
    new = NewFinalRound(**options)
    return start_final_round(term.store, Catalog(), judges, term.robots, assignment or term.ride, new, "instructor")


def work(store, grade):
    """Runs all that waits, and returns the jobs."""
    jobs = []
    while claim := store.jobs.claim("worker", 60):
        jobs.append(claim.job)
        assert store.jobs.finish(claim, grade(claim.job))
    return jobs


def run_round(term, verdicts, **options):
    """`verdicts` are by the submission's source, which is its student's name."""
    number = start(term, **options)
    jobs = work(term.store, lambda job: Grade(verdicts[job.files["solution.py"].decode()], b"run"))
    term.store.regrades.apply(number, "instructor", allow_lower=False)
    return jobs


def mark(term, name, assignment=None):
    return term.store.grades.mark((assignment or term.ride).id, term.person(name))


def board(term, name="ada"):
    return leaderboard(term.store, term.ride.id, term.person(name), lambda section: True)


def test_resubmitting_no_longer_buys_a_pass_and_the_lms_is_told(term):
    store, lucky = term.store, term.handed_in
    term.hand_in("ada", term.ride)
    address = GradeAddress(channel=Channel.SCORE, destination="lms.test", url="http://lms.test/1", header="ada")
    store.grades.send_to(term.ride.id, term.person("ada"), address)
    store.replies.settle(*due(store, channel=Channel.SCORE))

    number = start(term)
    assert len(work(store, lambda job: FAIL)) == 1
    assert store.regrades.get(number).counts[Outcome.DOWN] == 1
    assert mark(term, "ada").score == 0.8  # a preview changes nothing
    store.regrades.apply(number, "instructor", allow_lower=False)
    term.hand_in("ada", term.ride)
    assert (mark(term, "ada").counted_id, mark(term, "ada").score) == (lucky.id, 0)
    assert [reply.score for reply in due(store, channel=Channel.SCORE)] == [0]


def test_an_extension_after_the_round_lets_new_work_count(term):
    run_round(term, {"ada": FAIL.verdict})
    later = Extension(assignment_id=term.ride.id, person_id=term.person("ada"), due_at=time.time() + 600)
    term.store.courses.extend(later)
    assert mark(term, "ada").score == 0
    term.hand_in("ada", term.ride, submitted_at=time.time() + 5)
    assert (mark(term, "ada").score, mark(term, "ada").is_final) == (1, False)


def test_those_whom_a_round_missed_catch_up_on_the_same_seed(term):
    extension = Extension(assignment_id=term.ride.id, section="B", due_at=time.time() + 600)
    term.store.courses.extend(extension)
    term.hand_in("bob", term.ride)
    term.hand_in("cyd", term.ride)
    first = run_round(term, {"ada": PASS.verdict, "cyd": fault(Status.TASK_ERROR, "It broke.")})
    assert [mark(term, name).is_final for name in ("ada", "bob", "cyd")] == [True, False, False]
    assert mark(term, "cyd").score == 0.8

    term.store.courses.withdraw(extension)
    second = run_round(term, {"bob": FAIL.verdict, "cyd": PASS.verdict})
    assert (len(first), len(second), len({job.seed for job in first + second})) == (2, 2, 1)
    with pytest.raises(GraderError, match="covered every student"):
        start(term)
    again = run_round(term, dict.fromkeys(("ada", "bob", "cyd"), PASS.verdict), again=True)
    assert (len(again), again[0].seed == first[0].seed) == (3, False)


def test_a_round_leaves_alone_what_staff_set_or_no_longer_counts(term):
    term.store.overrides.add(term.handed_in.id, 0.5, True, "assistant", "Half of it works.")
    term.hand_in("bob", term.ride, FAIL.verdict)
    number = start(term)
    assert len(work(term.store, lambda job: FAIL)) == 1
    better = term.hand_in("bob", term.ride)
    term.store.regrades.apply(number, "instructor", allow_lower=True)
    assert term.store.regrades.get(number).counts[Outcome.LEFT_ALONE] == 2
    assert (mark(term, "ada").score, mark(term, "bob").counted_id) == (0.4, better.id)


def test_a_round_and_a_regrade_that_overlap_each_get_their_own_run(term):
    store = term.store
    ordinary = store.regrades.start("ride_1m", ["ride_1m"], Rerun.ALL, "instructor", "", "")
    running = store.jobs.claim("worker", 60)
    final = start(term)
    assert store.jobs.finish(running, PASS)
    assert (store.regrades.get(ordinary).state, store.regrades.get(final).state) == ("ready", "working")
    (job,) = work(store, lambda job: FAIL)
    assert job.seed != running.job.seed
    assert store.regrades.get(final).counts[Outcome.DOWN] == 1


def test_a_round_waits_for_the_deadline(term):
    with pytest.raises(GraderError, match="comes after the deadline"):
        start(term, term.trip)


@pytest.mark.parametrize("term", ["sqlite"], indirect=True)
def test_everyone_plays_the_same_new_episodes_and_regrades_keep_to_them(term, plain_grader):
    store, judges = term.store, plain_grader.judges
    cartpole = store.courses.add_assignment(term.robots.id, "cartpole_balance", Terms())
    for name in ("ada", "bob"):
        term.hand_in(name, cartpole, None, {"solution.py": b"def act(obs): return int(obs[2] > 0)"})
    assert len({job.seed for job in work(store, plain_grader.grade)}) == 2
    with pytest.raises(GraderError, match="at least the task's own 10"):
        start(term, cartpole, judges, episodes=9)

    grades = []
    number = start(term, cartpole, judges, episodes=25)
    jobs = work(store, lambda job: grades.append(plain_grader.grade(job)) or grades[-1])
    store.regrades.apply(number, "instructor", allow_lower=False)
    first, second = (grade.verdict for grade in grades)
    assert (len(first.episodes), first.usage.cpu_limit_s, first.episodes) == (25, 150, second.episodes)
    assert mark(term, "bob", cartpole).measure == pytest.approx(sum(each.steps for each in first.episodes) / 25)

    assert plain_grader.judge_again(first, grades[0].recording).measurement == first.measurement
    store.regrades.start("cartpole_balance", ["cartpole_balance"], Rerun.ALL, "instructor", "", "")
    assert {(job.seed, job.episodes) for job in work(store, lambda job: FAIL)} == {(jobs[0].seed, 25)}


def test_the_board_follows_the_best_of_equal_attempts_and_then_the_final_round(term, monkeypatch):
    for name, mean in [("ada", 5), ("bob", 7), ("cyd", 7), ("guest", 99), ("assistant", 99)]:
        term.hand_in(name, term.ride, measured(mean))
    before = board(term)
    assert [(each.rank, each.mean) for each in before.entries] == [(1, 7), (1, 7), (3, 5)]
    term.hand_in("ada", term.ride, measured(9))
    leader = board(term).entries[0]
    assert (leader.student, leader.mean, leader.pseudonym) == ("ada", 9, before.entries[2].pseudonym)

    run_round(term, {"ada": measured(1), "bob": measured(3), "cyd": measured(2)})
    final = board(term)
    assert (before.is_final, final.is_final) == (False, True)
    assert [each.student for each in final.entries] == ["bob", "cyd", "ada"]
    monkeypatch.setattr(leaderboards, "LISTED", 1)
    assert [(each.rank, each.is_own) for each in board(term).entries] == [(1, False), (3, True)]


def test_where_lower_is_better_the_lowest_leads(term):
    for name, mean in [("ada", 30), ("bob", 20)]:
        term.hand_in(name, term.ride, measured(mean, lower_is_better=True))
    assert [(each.student, each.mean) for each in board(term).entries] == [("bob", 20), ("ada", 30)]


def episodes(*returns, complete=True):
    return [Episode(1, rewards=[each], played=True, complete=complete) for each in returns]


@pytest.mark.parametrize("count", [2, 5, 10, 11, 30, 500])
def test_the_margin_is_students_interval(count):
    from scipy import stats

    values = [n**2 % 7 for n in range(count)]
    found = RETURN.take(episodes(*values), passed=True)
    assert found.margin == pytest.approx(stats.t.ppf(0.975, count - 1) * stats.sem(values), rel=2e-3)


def test_giving_up_earns_no_place():
    quickest = Measure("Steps", lambda episode: episode.steps, lower_is_better=True)
    assert RETURN.take(episodes(-1, -1, complete=False), passed=False) is None
    assert RETURN.take([*episodes(500), Episode(2)], passed=False) is None
    assert RETURN.take(episodes(float("inf")), passed=True) is None
    assert quickest.take(episodes(1), passed=False) is None
    assert quickest.take(episodes(1), passed=True) == Measurement("Steps", 1, None, True)
