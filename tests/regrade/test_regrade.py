import pytest
from sqlalchemy import delete

from grader.app import running
from grader.course.regrading import Regrader, Scope
from grader.errors import GraderError
from grader.store import Origin, Queue, Role, User, gradebook, regrades, tables
from grader.store.gradebook import Selection
from grader.store.proposals import Outcome, compare
from grader.store.regrades import Rerun
from grader.task.catalog import Catalog
from grader.verdict import Grade, Status, Verdict, fault
from grader.xqueue.intake import accept
from grader.xqueue.wire import Body
from tests.processes import eventually
from tests.regrade.course import command, drive, write_task
from tests.store.examples import PASS, due, grade_next, rerun_all, rows, submit
from tests.web.visitors import Api, read_csv

TEACHER = User("teacher", Role.INSTRUCTOR)
SOLUTIONS = {"exact": drive(0.99), "short": drive(0.7), "crash": "env.step([1, 0]); 1/0"}
sqlite_only = pytest.mark.parametrize("settings", ["sqlite"], indirect=True)


class Course:
    """One submission of each of the SOLUTIONS, graded and answered while the target is at 1 m."""

    def __init__(self, store, settings, grader):
        self.store, self.settings, self.grader = store, settings, grader
        self.regrader = Regrader(settings, store, grader.judges)
        self.edit()
        self.stored = {name: self.submit(name, code) for name, code in SOLUTIONS.items()}
        self.work()
        for reply in due(store):
            store.replies.settle(reply)

    def edit(self, **values):
        write_task(self.settings.tasks_dir, "regraded", **values)

    def submit(self, student, code, task="regraded", **fields):
        files = {"solution.py": code.encode()}
        return submit(self.store, f"http://lms.test/{student}", student=student, task=task, files=files, **fields)

    def work(self):
        """Does as a worker would, and returns the seeds that it ran."""
        seeds = []
        while claim := self.store.jobs.claim("worker", 60):
            self.store.jobs.finish(claim, self.grader.grade(claim.job))
            seeds.append(claim.job.seed)
        return seeds

    def preview(self, **scope):
        number = self.regrader.start(Scope("Regraded", **scope), "teacher")
        list(self.regrader.judge(number))
        return number

    def outcomes(self, number):
        return {each.student: outcome for outcome in Outcome for each in self.store.regrades.proposals(number, outcome)}

    def apply(self, number, allow_lower=False):
        self.regrader.apply(self.store.regrades.get(number), "teacher", allow_lower=allow_lower)

    def statuses(self):
        return [self.store.submissions.verdict(stored.id).status for stored in self.stored.values()]

    def record(self, student):
        return self.store.browse.record(self.stored[student].id)


@pytest.fixture
def course(store, settings, plain_grader, tasks_dir):
    return Course(store, settings.model_copy(update={"tasks_dir": tasks_dir}), plain_grader)


def test_a_preview_changes_nothing_and_by_default_no_grade_goes_down(course, store, monkeypatch):
    monkeypatch.setattr(regrades, "BATCH", 1)
    assert set(course.outcomes(course.preview()).values()) == {"same"}
    course.edit(target=0.7)
    number = course.preview()
    assert course.outcomes(number) == {"exact": "down", "short": "up", "crash": "same"}
    assert course.statuses() == ["accepted", "failed_check", "runtime_error"]
    assert len(rows(store, tables.verdicts)) == 3

    course.apply(number)
    assert course.statuses() == ["accepted", "accepted", "runtime_error"]
    assert [(each.kind, each.status, each.current) for each in course.record("exact").history] == [
        ("regraded", "failed_check", False),
        ("graded", "accepted", True),
    ]
    (line,) = gradebook.changes(store.database, Selection(), {}.get, number)
    assert (line.student, line.old_score, line.score, line.points, line.last_attempt) == ("short", 0, 1, 10, True)
    assert store.browse.run(course.stored["short"].replay_token).recording
    assert (course.work(), due(store)) == ([], [])
    with pytest.raises(GraderError, match="applied already"):
        course.apply(number, allow_lower=True)
    with pytest.raises(GraderError, match="stays on record"):
        store.regrades.discard(number)

    course.apply(course.preview(student="exact"), allow_lower=True)
    assert course.statuses() == ["failed_check", "accepted", "runtime_error"]
    assert [line.student for line in gradebook.changes(store.database, Selection(), {}.get)] == ["exact", "short"]


