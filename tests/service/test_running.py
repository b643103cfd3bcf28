"""The service in the tests' own process."""

import threading
import time

import pytest
from prometheus_client.parser import text_string_to_metric_families

from grader.app import running
from grader.runtime import delivery
from grader.runtime.capacity import Capacity
from grader.store import tables
from tests.lms import Client, Lms
from tests.postgres import free_port
from tests.processes import eventually
from tests.store.examples import rows, submit


def metrics(client):
    families = text_string_to_metric_families(client.get("/metrics").text)
    return {
        (sample.name, *(value for name, value in sample.labels.items() if name != "worker")): sample.value
        for family in families
        for sample in family.samples
    }


def test_with_no_engine_submissions_are_kept_and_nothing_is_answered_until_it_is_back(settings, store, stand_in, lms):
    stand_in.break_engine()
    with running(settings, stand_in) as service, Client(service.url) as client:
        assert client.submit(f"{lms.url}/a") == (0, "1")
        eventually(lambda: "The engine is down; start it." in client.get("/readyz").json()["problems"])
        assert [client.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 503]
        before = metrics(client)
        assert (before["grader_queue_depth", "default"], before["grader_slots", "paused"]) == (1, 1)
        assert before["grader_queue_oldest_age_seconds", "default"] > 0
        with Capacity(store).reserve(0) as free:
            assert not free
        assert stand_in.runs() == lms.requests == []

        stand_in.mend_engine()
        assert lms.reply("a")["correct"]
        assert client.get("/readyz").json() == {"ready": True, "slots": 1, "problems": []}
        eventually(lambda: not store.replies.undelivered())
        after = metrics(client)
        assert (after["grader_queue_depth", "default"], after["grader_verdicts", "accepted"]) == (0, 1)
        assert {after["grader_phase_seconds_count", phase] for phase in ("wait", "grade", "store", "deliver")} == {1}


def test_a_known_outage_of_one_submission_uses_no_attempt_and_holds_up_no_other(settings, store, stand_in, lms):
    with running(settings, stand_in) as service, Client(service.url) as client:
        client.submit(f"{lms.url}/stuck", "outage")
        client.submit(f"{lms.url}/next")
        assert lms.reply("next")["correct"]
        eventually(lambda: stand_in.runs().count("outage") > 3)
    assert [job.attempts for job in rows(store, tables.jobs)] == [0]
    assert list(lms.taken) == ["next"]


@pytest.mark.parametrize("failure", ["lose", "unstartable"])
def test_a_run_that_fails_five_times_while_the_canary_passes_is_answered(settings, store, stand_in, lms, failure):
    with running(settings, stand_in) as service, Client(service.url) as client:
        client.submit(f"{lms.url}/a", failure)
        reply = lms.reply("a")
    assert (reply["score"], "not your fault" in reply["msg"]) == (0, True)
    assert (len(stand_in.runs()), len(set(stand_in.seeds()))) == (5, 1)


def test_a_run_and_a_send_that_outlast_the_lease_keep_it(settings, store, stand_in, lms):
    settings.lease_s = 2
    answering = threading.Event()
    lms.respond = lambda name: answering.wait(60) and 200
    with running(settings, stand_in, workers=2) as service, Client(service.url) as client:
        client.submit(f"{lms.url}/slow-run", "hold")
        client.submit(f"{lms.url}/slow-send", student="bob")
        eventually(lambda: lms.requests)
        time.sleep(settings.lease_s + 1.2)
        answering.set()
        stand_in.release()
        lms.reply("slow-run")
    assert (len(stand_in.runs()), len(lms.requests)) == (2, 2)


def test_stopping_hands_back_a_long_run_at_no_cost(settings, store, stand_in):
    settings.grace_s = 0.05
    submit(store, files={"solution.py": b"hold"})
    with running(settings, stand_in, listen=None):
        eventually(stand_in.runs)
    assert store.jobs.claim("next", 60).attempt == 1
    assert store.workers.alive() == []


def test_stopping_finishes_a_run_within_the_grace_and_takes_no_other(settings, store, stand_in):
    def release_when_stopping():
        eventually(lambda: store.workers.alive()[0].problem == "It is stopping.")
        stand_in.release()

    settings.grace_s = 3600
    submit(store, files={"solution.py": b"hold"})
    with running(settings, stand_in, listen=None):
        eventually(stand_in.runs)
        submit(store, files={"solution.py": b"next"})
        threading.Thread(target=release_when_stopping).start()
    assert store.jobs.claim("next", 60).job.files == {"solution.py": b"next"}
    assert store.jobs.claim("next", 60) is None


def test_only_a_200_is_a_delivery(settings, store, stand_in, lms):
    lms.respond = int
    with running(settings, stand_in) as service, Client(service.url) as client:
        for status in (302, 204):
            client.submit(f"{lms.url}/{status}", student=str(status))
        eventually(lambda: [each.last_error for each in store.replies.undelivered()] == ["HTTP 302", "HTTP 204"])
        assert metrics(client)["grader_undelivered_replies", "due"] == 2
        lms.respond = lambda name: 200
        eventually(lambda: not store.replies.undelivered())
    assert {name for name, *_ in lms.requests} == lms.taken.keys() == {"302", "204"}


def test_a_hung_host_and_a_dead_one_hold_up_no_other(settings, store, stand_in, lms, monkeypatch):
    monkeypatch.setattr(delivery, "PER_DESTINATION", 4)
    answering, dead = threading.Event(), f"http://127.0.0.1:{free_port()}"
    with Lms(lambda name: answering.wait(60) and 200) as hung, running(settings, stand_in) as service:
        for number in range(10):
            submit(store, f"{hung.url}/{number}")
            submit(store, f"{dead}/{number}")
        eventually(lambda: len(store.replies.undelivered()) == 20 and len(hung.requests) == 4)
        with Client(service.url) as client:
            client.submit(f"{lms.url}/a")
        assert lms.reply("a", 20)["correct"]
        assert len(hung.requests) == 4
        answering.set()
        eventually(lambda: len(hung.taken) == 10)
    assert all("ConnectError" in each.last_error for each in store.replies.undelivered())


def test_a_slot_is_reserved_once_and_is_free_again_when_its_run_ends(settings, store, stand_in):
    capacity = Capacity(store)
    with running(settings, stand_in, listen=None):
        with capacity.reserve(30) as first, capacity.reserve(0.05) as second:
            assert (first, second) == (True, False)
            submit(store, files={"solution.py": b"hold"})
        with capacity.reserve(0.05) as free:
            assert not free
        stand_in.release()
        with capacity.reserve(30) as free:
            assert free
