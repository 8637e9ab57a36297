"""The compiled `Position`, which behaves as the dataclass in python_position.py does.

A position that a game could reach is kept as a `State`. Authors can also make irregular ones, with
five seats, say, or by assigning to a field. Such a position keeps a Python position and passes
every call on to it. So do calls with unusual arguments, and thus all errors come from Python.
"""

cimport cython
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.ref cimport Py_INCREF
from cpython.tuple cimport PyTuple_New, PyTuple_SET_ITEM
from libc.string cimport memcmp, memset

import copyreg

from arena.rules import board as geometry
from arena.rules import notation, python_position, slides

cdef object Player = python_position.Player
cdef object PythonPosition = python_position.Position
cdef object new_tuple = tuple.__new__
cdef int MAX_CATCH = 1_000_000  # far from where adding to it could overflow

ACTIONS = tuple([notation.ACTIONS.get(code) for code in range(CODES)])
memset(RAYS, END_OF_RAY, sizeof(RAYS))
for _cell, _rays in enumerate(geometry.RAYS):
    NEXT_TO[_cell] = slides.NEXT_TO[_cell]
    for _direction, _ray in enumerate(_rays):
        for _step, _target in enumerate(_ray):
            RAYS[_cell][_direction][_step] = _target
for _code, _path in slides.PATHS.items():
    PATHS[_code] = _path


@cython.no_gc
@cython.auto_pickle(False)
cdef class Position:
    """The whole state of a game. `play` returns a new position and leaves this one as it is."""

    def __init__(self, floes, players, seat, is_over, _free, _legal=None):
        self._become(PythonPosition(floes, players, seat, is_over, _free, _legal))

    @staticmethod
    def start(board, players):
        """Return the position before the first placement, given the fish on each cell."""
        if type(players) is int and players in python_position.PENGUINS:
            seat = Player(unplaced=python_position.PENGUINS[players])
            return Position.of(board, [seat] * players, 0)
        return _from_python(PythonPosition.start(board, players))

    @staticmethod
    def of(floes, players, seat):
        """Return a position set up from its parts, with `seat` on turn.

        If that seat cannot act, the turn goes to the next one that can.
        """
        cdef State state
        floes = geometry.as_floes(floes)
        if type(players) in (list, tuple) and _read(&state, floes, tuple(players), seat):
            _unless_decided(&state, state.seat)
            return position_of(&state)
        return _from_python(PythonPosition.of(floes, players, seat))

    @property
    def legal_actions(self):
        """Return every action open to the seat on turn. There are none once the game is over."""
        cdef int actions[MAX_ACTIONS]
        cdef int index, found
        if not self.state.players:
            return self._in_python().legal_actions
        if self._actions is None:
            found = list_actions(&self.state, actions)
            listed = PyTuple_New(found)
            for index in range(found):
                action = ACTIONS[actions[index]]
                Py_INCREF(action)
                PyTuple_SET_ITEM(listed, index, action)
            self._actions = listed
        return self._actions

    def is_free(self, cell):
        """Return whether the cell is a floe with no penguin on it."""
        cdef long long number = _number(cell)
        if self.state.players and 0 <= number < CELLS:
            return self.state.free & bit(number) != 0
        return self._in_python().is_free(cell)

    def play(self, action):
        """Return the position after the seat on turn plays the action. Raises IllegalAction."""
        cdef State state
        if not isinstance(action, int):
            action = notation.as_number(action)
        cdef long long number = _number(action)
        if not (self.state.players and is_legal(&self.state, number)):
            return _from_python(self._in_python().play(action))
        state = self.state
        apply_action(&state, number)
        return position_of(&state)

    def forfeit(self):
        """Return the position after the seat on turn forfeits. Its penguins stay as obstacles."""
        cdef State state = self.state
        if not state.players or state.is_over:
            return _from_python(self._in_python().forfeit())
        apply_forfeit(&state)
        return position_of(&state)

    def ranks(self):
        """Return each seat's rank by its catch so far. 1 is best, and level seats share a rank."""
        cdef State state = self.state
        if not state.players:
            return self._in_python().ranks()
        return tuple([rank_of(&state, seat) for seat in range(state.players)])

    @property
    def floes(self):
        """Fish on each cell, also under penguins. 0 is water."""
        if not self.state.players:
            return self._in_python().floes
        if self._floes is None:
            self._floes = (<char*>self.state.floes)[:CELLS]
        return self._floes

    @floes.setter
    def floes(self, value):
        self._for_writing().floes = value

    @property
    def players(self):
        """A `Player` for each seat."""
        if not self.state.players:
            return self._in_python().players
        if self._players is None:
            self._players = _players(self.state)
        return self._players

    @players.setter
    def players(self, value):
        self._for_writing().players = value

    @property
    def seat(self):
        """The seat on turn. This has no meaning once the game is over."""
        if not self.state.players:
            return self._in_python().seat
        return self.state.seat

    @seat.setter
    def seat(self, value):
        self._for_writing().seat = value

    @property
    def is_over(self):
        """Whether the game has ended."""
        if not self.state.players:
            return self._in_python().is_over
        return self.state.is_over != 0

    @is_over.setter
    def is_over(self, value):
        self._for_writing().is_over = value

    @property
    def _free(self):
        if not self.state.players:
            return self._in_python()._free
        return self.state.free

    @_free.setter
    def _free(self, value):
        self._for_writing()._free = value

    @property
    def _legal(self):
        return self._actions if self.state.players else self._in_python()._legal

    @_legal.setter
    def _legal(self, value):
        self._for_writing()._legal = value

    def __eq__(self, other):
        if type(other) is not type(self):
            return NotImplemented
        if self.state.players and (<Position>other).state.players:
            return memcmp(&self.state, &(<Position>other).state, sizeof(State)) == 0
        return _compared(self) == _compared(other)

    def __hash__(self):
        return hash(_compared(self))

    def __repr__(self):
        return PythonPosition.__repr__(self)

    def __reduce__(self):
        # This is the form in which Python pickles a class with slots.
        attributes, slots = None, {name: getattr(self, name) for name in PythonPosition.__slots__}
        own = object.__getstate__(self) if type(self) is not Position else None
        if isinstance(own, tuple):
            attributes, slots = own[0], slots | own[1]
        elif own:
            attributes = own
        return copyreg.__newobj__, (type(self),), (attributes, slots)

    def __setstate__(self, state):
        attributes, slots = state
        if attributes:
            self.__dict__.update(attributes)
        for name, value in slots.items():
            setattr(self, name, value)
        self._become(self._in_python())

    cdef object _in_python(self):
        """Return the equal Python position."""
        if self.state.players:
            return PythonPosition(*_compared(self), self.state.free, self._actions)
        if self._irregular is None:  # nothing has been assigned since `__new__`
            self._irregular = PythonPosition.__new__(PythonPosition)
        return self._irregular

    cdef object _for_writing(self):
        """Make this position irregular, and return the Python position that has its fields."""
        self._irregular = self._in_python()
        self.state.players = 0
        return self._irregular

    cdef int _become(self, position) except -1:
        """Take the value of a Python position that nobody else holds."""
        cdef State state
        regular = (
            _read(&state, position.floes, position.players, position.seat)
            and type(position.is_over) is bool
            and (position.is_over or not state.seats[state.seat].forfeited)
            and type(position._free) is int
            and position._free == state.free
            and (position._legal is None or type(position._legal) is tuple)
        )
        if regular:
            state.is_over = position.is_over
            self._floes, self._players = position.floes, position.players
            self._actions = position._legal
            self.state, self._irregular = state, None
        else:
            self.state.players, self._irregular = 0, position
        return 0


