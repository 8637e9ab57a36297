"""The compiled twin of python_solver.py, which explains the search.

Both look at the same positions in the same order, so they give the same moves for the same steps.
"""

cimport cython
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.math cimport INFINITY
from libc.stdint cimport uint16_t, uint64_t
from libc.string cimport memset

from arena.rules._ice cimport around, first_of, fish_on, narrows, spread, step
from arena.rules._position cimport (
    ACTIONS, CELLS, NEXT_TO, RAYS, Position, State, bit, count, lowest, state_of
)

from arena.rules import python_solver

cdef enum:
    MAX_MOVES = 6 * CELLS  # a floe can be entered from six sides
    MAX_POCKETS = 3 * CELLS  # the neighbours of a gate form at most three arcs
    STEPS_BETWEEN_CHECKS = 64

cdef int SMALL = python_solver.SMALL

ctypedef struct Pasture:
    uint64_t ice
    uint64_t penguins

# A slot of the hash table.
ctypedef struct Known:
    Pasture pasture
    int ceiling
    int moves  # an index of `_solved`, or one of these:

cdef enum:
    EMPTY_SLOT = 0
    UNSOLVED = 1


def solver_for(position, deadline=INFINITY):
    """Return a solver for the position's floes, which stops at this `time.monotonic()`."""
    if isinstance(position, Position) and (<Position>position).state.players:
        return Solver(position, deadline)
    return python_solver.solver_for(position, deadline)


