from pathlib import Path

import numpy as np
import pytest

from napari_pulseseg.batch import inputs
from napari_pulseseg.batch.amounts import Amount
from napari_pulseseg.batch.catalogue import MODELS, TOOLS
from napari_pulseseg.batch.recipes import Recipe, fields
from napari_pulseseg.files.images import Image

RELEASED = Path(__file__).with_name("version_1.toml")  # never edited
TEXT = RELEASED.read_text(encoding="utf-8")
PLANE = Image([np.zeros((9, 9))], "YX", {"Y": 0.5, "X": 0.25}, "micrometer")


def loaded(tmp_path, text, encoding="utf-8"):
    (tmp_path / "mine.toml").write_bytes(text.encode(encoding))
    return Recipe.load(tmp_path / "mine.toml")


def test_version_1_opens_whole():
    recipe = Recipe.load(RELEASED)
    image = inputs.prepared(Image([np.zeros((2, 9, 9))], "TYX"), recipe.input, movie=False)
    keywords = recipe.keywords(image)
    assert (image.spacing, image.unit, image.steps["T"]) == ((500, 500), "nanometer", 2)
    wanted = {"diameter": 7000, "sensitivity": 0.6, "min_size": 5e6, "max_size": None}
    assert (wanted | {"polarity": "bright", "splitting": 0.5}).items() <= keywords.items()
    assert recipe.files == {"mask": (RELEASED.with_name("area.tif"),)}


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("tool", TOOLS)
def test_any_settings_survive_a_file(tmp_path, tool, model):
    rng = np.random.default_rng(0)

    def some(p):
        low, high = np.minimum(p.about.limits or (0, 0), 900)
        if p.optional and rng.random() < 0.3:
            return None
        if p.choices or p.kind is bool:
            return rng.choice(p.choices or [True, False]).item()
        ends = sorted(rng.uniform(low, high, 2).round(4).tolist())
        if p.about.measure:
            return f"{ends[1]} {rng.choice(['um', 'px', 'mm'])}" + "^2" * (
                p.about.measure == "size"
            )
        return ends if p.is_range else p.kind(np.ceil(ends[1]) if p.kind is int else ends[1])

    for _ in range(10):
        settings = {name: some(p) for name, p in fields(tool, model)["settings"].items()}
        files = {"templates": [tmp_path / "a b.tif"]} if tool == "match" else {}
        recipe = Recipe.of({"tool": tool, "model": model, "settings": settings, "files": files})
        recipe.save(tmp_path / "a.toml")
        assert Recipe.load(tmp_path / "a.toml") == recipe


def test_every_setting_in_the_units_of_spacing_carries_its_unit():
    every = (p for t in TOOLS for m in MODELS for p in fields(t, m)["settings"].values())
    assert all(bool(p.about.measure) == ("units of `spacing`" in p.about.help) for p in every)


@pytest.mark.parametrize(
    ("text", "measure", "value"),
    [
        ("12 um", "length", 12),
        ("12µm", "length", 12),
        (" 12 μm ", "length", 12),
        ("12 Microns", "length", 12),
        ("1.2e4 nm", "length", 12),
        ("48 px", "length", 12),
        ("48 Pixels", "length", 12),
        ("3 µm²", "size", 3),
        ("3 um2", "size", 3),
        ("3e6 nm**2", "size", 3),
        ("24 px^2", "size", 3),
        ("24 px", "size", 3),
    ],
)
def test_a_length_may_be_spelt_in_many_ways(text, measure, value):
    amount = Amount.parse(text, measure, "it")
    assert amount.of_image("it", PLANE.spacing, PLANE.spacing, PLANE.unit) == value


def test_units_that_an_image_cannot_have_are_refused():
    def keywords(image, **settings):
        return Recipe.of({"tool": "objects", "settings": settings}).keywords(image)

    with pytest.raises(ValueError, match='diameter is "7 um", but the image is not calibrated'):
        keywords(Image(PLANE.levels, "YX"), diameter="7 um")
    with pytest.raises(ValueError, match="a volume, but the image is flat"):
        keywords(PLANE, min_size="7 um^3")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("diameter", "diamter", r'"diamter" under \[settings\]: did you mean diameter'),
        ("[settings]", "[setings]", '"setings": did you mean settings'),
        ("split = true", "channel = 1", r'"channel".*belongs under \[input\]'),
        ("version = 1", "version = 2", "version is 2.*reads 1: upgrade"),
        ("version = 1", "", "write version = 1"),
        ('"7 um"', "7", "diameter must be a number with its unit"),
        ('"7 um"', '"7,5 um"', "diameter must be a number with its unit"),
        ('"7 um"', '"7 kg"', "diameter must be a number with its unit"),
        ('"7 um"', '"-7 um"', "diameter must be a positive number"),
        ('"20 px^2"', '"20 um"', r"min_size must be .*um\^2"),
        ("0.6", "6", "sensitivity must be a number from 0 to 1"),
        ("0.6", "0,6", "not valid TOML.*line 8"),
        ("true", '"yes"', "split must be"),
        ('"objects"', '"nuclei"', "tool must be objects or"),
        ('"TYX"', "3", "axes must be text"),
        ('"area.tif"', "3", "mask must be the name of a file"),
        ("format", "kind", "no recipe"),
    ],
)
def test_a_mistake_is_named(tmp_path, old, new, words):
    with pytest.raises(ValueError, match=rf"^mine\.toml: .*{words}"):
        loaded(tmp_path, TEXT.replace(old, new))


def test_notepads_forms_are_the_same_recipe_or_say_why_not(tmp_path):
    clean = loaded(tmp_path, TEXT)
    assert (
        loaded(tmp_path, TEXT.replace("\n", "\r\n").replace("bright", "Bright "), "utf-8-sig")
        == clean
    )
    with pytest.raises(ValueError, match="UTF-8"):
        loaded(tmp_path, TEXT, "utf-16")
