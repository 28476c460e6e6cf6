"""Dates, times of day and durations as seconds, whatever type and unit they come in."""

from datetime import date, time, timedelta
from typing import Any, Literal

import numpy as np
import pandas as pd

from monoopt.arrays import Floats
from monoopt.errors import MonooptError

TimeKind = Literal["date", "time of day", "duration"]

_KINDS: dict[str, TimeKind] = {
    **dict.fromkeys(["datetime64", "datetime", "date"], "date"),
    **dict.fromkeys(["timedelta64", "timedelta"], "duration"),
    "time": "time of day",
}


def time_kind(cells: Any) -> TimeKind | None:
    """What kind of time a column holds, if any."""
    return _KINDS.get(pd.api.types.infer_dtype(cells, skipna=True))


def to_seconds(cells: Any, kind: TimeKind) -> Floats:
    """Dates count from 1970 in UTC, and a blank gives NaN.

    >>> to_seconds(np.array([1, 2], dtype="timedelta64[D]"), "duration").tolist()
    [86400.0, 172800.0]
    """
    cells = pd.Series(cells)
    try:
        if kind == "date":
            spans = pd.to_datetime(cells, utc=True).dt.tz_localize(None).to_numpy() - np.datetime64(0, "s")
        elif kind == "duration":
            spans = pd.to_timedelta(cells).to_numpy()
        else:
            spans = pd.to_timedelta(cells.map(time.isoformat, na_action="ignore")).to_numpy()
    except (ValueError, TypeError) as error:
        raise MonooptError(f"A {kind} cannot be read: {error}") from None
    # Whole seconds and their fraction are taken apart, so that one moment gives one number in every unit.
    whole = spans.astype("timedelta64[s]")
    return whole / np.timedelta64(1, "s") + (spans - whole) / np.timedelta64(1, "s")


def from_seconds(seconds: float, kind: TimeKind) -> date | time | timedelta:
    span = np.timedelta64(round(seconds * 1e6), "us")
    if kind == "duration":
        return pd.Timedelta(span)
    moment = pd.Timestamp(np.datetime64(0, "us") + span)
    return moment if kind == "date" else moment.time()
