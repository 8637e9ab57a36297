"""The weights of `forecast`, in hundredths of a fish, as benchmarks/fit_forecast.py prints them.

Bots and reviews rely on the forecast's exact values, so a released table never changes.
"""

# For each feature, the weights for 2, 3 and 4 players, each with 0, 20 and 60 shared floes.
_TABLE = {
    "own": ((5, 56, 65), (4, 63, 136), (-2, 68, 132)),
    "own_unattended": ((-18, -29, -81), (-16, -20, -131), (-14, -24, -147)),
    "dead_ends": ((-9, -20, -31), (-3, -34, -2), (-7, -35, -14)),
    "near_floes": ((-17, -43, 2), (2, -26, -2), (-22, -14, -16)),
    "near_links": ((16, 21, -1), (3, 8, 1), (9, 7, 6)),
    "near_exposed": ((10, -29, 6), (8, -10, 2), (3, -8, 3)),
    "near_remote": ((3, 26, 3), (-8, 34, 10), (-20, 29, 10)),
    "near_guarded": ((-27, 20, -2), (-30, 35, -12), (1, 34, -11)),
    "in_line": ((12, 11, 5), (18, 20, 1), (19, 21, 2)),
    "allotted": ((92, 55, -5), (97, 35, -3), (101, 35, -3)),
    "allotted_evenly": ((2, -17, 3), (-2, -7, 0), (2, -10, 2)),
    "active": ((89, 282, 1111), (89, 172, 1156), (106, 215, 1194)),
    "one_exit": ((7, -24, -424), (-38, -16, -291), (-29, -28, -235)),
    "two_exits": ((34, -17, -186), (-7, 0, -161), (7, -16, -120)),
    "cornered": ((9, -128, -197), (34, -59, -203), (18, -98, -143)),
    "on_narrows": ((-48, -35, -9), (-27, -4, -26), (-47, -11, -16)),
    "on_turn": ((38, 104, 171), (17, 108, 139), (23, 84, 139)),
    "unplaced": ((0, 1, 1117), (0, -301, 1168), (0, -176, 1197)),
}
WEIGHTS = {players: [row[players - 2] for row in _TABLE.values()] for players in (2, 3, 4)}
