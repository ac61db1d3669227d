"""Tables of objects over time, in which an id is a track."""

import numpy as np
import pandas as pd


def with_speeds(table: pd.DataFrame, interval: float) -> pd.DataFrame:
    """Add each row's time, and its speed since its track was last seen."""
    table.insert(list(table).index("t") + 1, "time", table["t"] * interval)
    speeds = _steps(table) / table.groupby(_keys(table))["time"].diff()
    table.insert(list(table).index("x") + 1, "speed", speeds)
    return table


def summarise(table: pd.DataFrame) -> pd.DataFrame:
    """Return one row a track, from rows in order of time that have their speeds."""
    keys, place = _keys(table), _place(table)
    tracks = table.assign(step=_steps(table)).groupby(keys)
    first, last = tracks[["t", "time", *place]].first(), tracks[["t", "time", *place]].last()
    duration, length = last["time"] - first["time"], tracks["step"].sum()
    displacement = np.sqrt(((last[place] - first[place]) ** 2).sum(axis=1))
    motion = {
        "first_t": first["t"],
        "last_t": last["t"],
        "frames": tracks.size(),
        "duration": duration,
        "path_length": length,
        "displacement": displacement,
        "straightness": (displacement / length).clip(upper=1),
        "speed": length / duration,
        "max_speed": tracks["speed"].max(),
    }
    means = tracks.mean().drop(
        columns=["t", "time", "step", "speed", "orientation"], errors="ignore"
    )
    return pd.DataFrame(motion).join(means).reset_index()


def _keys(table: pd.DataFrame) -> list[str]:
    """Return the label and the separate image, in which other programs' ids start afresh."""
    return list(table.columns[: list(table).index("t")])


def _place(table: pd.DataFrame) -> list[str]:
    return [name for name in "zyx" if name in table]


def _steps(table: pd.DataFrame) -> pd.Series:
    moves = table.groupby(_keys(table))[_place(table)].diff()
    return (moves**2).sum(axis=1, skipna=False) ** 0.5
