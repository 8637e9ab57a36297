"""A position as an SVG picture, which notebooks show."""

from arena.rules.board import CELLS, NAMES, rows
from arena.rules.drawing import SEAT_LETTERS, catches
from arena.rules.position import Position

_SEAT_COLOURS = "#d2430d", "#6a45e0", "#08835a", "#c91f7c"  # as on the pages
_ICE_COLOURS = {1: "#ffffff", 2: "#d9edf7", 3: "#a9d6ee"}
_WIDTH, _HEIGHT, _LINE = 48, 42, 18  # of a cell, a row and a line of text, in pixels
_HEXAGON = "m0 -26l22 13v26l-22 13l-22 -13v-26z"


def svg(position: Position) -> str:
    """Return a picture of the floes with their names and fish, the penguins and each catch."""
    seats = {cell: seat for seat, each in enumerate(position.players) for cell in each.penguins}
    shapes = [
        _floe(cell, position.floes[cell], seats.get(cell), column + row % 2 / 2, row)
        for row, cells in enumerate(rows(CELLS))
        for column, cell in enumerate(cells)
        if position.floes[cell]
    ]
    width, height = 8 * _WIDTH + 16, 8 * _HEIGHT + 26
    for line in catches(position):
        height += _LINE
        shapes.append(f'<text x="10" y="{height - 10}" text-anchor="start">{line}</text>')
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="13" '
        f'text-anchor="middle" fill="#fff"><title>{position}</title>'
        f'<rect width="100%" height="100%" rx="8" fill="#17425f"/>{"".join(shapes)}</svg>'
    )


def _floe(cell: int, fish: int, seat: int | None, column: float, row: int) -> str:
    if seat is None:
        ice, ink, mark = _ICE_COLOURS.get(fish, "#fff"), "#17425f", str(fish)
    else:
        ice, ink, mark = _SEAT_COLOURS[seat], "#fff", f"{SEAT_LETTERS[seat]}{fish}"
    return (
        f'<g transform="translate({32 + column * _WIDTH} {34 + row * _HEIGHT})" fill="{ink}">'
        f'<path d="{_HEXAGON}" fill="{ice}"/><text y="2" font-size="17" font-weight="bold">{mark}'
        f'</text><text y="15" font-size="10">{NAMES[cell]}</text></g>'
    )
