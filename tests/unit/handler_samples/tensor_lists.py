from . import Program

X = [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]
ZEROS = [0, 0]

SAMPLES = [
    Program(
        "EmptyTensorList TensorListPushBack TensorListPopBack TensorListLength TensorListStack",
        """
        input x: f32[3, 2]
        empty = EmptyTensorList([2], -1, element_dtype=f32)
        two = TensorListPushBack(TensorListPushBack(empty, x[0]), x[1])
        one, popped = TensorListPopBack(two, [2], element_dtype=f32)
        length = TensorListLength(one)
        stacked = TensorListStack(TensorListPushBack(one, x[2]), [2], element_dtype=f32)
        unchanged = TensorListStack(two, -1, element_dtype=f32, num_elements=2)
        nothing = Shape(TensorListStack(empty, [2], element_dtype=f32))
        output popped, length, stacked, unchanged, nothing
        """,
        [X[1], 1, [X[0], X[2]], X[:2], [0, 2]],
        (X,),
    ),
    Program(
        "TensorListReserve TensorListSetItem TensorListGetItem TensorListGather "
        "TensorListElementShape",
        """
        input x: f32[3, 2]
        input i: i32[]
        written = TensorListSetItem(TensorListReserve([2], 3, element_dtype=f32), i, x[2])
        item = TensorListGetItem(written, i, [2], element_dtype=f32)
        gathered = TensorListGather(written, [0, i, i], [2], element_dtype=f32)
        grown = TensorListSetItem(written, 4, x[0], resize_if_index_out_of_bounds=true)
        stacked = TensorListStack(grown, [2], element_dtype=f32)
        shape = TensorListElementShape(written, shape_type=i64)
        unshaped = TensorListReserve(-1, 1, element_dtype=f32)
        unknown = TensorListElementShape(unshaped, shape_type=i32)
        output item, gathered, stacked, shape, unknown
        """,
        [X[2], [ZEROS, X[2], X[2]], [ZEROS, X[2], ZEROS, ZEROS, X[0]], [2], -1],
        (X, 1),
    ),
    Program(
        "TensorListFromTensor TensorListResize",
        """
        input x: f32[3, 2]
        shorter = TensorListResize(TensorListFromTensor(x, [2]), 1)
        stacked = TensorListStack(TensorListResize(shorter, 3), [2], element_dtype=f32)
        output stacked
        """,
        [[X[0], ZEROS, ZEROS]],
        (X,),
    ),
    Program(
        "TensorListSplit TensorListConcat TensorListConcatV2",
        """
        input x: f32[6]
        pieces = TensorListSplit(x, [-1], [3, 3])
        second = TensorListGetItem(pieces, 1, [-1], element_dtype=f32)
        joined, lengths = TensorListConcat(pieces, element_dtype=f32)
        longer = TensorListResize(pieces, 3)
        padded, all_lengths = TensorListConcatV2(longer, [-1], [3, 3, 3], element_dtype=f32)
        output second, joined, lengths, padded, all_lengths
        """,
        [[4, 5, 6], [1, 2, 3, 4, 5, 6], [3, 3], [1, 2, 3, 4, 5, 6, 0, 0, 0], [3, 3, 3]],
        ([1.0, 2.0, 3.0, 4.0, 5.0, 6.0],),
    ),
    Program(
        "TensorListScatter TensorListScatterV2 TensorListScatterIntoExistingList",
        """
        input x: f32[3, 2]
        input at: i32[2]
        fitted = TensorListStack(TensorListScatter(x[:2], [2, 0], [2]), [2], element_dtype=f32)
        sized = TensorListScatterV2(x[:2], at, [2], 3)
        first = TensorListStack(sized, [2], element_dtype=f32)
        grown = TensorListScatterIntoExistingList(sized, x[1:], [3, 1])
        second = TensorListStack(grown, [2], element_dtype=f32)
        output fitted, first, second
        """,
        [[X[1], ZEROS, X[0]], [X[1], X[0], ZEROS], [X[1], X[2], ZEROS, X[1]]],
        (X, [1, 0]),
    ),
    *(
        Program(
            "TensorListScatterIntoExistingList",
            f"""
            input x: f32[3, 2]
            input at: i32[3]
            start = TensorListFromTensor(-x[:2], [2])
            grown = TensorListScatterIntoExistingList(start, x, {indices})
            length = TensorListLength(grown)
            item = TensorListGetItem(grown, at[2], [2], element_dtype=f32)
            gathered = TensorListGather(grown, [3, 0, 2], [2], element_dtype=f32)
            stacked = TensorListStack(grown, [2], element_dtype=f32, num_elements=4)
            output length, item, gathered, stacked
            """,
            [4, X[2], [X[2], [-1, -2], X[1]], [[-1, -2], [-3, -4], X[1], X[2]]],
            (X, [3, 2, 3]),
        )
        for indices in ("at", "Minimum(at, 9)")
    ),
    Program(
        "TensorListScatterV2",
        """
        input x: f32[3, 2]
        input at: i32[3]
        input size: i32[]
        length = TensorListLength(TensorListScatterV2(x, at, [2], Minimum(size, 8)))
        output length
        """,
        [6],
        (X, [0, 5, 1], -1),
    ),
    Program(
        "TensorListPopBack TensorListResize TensorListSetItem",
        """
        input x: f32[3, 2]
        input n: i32[]
        def stacked(list) {
            grown = TensorListSetItem(list, 3, [7.0, 8.0], resize_if_index_out_of_bounds=true)
            return TensorListStack(grown, [2], element_dtype=f32, num_elements=4)
        }
        def more(i, n, list) { return i < n }
        def pop(i, n, list) {
            shorter, _ = TensorListPopBack(list, [2], element_dtype=f32)
            return i + 1, n, shorter
        }
        whole = TensorListFromTensor(x, [2])
        _, _, two = pop(n, n, whole)
        _, _, one = While([Const(0, dtype=i32), n, whole], cond=more, body=pop)
        popped, looped = [stacked(two), stacked(one)]
        resized = stacked(TensorListResize(whole, Minimum(n, 3)))
        output popped, looped, resized
        """,
        [[*X[:2], ZEROS, [7, 8]], [X[0], ZEROS, ZEROS, [7, 8]], [*X[:2], ZEROS, [7, 8]]],
        (X, 2),
    ),
]
