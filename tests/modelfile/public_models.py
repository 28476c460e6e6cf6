"""Model files for the public raw data, written from its description in datasets.json."""

import json

from tests.shared_data import SHARED

_DESCRIPTION = SHARED / "data" / "datasets.json"
DATASETS = (
    {each["name"]: each for each in json.loads(_DESCRIPTION.read_text())} if _DESCRIPTION.exists() else {}
)


def model_text(path, criteria, label):
    """``criteria`` and ``label`` are entries of datasets.json. A number for a column means: no header."""
    lines = ["format = 1", f"data = {json.dumps(str(path))}", 'missing = "skip"']
    lines += ["header = false"] * isinstance(label["column"], int)
    lines += ["[label]", *(f"{key} = {json.dumps(value)}" for key, value in label.items())]
    for criterion in criteria:
        lines.append(f"[criteria.{json.dumps(str(criterion['column']))}]")
        lines += [f"{key} = {json.dumps(value)}" for key, value in criterion.items() if key != "column"]
    return "\n".join(lines) + "\n"
