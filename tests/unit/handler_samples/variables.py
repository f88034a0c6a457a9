import numpy as np

from . import Program

TABLE = [[12, -7], [3, 4], [5, 60]]
ROWS = [[2, -3], [7, 4], [3, 2]]
# What each scatter makes of TABLE, when ROWS go to rows 2, 0 and 2. Integers divide toward 0.
SCATTERED = {
    "Update": [[7, 4], [3, 4], [3, 2]],
    "Add": [[19, -3], [3, 4], [10, 59]],
    "Sub": [[5, -11], [3, 4], [0, 61]],
    "Min": [[7, -7], [3, 4], [2, -3]],
    "Max": [[12, 4], [3, 4], [5, 60]],
    "Mul": [[84, -28], [3, 4], [30, -360]],
    "Div": [[12 / 7, -7 / 4], [3, 4], [5 / 6, -10]],
}


def scatters(kind, dtype):
    calls = {f"{prefix}Scatter{kind}": "at" for prefix in ("", "Resource")}
    if kind not in ("Mul", "Div"):
        calls |= {f"{prefix}ScatterNd{kind}": "Reshape(at, [3, 1])" for prefix in ("", "Resource")}
    lines = ["input at: i32[3]"]
    for number, (op, indices) in enumerate(calls.items()):
        lines.append(f"state v{number}: {dtype}[3, 2] = {TABLE}")
        lines.append(f"{op}(v{number}, {indices}, Const({ROWS}, dtype={dtype}))")
    lines.append(f"output {', '.join(f'v{number}' for number in range(len(calls)))}")
    expected = SCATTERED[kind] if dtype == "f32" else np.trunc(SCATTERED[kind])
    return Program(" ".join(calls), "\n".join(lines), [expected] * len(calls), ([2, 0, 2],))


SAMPLES = [
    *(scatters(kind, "f32") for kind in SCATTERED),
    scatters("Div", "i32"),
    Program(
        "ScatterUpdate ResourceScatterMul ScatterNdAdd ResourceScatterNdUpdate",
        """
        state filled: f32[3, 2] = 1
        state scaled: f32[3, 2] = 1
        state added: f32[2, 2] = 1
        state written: f32[2] = 1
        ScatterUpdate(filled, [[2], [0]], 5.0)
        ResourceScatterMul(scaled, 1, [2.0, 3.0])
        ScatterNdAdd(added, [[1, 0], [0, 2]], [4.0, 8.0], bad_indices_policy="IGNORE")
        ResourceScatterNdUpdate(written, [[7], [1]], [4.0, 8.0], bad_indices_policy="IGNORE")
        output filled, scaled, added, written
        """,
        [[[5, 5], [1, 1], [5, 5]], [[1, 1], [2, 3], [1, 1]], [[1, 1], [5, 1]], [1, 8]],
    ),
    *(
        Program(
            f"{op} Assign AssignAdd AssignSub IsVariableInitialized RefIdentity",
            f"""
            v = {op}(dtype=f32, shape=[2])
            first = Assign(v, [1.0, 2.0]) * 1
            second = AssignAdd(RefIdentity(v), [10.0, 20.0]) * 1
            AssignSub(v, [0.5, 0.25])
            is_set = IsVariableInitialized(v)
            output first, second, v, is_set
            """,
            [[1, 2], [11, 22], [10.5, 21.75], True],
        )
        for op in ("Variable", "VariableV2")
    ),
    Program(
        "VarHandleOp AssignVariableOp AssignAddVariableOp AssignSubVariableOp ReadVariableOp "
        "VariableShape VarIsInitializedOp DisableCopyOnRead",
        """
        v = VarHandleOp(dtype=f32, shape=[2], shared_name="v")
        AssignVariableOp(v, [1.0, 2.0])
        DisableCopyOnRead(v)
        first = ReadVariableOp(v, dtype=f32)
        AssignAddVariableOp(VarHandleOp(dtype=f32, shape=[2], shared_name="v"), [10.0, 20.0])
        AssignSubVariableOp(v, [0.5, 0.25])
        last = ReadVariableOp(v, dtype=f32)
        shape = VariableShape(v, out_type=i64)
        is_set = VarIsInitializedOp(v)
        output first, last, shape, is_set
        """,
        [[1, 2], [10.5, 21.75], [2], True],
    ),
    Program(
        "CountUpTo ResourceCountUpTo",
        """
        state a: i32[] = 3
        state b: i64[] = 7
        old_a = CountUpTo(a, limit=4)
        old_b = ResourceCountUpTo(b, limit=100, T=i64)
        output old_a, a, old_b, b
        """,
        [3, 4, 7, 8],
    ),
    Program(
        "ResourceGather ResourceGatherNd",
        f"""
        input at: i32[3]
        state v: f32[3, 2] = {TABLE}
        rows = ResourceGather(v, at, dtype=f32)
        batched = ResourceGather(v, Reshape(at, [3, 1]), batch_dims=1, dtype=f32)
        points = ResourceGatherNd(v, [[2, 1], [0, 0]], dtype=f32)
        output rows, batched, points
        """,
        [[[3, 4], [12, -7], [3, 4]], [[-7], [3], [60]], [60, 12]],
        ([1, 0, 1],),
    ),
    Program(
        "StridedSliceAssign ResourceStridedSliceAssign",
        """
        state a: f32[4] = 0
        state b: f32[2, 2] = 0
        StridedSliceAssign(a, [0], [0], [-2], [1.0, 2.0], begin_mask=1, end_mask=1)
        ResourceStridedSliceAssign(b, [1], [2], [1], [3.0, 4.0], shrink_axis_mask=1)
        output a, b
        """,
        [[0, 2, 0, 1], [[0, 0], [3, 4]]],
    ),
]
