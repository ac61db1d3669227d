"""Reading video, any frame at a time."""

import bisect
import functools
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np

from ..imaging.compiled import Array
from ..imaging.grid import Box
from .images import Image, calibration
from .lazy import Handle, Lazy, Unreadable, by_planes, damaged

_KEPT_BYTES = 2**29  # of decoded frames: those that make a baseline are asked for many times
_NEAR = 32  # frames: threads ask for them a little out of order
# A playlist under a video's name would have FFmpeg open other files and addresses.
_CONTAINERS = {"format_whitelist": "mov,avi,matroska,asf", "protocol_whitelist": "file"}


class _Packet(NamedTuple):
    stamp: int
    decoded: int
    key: bool
    shown: bool


class _Decoder:
    """Goes on from the last frame where that is quicker than from a key frame."""

    def __init__(self, container: Any) -> None:
        if not container.streams.video:
            raise Unreadable("It holds no video.")
        self._container, self.stream = container, container.streams.video[0]
        demuxed = (p for p in container.demux(self.stream) if p.size)
        packets = [_Packet(p.pts, p.dts, p.is_keyframe, not p.is_discard) for p in demuxed]
        avi = container.format.name == "avi"  # which counts the gaps between its frames too
        if (packets[-1].decoded + 2 if avi else len(packets)) < self.stream.frames:
            raise damaged(f"it ends after {len(packets)} of {self.stream.frames} frames")
        # Without stamps in the order of showing, frames can only be counted from the first.
        stamps = [p.decoded if avi else p.stamp for p in packets]
        self._stamped = None not in stamps and not (avi and self.stream.codec_context.has_b_frames)
        stamps = stamps if self._stamped else list(range(len(packets)))
        self._stamps = sorted(at for at, p in zip(stamps, packets, strict=True) if p.shown)
        keys = sorted(at for at, p in zip(stamps, packets, strict=True) if p.key)
        self._keys = keys if self._stamped else [0]
        codec = self.stream.codec_context
        grey = codec.format.name.startswith("gray")
        deep = grey and codec.format.components[0].bits > 8
        self._format = "gray16le" if deep else "gray" if grey else "rgb24"
        self.shape = (len(self._stamps), codec.height, codec.width, 3)[: 4 - grey]
        self.dtype = np.dtype(np.uint16 if deep else np.uint8)
        self._room = max(_KEPT_BYTES // (np.prod(self.shape[1:]) * self.dtype.itemsize), 1)
        self._kept: dict[int, Array] = {}
        self._frames: Iterator[Any] = iter(())
        self._next = len(self._stamps)

    def frame(self, number: int) -> Array:
        """Return a frame, and keep it for a while."""
        if number not in self._kept:
            self._decode(number)
        self._kept[number] = pixels = self._kept.pop(number)
        while len(self._kept) > self._room:
            del self._kept[next(iter(self._kept))]
        return pixels

    def _decode(self, number: int) -> None:
        key = self._keys[max(bisect.bisect_right(self._keys, self._stamps[number]) - 1, 0)]
        if number < self._next or key > self._stamps[self._next]:
            self._container.seek(key, stream=self.stream)
            self._frames, self._next = self._container.decode(self.stream), 0
        first = self._next if number - self._next <= _NEAR else number
        for frame in self._frames:
            at = bisect.bisect_left(self._stamps, frame.pts) if self._stamped else self._next
            self._next = at + 1
            if at >= first:
                _, height, width = self.shape[:3]
                self._kept[at] = frame.to_ndarray(format=self._format, height=height, width=width)
            if at >= number:
                break
        if number not in self._kept:
            raise damaged(f"frame {number} is missing")


@contextmanager
def _opened(path: Path) -> Iterator[_Decoder]:
    with av.open(str(path.absolute()), container_options=_CONTAINERS) as container:
        yield _Decoder(container)


def read(path: Path) -> list[Image]:
    """Return the first video of a file, with the time between frames that it is played at."""
    handle = Handle(functools.partial(_opened, path))
    shape, rate = handle().shape, handle().stream.average_rate
    frames = functools.partial(by_planes, functools.partial(_frame, handle), 1)
    data = Lazy(frames, shape, handle().dtype, (1, *shape[1:]))
    timing = calibration({"T": (rate and 1 / rate, "s")})
    return [Image([data], "TYXC"[: len(shape)], **timing, rgb=len(shape) == 4)]


def _frame(handle: Handle[_Decoder], index: tuple[int, ...], box: Box) -> Array:
    with handle.lock:
        return handle().frame(index[0])[box]
