"""The two ends of our XQueue server: an LMS that submits and is called back, and a client for any endpoint."""

import json
import threading
from collections import defaultdict
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self
from urllib.parse import parse_qsl

import httpx2

from tests.processes import eventually

PASSWORD = "correct horse battery"


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request: object, client_address: object) -> None:
        pass  # tests kill the sender in mid-request


class Lms:
    """Listens for callbacks. `respond(name)` gives the status for each, and may take its time."""

    def __init__(self, respond: Callable[[str], int] = lambda name: 200, host: str = "127.0.0.1") -> None:
        self.respond = respond
        self.requests: list[tuple[str, Any, dict[str, str] | None]] = []
        """Each callback's name, HTTP headers and form, whatever it was answered."""
        self.taken: defaultdict[str, list[dict[str, str]]] = defaultdict(list)
        """By name, the forms that were answered with 200."""
        lms = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"

            def do_POST(self) -> None:
                name, length = self.path[1:], int(self.headers.get("Content-Length", -1))
                sent = self.rfile.read(max(length, 0))
                if len(sent) != length:  # the sender was killed in mid-request, and no web server passes that on
                    return
                form = dict(parse_qsl(sent.decode(), True))
                lms.requests.append((name, self.headers, form))
                status = lms.respond(name)
                if status == 200:
                    lms.taken[name].append(form)
                self._answer(status)

            def do_GET(self) -> None:
                lms.requests.append((self.path[1:], self.headers, None))
                self._answer(200)

            def _answer(self, status: int) -> None:
                self.send_response(status)
                self.send_header("Location", "/login")
                self.send_header("Set-Cookie", "sessionid=of-the-lms")
                self.send_header("Content-Length", "0")
                self.end_headers()

            def log_message(self, *_: object) -> None:
                pass

        self._server = _Server((host, 0), Handler)
        self.url = f"http://{host}:{self._server.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def reply(self, name: str, timeout_s: float = 60) -> Any:
        """Waits for the first reply that was taken at `url/name`, and decodes it."""
        return json.loads(eventually(lambda: self.taken.get(name), timeout_s)[0]["xqueue_body"])


def header(callback_url: str, queue: str = "default") -> str:
    return json.dumps({"lms_callback_url": callback_url, "lms_key": "the-lms-key", "queue_name": queue})


def body(code: str = "right", payload: str = '{"grader": "ride_1m"}', student: str = "ada") -> str:
    info = {"anonymous_student_id": student, "submission_time": "20260301120000", "random_seed": 1}
    return json.dumps({"grader_payload": payload, "student_info": json.dumps(info), "student_response": code})


class Client(httpx2.Client):
    """Logs in as `user`, unless that is None."""

    def __init__(self, url: str, user: str | None = "lms", password: str = PASSWORD) -> None:
        super().__init__(base_url=url, timeout=60, trust_env=False, verify=False)
        if user:
            assert self.call("login", username=user, password=password) == (0, "Logged in")

    def __enter__(self) -> Self:
        return self

    def call(self, endpoint: str, files: Any = None, **fields: str) -> tuple[int, Any]:
        """The return code and content."""
        if endpoint.startswith("get_"):
            response = self.get(f"/xqueue/{endpoint}/", params=fields)
        else:
            response = self.post(f"/xqueue/{endpoint}/", data=fields, files=files)
        assert response.status_code == 200, response.text
        return response.json()["return_code"], response.json()["content"]

    def submit(
        self, callback_url: str, code: str = "right", *, queue: str = "default", files: Any = None, **options: str
    ) -> tuple[int, Any]:
        return self.call("submit", files, xqueue_header=header(callback_url, queue), xqueue_body=body(code, **options))

    def pull(self, queue: str) -> Any:
        code, content = self.call("get_submission", queue_name=queue)
        assert code == 0, content
        return json.loads(content)
