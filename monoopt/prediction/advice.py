"""Warnings about new cases that a predictor rates without good grounds."""

import warnings
from collections.abc import Iterator

import numpy as np

from monoopt.arrays import Floats
from monoopt.assumptions.codes import about_codes, likely_codes
from monoopt.errors import MonooptWarning
from monoopt.messages import listing, quote
from monoopt.prediction.precedents import Precedents


def warn_of_strange_cases(precedents: Precedents, values: Floats) -> None:
    for text in _advice(precedents, values):
        warnings.warn(text, MonooptWarning, stacklevel=2)


def _advice(precedents: Precedents, values: Floats) -> Iterator[str]:
    for field, known, new in zip(precedents.fields, precedents.values, values, strict=True):
        if field.kind == "segment" and len(unseen := np.setdiff1d(new, known)):
            yield (
                f"No repaired row has {listing(quote(field.decode(each)) for each in unseen)} in column "
                f"{quote(field.name)}, so nothing bounds the labels there."
            )
        elif field.kind == "number":
            known, new = (field.numbers_of(each[np.isfinite(each)]) for each in (known, new))
            if codes := [code for code in likely_codes(np.append(known, new)) if code not in known]:
                yield about_codes(f"Criterion {quote(field.name)}", codes, new)
