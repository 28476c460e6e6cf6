"""The requests that the review page makes."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from pydantic import BaseModel, Field
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from monoopt.errors import MonooptError
from monoopt.pages.review import view
from monoopt.pages.review.evidence import Evidence
from monoopt.pages.review.outputs import Outputs
from monoopt.pages.review.review import LONGEST_NOTE, Choice, Review
from monoopt.pages.review.view import Content
from monoopt.pages.server.local import LocalServer, download, parsed, served_page


class _Seen(BaseModel):
    """The revision that the page shows, and the row in view."""

    revision: int | None = None
    row: int | None = None


class _Decision(_Seen):
    choice: Choice
    note_is_new: bool = False
    among: view.Filter | None = None  # the next line is one of these, while any waits


class _Note(_Seen):
    row: int
    text: str = Field(max_length=LONGEST_NOTE)


class _Search(_Seen, view.Filter):
    pages: int = Field(1, ge=1)


class _Ending(_Seen):
    decided_only: bool = False


Body = TypeVar("Body", bound=_Seen)


class ReviewRoutes:
    def __init__(self, server: LocalServer, review: Review, outputs: Outputs) -> None:
        self._server, self._review, self._outputs = server, review, outputs
        self._evidence, self._finished = Evidence(review.data), False
        table = view.describe_table(review.data) | {"decided_only": outputs.decided_only}
        server.add_page(served_page("pages/review", title=f"Reviewing {table['name']}", table=table))
        server.add_route("GET", "/file/{kind}", self._download)
        server.add_route("GET", "/file/{kind}/{decided_only}", self._download)
        self._add("/show", _Seen, lambda seen: self._shown(seen.row), must_be_current=False)
        self._add("/search", _Search, self._search, must_be_current=False)
        self._add("/preview", _Decision, lambda asked: view.preview(review, asked.choice))
        self._add("/decide", _Decision, self._decide)
        self._add("/preview-all", _Search, lambda asked: view.preview_all(review, self._waiting(asked)))
        self._add("/decide-all", _Search, self._decide_all)
        self._add("/note", _Note, self._note)
        self._add("/undo", _Seen, self._undo)
        self._add("/complete", _Seen, self._complete)
        self._add("/files", _Ending, self._files)
        self._add("/finish", _Ending, self._finish)

    def close(self) -> None:
        """Take no more decisions. Unless the user has finished, the command was interrupted."""
        with self._server.turn:
            was_finished, self._finished = self._finished, True
            if not was_finished:
                self._review.follow_file()
                self._complete()
                if self._review.now.standing:
                    self._outputs.interrupt()

    def _add(
        self, path: str, model: type[Body], handle: Callable[[Body], Content], *, must_be_current: bool = True
    ) -> None:
        def respond(_: Request, body: bytes) -> Response:
            asked = parsed(model, body)
            if self._finished:
                raise MonooptError("The review is finished. Run the command again to go on.")
            self._review.follow_file()
            if must_be_current and asked.revision != self._review.revision:
                is_there = asked.row is not None and asked.row >= -len(self._review.now.decisions.gone)
                return JSONResponse(self._shown(asked.row if is_there else None), 409)
            return JSONResponse(handle(asked))

        self._server.add_route("POST", path, respond)

    def _shown(self, row: int | None, *, explained: bool = True) -> Content:
        """The state, with this row's line if there is one."""
        line = None if row is None else view.describe_line(self._review, row) | {"explained": explained}
        if line and row is not None and row >= 0 and explained:
            explanation, cited = view.explain_line(self._review, row)
            line |= explanation | self._evidence.of(self._review.now, row, cited)
        return view.describe_state(self._review) | {"line": line}

    def _after_step(self, row: int | None, message: str) -> Content:
        """On a large table, the page hears that the step is saved before it asks about the next line."""
        return self._shown(row, explained=self._review.explains_at_once) | {"message": message}

    def _search(self, asked: _Search) -> Content:
        return view.search(self._review, asked, asked.pages, asked.row)

    def _waiting(self, wanted: view.Filter) -> list[int]:
        if self._review.now.clash:
            raise MonooptError("Resolve the clashes first.")
        waiting = set(self._review.waiting)
        return [row for row in view.shown_rows(self._review, wanted) if row in waiting]

    def _decide(self, asked: _Decision) -> Content:
        review, choice, waited = self._review, asked.choice, self._review.waiting
        done = review.decide(choice, note_is_new=asked.note_is_new)
        if choice.decision == "clear" and not review.now.clash:
            return self._after_step(choice.row, f"Saved: {done}.")
        shown = self._waiting(asked.among) if asked.among and not review.now.clash else []
        return self._after_step(view.next_row(shown or review.waiting, waited, choice.row), f"Saved: {done}.")

    def _decide_all(self, asked: _Search) -> Content:
        done = self._review.decide_all(self._waiting(asked))
        return self._after_step(next(iter(self._review.waiting), None), f"Saved: {done}.")

    def _note(self, asked: _Note) -> Content:
        self._review.note(asked.row, asked.text)
        return view.describe_state(self._review)

    def _undo(self, _: _Seen) -> Content:
        row, undone = self._review.undo()
        return self._after_step(row, f"Undid {undone}.")

    def _complete(self, _: _Seen | None = None) -> Content:
        with suppress(MonooptError):  # every decision is in the file already
            self._review.complete_list()
        return {}

    def _files(self, asked: _Ending) -> Content:
        if not self._review.now.standing:
            raise MonooptError("There are no labels while the decisions clash. Resolve the clashes first.")
        paths = self._outputs.paths(asked.decided_only)
        return {"files": {kind: str(path) for kind, path in paths.items()}}

    def _download(self, request: Request, _: bytes) -> Response:
        self._review.follow_file()
        kind = request.path_params["kind"]
        decided_only = "decided_only" in request.path_params or self._outputs.decided_only
        self._files(_Ending())
        if not (path := self._outputs.paths(decided_only).get(kind)):
            raise MonooptError("There is no such file.")
        return download(path.name, lambda target: self._outputs.write({kind: target}, decided_only))

    def _finish(self, asked: _Ending) -> Content:
        self._files(asked)
        self._complete()
        self._outputs.finish(asked.decided_only or self._outputs.decided_only)
        self._finished = True
        self._server.stop()
        return {
            "written": [str(path.resolve()) for path in self._outputs.written.values()],
            "obstacles": self._outputs.obstacles,
            "command": self._outputs.command(self._outputs.written),
        }
