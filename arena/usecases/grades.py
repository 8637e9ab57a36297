"""Reading the grades of a grading. `Tournaments` starts and controls it like any other."""

from collections import Counter
from collections.abc import Sequence

from arena.accounts.registry import Registry
from arena.common.errors import WrongState
from arena.competition.standings import Tally
from arena.hosted.versions import HostedVersions, deadline_of
from arena.store import aggregates, rosters, submissions, tournaments
from arena.store.database import Database
from arena.usecases import paging
from arena.usecases.paging import ListPage, PageRequest
from arena.usecases.rosters import BOTS_A_PAGE
from arena.usecases.tournaments import Tournaments
from arena.v1 import grades_pb2 as pb
from arena.v1 import tournaments_pb2
from arena.v1.submissions_pb2 import SUBMISSION_STATE_FAILED, SUBMISSION_STATE_PASSED, Submission
from arena.v1.tournaments_pb2 import Tournament


class Grades:
    """What the staff can read about gradings. A grade is worked out anew each time it is read."""

    def __init__(
        self, db: Database, registry: Registry, versions: HostedVersions, tournaments: Tournaments
    ) -> None:
        self._db, self._registry, self._versions = db, registry, versions
        self._tournaments = tournaments

    async def gradings(self, request: PageRequest) -> ListPage[Tournament]:
        """Return a page of the gradings, newest first and without their standings."""
        return await self._tournaments.page_of(await tournaments.grading_ids(self._db), request)

    async def page(self, id: str, request: PageRequest) -> ListPage[pb.Grade]:
        """Return a page of a finished grading's grades, in order of bot."""
        tournament = await tournaments.get(self._db, id, outcome=True)
        _check_has_grades(tournament)
        request.page_size = min(paging.size(request), BOTS_A_PAGE)
        page = paging.page(request, range(len(tournament.grading.references), len(tournament.bots)))
        bots = [tournament.bots[entrant] for entrant in page.items]
        tallies = await aggregates.tallies(self._db, tournament, page.items)
        rows = {each.bot: each for each in await rosters.get_many(self._db, bots)}
        grades = []
        for bot, theirs in zip(bots, tallies, strict=True):
            grades.append(grade := self._grade(tournament, bot, next(iter(theirs), Tally())))
            # A handover makes a bot anew, and its rows are then those of other people.
            created = self._registry.bots[bot].create_time.ToNanoseconds()
            if bot in rows and created <= tournament.create_time.ToNanoseconds():
                grade.roster.CopyFrom(rows[bot])
        return ListPage(grades, page.next_token)

    def _grade(self, tournament: Tournament, bot: str, tally: Tally) -> pb.Grade:
        grade = pb.Grade(bot=bot, author=tournament.authors.get(bot, ""), version=tally.version)
        grade.deadline.CopyFrom(deadline_of(bot, tournament))
        handed_in = _note_submissions(grade, *self._around_deadline(bot, tournament))
        if self._registry.bots[bot].disqualification:
            grade.status, tally = pb.GRADE_STATUS_DISQUALIFIED, Tally()
        elif bot in tournament.withdrawn_bots:
            grade.status = pb.GRADE_STATUS_WITHDRAWN
        else:
            grade.status = _status(grade, handed_in, tally)
        for entrant, name in enumerate(tournament.grading.references):
            grade.scores[name] = tally.taken[entrant] / (2 * tally.met[entrant] or 1)
        grade.forfeits.update(+Counter(tally.causes))
        return grade

    def _around_deadline(
        self, bot: str, tournament: Tournament
    ) -> tuple[list[Submission], list[Submission]]:
        """Return the submissions that were in time and the later ones, of the authors graded."""
        start = tournament.create_time.ToNanoseconds()
        cutoff = min(start, deadline_of(bot, tournament).ToNanoseconds())
        in_time, late = list[Submission](), list[Submission]()
        for each in self._versions.submissions.get(bot, ()):
            time = each.create_time.ToNanoseconds()
            if not each.handover:
                (in_time if time <= cutoff else late).append(each)
            elif time > start:
                break
            else:
                in_time, late = [], []
        return in_time, late


def _check_has_grades(tournament: Tournament) -> None:
    id = tournament.id
    if not tournament.HasField("grading"):
        raise WrongState(f"Tournament {id} is not a grading. `arena grade` starts one.")
    if tournament.state == tournaments_pb2.TOURNAMENT_STATE_CANCELLED:
        raise WrongState(f"Grading {id} was cancelled, so it has no grades.")
    if tournament.state != tournaments_pb2.TOURNAMENT_STATE_FINISHED:
        raise WrongState(f"Grading {id} has not finished. See `arena tournament show {id}`.")
    for reference in tournament.bots[: len(tournament.grading.references)]:
        if reference in tournament.disqualified_bots:
            raise WrongState(
                f"The reference {reference} is disqualified, so its games in grading {id} do not "
                "count. Grade again without it."
            )


def _note_submissions(
    grade: pb.Grade, in_time: Sequence[Submission], late: Sequence[Submission]
) -> Submission | None:
    """Fill in the grade's times, and return the submission that was handed in, if one was."""
    if in_time and in_time[-1].state == SUBMISSION_STATE_FAILED:
        grade.failed_time.CopyFrom(in_time[-1].create_time)
    if first_late := next((each for each in late if each.version), None):
        grade.late_time.CopyFrom(first_late.create_time)
    passed = [each for each in in_time if each.state == SUBMISSION_STATE_PASSED]
    if not (passed and passed[-1].version):
        return None
    grade.version = passed[-1].version
    grade.submit_time.CopyFrom(passed[-1].create_time)
    return passed[-1]


def _status(grade: pb.Grade, handed_in: Submission | None, tally: Tally) -> "pb.GradeStatus.V":
    if tally.games and not tally.no_shows:
        return pb.GRADE_STATUS_GRADED
    if handed_in:  # with its code, only a disqualification that has since ended kept it away
        has_code = submissions.has_code(handed_in)
        return pb.GRADE_STATUS_DISQUALIFIED if has_code else pb.GRADE_STATUS_CODE_DELETED
    if grade.HasField("failed_time"):
        return pb.GRADE_STATUS_FAILED_TRIAL
    return (
        pb.GRADE_STATUS_LATE if grade.HasField("late_time") else pb.GRADE_STATUS_NOTHING_HANDED_IN
    )
