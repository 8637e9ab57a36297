"""The compiled `Position`, which behaves as the dataclass in python_position.py does.

A position that a game could reach is kept as a `State`. Authors can also make irregular ones, with
five seats, say, or by assigning to a field. Such a position keeps a Python position and passes
every call on to it. So do calls with unusual arguments, and thus all errors come from Python.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.ref cimport Py_INCREF
from cpython.tuple cimport PyTuple_New, PyTuple_SET_ITEM
from libc.string cimport memcmp, memcpy, memset

from arena.rules import board as geometry
from arena.rules import notation, playouts, python_position, slides

cdef object Player = python_position.Player
cdef object PythonPosition = python_position.Position
cdef object new_tuple = tuple.__new__
cdef int MAX_CATCH = 1_000_000  # far from where adding to it could overflow
cdef int FEW_GAMES = 20  # these are not worth waiting for the interpreter's lock again
cdef int BATCH = 2000  # games between two looks for Ctrl-C

ACTIONS = tuple([notation.ACTIONS.get(code) for code in range(CODES)])
# Each ray as a mask in which nearer cells are lower bits. For that, the odd ones are mirrored.
cdef uint64_t RAY_MASKS[CELLS][6]
memset(RAYS, END_OF_RAY, sizeof(RAYS))
for _cell, _rays in enumerate(geometry.RAYS):
    NEXT_TO[_cell] = slides.NEXT_TO[_cell]
    for _direction, _ray in enumerate(_rays):
        for _step, _target in enumerate(_ray):
            RAYS[_cell][_direction][_step] = _target
            RAY_MASKS[_cell][_direction] |= bit(63 - _target if _direction % 2 else _target)
for _code, _path in slides.PATHS.items():
    PATHS[_code] = _path


@cython.no_gc
@cython.auto_pickle(False)
cdef class Position:
    """The whole state of a game. `play` returns a new position and leaves this one as it is."""

    def __init__(self, floes, players, seat, is_over, _free, _legal=None):
        self._become(PythonPosition(floes, players, seat, is_over, _free, _legal))

    @classmethod  # as a static method, it could not be pickled
    def start(cls, board, players):
        """Return the position before the first placement, given the fish on each cell."""
        if type(players) is int and players in python_position.PENGUINS:
            seat = Player(unplaced=python_position.PENGUINS[players])
            return Position.of(board, [seat] * players, 0)
        return _from_python(PythonPosition.start(board, players))

    @classmethod
    def of(cls, floes, players, seat):
        """Return a position set up from its parts, with `seat` on turn.

        If that seat cannot act, the turn goes to the next one that can.
        """
        cdef State state
        floes = geometry.as_floes(floes)
        if type(players) in (list, tuple) and _read(&state, floes, tuple(players), seat):
            _unless_decided(&state, state.seat)
            return position_of(&state)
        return _from_python(PythonPosition.of(floes, players, seat))

    @classmethod
    def parse(cls, text):
        """Return the position that `str` wrote as this line. Raises ValueError."""
        return _from_python(PythonPosition.parse(text))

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

    def playouts(self, n, seed=None):
        """Return each seat's mean points in `n` games from here, with every action drawn at random.

        A game is worth from 0 to 1, as in a tournament. The same seed gives the same numbers.
        """
        cdef State state = self.state
        cdef uint64_t halves[MAX_SEATS]
        cdef uint64_t chance
        cdef long long left
        if not state.players:
            return self._in_python().playouts(n, seed)
        n, chance = playouts.checked(n, seed)
        left = n
        memset(halves, 0, sizeof(halves))
        while left > FEW_GAMES:
            with nogil:
                _play_out(&state, min(left, BATCH), &chance, halves)
            left -= min(left, BATCH)
            PyErr_CheckSignals()
        _play_out(&state, left, &chance, halves)
        most = 2 * (state.players - 1) * n
        return tuple([halves[seat] / most for seat in range(state.players)])

    def key(self):
        """Return bytes that are the same for positions that differ only in their penguins' order.

        Positions that differ in anything else, be it the catch or the seat on turn, have others.
        """
        return _key(&self.state) if self.state.players else self._in_python().key()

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
        if not self.state.players:  # Python notices a position that holds itself, and C does not
            return hash(self._in_python())
        return hash(_compared(self))

    def __repr__(self):
        return PythonPosition.__repr__(self)

    def __str__(self):
        return PythonPosition.__str__(self)

    def _repr_svg_(self):
        return PythonPosition._repr_svg_(self)

    def __getstate__(self):
        return object.__getstate__(self)  # without this method, Python refuses to pickle C fields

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
            and (position.is_over or _can_act(&state, &state.seats[state.seat]))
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


# Python's messages, pickle, copy, `dataclasses` and `match` statements go by these.
for _name in (
    "__name__",
    "__slots__",
    "__annotations__",
    "__dataclass_fields__",
    "__dataclass_params__",
    "__match_args__",
    "__replace__",
):
    if hasattr(PythonPosition, _name):
        setattr(Position, _name, getattr(PythonPosition, _name))


cdef Position position_of(const State* state):
    cdef Position position = Position.__new__(Position)
    position.state = state[0]
    return position


cdef const State* state_of(Position position) except NULL:
    if position is None or not position.state.players:
        raise ValueError("no game can reach this position")
    return &position.state


cdef void _play_out(
    const State* start, int games, uint64_t* chance, uint64_t* halves
) noexcept nogil:
    """Play random games, and add each seat's half points to `halves`."""
    cdef State state
    cdef uint64_t mirrored, mirrored_at_start = 0
    cdef int _, cell, action, seat, other
    cdef long long lead
    for cell in range(CELLS):
        mirrored_at_start |= (start.free >> cell & 1) << 63 - cell
    for _ in range(games):
        state, mirrored = start[0], mirrored_at_start
        while not state.is_over:
            action = _drawn_action(&state, mirrored, _draw(chance))
            mirrored ^= bit(63 - action % 100)
            apply_action(&state, action)
        for seat in range(state.players):
            for other in range(state.players):
                lead = _score(&state.seats[seat]) - _score(&state.seats[other])
                halves[seat] += (other != seat) * ((lead > 0) + (lead >= 0))


