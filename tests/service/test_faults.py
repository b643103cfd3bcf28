"""Real processes, killed, stopped and cut off."""

import json
import random
import re
import signal
import threading
import time
from collections import Counter

import pytest

from grader.errors import OutageError
from grader.store import tables
from tests.lms import PASSWORD, Client, body, header
from tests.postgres import DATABASES_ONE_SLOW, shared_postgres
from tests.processes import eventually, serve, worker
from tests.store.examples import let_time_pass, rows, submit


@pytest.mark.parametrize("database", DATABASES_ONE_SLOW)
def test_a_burst_to_a_slow_and_failing_lms_is_graded_once_and_all_delivered(settings, store, stand_in, lms):
    count, delay_s = 500, 2
    tries = Counter()

    def respond(name):
        time.sleep(delay_s)
        tries[name] += 1
        return 502 if int(name) % 5 == 0 and tries[name] == 1 else 200

    lms.respond = respond
    with serve(settings, workers=2, stand_in=True) as server, Client(server.url) as client:
        codes = [f"{random.Random(number).choice(['right', 'wrong'])} {number}" for number in range(count)]
        for number, code in enumerate(codes):
            assert client.submit(f"{lms.url}/{number}", code, student=str(number % 50))[0] == 0
        eventually(lambda: len(lms.taken) == count, 180)
    assert sorted(stand_in.runs()) == sorted(codes)
    assert [lms.reply(str(number))["correct"] for number in range(count)] == ["right" in code for code in codes]
    assert {len(forms) for forms in lms.taken.values()} == {1}


@pytest.mark.parametrize("database", DATABASES_ONE_SLOW)
def test_a_service_killed_before_during_and_after_a_run_delivers_one_verdict_for_each(settings, store, stand_in, lms):
    killed = threading.Event()
    lms.respond = lambda name: 200 if killed.is_set() else killed.wait(60) and 502
    with serve(settings, stand_in=True) as server, Client(server.url) as client:
        client.submit(f"{lms.url}/sending", "first")
        eventually(lambda: lms.requests)
        client.submit(f"{lms.url}/running", "hold")
        client.submit(f"{lms.url}/waiting", "last")
        eventually(lambda: "hold" in stand_in.runs())
        server.kill()
        session = client.cookies["sessionid"]
    killed.set()
    let_time_pass(store)
    stand_in.release()
    with serve(settings, stand_in=True) as server, Client(server.url, None) as client:
        assert all(lms.reply(name)["correct"] for name in ("sending", "running", "waiting"))
        assert client.get("/xqueue/submit/", headers={"Cookie": f"sessionid={session}"}).status_code == 200
    assert sorted(stand_in.runs()) == ["first", "hold", "hold", "last"]
    assert len(rows(store, tables.verdicts)) == 3
    assert list(settings.data_dir.glob("*-wake/*")) == []


@pytest.mark.parametrize("database", DATABASES_ONE_SLOW)
def test_a_submission_that_kills_its_worker_is_answered_after_five_and_its_neighbour_is_graded(
    settings, store, stand_in
):
    neighbour = submit(store, files={"solution.py": b"hold"})
    with worker(settings, workers=2, stand_in=True) as process:
        eventually(stand_in.runs)
        killer = submit(store, files={"solution.py": b"kill"})
        assert process.popen.wait(60) == -signal.SIGKILL
    let_time_pass(store)
    with worker(settings, workers=2, stand_in=True) as process:
        # The two that died together are not tried together again.
        eventually(lambda: stand_in.runs().count("hold") == 2)
        assert [job.attempts for job in rows(store, tables.jobs)] == [2, 1]
        stand_in.release()
        assert process.popen.wait(60) == -signal.SIGKILL
    let_time_pass(store)
    for _ in range(3):
        with worker(settings, stand_in=True) as process:
            assert process.popen.wait(60) == -signal.SIGKILL
        let_time_pass(store)
    with worker(settings, stand_in=True):
        assert eventually(lambda: store.submissions.verdict(killer.id)).status == "grader_error"
    assert store.submissions.verdict(neighbour.id).passed
    assert stand_in.runs().count("kill") == 5


def test_a_worker_that_was_cut_off_stores_no_second_verdict(settings, store, stand_in):
    stored = submit(store, files={"solution.py": b"hold"})
    settings.lease_s = 600  # so that it is not stopped in the middle of a heartbeat's write
    with worker(settings, stand_in=True) as frozen:
        eventually(stand_in.runs)
        frozen.popen.send_signal(signal.SIGSTOP)
        let_time_pass(store)
        stand_in.release()
        with worker(settings, stand_in=True):
            eventually(lambda: store.submissions.verdict(stored.id))
        frozen.popen.send_signal(signal.SIGCONT)
        frozen.wait_for("the lease passed")
    assert len(rows(store, tables.verdicts)) == 1


@pytest.mark.parametrize("database", DATABASES_ONE_SLOW)
def test_sigterm_lets_a_short_run_finish_and_the_log_is_json_with_no_secret(settings, store, stand_in, lms):
    settings.log_level = "debug"
    with serve(settings, stand_in=True) as server, Client(server.url) as client:
        assert server.url.startswith("http://127.0.0.1:")
        client.call("login", username="a-password-as-name", password="a-wrong-guess")
        client.submit(f"{lms.url.replace('//', '//user:in-the-url@')}/a", "hold")
        client.submit(f"{lms.url}/b", "next")
        eventually(stand_in.runs)
        server.popen.terminate()
        eventually(lambda: client.get("/readyz").status_code == 503)
        stand_in.release()
        assert server.popen.wait(60) == 0
        secrets = [
            PASSWORD,
            "a-password-as-name",
            "a-wrong-guess",
            "in-the-url",
            "the-lms-key",
            client.cookies["sessionid"],
        ]
    assert (stand_in.runs(), list(lms.taken)) == (["hold"], ["a"])
    first = rows(store, tables.submissions)[0]
    assert not [secret for secret in [*secrets, first.seed, first.replay_token] if secret in server.log]
    printed = re.compile(r"Open this link .*\n\S+\n")  # on standard output, which the log here also holds
    records = [json.loads(line) for line in printed.sub("", server.log).splitlines()]
    story = {record["message"] for record in records if record.get("receipt") == first.receipt}
    assert story == {"submitted", "graded", "reply delivered"}


@pytest.mark.parametrize("database", ["postgresql"])
def test_a_crash_of_the_database_that_outlasts_the_lease_loses_nothing(settings, store, stand_in, lms):
    settings.lease_s = 1
    with serve(settings, workers=0) as server, worker(settings, stand_in=True), Client(server.url) as client:
        client.submit(f"{lms.url}/during", "hold")
        eventually(stand_in.runs)
        shared_postgres().stop()
        try:
            stand_in.release()
            form = {"xqueue_header": header(f"{lms.url}/refused"), "xqueue_body": body()}
            refused = client.post("/xqueue/submit/", data=form)
            assert (refused.status_code, refused.json()["return_code"]) == (503, 1)
            assert [client.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 503]
            with pytest.raises(OutageError):
                store.queues.all()
            time.sleep(settings.lease_s)
        finally:
            shared_postgres().start()
        assert lms.reply("during")["correct"]
        eventually(lambda: client.get("/readyz").status_code == 200)
        assert client.submit(f"{lms.url}/after")[0] == 0
        assert lms.reply("after")["correct"]
    assert [row.status for row in rows(store, tables.verdicts)] == ["accepted", "accepted"]