@cython.final
@cython.auto_pickle(False)
cdef class Solver:
    """A search on one board, which remembers what it learns. `ice` and `penguins` are masks."""

    cdef public double steps
    cdef public size_t memory
    cdef State _board
    cdef object _deadline
    cdef int _unchecked_steps
    cdef Known* _known
    cdef size_t _slots, _used
    cdef list _solved

    def __cinit__(self, Position position, deadline):
        self._board, self._deadline = state_of(position)[0], deadline
        self.steps, self.memory = INFINITY, python_solver.MEMORY
        self._solved = [None, None]
        self._resize(64)

    def __dealloc__(self):
        PyMem_Free(self._known)

    def collect(self, uint64_t ice, uint64_t penguins):
        """Return good moves for all the pastures, and whether they are sure to be the best."""
        cdef Pasture parts[CELLS]
        cdef int part, found = _pastures(_checked(ice, penguins), parts)
        moves, exact = (), True
        _sort_by_size(parts, found, 1)
        for part in range(found):
            try:
                moves += self._best(parts[part])
            except python_solver.TooLarge:
                moves += self._guess(parts[part])
                exact = False
        return moves, exact

    def best(self, uint64_t ice, uint64_t penguins):
        """Return the moves that take the most fish. Raises TooLarge."""
        return self._best(_checked(ice, penguins))

    cpdef int catch(self, tuple moves) except -1:
        """Return the number of fish on the floes that these moves land on."""
        cdef unsigned int move
        cdef int fish = 0
        for move in moves:
            fish += self._board.floes[move % 100 % CELLS]
        return fish

    def fish(self, uint64_t ice):
        """Return the number of fish on an area of ice."""
        return fish_on(&self._board, ice)

    cdef tuple _best(self, Pasture pasture):
        cdef int wanted, solved = self._slot(pasture).moves
        if solved > UNSOLVED:
            return self._solved[solved]
        wanted = self._ceiling(pasture)
        while (moves := self._take(pasture, wanted)) is None:
            wanted -= 1
        self._solved.append(moves)
        self._remember(pasture, wanted, len(self._solved) - 1)
        return moves

    cdef tuple _guess(self, Pasture pasture):
        cdef uint16_t moves[MAX_MOVES]
        cdef int index, kept, most, everything, chosen = 0, found = _moves(pasture, moves)
        guessed = []
        while found:
            most, everything = -1, self._within_reach(pasture)
            for index in range(found):
                kept = self._within_reach(_after(pasture, moves[index]))
                kept += fish_on(&self._board, bit(_target(moves[index])))
                if kept > most:
                    most, chosen = kept, moves[index]
                if kept == everything:
                    break
            guessed.append(_action(chosen))
            pasture = _after(pasture, chosen)
            found = _moves(pasture, moves)
        return tuple(guessed)

    cdef int _within_reach(self, Pasture pasture) noexcept:
        return fish_on(&self._board, spread(pasture.penguins, pasture.ice) & pasture.ice)

    cdef tuple _take(self, Pasture pasture, int wanted):
        cdef Pasture parts[CELLS]
        cdef uint16_t moves[MAX_MOVES]
        cdef int index, found, solved, fish
        if wanted <= 0:
            return ()
        if self._ceiling(pasture) < wanted:
            return None
        solved = self._slot(pasture).moves
        if solved > UNSOLVED:
            return self._solved[solved]
        self._step()
        found = _pastures(pasture, parts)
        if found == 1 and _same(parts[0], pasture):
            for index in range(_moves(pasture, moves)):
                fish = fish_on(&self._board, bit(_target(moves[index])))
                then = self._take(_after(pasture, moves[index]), wanted - fish)
                if then is not None:
                    return (_action(moves[index]),) + then
        elif found:
            _sort_by_size(parts, found, 1)
            first = ()
            for index in range(found - 1):
                first += self._best(parts[index])
            then = self._take(parts[found - 1], wanted - self.catch(first))
            if then is not None:
                return first + then
        self._remember(pasture, wanted - 1, UNSOLVED)
        return None

    cdef int _ceiling(self, Pasture pasture) except -1:
        cdef Pasture parts[CELLS]
        cdef Known* known = self._slot(pasture)
        cdef int part, found, ceiling = 0
        if known.moves != EMPTY_SLOT:
            return known.ceiling
        self._step()
        found = _pastures(pasture, parts)
        if found == 1 and _same(parts[0], pasture):
            ceiling = self._less_pockets(pasture)
        else:
            for part in range(found):
                ceiling += self._ceiling(parts[part])
        self._remember(pasture, ceiling, UNSOLVED)
        return ceiling

    cdef int _less_pockets(self, Pasture pasture) except -1:
        cdef Pasture pockets[MAX_POCKETS]
        cdef int worths[CELLS]  # highest first
        cdef uint64_t ice = pasture.ice
        cdef int index, place, worth, total, kept = 0, found = _pockets(pasture, pockets)
        _sort_by_size(pockets, found, -1)
        for index in range(found):
            if pockets[index].ice & ice:
                ice &= ~pockets[index].ice
                if count(pockets[index].ice) <= SMALL:
                    self._best(pockets[index])
                worth, place = self._ceiling(pockets[index]), kept
                while place and worths[place - 1] < worth:
                    worths[place] = worths[place - 1]
                    place -= 1
                worths[place] = worth
                kept += 1
        total = fish_on(&self._board, ice)
        for index in range(min(kept, count(pasture.penguins))):
            total += worths[index]
        return total

    cdef int _step(self) except -1:
        self.steps -= 1
        if self.steps < 0:
            raise python_solver.TooLarge
        if not self._unchecked_steps:
            # A call into Python also lets Ctrl-C and other threads in.
            if python_solver.has_passed(self._deadline):
                raise python_solver.TooLarge
            self._unchecked_steps = STEPS_BETWEEN_CHECKS
        self._unchecked_steps -= 1
        if self._used >= self.memory:
            memset(self._known, 0, self._slots * sizeof(Known))
            self._used, self._solved = 0, [None, None]
        return 0

    cdef Known* _slot(self, Pasture pasture) noexcept:
        """Return the pasture's slot, or the empty one where it belongs. A step can move it."""
        cdef uint64_t index = pasture.ice + pasture.penguins * 0x9E3779B97F4A7C15ULL
        cdef Known* known
        index = (index ^ index >> 32) * 0xBF58476D1CE4E5B9ULL >> 32
        while True:
            known = &self._known[index & (self._slots - 1)]
            if known.moves == EMPTY_SLOT or _same(known.pasture, pasture):
                return known
            index += 1

    cdef int _remember(self, Pasture pasture, int ceiling, int moves) except -1:
        cdef Known* known
        if 4 * self._used >= 3 * self._slots:
            self._resize(2 * self._slots)
        known = self._slot(pasture)
        self._used += known.moves == EMPTY_SLOT
        known.pasture, known.ceiling, known.moves = pasture, ceiling, moves
        return 0

    cdef int _resize(self, size_t slots) except -1:
        cdef Known* old = self._known
        cdef Known* new = <Known*>PyMem_Calloc(slots, sizeof(Known))
        cdef size_t index, old_slots = self._slots
        if new == NULL:
            raise MemoryError
        self._known, self._slots = new, slots
        for index in range(old_slots):
            if old[index].moves != EMPTY_SLOT:
                self._slot(old[index].pasture)[0] = old[index]
        PyMem_Free(old)
        return 0


