import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from monoopt.cli.console import say, say_facts, say_json, say_table
from monoopt.cli.options import Json
from monoopt.cli.watch import working
from monoopt.messages import chain_of, listing, plural, quote
from monoopt.options import Source
from monoopt.storage.atomic import write_text
from monoopt.storage.guard import check_targets
from monoopt.storage.kinds import MODEL_FILE

if TYPE_CHECKING:
    from monoopt.modelfile.drafting.draft import Draft
    from monoopt.modelfile.drafting.entries import Entry


def command(
    source: Source,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="MODEL.toml", help="Default: FILE's name, in this folder."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Draft a model file, with the directions and orders that a table suggests."""
    target = output or Path(f"{source.path.stem}.toml")
    with working(as_json, compiles=False):
        from monoopt.modelfile.drafting.draft import draft_model
        from monoopt.modelfile.drafting.text import as_toml

        check_targets([(target, MODEL_FILE)], [source.path])
        draft = draft_model(source)
        write_text(target, as_toml(draft, target), MODEL_FILE)
    if as_json:
        criteria = {
            each.name: {
                "direction": each.direction,
                "levels": each.levels,
                "confirmed": each.confirmed,
                "barely_supported": each.is_weak,
            }
            for each in draft.criteria
        }
        more = {
            "cut_points": draft.cut_points or draft.spec.label.cut_points,
            "left_out": draft.left_out,
            "possible_segments": draft.segments,
            "comparable_share": draft.comparable_share,
            "comparable_share_without": draft.costliest,
        }
        say_json({"output": str(target), "label": draft.label.name, "criteria": criteria} | more)
        return
    say_facts(_facts(draft) | {"Written": str(target)})
    rows = [[each.name, each.direction, f"{_order(each)}\n{each.reason}".strip()] for each in draft.criteria]
    say_table("Suggested criteria", ["column", "direction", "levels and remarks"], rows, "<")
    say(f"\nCheck the suggestions, then run: monoopt relabel {shlex.quote(str(target))} -o out.csv")


def _order(entry: "Entry") -> str:
    remark = "lowest to highest" if entry.confirmed else "a guess, marked `confirmed = false`"
    return f"{chain_of(entry.levels)} ({remark})" if entry.levels else ""


def _facts(draft: "Draft") -> dict[str, str]:
    from monoopt.modelfile.drafting.text import about_codes, about_cuts, about_pairs

    label, entries = draft.label, [draft.label, *draft.criteria]
    given = draft.spec.label.cut_points
    facts = {
        "Label": label.name + (f": {_order(label)}" if label.levels else ""),
        "Cut points": about_cuts(draft)
        if draft.cut_points
        else listing(f"{cut:.15g}" for cut in given or ()),
        "Aliases": "\n".join(
            f"{each.name}: {listing(f'{quote(a)} as {b}' for a, b in each.column.aliases.items())}"
            for each in entries
            if each.column.aliases
        ),
        "Missing codes": "\n".join(f"{each.name}: {about_codes(each)}" for each in entries if each.codes),
        "Incomplete": f"{plural(draft.incomplete, 'row')} with a missing value" * bool(draft.incomplete),
        "Left out": "\n".join(f"{name}, since {why}" for name, why in draft.left_out.items()),
        "Possible segments": ", ".join(draft.segments),
        "Comparable pairs": about_pairs(draft),
    }
    return {heading: text for heading, text in facts.items() if text}
