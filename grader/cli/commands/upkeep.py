"""`grader doctor`, `backup`, `restore`, `prune`, `erase` and `compact`."""

import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from grader.cli.admin import one_line, open_store
from grader.errors import GraderError

app = typer.Typer()

Yes = Annotated[bool, typer.Option("--yes", help="Do not ask.")]


@app.command()
def doctor(
    queues: Annotated[
        Path | None, typer.Option("-d", "--config-root", help="Also log in to the outside queues in this folder.")
    ] = None,
    sandbox: Annotated[bool, typer.Option(help="--no-sandbox is for a host that only serves.")] = True,
) -> None:
    """Check the installation and say what to fix. Exits with 1 if there is a problem."""
    from grader.cli.progress import report
    from grader.settings import load_settings
    from grader.upkeep.doctor import examine

    problems = 0
    for finding in examine(load_settings(), queues, report, sandbox=sandbox):
        problems += not finding.ok
        print(f"{'ok' if finding.ok else 'PROBLEM':<7}  {finding.subject:<13}  {one_line(finding.message)}", flush=True)
    print(f"Problems: {problems}." if problems else "All is well.")
    raise typer.Exit(1 if problems else 0)


@app.command()
def backup(file: Annotated[Path, typer.Argument(help="A new file, or - for standard output.")]) -> None:
    """Save the whole database, as it is at one moment. The service can keep running."""
    from grader.upkeep import backup

    piped = file == Path("-")
    if not piped and file.exists():
        raise GraderError(f"{file} exists already. Name a new file.")
    with open_store() as store, backup.backup(store, _scratch() if piped else file.parent) as (made, contents):
        if piped:
            with made.open("rb") as source:
                shutil.copyfileobj(source, sys.stdout.buffer)
        else:
            made.rename(file)
    print(f"Saved {contents}.", file=sys.stderr if piped else sys.stdout)


@app.command()
def restore(
    file: Annotated[typer.FileBinaryRead, typer.Argument(help="A backup, or - for standard input.")],
    replace: Annotated[bool, typer.Option("--replace", help="Delete all that the database holds now.")] = False,
) -> None:
    """Load a backup, from SQLite or PostgreSQL and from this or an earlier release. Stop the service first."""
    from grader.upkeep import backup

    with open_store() as store:
        print(f"Restored {backup.restore(store, file, _scratch(), replace=replace)}.")


@app.command()
def prune(
    days: Annotated[int, typer.Option(min=1, max=36_500, help="How long to keep a submission that is finished with.")],
    yes: Yes = False,
) -> None:
    """Delete old submissions with their grades, except those that are unfinished or undelivered."""
    from grader.upkeep import retention

    with open_store() as store:
        count = retention.count_expired(store.database, days)
        print(f"Submissions finished with over {days:,} days ago: {count:,}.")
        if count:
            _confirm("Delete them and their grades for good?", yes)
            print(f"Deleted {retention.prune(store.database, days):,}.")


@app.command()
def erase(
    student: Annotated[str, typer.Argument(help="The LMS's id for the student, or their account's name.")],
    source: Annotated[str | None, typer.Option(help="account, lms or a realm, if the id means several people.")] = None,
    yes: Yes = False,
) -> None:
    """Delete all that is stored of one student."""
    from grader.store.people import SITE
    from grader.upkeep import compaction, erasure

    with open_store() as store:
        found = erasure.find(store.database, student, source)
        for held in found:
            print(f"Student:     {student!r}, of {'this site' if held.realm == SITE else f'an LMS ({held.realm})'}")
            print(f"Submissions: {held.submissions:,}, of which {held.unanswered:,} will now never be answered")
            print(f"Courses:     {held.courses:,}")
            print(f"Account:     {'will be removed' if held.has_account else 'none to remove'}")
        _confirm("Erase this student, with their code and grades, for good?", yes)
        for held in found:
            erasure.erase(store.database, held)
        compaction.compact(store.database)
    print("Erased. Backups made before now still hold them.")


@app.command()
def compact() -> None:
    """Rewrite the database's files without what has been deleted. Submissions wait meanwhile."""
    from grader.upkeep import compaction

    with open_store() as store:
        compaction.compact(store.database)
    print("Compacted.")


def _confirm(question: str, yes: bool) -> None:
    if not yes:
        typer.confirm(question, abort=True)


def _scratch() -> Path:
    """The data folder, since /tmp is often too small for a database."""
    from grader.settings import load_settings

    folder = load_settings().data_dir
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise GraderError(f"Cannot make the data folder: {error}") from error
    return folder
