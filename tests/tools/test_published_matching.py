import numpy as np
import pytest
from scipy import ndimage as ndi

from napari_pulseseg import published
from scenes import clouds


def places(matches):
    return matches[["y", "x"]].to_numpy()


def test_templates_are_found_at_their_centres_and_trusted():
    image = clouds()
    found = published.match_template(image, [image[40:72, 50:82], 255 - image[3:34, 60:101]])
    assert found.columns.tolist()[:7] == [
        "template",
        "y",
        "x",
        "score",
        "confidence",
        "angle",
        "scale",
    ]
    assert found["template"].tolist() == [0, 1]
    assert places(found) == pytest.approx(np.array([[55.5, 65.5], [18, 80]]), abs=0.2)
    assert (found["confidence"] > 0.9).all()


def test_positions_have_sub_pixel_precision():
    image = clouds(grain=2.5) * 1.0
    patch = ndi.shift(image, (-0.3, 0.4))[30:71, 30:71]
    assert places(published.match_template(image, patch))[0] == pytest.approx(
        [50.3, 49.6], abs=0.15
    )


def test_absent_patches_score_high_and_are_distrusted():
    absent = [clouds((36, 36), seed) for seed in range(1, 21)]
    found = published.match_template(clouds(), absent)
    assert found["score"].min() > 0.75
    assert np.mean(found["confidence"] < 0.5) >= 0.9
    assert len(published.match_template(clouds(), absent, min_confidence=0.5)) <= 2


def test_each_template_is_judged_by_a_network_for_its_size():
    image, patches = clouds((150, 150)), [clouds((side, side), 1) for side in (17, 36, 70)]
    together = published.match_template(image, patches)["confidence"].tolist()
    for patch, size, confidence in zip(patches, (18, 36, 72), together, strict=True):
        alone = published.match_template(image, patch, patch_size=size)
        assert alone["confidence"].tolist() == [confidence]
        assert confidence < 0.5


def test_every_copy_is_found_once():
    image, corners = clouds((160, 160), 1), [(0, 0), (20, 100), (90, 40), (124, 124)]
    patch = clouds((36, 36))
    for y, x in corners:
        image[y : y + 36, x : x + 36] = patch
    found = published.match_template(image, patch, count=None)
    assert sorted(map(tuple, np.rint(places(found) - 17.5))) == corners
    assert found["score"].is_monotonic_decreasing
    assert len(published.match_template(image, patch, count=7)) == 7


def test_a_registered_pair_teaches_the_network_its_sensor():
    reference = clouds((128, 128))
    patch = reference[40:76, 40:76]

    def confidence(sensed):
        found = published.match_template(reference, patch, training_pair=(reference, sensed))
        return found.loc[0, "confidence"]

    assert confidence(reference) > 0.9
    assert confidence(clouds((128, 128), 5)) < 0.1


def test_faint_detail_on_a_large_offset_is_found():
    image = 1e9 + clouds()
    found = published.match_template(image, image[40:72, 50:82])
    assert places(found)[0] == pytest.approx([55.5, 65.5], abs=0.2)


def test_each_frame_has_its_match_and_a_volume_has_one():
    stack = np.stack([clouds(seed=1), np.zeros((96, 112)), clouds()])
    patch = clouds()[40:72, 50:82]
    assert published.match_template(stack, patch, axes="TYX")["t"].tolist() == [0, 2]
    assert published.match_template(stack, patch, axes="ZYX")["z"].tolist() == [2]


def test_the_mask_limits_the_search():
    image = np.hstack([clouds(), clouds()])
    mask = np.indices(image.shape)[1] >= 112
    found = published.match_template(image, image[40:72, 50:82], mask=mask)
    assert places(found)[0] == pytest.approx([55.5, 177.5], abs=0.2)


def test_missing_pixels_do_not_move_a_match():
    image = clouds() * 1.0
    patch = image[40:72, 50:82].copy()
    image[50, 60] = image[55:57, 65:67] = image[:, :9] = patch[3, 3] = np.nan
    found = published.match_template(image, patch)
    assert places(found)[0] == pytest.approx([55.5, 65.5], abs=0.2)
    assert found.loc[0, "confidence"] > 0.9


@pytest.mark.parametrize(
    "template",
    [np.full((9, 9), 7), clouds((200, 20)), clouds((2, 9)), clouds((5, 9, 9)), np.arange(9)],
)
def test_impossible_templates_are_refused(template):
    with pytest.raises(ValueError, match="template"):
        published.match_template(clouds(), template)


@pytest.mark.parametrize("pair", [(clouds(), clouds((50, 50))), (clouds(), clouds() * 0), clouds()])
def test_impossible_pairs_are_refused(pair):
    with pytest.raises((ValueError, TypeError), match="training_pair"):
        published.match_template(clouds(), clouds((20, 20)), training_pair=pair)
