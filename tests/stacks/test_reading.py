import dask.array as da
import numpy as np

from napari_pulseseg.stacks.stack import Stack


def test_each_stored_chunk_is_computed_once_and_only_when_needed():
    data, computed = np.arange(12 * 4 * 5).reshape(12, 4, 5), []

    def note(block):
        computed.append(int(block[0, 0, 0]))
        return block

    lazy = da.from_array(data, chunks=(5, 4, 5)).map_blocks(note, meta=data[:0, :0, :0])
    stack = Stack(lazy, "TYX")
    assert np.array_equal(stack.read((1,)).pixels[0, 0], data[1])
    assert computed == [0]
    assert np.array_equal([stack.read(index).pixels[0, 0] for index in stack.frames], data)
    assert computed == [0, 100, 200]
