"""What `init` asks about its guesses, and how it reads the replies."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from monoopt.errors import MonooptError
from monoopt.messages import chain_of, fold, listing, quote
from monoopt.modelfile.settings.syntax import split_names
from monoopt.tables.levels import Level, positions_of
from monoopt.tables.table import Column, Table

Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Questions:
    """``prompt`` shows the evidence and a question, and returns the reply. Without it, each guess stands."""

    prompt: Callable[[str, str], str] | None = None

    def _ask(
        self, evidence: str, question: str, guess: Answer, shown: str, read: Callable[[str], Answer]
    ) -> Answer:
        while self.prompt and (reply := self.prompt(evidence, f"{question} [{shown}]").strip()):
            try:
                return read(reply)
            except MonooptError as error:
                evidence = str(error)
        return guess

    def one_of(self, evidence: str, question: str, words: Sequence[str], guess: str) -> str:
        def read(reply: str) -> str:
            if matching := [word for word in words if word.startswith(fold(reply))]:
                return matching[0]
            raise MonooptError(f"Answer {' or '.join(words)}.")

        return self._ask(evidence, f"{question} ({'/'.join(words)})", guess, guess, read)

    def agrees(self, evidence: str, question: str) -> bool:
        return self.one_of(evidence, question, ["yes", "no"], "yes") == "yes"

    def column(self, evidence: str, question: str, table: Table, guess: Column) -> Column:
        return self._ask(evidence, question, guess, guess.name, table.column)

    def some_of(self, evidence: str, question: str, names: Sequence[str], guess: list[str]) -> list[str]:
        def read(reply: str) -> list[str]:
            if fold(reply) == "none" and not guess:
                return []
            chosen = _places(reply, names)
            return [name for at, name in enumerate(names) if at in chosen]

        return self._ask(
            evidence, f"{question} List them with commas.", guess, ", ".join(guess) or "none", read
        )

    def order(self, evidence: str, levels: Sequence[Level]) -> list[int]:
        """The positions of the levels, from the lowest to the highest."""

        def read(reply: str) -> list[int]:
            if fold(reply) in ("r", "reverse", "y", "yes"):
                return list(range(len(levels)))[:: -1 if fold(reply)[0] == "r" else 1]
            if sorted(places := _places(reply, levels)) != list(range(len(levels))):
                raise MonooptError(f"List each of the {len(levels)} levels once.")
            return places

        question = "Is that right? Or answer reverse, or list the levels with commas, lowest first."
        return self._ask(f"{evidence}\n  {chain_of(levels, 40)}", question, read("yes"), "yes", read)


def _places(reply: str, known: Sequence[Any]) -> list[int]:
    typed = split_names([reply]) or [reply]
    places = positions_of(typed, known, ".").tolist()
    if -1 in places:
        raise MonooptError(
            f"{quote(typed[places.index(-1)])} is not one of {listing(map(quote, known), 40)}."
        )
    return places
