import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from monoopt.cli.console import printable, say, say_facts, say_json, say_table
from monoopt.cli.options import Json
from monoopt.cli.watch import working
from monoopt.errors import MonooptError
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
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Accept every guess without asking.")] = False,
    as_json: Json = False,
) -> None:
    """Draft a model file from a table. In a terminal it asks about each guess; elsewhere it marks them."""
    target = output or Path(f"{source.path.stem}.toml")
    asks = not (yes or as_json) and sys.stdin.isatty() and sys.stdout.isatty()
    with working(as_json, compiles=False):
        from monoopt.modelfile.drafting.draft import complete_draft, start_draft
        from monoopt.modelfile.drafting.questions import Questions
        from monoopt.modelfile.drafting.text import as_toml, is_guessed

        check_targets([(target, MODEL_FILE)], [source.path])
        draft = start_draft(source)
        if not asks:
            complete_draft(draft, Questions())
    if asks:  # outside `working`, whose progress bar would draw over the questions
        say("Press Enter to accept the answer in brackets, or Ctrl-C to stop.")
        complete_draft(draft, Questions(_prompt))
    write_text(target, as_toml(draft, target, yes or asks), MODEL_FILE)
    guessed = (
        [] if yes or asks else [each for each in (draft.label, *draft.criteria) if is_guessed(draft, each)]
    )
    if as_json:
        criteria = {
            each.name: {
                "direction": each.direction,
                "levels": each.levels,
                "confirmed": each not in guessed,
                "barely_supported": each.is_weak,
            }
            for each in draft.criteria
        }
        more = {
            "cut_points": draft.cut_points or draft.spec.label.cut_points,
            "per": draft.exposure and draft.exposure.name,
            "confirmed": not guessed,
            "left_out": draft.left_out | {each.name: "it is not on the short list" for each in draft.spare},
            "possible_segments": draft.segments,
            "comparable_share": draft.comparable_share,
            "comparable_share_without": draft.costliest,
        }
        say_json({"output": str(target), "label": draft.label.name, "criteria": criteria} | more)
        return
    if asks:
        say()
    say_facts(_facts(draft) | {"Written": str(target)})
    rows = [[each.name, each.direction, f"{_order(each)}\n{each.reason}".strip()] for each in draft.criteria]
    say_table("Suggested criteria", ["column", "direction", "levels and remarks"], rows, "<")
    is_measured = draft.exposure or not (
        draft.label.levels or draft.scale is not None or draft.spec.label.cut_points
    )
    run = f"monoopt {'regress' if is_measured else 'relabel'} {shlex.quote(str(target))} -o out.csv"
    if guessed:
        say(f"\nThese are guesses. Check them in {target}, and delete each line `confirmed = false`.")
        say(f"Then run: {run}")
    else:
        say(f"\nNext, run: {run}")


def _prompt(evidence: str, question: str) -> str:
    say(f"\n{evidence}")
    try:
        return input(f"{printable(question)} ")
    except EOFError:
        raise MonooptError("The questions were not all answered, so nothing was written.") from None


def _order(entry: "Entry") -> str:
    return f"{chain_of(entry.levels)} (lowest to highest)" if entry.levels else ""


def _facts(draft: "Draft") -> dict[str, str]:
    from monoopt.modelfile.drafting.text import about_codes, about_cuts, about_pairs

    label, entries = draft.label, [draft.label, *draft.criteria]
    given = draft.spec.label.cut_points
    facts = {
        "Label": label.name + (f": {_order(label)}" if label.levels else ""),
        "Per": draft.exposure.name if draft.exposure else "",
        "Cut points": about_cuts(draft)
        if draft.cut_points
        else listing(f"{cut:.15g}" for cut in given or ()),
        "Aliases": "\n".join(
            f"{each.name}: {listing(f'{quote(a)} as {b}' for a, b in each.column.aliases.items())}"
            for each in entries
            if each.column.aliases
        ),
        "Missing codes": "\n".join(f"{each.name}: {about_codes(each)}" for each in entries if each.codes),
        "Incomplete": f"{plural(draft.incomplete, 'row')} with a missing value" if draft.incomplete else "",
        "Left out": "\n".join(f"{name}, since {why}" for name, why in draft.left_out.items()),
        "Other candidates": listing((each.name for each in draft.spare), 40),
        "Possible segments": ", ".join(draft.segments),
        "Comparable pairs": about_pairs(draft),
    }
    return {heading: text for heading, text in facts.items() if text}
