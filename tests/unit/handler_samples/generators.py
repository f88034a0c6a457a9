from . import Program

SAMPLES = [
    Program(
        "RngReadAndSkip RngSkip",
        """
        state counter: i64[3] = [-300, 5, 7]
        before = RngReadAndSkip(counter, 1, 2)
        RngSkip(counter, 1, 1)
        output before, counter
        """,
        [[-300, 5, 7], [468, 6, 7]],
        has_kernels=False,
    )
]