cdef inline int _drawn_action(const State* state, uint64_t mirrored, uint64_t draw) noexcept nogil:
    """Return the legal action that a draw picks. `mirrored` is `state.free` from its other end.

    Counting the actions takes few branches, and so is much quicker than listing them.
    """
    cdef const Seat* seat = &state.seats[state.seat]
    cdef uint64_t rays[MAX_PENGUINS][6]
    cdef uint64_t* ray
    cdef uint64_t blocked, starts = state.free & ~state.twos
    cdef int before[MAX_PENGUINS]
    cdef int _, penguin, direction, index, found = 0
    if seat.unplaced:
        index = draw * count(starts) >> 32
        for _ in range(index):
            starts &= starts - 1
        return 101 * lowest(starts)
    for penguin in range(seat.placed):
        ray, before[penguin] = rays[penguin], found
        for direction in range(6):
            ray[direction] = RAY_MASKS[seat.penguins[penguin]][direction]
            blocked = ray[direction] & ~(mirrored if direction % 2 else state.free)
            ray[direction] &= ~blocked & (blocked - 1)
        found += count(ray[0] | ray[2] | ray[4]) + count(ray[1] | ray[3] | ray[5])
    index, penguin, direction = draw * found >> 32, seat.placed - 1, 0
    while before[penguin] > index:
        penguin -= 1
    index -= before[penguin]
    while index >= (found := count(rays[penguin][direction])):
        index -= found
        direction += 1
    return 100 * seat.penguins[penguin] + RAYS[seat.penguins[penguin]][direction][index]


cdef inline uint64_t _draw(uint64_t* chance) noexcept nogil:
    """Return the next of the numbers that `draws` in playouts.py yields."""
    chance[0] += 0x9E3779B97F4A7C15ULL
    cdef uint64_t mixed = (chance[0] ^ chance[0] >> 30) * 0xBF58476D1CE4E5B9ULL
    mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EBULL
    return (mixed ^ mixed >> 31) >> 32


cdef bytes _key(const State* state):
    cdef uint8_t key[CELLS + 2 + MAX_SEATS * (11 + MAX_PENGUINS)]
    cdef uint8_t* end = key + CELLS + 2
    cdef const Seat* seat
    cdef uint64_t penguins
    cdef int number, place
    memcpy(key, state.floes, CELLS)
    key[CELLS], key[CELLS + 1] = state.seat, state.is_over
    for number in range(state.players):
        seat = &state.seats[number]
        penguins = 0
        for place in range(4):
            end[place], end[4 + place] = seat.fish >> 8 * place, seat.floes >> 8 * place
        end[8], end[9], end[10] = seat.unplaced, seat.forfeited, seat.placed
        for place in range(seat.placed):
            penguins |= bit(seat.penguins[place])
        for place in range(seat.placed):
            end[11 + place] = lowest(penguins)
            penguins &= penguins - 1
        end += 11 + seat.placed
    return (<char*>key)[:end - &key[0]]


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
