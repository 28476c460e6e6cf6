"""Previous labels and decisions, from their files or from a certificate, as arguments of `Problem`."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from monoopt.errors import CertificateError
from monoopt.model.decisions import DecisionTable
from monoopt.modelfile.columns.frames import categories
from monoopt.modelfile.dataset import Dataset
from monoopt.modelfile.decision_file import read_decision_file
from monoopt.modelfile.earlier_runs.previous import Previous, read_previous

KEYS = ("previous", "decisions")


@dataclass(frozen=True)
class ReviewInputs:
    previous: Previous | None = None
    decisions: DecisionTable | None = None

    def options(self, data: Dataset) -> dict[str, Any]:
        previous = self.previous and categories(self.previous.ranks, data.label.levels)
        return {"previous": previous, "decisions": self.decisions}


def read_review_inputs(data: Dataset) -> ReviewInputs:
    spec = data.spec
    return ReviewInputs(
        read_previous(data.path_of(spec.previous), data) if spec.previous else None,
        read_decision_file(data.path_of(spec.decisions), data) if spec.decisions else None,
    )


def review_options(data: Dataset) -> dict[str, Any]:
    return read_review_inputs(data).options(data)


def without_review(data: Dataset, keys: Iterable[str] = KEYS) -> Dataset:
    return replace(data, spec=data.spec.model_copy(update=dict.fromkeys(keys)))


def recorded_options(data: Dataset, certificate: dict[str, Any], keys: Iterable[str]) -> dict[str, Any]:
    """What a certificate holds under these keys. The files that it was made from may since have changed."""
    try:
        settings, options = certificate.get("settings", {}), {}
        if "previous" in keys and "previous" in settings:
            options["previous"] = settings["previous"]
        if "decisions" in keys and "decisions" in settings:
            (rows, kinds, levels), ids = zip(*settings["decisions"], strict=True), data.names.keys()
            options["decisions"] = DecisionTable(
                {"id": [ids[row] for row in rows], "decision": kinds, "new": levels}
            )
    except (TypeError, ValueError, IndexError) as error:
        raise CertificateError(
            "The certificate's decisions are damaged, or are for another table."
        ) from error
    return options
