"""Registering bots, showing and changing them, and replacing their tokens."""

import hmac

from google.protobuf.field_mask_pb2 import FieldMask

from arena.accounts.caller import Caller
from arena.accounts.limits import CallerLimits
from arena.accounts.registry import Registry
from arena.common.errors import Denied, Invalid, Unauthenticated, WrongState
from arena.common.profiles import tags, why_barred
from arena.common.settings import Registration, Settings
from arena.common.text import checked_length
from arena.scheduler.players import Players
from arena.usecases import paging
from arena.usecases.paging import ListPage, PageRequest
from arena.v1.bots_pb2 import Bot


class Bots:
    """What callers can do with bots."""

    def __init__(
        self, registry: Registry, players: Players, limits: CallerLimits, settings: Settings
    ) -> None:
        self._registry, self._players = registry, players
        self._limits, self._settings = limits, settings

    async def register(
        self, caller: Caller, requested: Bot, invitation_code: str, request_id: str
    ) -> str:
        """Register a bot, if the arena lets the caller do so, and return the bot's token."""
        if not caller.is_staff or caller.is_web_session:
            self._check_may_register(caller, invitation_code)
        name, title, author = requested.name, requested.title, requested.author
        return await self._registry.register(name, title, author, request_id)

    def get(self, name: str) -> Bot:
        """Return the bot, with its hosted version and whether it can play now."""
        bot, players = Bot(), self._players
        bot.CopyFrom(self._registry.get(name))
        bot.hosted_version = players.versions.current(bot.name)
        hosted = bool(bot.hosted_version and players.runner_pool.cores) and not why_barred(bot)
        bot.online = hosted or bot.name in players.lobby.online
        return bot

    def page(self, request: PageRequest) -> ListPage[Bot]:
        """Return a page of all bots, by name."""
        names = paging.page_of_names(request, sorted(self._registry.bots))
        return ListPage([self.get(name) for name in names.items], names.next_token)

    async def update(self, caller: Caller, requested: Bot, mask: FieldMask) -> Bot:
        """Change the fields that the mask names, and return the bot."""
        name, paths = self._registry.owned(caller, requested.name).name, set(mask.paths)
        if not paths or not paths <= {"title", "author", "tags", "retired"}:
            raise Invalid("update_mask must name some of title, author, tags and retired.")
        brings_back = "retired" in paths and not requested.retired
        if not caller.is_staff and ("tags" in paths or brings_back):
            raise Denied(
                "Tagging a bot or bringing it back decides who plays, so it needs the admin token."
            )
        checked_length(requested.title, "title")
        checked_length(requested.author, "author")
        requested.tags[:] = tags(requested.tags)

        def change(bot: Bot) -> None:
            if "retired" in paths and requested.retired and not bot.retired:
                bot.retire_time.GetCurrentTime()
            elif brings_back:
                bot.ClearField("retire_time")
            mask.MergeMessage(requested, bot, replace_repeated_field=True)

        await self._registry.update(name, change)
        return self.get(name)

    async def rotate_token(self, caller: Caller, name: str) -> str:
        """Return a new token for the bot, and end the streams that used the old one."""
        name = self._token_holder(caller, name)
        if barred := why_barred(self._registry.bots[name]):
            raise WrongState(barred)
        token = await self._registry.rotate(name)
        why = Unauthenticated("The token was rotated. Use the new one.")
        self._players.lobby.disconnect(name, why)
        return token

    async def revoke_token(self, caller: Caller, name: str) -> None:
        """Leave the bot with no token, and end its streams."""
        name = self._token_holder(caller, name)
        await self._registry.revoke(name)
        why = Unauthenticated("The token was revoked. Ask the organiser.")
        self._players.lobby.disconnect(name, why)

    def _check_may_register(self, caller: Caller, code: str) -> None:
        settings = self._settings
        if settings.who_registers is Registration.CLOSED:
            raise Denied("Registration is closed. Ask the organiser for a token.")
        if caller.is_remote and settings.who_registers_from_afar is Registration.CLOSED:
            raise Denied(
                "Registration is open only on the arena's own machine. Ask the organiser for a "
                "token, or to start the arena with --invitation-code or --registration open."
            )
        # Wrong codes count too, so that the right one cannot be found by trying.
        self._limits.charge_registration(caller)
        wanted = (settings.invitation_code or "").encode()
        by_invitation = settings.who_registers is Registration.INVITATION
        if by_invitation and not hmac.compare_digest(code.encode(), wanted):
            raise Denied(
                "That is not the organiser's invitation code."
                if code
                else "Registering here takes the organiser's invitation code (--invitation-code)."
            )

    def _token_holder(self, caller: Caller, name: str) -> str:
        """Return the bot's name, if the caller may replace its token."""
        bot = self._registry.owned(caller, name)
        if not caller.is_staff:
            caller.require_token("replace or revoke a token")
        if bot.house:
            raise Denied("The arena alone holds a house bot's token.")
        return bot.name