# The functions of `dataclasses` and `match` statements go by these.
for _name in "__dataclass_fields__", "__dataclass_params__", "__match_args__", "__annotations__":
    setattr(Position, _name, getattr(PythonPosition, _name))
if hasattr(PythonPosition, "__replace__"):
    setattr(Position, "__replace__", PythonPosition.__replace__)
setattr(Position, "__name__", "Position")  # Python's own messages would give the module too


cdef Position position_of(const State* state):
    cdef Position position = Position.__new__(Position)
    position.state = state[0]
    return position


cdef const State* state_of(Position position) except NULL:
    if position is None or not position.state.players:
        raise ValueError("no game can reach this position")
    return &position.state


cdef Position _from_python(position):
    cdef Position compiled = Position.__new__(Position)
    compiled._become(position)
    return compiled


cdef tuple _compared(position):
    return position.floes, position.players, position.seat, position.is_over


cdef tuple _players(State state):
    cdef Seat* seat
    cdef int number, penguin
    players = []
    for number in range(state.players):
        seat = &state.seats[number]
        penguins = tuple([seat.penguins[penguin] for penguin in range(seat.placed)])
        fields = penguins, seat.unplaced, seat.fish, seat.floes, seat.forfeited != 0
        players.append(new_tuple(Player, fields))
    return tuple(players)


cdef inline long long _number(value) except? -1:
    """Return the value of an int, or -1 if it is too large or no int."""
    cdef int overflow
    return PyLong_AsLongLongAndOverflow(value, &overflow) if isinstance(value, int) else -1


cdef inline bint _is_below(value, int limit) except -1:
    return type(value) is int and 0 <= _number(value) < limit


cdef bint _read(State* state, floes, players, seat) except -1:
    """Fill in the state of a game that is not over. Return False if the parts are irregular."""
    cdef int cell, number
    cdef uint8_t fish
    memset(state, 0, sizeof(State))
    if type(floes) is not bytes or len(floes) != CELLS or type(players) is not tuple:
        return False
    if not 2 <= len(players) <= MAX_SEATS or not _is_below(seat, len(players)):
        return False
    for cell in range(CELLS):
        fish = state.floes[cell] = (<bytes>floes)[cell]
        if fish > 3:
            return False
        state.free |= <uint64_t>(fish > 0) << cell
        state.twos |= <uint64_t>(fish > 1) << cell
        state.threes |= <uint64_t>(fish > 2) << cell
    state.players, state.seat = len(players), seat
    for number in range(state.players):
        if not _read_seat(state, &state.seats[number], players[number]):
            return False
    return True


cdef bint _read_seat(State* state, Seat* seat, player) except -1:
    if type(player) is not Player or len(player) != 5:
        return False
    penguins, unplaced, fish, floes, forfeited = player
    if type(penguins) is not tuple or len(penguins) > MAX_PENGUINS:
        return False
    if not _is_below(unplaced, MAX_PENGUINS + 1 - len(penguins)) or type(forfeited) is not bool:
        return False
    if not (_is_below(fish, MAX_CATCH) and _is_below(floes, MAX_CATCH)):
        return False
    seat.unplaced, seat.fish, seat.floes, seat.forfeited = unplaced, fish, floes, forfeited
    for cell in <tuple>penguins:
        if not _is_below(cell, CELLS) or not state.free & bit(cell):
            return False
        state.free ^= bit(cell)
        seat.penguins[seat.placed] = cell
        seat.placed += 1
    return True