def test_a_diverged_run_is_never_judged_but_rerun_with_its_seed_on_request(course, store):
    course.edit(start=0.4, target=0.7)
    number = course.preview()
    assert course.outcomes(number) == {"exact": "needs_rerun", "short": "needs_rerun", "crash": "same"}
    assert course.work() == []

    store.regrades.rerun_needed(number)
    with pytest.raises(GraderError, match="still being worked out"):
        course.apply(number)
    assert course.work() == [course.record(student).seed for student in ("exact", "short")]
    assert course.outcomes(number) == {"exact": "down", "short": "up", "crash": "same"}
    assert course.statuses() == ["accepted", "failed_check", "runtime_error"]
    course.apply(number)
    assert course.statuses() == ["accepted", "accepted", "runtime_error"]
    assert due(store) == []
    assert course.outcomes(course.preview(receipt=course.stored["short"].receipt)) == {"short": "same"}


def test_a_broken_task_takes_no_grade_away_and_once_mended_a_rerun_grades_its_faults(course, store):
    course.edit(tolerance="oops")
    course.stored["late"] = course.submit("late", drive(0.99))
    course.stored["early"] = course.submit("early", drive(0.99), "Re-Graded", verdict=fault(Status.TASK_ERROR, "None."))
    course.work()
    for rerun in (Rerun.NONE, Rerun.ALL):
        number = course.preview(rerun=rerun)
        course.work()
        assert "NameError" in store.regrades.proposals(number, Outcome.FAILED)[0].note
        course.apply(number, allow_lower=True)
        assert course.statuses() == ["accepted", "failed_check", "runtime_error", "task_error", "task_error"]

    course.edit()
    number = course.preview(rerun=Rerun.NEEDED)
    assert len(course.work()) == 2
    course.apply(number)
    assert course.statuses()[3:] == ["accepted", "accepted"]
    assert store.browse.find(TEACHER, course.stored["early"].receipt).task == "regraded"


def test_overrides_outside_grades_and_what_changed_since_the_preview_are_left_alone(course, store):
    submit(store, "http://lms.test/x", student="outside", task="regraded", queue="theirs", envelope="")
    offer = store.outside.pull("theirs", "them", 60)
    store.outside.answer(offer.submission_id, offer.key, "{}", lambda points: PASS.verdict, [])
    store.overrides.add(course.stored["exact"].id, 0.5, False, "teacher", "Late.")
    course.edit(tolerance=0.5)
    number = course.preview()
    assert course.outcomes(number) == {"exact": "left_alone", "outside": "left_alone", "short": "up", "crash": "same"}
    store.overrides.add(course.stored["short"].id, 0.25, False, "teacher", "Copied.")
    course.apply(number)
    assert course.outcomes(number)["short"] == "left_alone"
    assert store.submissions.verdict(course.stored["short"].id).score == 0.25


def test_previews_share_a_rerun_and_discarding_the_last_withdraws_it(course, store):
    first, second = course.preview(rerun=Rerun.ALL), course.preview(rerun=Rerun.ALL, student="short")
    third = course.preview(rerun=Rerun.ALL, student="short")
    store.regrades.discard(first)
    assert len(course.work()) == 1
    assert course.outcomes(second) == course.outcomes(third) == {"short": "same"}
    with store.database.write() as connection:
        connection.execute(delete(tables.recordings))
        connection.execute(delete(tables.files))
    assert course.outcomes(course.preview(student="short")) == {"short": "needs_rerun"}
    assert course.outcomes(course.preview(student="short", rerun=Rerun.NEEDED)) == {"short": "left_alone"}
    with pytest.raises(GraderError, match="nothing to regrade"):
        course.preview(student="nobody")


@sqlite_only
def test_nothing_is_judged_while_the_courses_tasks_folder_is_away(store, settings, plain_grader, tmp_path):
    submit(store, verdict=PASS.verdict)
    number = Regrader(settings, store, plain_grader.judges).start(Scope("ride_1m"), "teacher")
    regrader = Regrader(settings.model_copy(update={"tasks_dir": tmp_path / "away"}), store, plain_grader.judges)
    for attempt in (lambda: regrader.start(Scope("ride_1m"), "teacher"), lambda: list(regrader.judge(number))):
        with pytest.raises(GraderError, match="tasks folder"):
            attempt()


