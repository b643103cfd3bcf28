"""Everything that a judge can be asked to do."""

from pathlib import Path
from typing import TYPE_CHECKING

from grader.errors import DivergedError
from grader.grading.processes import JudgeProcesses, LiveRun
from grader.judge.calls import JudgeCall, Unloaded
from grader.judge.results import EpisodeReplay, KitGrading, SourceListing, TaskSettings
from grader.judge.seat import Cores
from grader.verdict import Grade, Job, Verdict

if TYPE_CHECKING:
    from grader.judge import animation, frames, inspection, listings, practice, runs
    from grader.judge.similarity import reading
    from grader.judge.similarity.fingerprints import Hashes, Prints
else:
    reading = Unloaded("grader.judge.similarity.reading")
    animation = Unloaded("grader.judge.animation")
    frames = Unloaded("grader.judge.frames")
    inspection = Unloaded("grader.judge.inspection")
    practice = Unloaded("grader.judge.practice")
    listings = Unloaded("grader.judge.listings")
    runs = Unloaded("grader.judge.runs")


class Judges:
    """Runs a task's code, which never runs in the caller's own process. Each call gets a new judge.

    `folder` is always the task's. Every method is safe to call from several threads, and can raise:

    - TaskError if the task's code failed or hung;
    - RunLostError if the judge died, was cancelled or met a bug of ours;
    - OutageError once this has been closed.
    """

    def __init__(self, *, preload: bool = False, start: bool = True) -> None:
        """`preload` suits a caller with much work. Without `start`, nothing runs until the first call."""
        self.processes = JudgeProcesses(preload=preload)
        if start:
            self.processes.start()

    def close(self) -> None:
        self.processes.close()

    def grade(self, folder: Path, job: Job, cores: Cores, live: LiveRun) -> Grade:
        """Runs a solution in a sandbox, on the given cores. Also raises what `Backend.start` does."""
        return self.processes.run(JudgeCall(runs.grade, folder, job, cores), live)

    def judge_again(self, folder: Path, earlier: Verdict, recording: bytes) -> Verdict:
        """The verdict of the task, as it is now, on a stored run. Raises DivergedError if that no longer replays."""
        return self.processes.run(JudgeCall(runs.judge_again, folder, earlier, recording))

    def judge_batch(self, folder: Path, stored: list[tuple[Verdict, bytes]]) -> list[Verdict | DivergedError]:
        """As `judge_again` for each run, in one judge."""
        return self.processes.run(JudgeCall(runs.judge_batch, folder, stored))

    def settings(self, folder: Path) -> TaskSettings:
        return self.processes.run(JudgeCall(inspection.settings, folder))

    def idle_solutions(self, folder: Path) -> dict[str, str]:
        """The source of some solutions that make no effort, each under a few words that say what it does."""
        return self.processes.run(JudgeCall(inspection.idle_solutions, folder))

    def kit_grading(self, folder: Path) -> KitGrading:
        """The files that grade a solution at home, and that students may therefore read."""
        return self.processes.run(JudgeCall(practice.kit_grading, folder))

    def list_sources(self, files: dict[str, bytes]) -> list[SourceListing]:
        """The Python files of a submission as it was sent, with its archives and notebooks opened."""
        return self.processes.run(JudgeCall(listings.list_sources, Path(), files))

    def fingerprint(self, submissions: list[dict[str, bytes]]) -> "list[Prints]":
        """For a similarity report, from each submission's uploads. Empty if any of them takes too long to read."""
        return self.processes.run(JudgeCall(reading.fingerprint, Path(), submissions))

    def mark_shared(self, uploads: dict[str, bytes], shared: "Hashes") -> "list[reading.MarkedFile]":
        """A submission's files that have any of these fingerprints, with the lines that do."""
        return self.processes.run(JudgeCall(reading.mark_shared, Path(), uploads, shared))

    def draw_frames(
        self, folder: Path, recording: bytes, episode: int, failed_at: int | None, most_frames: int
    ) -> EpisodeReplay:
        """An episode for the player. Raises DivergedError if it no longer replays."""
        return self.processes.run(JudgeCall(frames.draw_frames, folder, recording, episode, failed_at, most_frames))

    def animate(self, folder: Path, recording: bytes, episode: int, failed_at: int | None, kind: str) -> bytes:
        """An episode as a file of the kind `webp` or `gif`. Raises DivergedError if it no longer replays."""
        return self.processes.run(JudgeCall(animation.animate, folder, recording, episode, failed_at, kind))
