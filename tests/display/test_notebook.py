"""The worked notebook runs, and shows what its text says."""

import nbformat
from nbclient import NotebookClient

from tests.shared_data import ROOT

CHECKS = """
assert monoopt.directions(train, labels).loc[["income", "debt"], "direction"].tolist() == ["down", "up"]
assert result.changed.mean() > 0.2
assert auc["cleaned and constrained"] > auc["as given"]
assert checked.passed and not found.passed
monoopt.progress._BAR_AFTER = 0
with monoopt.progress.show():
    monoopt.progress.checkpoint("<i>Cutting", 1, 2)
"""


def test_the_notebook_goes_from_a_mixed_table_to_an_audited_model():
    notebook = nbformat.read(ROOT / "models" / "mixed.ipynb", as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(CHECKS))
    client, drawn = NotebookClient(notebook, timeout=600, resources={"metadata": {"path": ROOT}}), []
    process = client.process_message
    client.process_message = lambda message, *rest: (drawn.append(str(message)), process(message, *rest))[1]
    client.execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    shown = [output.get("data", {}) for output in outputs]
    assert sum("image/png" in each for each in shown) == 2
    assert sum("<iframe" in each.get("text/html", "") for each in shown) == 1
    assert not [output for output in outputs if output.get("name") == "stderr"]
    assert any("&lt;i&gt;Cutting" in message and "50%" in message for message in drawn)
