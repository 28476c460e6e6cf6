"""The files of a review, as arguments of `Problem`."""

from typing import Any

from monoopt.errors import MonooptError
from monoopt.modelfile.dataset import Dataset


def review_options(data: Dataset) -> dict[str, Any]:
    for key in data.spec.given("previous", "decisions"):
        raise MonooptError(f"This command cannot honour --{key} ({key} = ... in a model file). Drop it.")
    return {}
