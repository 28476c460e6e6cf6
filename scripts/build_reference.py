"""Write docs/reference.md from the docstrings of the public names: python scripts/build_reference.py"""

import ast
import inspect
import pkgutil
import re
import textwrap
from functools import cached_property
from importlib import import_module
from itertools import pairwise
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs" / "reference.md"
MODULES = ["monoopt", "monoopt.active", "monoopt.experiments", "monoopt.sklearn", "monoopt.progress"]

# Classes that users are handed, and never name.
RETURNED = [
    "review.conflicts:Violations",
    "solvers.proving.crosscheck:Crosscheck",
    "proof.checker:Proof",
    "optima.subset:Subset",
    "optima.enumeration:Functions",
    "optima.frequencies:Frequencies",
    "solvers.lp.closure:LinearProgram",
    "solvers.integer.pulp_model:PulpModel",
    "modelfile.opening:ModelProblem",
    "prediction.rating.predictor:Predictor",
    "prediction.rating.rules:Rule",
    "prediction.rating.fitting:Validation",
    "regression.fitting:Regression",
    "regression.rate_table:RateTable",
    "regression.audit:Audit",
    "regression.audit:Violation",
    "auditing.findings:ModelAudit",
    "active.bayes:BayesLearner",
]
INTRODUCTION = """# Reference

This page lists every public name. `python scripts/build_reference.py` writes it from the docstrings, so
change those and not this page. The [glossary](glossary.md) defines the terms.
"""


def public_names():
    """For each heading, the names under it and what they stand for."""
    sections = {}
    for module in map(import_module, MODULES):
        found = {f"{module.__name__}.{name}": getattr(module, name) for name in module.__all__}
        sections[module.__name__] = {name: each for name, each in found.items() if not inspect.ismodule(each)}
    sections["What the methods return"] = {
        path.split(":")[1]: pkgutil.resolve_name(f"monoopt.{path}") for path in RETURNED
    }
    return sections


def members(owner, listed):
    """The public methods and properties of a class, with those inherited from our unlisted classes.

    A docstring that begins with "Internal:" marks a call that only the package itself makes.
    """
    bases = owner.__mro__ if inspect.isclass(owner) else ()
    shown = {name for base in bases[1:] if base in listed for name in dir(base)}
    found = {}
    for base in (each for each in reversed(bases) if each.__module__.startswith("monoopt")):
        for name, member in vars(base).items():
            function = getattr(member, "fget", None) or getattr(member, "func", member)
            is_ours = inspect.isfunction(function) and function.__module__.startswith("monoopt")
            if (
                is_ours
                and not name.startswith("_")
                and not (function.__doc__ or "").startswith("Internal:")
                and (name not in shown or (function.__doc__ and base is owner))
            ):
                found[name] = function, isinstance(member, property | cached_property)
    return found


def call(function):
    """The arguments and their defaults. Their types are in the docstring."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        return ""
    bare = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return re.sub(r"<[^>]*>", "...", str(inspect.Signature(bare)))


def as_markdown(docstring):
    """NumPy's sections become lists, and examples become blocks."""
    introduction, *sections = re.split(r"(?m)^(\w[\w ]*)\n-{3,}\n", docstring.replace("``", "`"))
    text = _with_examples(introduction)
    for heading, body in zip(sections[::2], sections[1::2], strict=True):
        if heading in ("Parameters", "Attributes", "Returns", "Raises", "Yields"):
            body, _, example = body.partition("\n>>>")
            entries = re.findall(r"(?m)^(\S.*)\n?((?:^ +.*\n?)*)", body)
            body = "\n".join(_entry(head, " ".join(rest.split())) for head, rest in entries)
            body += f"\n\n>>>{example}" * bool(example)
        text += f"\n\n*{heading}*\n\n{_with_examples(body)}"
    return text


def _entry(head, meaning):
    name, _, kind = head.partition(" : ")
    line = f"`{name}`" + f" ({kind})" * bool(kind) + f": {meaning}" * bool(meaning)
    return textwrap.fill(line, 118, initial_indent="- ", subsequent_indent="  ", break_on_hyphens=False)


def _with_examples(text):
    return re.sub(r"(?m)^>>>.*(\n.+)*", lambda example: f"```text\n{example[0]}\n```", text).strip()


def named_types():
    body = ast.parse((ROOT / "monoopt/model/types.py").read_text(encoding="utf-8")).body
    lines = [
        f"| `{node.target.id}` | {after.value.value} |"
        for node, after in pairwise(body)
        if isinstance(node, ast.AnnAssign)
    ]
    return "\n".join(["## Types", "", "| name | meaning |", "|---|---|", *lines])


def reference():
    sections, parts = public_names(), [INTRODUCTION.strip(), named_types()]
    listed = [each for names in sections.values() for each in names.values()]
    for heading, names in sections.items():
        parts.append(f"## {heading}")
        for name, each in names.items():
            parts.append(f"### {name}")
            if heading in MODULES and not (inspect.isclass(each) and issubclass(each, BaseException)):
                parts.append(f"`{name.split('.')[-1]}{call(each)}`")
            parts.append(as_markdown(inspect.getdoc(each)))
            for member, (function, is_property) in members(each, listed).items():
                parts.append(f"#### `{name.split('.')[-1]}.{member}{'' if is_property else call(function)}`")
                parts.append(as_markdown(inspect.getdoc(getattr(each, member)) or ""))
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
