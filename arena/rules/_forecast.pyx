"""The compiled twin of python_forecast.py, to which it passes irregular positions."""

from libc.stdint cimport uint64_t

from arena.rules._ice cimport around, first_of, fish_on, herd_of, narrows, spread, step
from arena.rules._position cimport MAX_SEATS, NEXT_TO, Position, State, count, lowest

from arena.rules import forecast_weights, python_forecast

cdef enum:  # the fields of `Features`
    OWN, OWN_UNATTENDED, DEAD_ENDS
    NEAR_FLOES, NEAR_LINKS, NEAR_EXPOSED, NEAR_REMOTE, NEAR_GUARDED
    IN_LINE, ALLOTTED, ALLOTTED_EVENLY
    ACTIVE, ONE_EXIT, TWO_EXITS, CORNERED, ON_NARROWS
    ON_TURN, UNPLACED
    FEATURES

# What `features` works out before it turns to each seat.
ctypedef struct Survey:
    uint64_t shared
    uint64_t herds[MAX_SEATS]
    uint64_t reaches[MAX_SEATS]
    uint64_t near[MAX_SEATS]
    uint64_t in_one[MAX_SEATS]
    uint64_t in_two[MAX_SEATS]

cdef double SCALE = python_forecast.SCALE
cdef int WEIGHTS[MAX_SEATS + 1][FEATURES][3]
for _playing, _weights in forecast_weights.WEIGHTS.items():
    WEIGHTS[_playing] = _weights


def forecast(position):
    """Return an estimate of each seat's fish at the end of the game, if all play well."""
    cdef Survey survey
    cdef int row[FEATURES]
    cdef int weights[FEATURES]
    cdef double fish[MAX_SEATS]
    cdef const int* stages
    cdef int seat, feature, total, late, middle, early, playing = 0
    if not (isinstance(position, Position) and (<Position>position).state.players):
        return python_forecast.forecast(position)
    cdef State state = (<Position>position).state
    for seat in range(state.players):
        fish[seat] = state.seats[seat].fish
        playing += not state.seats[seat].forfeited
    if not state.is_over:
        _survey(&state, &survey)
        late, early = 2 * max(0, 20 - count(survey.shared)), max(0, count(survey.shared) - 20)
        middle = 40 - late - early
        for feature in range(FEATURES):
            stages = WEIGHTS[max(2, playing)][feature]
            weights[feature] = late * stages[0] + middle * stages[1] + early * stages[2]
        for seat in range(state.players):
            _features(&state, &survey, seat, row)
            total = 0
            for feature in range(FEATURES):
                total += weights[feature] * row[feature]
            fish[seat] += fish_on(&state, herd_of(&state.seats[seat]))
            fish[seat] += total / SCALE
    if state.players == 2:  # this takes half the time of the general form
        return fish[0], fish[1]
    return tuple([fish[seat] for seat in range(state.players)])


cdef void _survey(const State* state, Survey* survey) noexcept:
    cdef uint64_t fronts[MAX_SEATS]
    cdef uint64_t ice, once = 0, twice = 0
    cdef int seat
    for seat in range(state.players):
        fronts[seat] = 0 if state.seats[seat].forfeited else herd_of(&state.seats[seat])
        ice = state.free
        if not _unplaced(state, seat):
            ice &= spread(fronts[seat], state.free)
        survey.herds[seat], survey.reaches[seat], survey.near[seat] = fronts[seat], ice, 0
        twice |= once & ice
        once |= ice
    ice = survey.shared = twice
    for seat in range(state.players):
        survey.in_one[seat] = _slid_to(fronts[seat], ice)
        survey.in_two[seat] = _slid_to(survey.in_one[seat], ice) | survey.in_one[seat]
    while once:
        once = twice = 0
        for seat in range(state.players):
            fronts[seat] = around(fronts[seat]) & ice
            twice |= once & fronts[seat]
            once |= fronts[seat]
        for seat in range(state.players):
            survey.near[seat] |= fronts[seat] & ~twice
        ice &= ~once


