"""Every public name is documented, and the reference is built from what the docstrings say today."""

import inspect
import re

import pytest

from scripts import build_reference as builder

LISTED = [each for names in builder.public_names().values() for each in names.values()]


def test_the_reference_is_up_to_date():
    assert builder.PAGE.read_text(encoding="utf-8") == builder.reference(), "run scripts/build_reference.py"


def is_called_by_users(each):
    if not inspect.isclass(each):
        return callable(each)
    is_returned = any(path.endswith(f":{each.__name__}") for path in builder.RETURNED)
    return not (is_returned or issubclass(each, BaseException) or "Attributes" in each.__doc__)


@pytest.mark.parametrize("owner", LISTED, ids=lambda each: each.__name__)
def test_each_name_describes_its_arguments_and_none_is_untyped(owner):
    methods = {name: getattr(owner, name) for name in builder.members(owner, LISTED)}
    for name, each in {owner.__name__: owner, **methods}.items():
        assert inspect.getdoc(each), f"{name} has no docstring"
        if not is_called_by_users(each):
            continue
        described = re.findall(r"\w+", " ".join(re.findall(r"(?m)^\S.* : ", inspect.getdoc(each))))
        for argument in inspect.signature(each).parameters.values():
            if argument.name != "self" and argument.kind not in (
                argument.VAR_KEYWORD,
                argument.VAR_POSITIONAL,
            ):
                assert argument.name in described, f"{name} does not describe {argument.name}"
                assert str(argument.annotation) not in ("Any", "typing.Any"), f"{name}: {argument}"
