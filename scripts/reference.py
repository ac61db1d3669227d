"""Write docs/reference.md from the tools' signatures. A test keeps the two in step."""

import inspect
from collections.abc import Callable
from pathlib import Path

import napari_pulseseg as ps
from napari_pulseseg.tools.declaring import parameters

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"


def section(title: str, function: Callable[..., object]) -> str:
    """Describe one function."""
    text = inspect.getdoc(function.__wrapped__)
    summary, rest = text.split("Returns\n-------\n")
    kind, *meaning = rest.split("\n\nExamples")[0].splitlines()
    rows = []
    for p in parameters(function):
        default = "required" if p.default is inspect.Parameter.empty else f"`{p.default!r}`"
        allowed = f" Takes {p.allowed}." if p.allowed else ""
        rows.append(f"| `{p.name}` | {default} | {p.about.help}{allowed} |\n")
    return (
        f"## `{title}`\n\n{summary}| Parameter | Default | Meaning |\n|---|---|---|\n"
        f"{''.join(rows)}\n**Returns** {kind}. {' '.join(line.strip() for line in meaning)}\n"
    )


def page() -> str:
    """Return the whole page."""
    public = {name: getattr(ps, name) for name in ps.__all__}
    public |= {f"published.{name}": getattr(ps.published, name) for name in ps.published.__all__}
    sections = [section(name, it) for name, it in public.items() if hasattr(it, "__wrapped__")]
    note = "<!-- Written by scripts/reference.py from the signatures. -->"
    return "\n".join([f"# Reference\n\n{note}\n", *sections])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
