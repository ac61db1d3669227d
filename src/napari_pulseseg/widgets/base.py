"""What the five widgets share: the form, and the course of a run."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, ClassVar

from magicgui.widgets import ComboBox, Container, ProgressBar, PushButton, Widget
from napari.layers import Image, Layer
from napari.viewer import ViewerModel
from qtpy.QtCore import QTimer

from .controls import Settings, align_labels, fold, group, sentence_label
from .inputs import Inputs
from .job import Job, sentence
from .keeping import Delivery
from .results import Result
from .source import Source

POLL_MS = 10
STEP_SECONDS = 0.03  # of filling layers, before the window gets its turn


@dataclass
class Outcome:
    """A run's layers, and what to say about them.

    `afterwards` runs in the GUI thread, unless another input or model was chosen meanwhile.
    """

    results: list[Result]
    summary: str
    afterwards: Callable[[], None] = lambda: None


Work = Callable[[], Outcome]


def counted(number: int, noun: str, plural: str = "") -> str:
    """Return a number with its noun."""
    return f"{number:,} {noun if number == 1 else plural or f'{noun}s'}"


@dataclass
class _Run:
    layer: Layer
    job: Job[Outcome]
    delivery: Delivery
    quiet: bool
    choices: list[Any]
    steps: Iterator[None] | None = None


class ToolWidget(Container[Any]):
    """A dock widget for one tool. A subclass names its models, and says how to run one."""

    models: ClassVar[dict[str, Callable[..., Any]]]
    accepts: ClassVar[tuple[type, ...]] = (Image,)
    needs_time: ClassVar[bool] = False
    one_channel: ClassVar[bool] = False

    def __init__(self, napari_viewer: ViewerModel) -> None:
        # napari's proxy would hand out a new object for a layer each time, and we tell them apart.
        self._viewer = viewer = getattr(napari_viewer, "__wrapped__", napari_viewer)
        self._run: _Run | None = None
        self._inputs = Inputs(viewer, self.accepts, self.needs_time, self.one_channel)
        self._settings = {name: Settings(function) for name, function in self.models.items()}
        self.layer, self.axes, self.meaning, self.channel, self.level = self._inputs.widgets
        self.model = ComboBox(
            choices=list(self.models),
            label="Model",
            tooltip="Automatic: sets itself up for the image. Published: the paper's own model.",
        )
        self._choosers = [self.layer, self.axes, self.channel, self.level, self.model]
        self.run, self.cancel = PushButton(text="Run"), PushButton(text="Cancel", enabled=False)
        self.progress, self.status = ProgressBar(max=100, visible=False), sentence_label()
        own_plain, own_folded = self.own_controls()
        settings = self._settings.values()
        plain = [group(*self._inputs.widgets, *own_plain, self.model), *(s.plain for s in settings)]
        folded = [group(*own_folded), *(s.folded for s in settings)]
        self._folded = group(*folded, labels=False)
        super().__init__(
            widgets=[
                *plain,
                fold("More settings", self._folded),
                group(self.run, self.cancel, layout="horizontal", labels=False),
                self.progress,
                self.status,
                *self.own_actions(),
            ],
            labels=False,
        )
        align_labels(*plain)
        align_labels(*folded)
        self.min_width = 330
        self._timer = QTimer(self.native, interval=POLL_MS)
        self._timer.timeout.connect(self._poll)
        self.run.clicked.connect(self._start)
        self.cancel.clicked.connect(self._cancel, max_args=0)
        self.model.changed.connect(self._show_model)
        self.native_parent_changed.connect(self._follow_dock)
        viewer.layers.events.removed.connect(self._follow_removal)
        self._inputs.follow_layer()
        self._show_model()
        for control in self._choosers:
            control.changed.connect(self.forget, max_args=0)

    @property
    def settings(self) -> dict[str, Any]:
        """The chosen model's controls, by parameter."""
        return self._settings[self.model.value].controls

    def own_controls(self) -> tuple[list[Widget], list[Widget]]:
        """Make the controls that no signature gives: plain ones, and folded ones."""
        return [], []

    def own_actions(self) -> list[Widget]:
        """Return the buttons that act on a result."""
        return []

    def plan(self, source: Source, tool: Callable[..., Any], keywords: dict[str, Any]) -> Work:
        """Read the controls, add to the keywords what should be recorded, and return the work."""
        raise NotImplementedError

    def forget(self) -> None:
        """Drop what was kept of the last run, since another input or model has been chosen."""

    def reset_choices(self, *_: Any) -> None:
        """Follow the viewer's layers; napari calls this."""
        super().reset_choices()
        if self._initialized:
            self._folded.reset_choices()
            self._inputs.follow_layer()
            if self.layer.value is None:  # the list sends no signal when its last layer goes
                self.forget()

    def _show_model(self) -> None:
        for name, settings in self._settings.items():
            settings.plain.visible = settings.folded.visible = name == self.model.value

    def _choices(self) -> list[Any]:
        return [control.value for control in self._choosers]

    def _start(self) -> None:
        if self._run is not None:  # a quiet one, which must not leave a layer half filled
            self._run.job.cancel()
            deque(self._run.steps or (), 0)
        self._launch(self.plan)

    def _launch(self, plan: Callable[..., Work | None], quietly: bool = False) -> None:
        """Start what a plan returns. A quiet run leaves the buttons and the status as they are."""
        try:
            source, tool = self._inputs.source(), self.models[self.model.value]
            keywords = self._settings[self.model.value].values()
            keywords |= {"axes": source.axes, "channel": source.channel}
            if (work := plan(source, tool, keywords)) is None:
                return
        except (ValueError, TypeError) as error:
            self._finish(sentence(error), failed=True)
            return
        metadata = {
            "version": version("napari-pulseseg"),
            "tool": tool.__name__,
            "model": self.model.value,
            "settings": keywords,
            **source.notes,
        }
        delivery = Delivery(self._viewer, self.layer.value, source, metadata)

        def run() -> Outcome:
            outcome = work()
            delivery.prepare(outcome.results)
            return outcome

        self._run = _Run(self.layer.value, Job(run), delivery, quietly, self._choices())
        self._timer.start()
        if not quietly:
            self.run.enabled, self.cancel.enabled = False, True
            self.progress.value, self.progress.visible = 0, True
            self._say("Running…")

    def _poll(self) -> None:
        if (run := self._run) is None:
            return
        job = run.job
        if not job.done and run.quiet:
            return
        if not job.done:
            self.progress.value = int(100 * job.fraction)
            self._say("Compiling, on the first run only…" if job.compiling else "Running…")
        elif job.outcome is None:
            self._finish(job.error, failed=True)
        else:
            try:
                self._deliver(run, job.outcome)
            except Exception as error:  # or the timer would raise it again and again
                self._finish(sentence(error), failed=True)

    def _deliver(self, run: _Run, outcome: Outcome) -> None:
        self.cancel.enabled = False
        run.steps = run.steps or run.delivery.steps()
        deadline = time.perf_counter() + STEP_SECONDS
        for _ in run.steps:
            if time.perf_counter() > deadline:
                return
        if run.choices == self._choices():
            outcome.afterwards()
        self._finish(outcome.summary + " Your edited result is kept." * run.delivery.kept_edits)

    def _cancel(self, message: str = "Cancelled.") -> None:
        if self._run is not None and self._run.steps is None:
            self._run.job.cancel()
            self._finish(message)

    def _follow_removal(self, event: Any) -> None:
        if self._run is not None and event.value is self._run.layer:
            self._cancel("Cancelled, because the layer was removed.")

    def _follow_dock(self) -> None:
        if self.native.parent() is None:
            self._cancel()

    def _finish(self, message: str, failed: bool = False) -> None:
        self._timer.stop()
        self._run = None
        self.run.enabled, self.cancel.enabled, self.progress.visible = True, False, False
        self._say(message, failed)

    def _say(self, message: str, failed: bool = False) -> None:
        if message != self.status.value:
            self.status.value = message
            self.status.native.setStyleSheet("color: #e8604c" if failed else "")
