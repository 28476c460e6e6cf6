"""A draft as TOML, in which each suggestion is marked as one."""

import os
import textwrap
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import Table

from monoopt.assumptions.steps import has_uneven_steps
from monoopt.messages import listing, plural, quote
from monoopt.modelfile.drafting.draft import Draft
from monoopt.modelfile.drafting.entries import Entry
from monoopt.modelfile.drafting.orders import ENOUGH_ROWS, MOST_SKIPPED

_INTRODUCTION = (
    'Drafted by `monoopt init`. What is marked "suggested" was read from the data, which may be wrong.'
)
_UNCONFIRMED = (
    "No command runs this file yet. Check each section that is marked as not confirmed against what you "
    "know, correct it, and delete that mark."
)
_WILDCARDS = set("-*\N{EN DASH}\N{EM DASH}\N{MINUS SIGN}")

Section = tomlkit.TOMLDocument | Table


def as_toml(draft: Draft, target: Path, confirmed: bool) -> str:
    document = tomlkit.document()
    _remark(document, _INTRODUCTION)
    if not confirmed and any(is_guessed(draft, each) for each in (draft.label, *draft.criteria)):
        _remark(document, _UNCONFIRMED)
    _add_top(document, draft, target)
    document["label"] = label = _label_section(draft)
    sections = {each: _criterion_section(each) for each in draft.criteria}
    for entry, section in [(draft.label, label), *sections.items()]:
        if not confirmed and is_guessed(draft, entry):
            _add(section, "confirmed", False)
    document["criteria"] = criteria = tomlkit.table(is_super_table=True)
    criteria.update({entry.name: section for entry, section in sections.items()})
    document["loss"] = loss = tomlkit.table()
    if draft.exposure:
        _add(loss, "name", "poisson", 'suited to counts; or "squared"')
    else:
        _add(loss, "name", "l1", 'steps moved; or "zero-one" for the fewest changes, "squared", or a matrix')
    return tomlkit.dumps(document) + _spare_sections(draft)


def is_guessed(draft: Draft, entry: Entry) -> bool:
    """Whether the entry's section holds anything that the user did not state."""
    if entry is not draft.label:
        return bool(entry.basis or entry.codes or not entry.stated_direction)
    is_rate_guessed = draft.exposure and not draft.spec.per
    return bool(entry.basis or entry.codes or draft.label_signs or draft.scale is not None or is_rate_guessed)


def _criterion_section(entry: Entry) -> Table:
    section = tomlkit.table()
    _add_levels(section, entry)
    _add(section, "direction", entry.direction, entry.reason and f"suggested: {entry.reason}")
    return section


def _spare_sections(draft: Draft) -> str:
    if not draft.spare:
        return ""
    sections = {}
    for entry in draft.spare:
        sections[entry.name] = section = tomlkit.table()
        _add_levels(section, entry)
        _add(section, "direction", entry.direction)
    text = (
        "These columns could be criteria too, but each leaves fewer pairs comparable. To add one, check its\n"
    )
    text += "section and take away the # signs.\n\n" + tomlkit.dumps({"criteria": sections})
    return "\n" + "".join(f"# {line}".rstrip() + "\n" for line in text.rstrip().split("\n"))


def about_pairs(draft: Draft) -> str:
    rows, share = draft.table.n_rows - draft.incomplete, draft.comparable_share
    among = "within a segment" if draft.spec.segments else f"(about {round(share * rows * (rows - 1) / 2):,})"
    text = f"The criteria can compare an estimated {share:.1%} of the pairs of rows {among}."
    if draft.costliest:
        shares = ", ".join(f"{each:.1%} without {quote(name)}" for name, each in draft.costliest.items())
        text += f" The columns that cost most pairs: it would be {shares}."
    if share < 0.01:
        text += " With so few, `monoopt suspects` finds more wrong labels than a repair."
    return text


def about_codes(entry: Entry) -> str:
    kind = "level" if entry.levels else "value"
    text = f"{listing(map(quote, entry.codes))} is taken for a blank, and not for a {kind}."
    if any(set(code) <= _WILDCARDS or code.lower() == "any" for code in entry.codes):
        text += ' If it means "any", replace each such row by one row for each level.'
    return text


