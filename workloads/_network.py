"""A closed network on a random 3-regular graph, and the orders in which two libraries would contract it."""

# fmt: off
# The vertices lie on a ring, and each two of these in turn are joined by a chord.
CHORD_ENDS = [
    23, 32, 30, 17, 20, 11, 33, 2, 12, 3, 21, 29, 38, 4, 25, 22, 0, 28, 39, 35,
    10, 31, 15, 24, 34, 27, 13, 8, 9, 18, 6, 1, 26, 37, 16, 14, 36, 7, 5, 19,
]
PATHS = {
    # From opt_einsum 3.4.0, with path="greedy".
    "opt_einsum": [
        *[(0, 1)] * 8, (0, 31), *[(0, 1)] * 11, (0, 19), (17, 18), (0, 17), (2, 16), (1, 15), (0, 14), (12, 13),
        (9, 12), (8, 11), (0, 10), (1, 9), (0, 8), (2, 7), (1, 6), (0, 5), (0, 4), (0, 3), (0, 2), (0, 1),
    ],
    # From cotengra 0.8.3, with path=RandomGreedyOptimizer(max_repeats=64, seed=0, parallel=False).
    "cotengra": [
        (14, 16), (14, 38), (13, 37), (8, 9), (11, 12), (33, 34), (32, 33), (8, 9), (8, 31), (29, 30), (19, 20),
        (27, 28), (8, 9), (25, 26), (8, 9), (8, 15), (22, 23), (8, 9), (20, 21), (19, 20), (9, 10), (9, 18), (8, 13),
        (15, 16), (14, 15), (8, 9), (8, 9), (11, 12), (10, 11), (0, 1), (4, 5), (7, 8), (6, 7), (4, 5), (2, 3), (3, 4),
        (2, 3), (0, 1), (0, 1),
    ],
}
# fmt: on

VERTICES = len(CHORD_ENDS)
LABELS = [[v, (v + 1) % VERTICES, VERTICES + CHORD_ENDS.index(v) // 2] for v in range(VERTICES)]
SHAPES = [(4, 4, 4)] * VERTICES