cdef Pasture _checked(uint64_t ice, uint64_t penguins) except *:
    if (ice | penguins) >> CELLS or ice & penguins:
        raise ValueError("the ice and the penguins must be on different cells of the board")
    return Pasture(ice, penguins)


cdef inline bint _same(Pasture one, Pasture other) noexcept:
    return one.ice == other.ice and one.penguins == other.penguins


cdef int _pastures(Pasture whole, Pasture* parts) noexcept:
    """Write what `pastures` in ice.py yields, and return how many."""
    cdef uint64_t ice, herd, joining, penguins = whole.penguins & around(whole.ice)
    cdef int found = 0
    while penguins:
        ice, herd, joining = 0, 0, first_of(penguins)
        while joining:
            herd |= joining
            ice |= spread(joining, whole.ice & ~ice) & whole.ice
            joining = around(ice) & penguins & ~herd
        parts[found] = Pasture(ice, herd)
        found += 1
        penguins ^= herd
    return found


cdef void _sort_by_size(Pasture* parts, int found, int sign) noexcept:
    """Sort upwards, or with a `sign` of -1 downwards. Parts of equal size keep their order."""
    cdef Pasture part
    cdef int index, place
    for index in range(1, found):
        part, place = parts[index], index
        while place and sign * (count(parts[place - 1].ice) - count(part.ice)) > 0:
            parts[place] = parts[place - 1]
            place -= 1
        parts[place] = part


cdef int _moves(Pasture pasture, uint16_t* moves) noexcept:
    """Write the moves in the order in which to try them, and return how many.

    From its high bits down, a move holds its target's neighbours, its source and its target.
    """
    cdef uint64_t penguins = pasture.penguins
    cdef int source, direction, distance, target, move, place, found = 0
    while penguins:
        source = lowest(penguins)
        penguins &= penguins - 1
        for direction in range(6):
            for distance in range(8):
                target = RAYS[source][direction][distance]
                if not pasture.ice & bit(target):
                    break
                move = (count(NEXT_TO[target] & pasture.ice) or 7) << 12 | source << 6 | target
                place = found
                while place and moves[place - 1] > move:
                    moves[place] = moves[place - 1]
                    place -= 1
                moves[place] = move
                found += 1
    return found


cdef inline int _source(int move) noexcept:
    return move >> 6 & 63


cdef inline int _target(int move) noexcept:
    return move & 63


cdef inline object _action(int move):
    return ACTIONS[100 * _source(move) + _target(move)]


cdef inline Pasture _after(Pasture pasture, int move) noexcept:
    cdef uint64_t target = bit(_target(move))
    return Pasture(pasture.ice ^ target, pasture.penguins ^ bit(_source(move)) ^ target)


cdef int _pockets(Pasture pasture, Pasture* pockets) noexcept:
    """Write each pocket, with its gate as the penguin, and return how many."""
    cdef uint64_t ice = pasture.ice, penguins = pasture.penguins
    cdef uint64_t gate, behind, pocket, gates = narrows(ice | penguins)
    cdef int found = 0
    while gates:
        gate = first_of(gates)
        gates ^= gate
        if gate & penguins:
            behind = ice & ~spread(penguins ^ gate, ice)
            while behind:
                pocket = spread(first_of(behind), behind)
                behind ^= pocket
                if pocket != ice:
                    pockets[found] = Pasture(pocket, gate)
                    found += 1
        else:
            pocket = ice & ~gate & ~spread(penguins, ice ^ gate)
            if pocket and not _slides_over(gate, pocket, (ice | penguins) & ~pocket):
                pockets[found] = Pasture(pocket, gate)
                found += 1
    return found


cdef inline bint _slides_over(uint64_t gate, uint64_t one, uint64_t other) noexcept:
    """Return whether the gate lies on a straight line between neighbours in the two areas."""
    cdef int side
    for side in range(6):
        if step(gate, side) & one and step(gate, (side + 3) % 6) & other:
            return True
    return False