cdef void _features(const State* state, const Survey* survey, int seat, int* row) noexcept:
    cdef uint64_t herd = survey.herds[seat], near = survey.near[seat]
    cdef uint64_t own = survey.reaches[seat] & ~survey.shared, active = herd & around(survey.shared)
    cdef uint64_t unguarded = survey.shared & ~around(herd)
    cdef uint64_t exits, rivals = 0, threatened = 0, in_two = 0
    cdef int other
    for other in range(state.players):
        if other != seat:
            rivals |= survey.herds[other]
            threatened |= survey.in_one[other]
            in_two |= survey.in_two[other]
    row[OWN] = fish_on(state, own)
    row[OWN_UNATTENDED] = fish_on(state, own & ~spread(herd & ~active, own))
    row[DEAD_ENDS] = fish_on(state, (own | near) & ~_beside_two(state.free | herd))
    row[NEAR_FLOES] = count(near)
    row[NEAR_LINKS] = (
        count(step(near, 0) & near) + count(step(near, 1) & near) + count(step(near, 2) & near)
    )
    row[NEAR_EXPOSED] = fish_on(state, near & threatened)
    row[NEAR_REMOTE] = fish_on(state, near & ~in_two)
    row[NEAR_GUARDED] = fish_on(state, near & unguarded & ~spread(rivals, unguarded))
    row[IN_LINE] = fish_on(state, survey.in_one[seat] & ~threatened)
    _allot(state, herd, own | near, row)
    row[ON_NARROWS] = count(active & narrows(state.free | herd))
    row[ON_TURN] = seat == state.seat and active != 0
    row[UNPLACED] = _unplaced(state, seat)
    row[ACTIVE] = row[ONE_EXIT] = row[TWO_EXITS] = row[CORNERED] = 0
    while active:
        exits = NEXT_TO[lowest(active)] & state.free
        active &= active - 1
        row[ACTIVE] += 1
        row[ONE_EXIT] += count(exits) == 1
        row[TWO_EXITS] += count(exits) == 2
        row[CORNERED] += count(exits) == 1 and exits & threatened != 0


cdef inline void _allot(const State* state, uint64_t herd, uint64_t ice, int* row) noexcept:
    cdef uint64_t exits, sheet, richest
    cdef int fish, most
    row[ALLOTTED] = row[ALLOTTED_EVENLY] = 0
    while herd:
        richest, most, exits = 0, 0, around(first_of(herd)) & ice
        herd &= herd - 1
        while exits:
            sheet = spread(first_of(exits), ice)
            exits &= ~sheet
            if (fish := fish_on(state, sheet)) > most:
                richest, most = sheet, fish
        ice ^= richest
        row[ALLOTTED] += most
        row[ALLOTTED_EVENLY] += min(most, 6)


cdef inline int _unplaced(const State* state, int seat) noexcept:
    return 0 if state.seats[seat].forfeited else state.seats[seat].unplaced


cdef inline uint64_t _beside_two(uint64_t area) noexcept:
    """Return the cells that touch at least two cells of the area."""
    cdef uint64_t once = 0, twice = 0
    cdef int side
    for side in range(6):
        twice |= once & step(area, side)
        once |= step(area, side)
    return twice


cdef inline uint64_t _slid_to(uint64_t starts, uint64_t ice) noexcept:
    """Return what `slid_to` in ice.py does. All six directions advance in one loop, for speed."""
    cdef uint64_t a, b, c, d, e, f, reached = 0
    a = b = c = d = e = f = starts
    while a | b | c | d | e | f:
        a, b, c = step(a, 0) & ice, step(b, 1) & ice, step(c, 2) & ice
        d, e, f = step(d, 3) & ice, step(e, 4) & ice, step(f, 5) & ice
        reached |= a | b | c | d | e | f
    return reached