def about_cuts(draft: Draft) -> str:
    cuts = listing(f"{cut:.15g}" for cut in draft.cut_points or ())
    return (
        f"The label looks like a measurement, so it is cut at {cuts} into classes of about equal size. "
        "`monoopt regress` fits it without any cut."
    )


def _add(section: Section, key: str, value: Any, remark: str = "") -> None:
    item = value if isinstance(value, tomlkit.items.Item) else tomlkit.item(value)
    section.add(key, item.comment(remark) if remark else item)


def _remark(section: Section, text: str) -> None:
    for line in textwrap.wrap(text, 108, break_on_hyphens=False, break_long_words=False):
        section.add(tomlkit.comment(line))


def _add_top(document: Section, draft: Draft, target: Path) -> None:
    data = Path(os.path.relpath(draft.table.path.resolve(), target.resolve().parent)).as_posix()
    given = draft.spec.model_dump(exclude_defaults=True, exclude={"label", "data"})
    for key, value in ({"format": given["format"], "data": data} | given).items():
        _add(document, key, value)
    if draft.ids and "id" not in given:
        _add(document, "id", draft.ids[0], "suggested")
    if draft.exposure and "per" not in given:
        _add(
            document, "per", draft.exposure.name, "suggested: the label is a count, and this is its exposure"
        )
    missing = given.get("missing")
    n_rows = draft.table.n_rows
    if not missing and draft.incomplete - draft.label.blank.sum() > max(
        MOST_SKIPPED * n_rows, min(ENOUGH_ROWS, n_rows / 2)
    ):
        remark = f'suggested: a blank compares only with blanks. "skip" would lose {draft.incomplete:,} rows'
        _add(document, "missing", missing := "apart", remark)
    elif not missing and draft.incomplete:
        _add(
            document, "missing", "skip", f"suggested: a value is missing in {plural(draft.incomplete, 'row')}"
        )
        if any(entry.blank.any() for entry in draft.criteria):
            _remark(
                document,
                'To keep rows with a blank criterion, say "as-lowest-label", "as-highest-label" or "apart".',
            )
    if missing not in (None, "skip") and draft.label.blank.any():
        _add(document, "unlabelled", "skip", "suggested: some rows have no label")
    for name, why in draft.left_out.items():
        _remark(document, f"{quote(name)} is no criterion, since {why}.")
    if draft.segments:
        _remark(document, "To compare rows only where such a column is equal, make it a segment:")
        offered = tomlkit.item([*draft.spec.segments, *draft.segments]).as_string()
        document.add(tomlkit.comment(f"segments = {offered}"))
    _remark(document, about_pairs(draft))


def _add_levels(section: Section, entry: Entry) -> None:
    if entry.levels:
        _add(
            section,
            "levels",
            list(entry.levels),
            entry.basis and f"suggested, lowest to highest, {entry.basis}",
        )
    if entry.column.aliases:
        aliases = tomlkit.inline_table()
        aliases.update(entry.column.aliases)
        _add(section, "aliases", aliases, "suggested: further spellings of the levels")
    if entry.codes:
        _add(section, "missing_codes", entry.codes, f"suggested: {about_codes(entry)}")


def _label_section(draft: Draft) -> Table:
    section, given = tomlkit.table(), draft.spec.label
    _add(
        section,
        "column",
        draft.label.name,
        draft.label_signs and f"suggested by {draft.label_signs}; for another, draft again with --label",
    )
    if given.cut_points:
        section.update(given.model_dump(include={"cut_points", "levels"}, exclude_none=True))
    elif draft.cut_points:
        _remark(section, about_cuts(draft))
        _add(section, "cut_points", draft.cut_points, "suggested")
    elif draft.scale is not None and has_uneven_steps(draft.scale):
        _remark(
            section,
            "The values that occur have uneven gaps. Add any level that no row has, and delete the #:",
        )
        section.add(tomlkit.comment(f"levels = {tomlkit.item(draft.scale.tolist()).as_string()}"))
    elif draft.scale is not None:
        _add(section, "levels", draft.scale.tolist(), "suggested: the values that occur, lowest to highest")
    _add_levels(section, draft.label)
    return section
