"""The rules of a grading: who plays in it, by which deadlines, and on which boards."""

from collections.abc import Callable, Iterable, Sequence

from arena.common.entrant_names import version_of
from arena.common.errors import Invalid, NotFound, OverLimit, WrongState
from arena.common.profiles import is_house
from arena.tournament.spec import MOST_ENTRANTS
from arena.v1.bots_pb2 import Bot
from arena.v1.tournaments_pb2 import Tournament


def choose(
    tournament: Tournament, bots: Iterable[Bot], current: Callable[[str], str]
) -> tuple[list[str], list[str]]:
    """Return the references as entrants, and the bots to grade in order of name.

    `current` returns a bot's current version, to which a hosted reference is pinned.
    """
    references = [_pinned(name, current) for name in tournament.grading.references]
    if len(set(references)) < len(references):
        raise Invalid("Each reference can be named only once.")
    tag = tournament.tag
    tagged = (bot.name for bot in bots if tag in bot.tags and not (bot.house or bot.erased))
    if not (graded := sorted(tournament.bots or tagged)):
        raise Invalid(f"No bot has the tag {tag}. See `arena bot list`.")
    if odd := [name for name in graded if version_of(name) or is_house(name)]:
        raise Invalid(f"{odd[0]} cannot be graded: the deadline picks a bot's submitted version.")
    if len(references) + len(graded) > MOST_ENTRANTS:
        raise OverLimit(f"A grading can have at most {MOST_ENTRANTS} bots, with its references.")
    if unknown := sorted(set(tournament.grading.extensions).difference(graded)):
        raise NotFound(f"These have an extension, but are not being graded: {', '.join(unknown)}.")
    return references, graded


def inherited_seed(spec: Tournament, earlier: Sequence[Tournament]) -> int | None:
    """Return the seed that a grading takes from the earlier ones, given oldest first, if any."""
    if same := [each for each in earlier if each.versions_as_of == spec.versions_as_of]:
        return same[-1].seed
    revealed = {each.seed for each in earlier if not each.hidden}
    return earlier[-1].seed if earlier and earlier[-1].seed not in revealed else None


def _pinned(reference: str, current: Callable[[str], str]) -> str:
    if is_house(reference) or version_of(reference):
        return reference
    if not (version := current(reference)):
        raise WrongState(
            f"{reference} cannot be a reference: it is not a house bot, and has no submitted "
            "version. See `arena bot submit`."
        )
    return f"{reference}@{version}"
