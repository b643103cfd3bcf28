import random
import socket
import threading
from dataclasses import replace
from urllib.parse import urlsplit

import pytest
from sqlalchemy import delete, update

from benchmarks.soak import workload
from benchmarks.soak.audit import Audit
from benchmarks.soak.run import soak
from benchmarks.soak.sender import Attempt
from grader.settings import Settings
from grader.store import Store, tables
from grader.store.verdicts import VerdictKind, add_verdict
from grader.verdict import Grade, Status, Verdict
from grader.xqueue.reply import reply_body
from tests.lms import Lms
from tests.postgres import DATABASES, DATABASES_ONE_SLOW
from tests.store.examples import grade_next, submit


@pytest.mark.docker
@pytest.mark.timeout(900)
@pytest.mark.parametrize("database", DATABASES_ONE_SLOW)
def test_a_short_soak(database, tmp_path):
    result = soak(database, 50, DATABASES.index(database), tmp_path, threading.Event())
    assert (result.acknowledged, result.problems) == (50, [])
    assert len(result.faults) == (5 if database == "sqlite" else 7)


def test_the_full_plan_has_every_case_and_a_tenth_is_hostile():
    plan = workload.plan(2000, random.Random(0))
    assert sum(each.case in workload.HOSTILE for each in plan) == 200
    assert {each.case for each in plan} == {*workload.HOSTILE, *workload.ORDINARY}
    assert len({each.callback for each in plan}) < 1950


@pytest.mark.parametrize(("body", "taken"), [(b"", []), (b"a=1", []), (b"a=1&b=2", [{"a": "1", "b": "2"}])])
def test_a_reply_that_was_cut_short_does_not_count_as_delivered(body, taken):
    with Lms() as lms, socket.create_connection(("127.0.0.1", urlsplit(lms.url).port)) as sender:
        sender.sendall(b"POST /reply HTTP/1.1\r\nContent-Length: 7\r\n\r\n" + body)
        sender.shutdown(socket.SHUT_WR)
        while sender.recv(1000):
            pass
        assert lms.taken["reply"] == taken


MARK = "soak-mark-0."
RIGHT = Verdict(status=Status.ACCEPTED, message="Right.", score=1, output=MARK)
HARM = {
    "stored 0 times": lambda connection: connection.execute(delete(tables.submissions)),
    "has 0 verdicts": lambda connection: (
        connection.execute(delete(tables.verdicts)),
        connection.execute(update(tables.submissions).values(state="replaced")),
    ),
    "has 2 verdicts": lambda connection: add_verdict(connection, 1, Grade(RIGHT), VerdictKind.GRADED),
    "got time_limit": lambda connection: connection.execute(
        update(tables.verdicts).values(verdict=Verdict(status=Status.TIME_LIMIT, message=""))
    ),
    "another run": lambda connection: connection.execute(
        update(tables.verdicts).values(verdict=Verdict(status=Status.ACCEPTED, message="", score=1))
    ),
    "not delivered": lambda connection: connection.execute(update(tables.submissions).values(receipt="other")),
}


@pytest.mark.parametrize("words", HARM)
def test_the_audit_notices(words, tmp_path):
    submission = replace(workload.plan(1, random.Random(0))[0], case=workload.ORDINARY[0])
    with Store(Settings(data_dir=tmp_path)) as store, Lms() as lms:
        receipt = submit(store, files={"solution.py": MARK.encode()}).receipt
        grade_next(store, Grade(RIGHT))
        lms.taken[submission.callback].append({"xqueue_body": reply_body(RIGHT, score=1, receipt=receipt)})
        attempts = [Attempt(submission, MARK, acknowledged=True)]
        assert not list(Audit(store, lms, attempts).problems())
        with store.database.write() as connection:
            HARM[words](connection)
        (problem,) = Audit(store, lms, attempts).problems()
        assert words in problem
