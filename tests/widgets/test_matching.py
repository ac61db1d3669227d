import dask.array as da
import numpy as np
import pytest
from qtpy.QtWidgets import QFileDialog
from scipy import ndimage as ndi

import napari_pulseseg as ps
from scenes import clouds

IMAGE = clouds((120, 140))
PATCH, CENTRE = IMAGE[40:72, 50:82], [55.5, 65.5]
BOX = np.array([(39.5, 49.5), (39.5, 81.5), (71.5, 81.5), (71.5, 49.5)])


def world(layer, point):
    return np.array(layer.data_to_world(point))


def test_the_widget_gives_what_python_does(viewer, dock, run):
    viewer.add_image(IMAGE)
    viewer.add_image(patch := np.rot90(PATCH))
    widget = dock("match")
    widget.settings["angles"].value, widget.settings["scales"].value = (0, -120), (0.9, 1.1)
    expected = ps.match_template(IMAGE, patch, angles=(-120, 0), scales=(0.9, 1.1))
    assert run(widget).features.equals(expected)
    assert expected["angle"][0] == pytest.approx(-90, abs=1)


def test_each_closed_shape_is_a_template_and_is_outlined(viewer, dock, run):
    image = viewer.add_image(IMAGE, scale=(2, 2), translate=(7, 9))
    triangle = np.array([(5, 5), (5, 60), (45, 5)])
    drawn = [BOX, BOX + 30, triangle, triangle]
    kinds = ["rectangle", "ellipse", "polygon", "path"]
    viewer.add_shapes([d * 2 + (7, 9) for d in drawn], shape_type=kinds)
    widget = dock("match")
    widget.outlines.value = widget.scores.value = True
    points = run(widget, image)
    scores, outlines = viewer.layers[-3:-1]
    assert points.data == pytest.approx(np.array([CENTRE, [85.5, 95.5], [25, 32.5]]), abs=0.2)
    assert outlines.shape_type == ["polygon", "ellipse", "polygon"]
    assert np.vstack(outlines.data) == pytest.approx(np.vstack(drawn[:3]), abs=0.2)
    assert scores.data[55:57, 65:67].max() > 0.7
    assert outlines not in widget.template.choices
    assert not widget.move.native.isVisibleTo(widget.native)
    widget.outlines.value = widget.scores.value = False
    assert run(widget) is points
    assert len(viewer.layers) == 3


def test_what_lies_outside_a_shape_is_not_matched(viewer, dock, run):
    image, framed = viewer.add_image(IMAGE), np.roll(IMAGE, (-30, -40), (0, 1))
    framed[np.hypot(*(np.indices(IMAGE.shape).T - CENTRE).T) < 17] = 0
    framed += IMAGE * (framed == 0)
    other = viewer.add_image(framed)
    shapes, widget = viewer.add_shapes([BOX], shape_type="ellipse"), dock("match")
    widget.layer.value, widget.template.value, widget.drawn_on.value = image, shapes, other
    points = run(widget)
    assert points.data[0] == pytest.approx(CENTRE, abs=0.2)
    assert points.features["score"][0] > 0.99


@pytest.mark.parametrize("flat", [False, True])
def test_a_shape_cuts_from_its_own_frame_or_the_one_in_view(viewer, dock, run, flat):
    movie = np.stack([[np.roll(IMAGE, 3 * t, 1), clouds(IMAGE.shape, 9)] for t in range(6)])
    image = viewer.add_image(da.from_array(movie), axis_labels=("t", "c", "y", "x"))
    viewer.add_shapes([BOX if flat else np.c_[[(4, 0)] * 4, BOX]], shape_type="rectangle")
    viewer.dims.set_point(0, 4 if flat else 1)
    widget = dock("match")
    widget.channel.value, widget.outlines.value = 0, True
    points = run(widget, image)
    assert points.data[:, -1] == pytest.approx(65.5 + 3 * (np.arange(6) - 4), abs=0.2)
    assert viewer.layers[-2].data[4] == pytest.approx(np.c_[[(4, 0)] * 4, BOX], abs=0.2)


