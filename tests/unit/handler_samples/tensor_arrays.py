from . import Program

X = [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]


def arrays(version):
    """Only the last version gives a flow with its handle."""

    def handle(name):
        return f"{name}, _" if version == "V3" else name

    ops = ("", "Write", "Read", "Scatter", "Gather", "Split", "Concat", "Size", "Grad", "Close")
    text = f"""
    input x: f32[3, 2]
    input i: i32[]
    {handle("a")} = TensorArray{version}(3, dtype=f32, clear_after_read=false, element_shape=[2])
    flow = TensorArrayWrite{version}(a, i, x[0], 0.0)
    flow = TensorArrayScatter{version}(a, [2, 0], x[1:], flow)
    read = TensorArrayRead{version}(a, i, flow, dtype=f32)
    gathered = TensorArrayGather{version}(a, [i, 0], flow, dtype=f32)

    {handle("da")} = TensorArrayGrad{version}(a, flow, source="gradients")
    flow = TensorArrayWrite{version}(da, i, x[0], flow)
    flow = TensorArrayScatter{version}(da, [1, 2], x[1:], flow)
    summed = TensorArrayGather{version}(da, [0, 1, 2], flow, dtype=f32)
    TensorArrayClose{version}(a)

    {handle("b")} = TensorArray{version}(0, dtype=f32, dynamic_size=true)
    flow = TensorArraySplit{version}(b, Reshape(x, [6]), [3, 3], 0.0)
    flow = TensorArrayWrite{version}(b, 2, x[:, 0], flow)
    size = TensorArraySize{version}(b, flow)
    joined, lengths = TensorArrayConcat{version}(b, flow, dtype=f32)
    output read, gathered, summed, size, joined, lengths
    """
    expected = [X[0], [X[0], X[2]], [[0, 0], [4, 6], X[2]], 3, [1, 2, 3, 4, 5, 6, 1, 3, 5], [3] * 3]
    return Program(" ".join(f"TensorArray{op}{version}" for op in ops), text, expected, (X, 1))


def stacks(version, limit):
    text = f"""
    input x: f32[3, 2]
    stack = Stack{version}({limit}elem_type=f32)
    pushed = StackPush{version}(stack, x[0])
    StackPush{version}(stack, x[1])
    first = StackPop{version}(stack, elem_type=f32)
    StackPush{version}(stack, x[2])
    second = StackPop{version}(stack, elem_type=f32)
    third = StackPop{version}(stack, elem_type=f32)
    StackClose{version}(stack)
    output pushed, first, second, third
    """
    ops = " ".join(f"Stack{op}{version}" for op in ("", "Push", "Pop", "Close"))
    return Program(ops, text, [X[0], X[1], X[2], X[0]], (X,))


SAMPLES = [
    *map(arrays, ["", "V2", "V3"]),
    stacks("", ""),
    stacks("V2", "-1, "),
    Program(
        "TensorArrayUnpack TensorArrayPack",
        """
        input x: f32[3, 2]
        a = TensorArray(3, dtype=f32, clear_after_read=false)
        flow = TensorArrayUnpack(a, x, 0.0)
        last = TensorArrayRead(a, 2, flow, dtype=f32)
        packed = TensorArrayPack(a, flow, dtype=f32)
        output last, packed
        """,
        [X[2], X],
        (X,),
    ),
]
