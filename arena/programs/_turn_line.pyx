"""The compiled twin of `python_turn_line.py`, which reads protobuf's wire format itself."""

from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy, memset

from arena.rules.board import NAMES, ROW_LENGTHS

cdef enum:
    CELLS = 60
    MOST_SEATS = 4
    MOST_PENGUINS = 4
    MOST_ACTIONS = 256
    LONGEST_LINE = 8192  # twice what those limits and 20 digits for every number allow

ctypedef struct Span:
    const uint8_t* at
    const uint8_t* end

# A message's fields by their numbers. One that is absent is 0, or an empty span.
ctypedef struct Fields:
    uint64_t numbers[16]
    Span spans[16]

cdef char CELL_NAMES[2 * CELLS]
cdef bint ENDS_A_ROW[CELLS]
cdef bytes _names = "".join(NAMES).encode()
memcpy(CELL_NAMES, <const char*>_names, 2 * CELLS)
for _row in range(1, len(ROW_LENGTHS)):
    ENDS_A_ROW[sum(ROW_LENGTHS[:_row]) - 1] = True


def turn_line(uint64_t id, bytes frame not None):
    """Return the lines, with their ends, for a serialised PlayResponse that holds one turn.

    The indices of `numbers` and `spans` are the fields' numbers in referee.proto and game.proto.
    """
    cdef char line[LONGEST_LINE]
    cdef char* out = line
    cdef Fields response, turn, position
    cdef Span whole
    whole.at = <const uint8_t*><const char*>frame
    whole.end = whole.at + len(frame)
    _read_fields(whole, &response)
    _read_fields(response.spans[3], &turn)
    _read_fields(turn.spans[4], &position)

    if turn.spans[8].at != turn.spans[8].end:
        memcpy(out, b"moves ", 6)
        out = _write_actions(out + 6, turn.spans[8])
        out[-1] = b"\n"
    memcpy(out, b"turn ", 5)
    out = _write_number(out + 5, id, b" ")
    out = _write_number(out, turn.numbers[3], b" ")
    out = _write_number(out, turn.numbers[6], b" ")
    out = _write_number(out, turn.numbers[7], b" ")
    out = _write_floes(out, position.spans[1])
    out = _write_players(out, turn.spans[4])
    out = _write_actions(out, turn.spans[5])
    out[-1] = b"\n"
    return line[:out - line]


cdef char* _write_floes(char* out, Span floes) except NULL:
    cdef int cell
    _require(floes.end - floes.at == CELLS)
    for cell in range(CELLS):
        out = _write_char(out, <char>b"0" + floes.at[cell])
        if ENDS_A_ROW[cell]:
            out = _write_char(out, b"/")
    return _write_char(out, b" ")


cdef char* _write_players(char* out, Span position) except NULL:
    cdef Fields field, player
    cdef Span penguins
    cdef int seats = 0
    while position.at < position.end:
        if _read_field(&position, &field) != 2:
            continue
        seats += 1
        _read_fields(field.spans[2], &player)
        penguins = player.spans[1]
        _require(seats <= MOST_SEATS and penguins.end - penguins.at <= MOST_PENGUINS)
        if penguins.at == penguins.end:
            out = _write_char(_write_char(out, b"-"), b",")
        while penguins.at < penguins.end:
            out = _write_cell(out, _read_number(&penguins), b",")
        out[-1] = b":"
        out = _write_number(out, player.numbers[3], b":")
        out = _write_number(out, player.numbers[4], b":")
        out = _write_number(out, player.numbers[2], b"/")
        if player.numbers[5]:
            memcpy(out - 1, b":out/", 5)
            out += 4
    out[-1] = b" "
    return out


cdef char* _write_actions(char* out, Span actions) except NULL:
    cdef uint64_t action
    _require(actions.end - actions.at <= MOST_ACTIONS)
    while actions.at < actions.end:
        action = _read_number(&actions)
        if action // 100 != action % 100:
            out = _write_cell(out, action // 100, b"-")
        out = _write_cell(out, action % 100, b" ")
    return out


cdef inline char* _write_cell(char* out, uint64_t cell, char after) except NULL:
    _require(cell < CELLS)
    memcpy(out, CELL_NAMES + 2 * cell, 2)
    return _write_char(out + 2, after)


cdef char* _write_number(char* out, uint64_t number, char after) noexcept:
    if number > 9:
        out = _write_number(out, number // 10, after) - 1
    return _write_char(_write_char(out, <char>b"0" + number % 10), after)


cdef inline char* _write_char(char* out, char character) noexcept:
    out[0] = character
    return out + 1


cdef int _read_fields(Span message, Fields* fields) except -1:
    memset(fields, 0, sizeof(Fields))
    while message.at < message.end:
        _read_field(&message, fields)
    return 0


cdef int _read_field(Span* message, Fields* fields) except -1:
    """Read the next field into `fields`, and return its number."""
    cdef uint64_t tag = _read_number(message), value = _read_number(message)
    cdef uint64_t number = tag >> 3
    _require(number < 16 and (tag & 7 == 0 or tag & 7 == 2))
    fields.numbers[number] = value
    fields.spans[number].at = message.at
    if tag & 7:
        _require(value <= <uint64_t>(message.end - message.at))
        message.at += value
    fields.spans[number].end = message.at
    return number


cdef inline uint64_t _read_number(Span* data) except? 0xFFFFFFFFFFFFFFFF:
    cdef uint64_t number = 0
    cdef int shift = 0
    while True:
        _require(data.at < data.end and shift < 64)
        number |= <uint64_t>(data.at[0] & 127) << shift
        shift += 7
        data.at += 1
        if data.at[-1] < 128:
            return number


cdef inline int _require(bint condition) except -1:
    if not condition:
        raise ValueError("The frame does not hold a turn as the referee writes it.")
    return 0
