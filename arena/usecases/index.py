"""All the use cases of an active server, as one value for a transport to hold."""

from dataclasses import dataclass

from arena.usecases.admin import Admin
from arena.usecases.audit_log import AuditLog
from arena.usecases.bots import Bots
from arena.usecases.disqualifications import Disqualifications
from arena.usecases.erasures import Erasures
from arena.usecases.front_pages import FrontPages
from arena.usecases.games import Games
from arena.usecases.grades import Grades
from arena.usecases.human_games import HumanGames
from arena.usecases.ladders import Ladders
from arena.usecases.play import Play
from arena.usecases.ratings import Ratings
from arena.usecases.reviews import Reviews
from arena.usecases.rosters import Rosters
from arena.usecases.runners import Runners
from arena.usecases.schedules import Schedules
from arena.usecases.sign_ins import SignIns
from arena.usecases.staff import Staff
from arena.usecases.submissions import Submissions
from arena.usecases.tournaments import Tournaments
from arena.usecases.version_summaries import VersionSummaries
from arena.usecases.voids import Voids


@dataclass(frozen=True, slots=True)
class UseCases:
    """The use cases, by the kind of thing that each deals with."""

    admin: Admin
    audit_log: AuditLog
    bots: Bots
    disqualifications: Disqualifications
    erasures: Erasures
    front_pages: FrontPages
    games: Games
    grades: Grades
    human_games: HumanGames
    ladders: Ladders
    play: Play
    ratings: Ratings
    reviews: Reviews
    rosters: Rosters
    runners: Runners
    schedules: Schedules
    sign_ins: SignIns
    staff: Staff
    submissions: Submissions
    tournaments: Tournaments
    version_summaries: VersionSummaries
    voids: Voids