def test_a_layer_of_another_pixel_size_is_matched_and_moved_and_put_back(viewer, dock, run):
    image = viewer.add_image(IMAGE, scale=(2, 2), translate=(30, -8), rotate=15, units="um")
    fine = np.rot90(ndi.zoom(PATCH, 4, grid_mode=True, mode="nearest"))[:100]
    patch = viewer.add_image(fine, scale=(500, 500), translate=(9e4, 0), units="nm")
    widget, before = dock("match"), world(patch, (3, 4))
    widget.layer.value, widget.settings["angles"].value = image, (-180, 180)
    assert run(widget).features["scale"][0] == 1
    widget.move.native.click()
    for own, theirs in (((-0.5, -0.5), BOX[1]), ((-0.5, 127.5), BOX[2])):
        assert world(patch, own) / 1000 == pytest.approx(world(image, theirs), abs=1)
    widget.move.native.click()
    assert world(patch, (3, 4)) == pytest.approx(before)
    widget.model.value = "published"
    run(widget, fails=True)
    assert "one pixel size" in widget.status.value


def test_an_uncalibrated_crop_has_the_layers_pixel_size(viewer, dock, run):
    viewer.add_image(IMAGE, scale=(0.3, 0.3), units="um")
    viewer.add_image(PATCH)
    assert run(dock("match")).data[0] == pytest.approx(CENTRE, abs=0.2)


def test_shapes_go_along_with_their_image_to_the_selected_match(viewer, dock, run):
    image, other = viewer.add_image(np.tile(IMAGE, 2)), viewer.add_image(IMAGE, translate=(200, 0))
    shapes, widget = (
        viewer.add_shapes([BOX + np.array([200, 0])], shape_type="rectangle"),
        dock("match"),
    )
    widget.layer.value, widget.template.value, widget.drawn_on.value = image, shapes, other
    widget.settings["count"].value = 2
    points = run(widget)
    points.selected_data = {int(points.data[:, 1].argmax())}
    widget.move.native.click()
    assert world(other, (0, 0)) == pytest.approx([0, 140], abs=0.2)
    assert world(shapes, shapes.data[0][0]) == pytest.approx(world(other, BOX[0]))


def test_a_lower_resolution_finds_the_same_place(viewer, dock, run):
    large = ndi.zoom(IMAGE, 2, grid_mode=True, mode="nearest")
    viewer.add_image([large, IMAGE], multiscale=True)
    viewer.add_image(large[80:144, 100:164])
    widget = dock("match")
    widget.level.value = 1
    points = run(widget)
    assert world(points, points.data[0]) == pytest.approx([111.5, 131.5], abs=0.5)


def test_a_model_is_trained_saved_and_used_again(viewer, dock, run, tmp_path, monkeypatch):
    image, patch = viewer.add_image(IMAGE), viewer.add_image(PATCH)
    misplaced, widget = viewer.add_image(np.roll(IMAGE, 6, 0)), dock("match")
    widget.layer.value, widget.template.value = image, patch
    widget.learning.sensed.value = misplaced
    trained = run(widget).features["confidence"][0]
    assert trained < 0.5
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "m.json"), ""))
    widget.learning.save.native.click()
    widget.learning.sensed.value = None
    assert run(widget).features["confidence"][0] > 0.9
    widget.learning.file.value = tmp_path / "m.json"
    assert run(widget).features["confidence"][0] == trained
    widget.learning.file.value = tmp_path / "gone.json"
    run(widget, fails=True)
    assert "gone.json" in widget.status.value


@pytest.mark.parametrize(
    ("drawn", "complaint"), [([], "draw a rectangle"), ([BOX + 500], "no pixel")]
)
def test_useless_shapes_are_refused(viewer, dock, run, drawn, complaint):
    viewer.add_image(IMAGE)
    viewer.add_shapes(drawn, ndim=2)
    run(widget := dock("match"), fails=True)
    assert complaint in widget.status.value


def test_channels_last_are_matched_but_a_plain_template_cannot_move_there(viewer, dock, run):
    viewer.add_image(np.dstack([IMAGE, 255 - IMAGE // 2]), axis_labels=("y", "x", "c"))
    viewer.add_image(PATCH)
    widget = dock("match")
    widget.outlines.value = widget.scores.value = True
    assert run(widget).data[0] == pytest.approx([*CENTRE, 0], abs=0.2)
    assert viewer.layers[-2].data[0][:, :2] == pytest.approx(BOX, abs=0.2)
    assert not widget.move.native.isVisibleTo(widget.native)
