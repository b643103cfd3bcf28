"""All that the service remembers. Every method is thread-safe, and raises OutageError while the database is away."""

from typing import Self

from grader.settings import Settings
from grader.store.accounts import Accounts, Role, TokenKind, User
from grader.store.browse import Browse
from grader.store.courses import Courses
from grader.store.credentials import Credentials
from grader.store.database import Database
from grader.store.grades import Grades, recount_everyone
from grader.store.jobs import Claim, Jobs
from grader.store.launches import Launches
from grader.store.lms_courses import LmsCourses
from grader.store.members import Members
from grader.store.outbox import Address, Channel
from grader.store.outside import OutsideGraders
from grader.store.overrides import Overrides
from grader.store.people import People
from grader.store.platforms import Platforms
from grader.store.queues import Queue, Queues
from grader.store.regrades import Regrades
from grader.store.replies import Replies, Reply
from grader.store.signals import Topic
from grader.store.similarity import Similarity
from grader.store.snapshots import Snapshots
from grader.store.submissions import NewSubmission, Origin, Stored, Submissions
from grader.store.tickets import Tickets
from grader.store.workers import Workers

__all__ = [
    "Address",
    "Channel",
    "Claim",
    "NewSubmission",
    "Origin",
    "Queue",
    "Reply",
    "Role",
    "Store",
    "Stored",
    "TokenKind",
    "Topic",
    "User",
]


class Store:
    def __init__(self, settings: Settings) -> None:
        """Opens the database, creating or migrating it as need be."""
        self.database = Database(settings)
        self.database.migrate()
        self.signals = self.database.signals
        self.accounts = Accounts(self.database)
        self.queues = Queues(self.database)
        self.submissions = Submissions(self.database)
        self.jobs = Jobs(self.database)
        self.outside = OutsideGraders(self.database)
        self.replies = Replies(self.database)
        self.workers = Workers(self.database)
        self.browse = Browse(self.database)
        self.credentials = Credentials(self.database)
        self.regrades = Regrades(self.database)
        self.overrides = Overrides(self.database)
        self.snapshots = Snapshots(self.database)
        self.people = People(self.database)
        self.courses = Courses(self.database)
        self.members = Members(self.database)
        self.grades = Grades(self.database)
        self.similarity = Similarity(self.database)
        self.platforms = Platforms(self.database)
        self.tickets = Tickets(self.database)
        self.lms_courses = LmsCourses(self.database)
        self.launches = Launches(self.database)
        recount_everyone(self.database)  # in case a process was stopped in the middle of it

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()