@sqlite_only
def test_a_submission_whose_uploads_never_arrived_is_not_rerun_into_a_zero(store):
    body, lost = Body("# see my files", "ride_1m", None, "ada", None), fault(Status.GRADER_ERROR, "No download.")
    accept(store, Catalog(), body, {}, origin=Origin.PULLED, queue=Queue("default"), reply_to=None, verdict=lost)
    assert store.regrades.get(rerun_all(store)).counts["left_alone"] == 1
    assert store.jobs.claim("worker", 60) is None


@sqlite_only
def test_a_rerun_with_no_episode_does_not_inherit_the_old_recording(store):
    stored = submit(store, files={"solution.py": b""})
    grade_next(store)
    number = rerun_all(store)
    grade_next(store, Grade(Verdict(status=Status.INVALID_SUBMISSION, message="Empty.")))
    store.regrades.apply(number, "teacher", allow_lower=True)
    assert store.browse.run(stored.replay_token).recording is None


@pytest.mark.parametrize(
    ("before", "after", "outcome"),
    [
        (("failed_check", 0.2), ("failed_check", 0.3), "up"),
        (("failed_check", 0.5), ("accepted", 0.5), "up"),
        (("accepted", 0.5), ("failed_check", 0.9), "down"),
        (("failed_check", 0.9), ("accepted", 0.5), "down"),
        (("time_limit", 0), ("failed_check", 0), "same"),
        (("task_error", 0), ("failed_check", 0), "up"),
        (("accepted", 1), ("grader_error", 0), "failed"),
    ],
)
def test_what_counts_as_up_and_down(before, after, outcome):
    assert (
        compare(Status(before[0]), before[1], Verdict(status=Status(after[0]), score=after[1], message="")) == outcome
    )


@sqlite_only
def test_a_server_takes_up_a_preview_that_was_cut_off_and_the_api_applies_it(course, store):
    course.edit(target=0.7)
    cut_off = course.regrader.start(Scope("regraded"), "teacher")
    store.accounts.add("teacher", Role.INSTRUCTOR, None)
    with running(course.settings, course.grader, workers=0) as service, Api(service, "teacher") as api:
        number = api.call("/regrades", task="regraded")["id"]
        eventually(lambda: {api.read(f"/regrades/{each}")["state"] for each in (cut_off, number)} == {"ready"})
        assert api.delete(f"/regrades/{cut_off}").status_code == 204
        assert [each["id"] for each in api.read("/regrades")] == [number]
        assert [each["student"] for each in api.read(f"/regrades/{number}/proposals", outcome="down")] == ["exact"]
        assert api.call(f"/regrades/{number}/apply", allow_lower=True)["state"] == "applied"
        changes = api.read(f"/regrades/{number}/changes", format="json")
    assert [(line["student"], line["points"]) for line in changes] == [("exact", 0), ("short", 10)]


@sqlite_only
def test_the_command_previews_then_applies_with_no_engine(course, tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/no-engine")
    course.edit(target=0.7)
    preview = command(course.settings, "regrade", "regraded").stdout
    assert f"{course.stored['short'].receipt}  short    up       failed_check 0  accepted 1" in preview
    assert "1 up, 1 down, 1 unchanged" in preview
    assert course.statuses()[:2] == ["accepted", "failed_check"]
    applied = command(course.settings, "regrade", "--id", 1, "--apply", "-o", tmp_path / "changed.csv").stdout
    assert "XQueue cannot carry a second result" in applied
    assert course.statuses()[:2] == ["accepted", "accepted"]
    assert [line["student"] for line in read_csv((tmp_path / "changed.csv").read_bytes())] == ["short"]


@pytest.mark.docker
@sqlite_only
def test_the_command_reruns_in_containers_itself_when_no_worker_is_there(course):
    course.edit(start=0.4, target=0.7)
    command(course.settings, "regrade", "regraded", "--student", "short", "--rerun", "needed", "--apply")
    verdict = course.store.submissions.verdict(course.stored["short"].id)
    assert (verdict.status, bool(verdict.image)) == ("accepted", True)
