from . import Program

BRANCHES = """
input x: f32[2]
input n: i32[]
def double(a) { return a * 2, a }
def negate(a) { return -a, a + 1 }
"""
X = [1.0, -3.0]

SAMPLES = [
    Program(
        "Placeholder PlaceholderV2 PlaceholderWithDefault Identity IdentityN literal call",
        """
        input x: f32[2]
        def halve(a) { return a * 0.5 }
        same = Identity(PlaceholderWithDefault(x, shape=[2]))
        a, b = IdentityN([same, halve(PlaceholderV2(dtype=f32, shape=[]))])
        output a, b
        """,
        [X, 3.5],
        (X, 7.0),
    ),
    *(
        Program(
            f"{form}If {form}Case {form}While",
            f"""{BRANCHES}
            def more(i, n, a) {{ return i < n }}
            def step(i, n, a) {{ return i + 1, n, a * a }}
            a, b = {form}If(n, [x], then_branch=double, else_branch=negate, Tout=[f32, f32])
            c, _ = {form}If(n < 0, [x], then_branch=double, else_branch=negate, Tout=[f32, f32])
            d, _ = {form}Case(n - 2, [x], branches=[double, negate], Tout=[f32, f32])
            last, _ = {form}Case(-n, [x], branches=[double, negate], Tout=[f32, f32])
            count, _, power = {form}While([Const(0, dtype=i32), n, x], cond=more, body=step)
            output a, b, c, d, last, count, power
            """,
            [[2, -6], X, [-1, 3], [2, -6], [-1, 3], 2, [1, 81]],
            (X, 2),
        )
        for form in ("", "Stateless")
    ),
    Program(
        "PartitionedCall StatefulPartitionedCall",
        f"""{BRANCHES}
        a, b = PartitionedCall([x], f=double, Tout=[f32, f32])
        c, d = StatefulPartitionedCall([a], f=negate, Tout=[f32, f32])
        output b, c, d
        """,
        [X, [-2, 6], [3, -5]],
        (X, 0),
    ),
    Program(
        "Merge RefMerge branch alias absent",
        """
        input x: f32[]
        state v: f32[] = 5
        if_not, if_so = Switch(x, x > 0)
        y, index = Merge([if_not * 2, if_so * 3])
        ref_if_not, ref_if_so = RefSwitch(v, x < 0)
        same, ref_index = RefMerge([ref_if_not, ref_if_so])
        AssignAdd(same, x)
        output y, index, v, ref_index
        """,
        [6, 1, 7, 0],
        (2.0,),
    ),
    Program(
        "NoOp ControlTrigger Assert Print",
        """
        input x: f32[2]
        NoOp()
        ControlTrigger()
        Assert(x[0] > 0, [x], summarize=1)
        y = Print(x, [-x], message="negated", first_n=0)
        output y
        """,
        [X],
        (X,),
    ),
    # Its operand is a string, which a program cannot spell.
    Program("PrintV2", "input x: f32[2]\nPrintV2(x)\noutput x", [X], (X,), has_kernels=False),
    Program(
        "OptionalFromValue OptionalGetValue OptionalNone FakeParam",
        """
        input x: f32[2]
        def keep(a) { return OptionalFromValue([a * 2]), a * 3 }
        def skip(a) { return OptionalNone(), FakeParam(dtype=f32, shape=[2]) }
        kept, z = If(x[0] > 0, [x], then_branch=keep, else_branch=skip, Tout=["variant", f32])
        y = OptionalGetValue(kept, output_types=[f32], output_shapes=[[2]])
        output y, z
        """,
        [[2, -6], [3, -9]],
        (X,),
    ),
    Program(
        "DynamicPartition",
        """
        input x: f32[3]
        input parts: i32[3]
        rest, first = DynamicPartition(x, [1, 0, 0], num_partitions=2)
        a, b = DynamicPartition(x, parts, num_partitions=2)
        i, j = DynamicPartition([0, 1, 2], parts, num_partitions=2)
        stitched = DynamicStitch([i, j], [a * 10, -b])
        output rest, first, stitched
        """,
        [[2, 3], [1], [10, -2, 30]],
        ([1.0, 2.0, 3.0], [0, 1, 0]),
    ),
    Program(
        "gradc.custom_gradient",
        """
        input x: f32[2]
        def backward(dy, a) { return dy * a }
        y = gradc.custom_gradient(Sign(x), x, x, ys=1, xs=1, backward=backward)
        dx = grad(y * 2, x)
        output y, dx
        """,
        [[1, -1], [2, -6]],
        (X,),
        has_kernels=False,
    ),
    Program(
        "gradc.spectral",
        """
        input x: f32[2]
        def scaled_square(values, scale) { return scale * values * values }
        y = gradc.spectral(MatrixDiag(x), x, order=0, function=scaled_square)
        output y
        """,
        [[[1, 0], [0, -27]]],
        (X,),
        has_kernels=False,
    ),
]
