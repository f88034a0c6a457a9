"""Lists whose bounds or contents follow from the loops that fill them."""

import numpy as np
from harness import assert_close, run


def test_a_list_is_written_at_its_length_and_cut_back_to_each_earlier_length():
    program = """
    input x: f32[]
    def more(i, items, lengths) { return i < 3 }
    def append(i, items, lengths) {
        length = TensorListLength(items)
        item = x * Cast(i, DstT=f32)
        longer = TensorListSetItem(items, length, item, resize_if_index_out_of_bounds=true)
        return i + 1, longer, TensorListPushBack(lengths, length)
    }
    no_items = TensorListReserve(-1, 0, element_dtype=f32)
    no_lengths = EmptyTensorList(-1, -1, element_dtype=i32)
    _, items, lengths = While([0, no_items, no_lengths], cond=more, body=append)
    _, last_length = TensorListPopBack(lengths, -1, element_dtype=i32)
    whole = TensorListStack(items, -1)
    cut = TensorListStack(TensorListResize(items, last_length), -1, num_elements=2)
    output whole, cut
    """
    whole, cut = run(program, 2.0)
    assert_close(whole, [0, 2, 4])
    assert_close(cut, [0, 2])


def test_axes_that_a_loop_maps_are_constants():
    program = """
    input x: f32[2, 3]
    def more(i, axes) { return i < 2 }
    def step(i, axes) { return i + 1, TensorListSetItem(axes, i, 1 - i) }
    _, axes = While([0, TensorListReserve(-1, 2, element_dtype=i32)], cond=more, body=step)
    y = Transpose(x, TensorListStack(axes, -1))
    output y
    """
    x = np.arange(6, dtype=np.float32).reshape(2, 3)
    assert_close(run(program, x)[0], x.T)
