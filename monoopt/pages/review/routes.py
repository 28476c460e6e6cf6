"""The requests that the review page makes."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, TypeVar
from urllib.parse import quote

from pydantic import BaseModel, Field, ValidationError
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from monoopt.errors import MonooptError
from monoopt.modelfile.outcome import Outcome
from monoopt.pages.review.evidence import Evidence
from monoopt.pages.review.outputs import Outputs
from monoopt.pages.review.preview import preview
from monoopt.pages.review.review import LONGEST_NOTE, Choice, Review
from monoopt.pages.review.view import describe_line, describe_state, describe_table, next_row, search
from monoopt.pages.server.local import LocalServer
from monoopt.rendering import render_page

Content = dict[str, Any]


class _Seen(BaseModel):
    """The revision that the page shows, and the row in view."""

    revision: int | None = None
    row: int | None = None


class _Decision(_Seen):
    choice: Choice


class _Note(_Seen):
    row: int
    text: str = Field(max_length=LONGEST_NOTE)


class _Search(_Seen):
    text: str = ""
    shown: Literal["all", "waiting", "decided"] = "all"
    pages: int = Field(1, ge=1)


Body = TypeVar("Body", bound=_Seen)


class ReviewRoutes:
    def __init__(self, server: LocalServer, review: Review, outputs: Outputs) -> None:
        self._server, self._review, self._outputs = server, review, outputs
        self._evidence, self._finished = Evidence(review.repair.data), False
        table = describe_table(review.repair.data)
        values = {"title": f"Reviewing {table['name']}", "table": table, "file": review.stored.path.name}
        server.add_page(render_page("pages/review", calls_back=True, **values))
        server.add_route("GET", "/file/{kind}", self._download)
        self._add("/show", _Seen, lambda seen: self._shown(seen.row), must_be_current=False)
        self._add("/search", _Search, self._search, must_be_current=False)
        self._add("/preview", _Decision, lambda asked: preview(review, asked.choice))
        self._add("/decide", _Decision, self._decide)
        self._add("/note", _Note, self._note)
        self._add("/undo", _Seen, self._undo)
        self._add("/finish", _Seen, self._finish)

    def close(self) -> None:
        """Take no more decisions. Unless the user has finished, the command was interrupted."""
        with self._server.turn:
            was_finished, self._finished = self._finished, True
            if not was_finished:
                self._review.follow_file()
                if outcome := self._review.now.outcome:
                    self._outputs.interrupt(outcome, self._review.has_acted)

    def _add(
        self, path: str, model: type[Body], handle: Callable[[Body], Content], *, must_be_current: bool = True
    ) -> None:
        def respond(_: Request, body: bytes) -> Response:
            try:
                asked = model.model_validate_json(body)
            except ValidationError:
                raise MonooptError("The request is not one that this page makes. Reload it.") from None
            if self._finished:
                raise MonooptError("The review is finished. Run the command again to go on.")
            self._review.follow_file()
            if must_be_current and asked.revision != self._review.revision:
                return JSONResponse(self._shown(asked.row), 409)
            return JSONResponse(handle(asked))

        self._server.add_route("POST", path, respond)

    def _shown(self, row: int | None) -> Content:
        """The state, with this row's line if there is one."""
        now, line = self._review.now, None
        if row is not None:
            line = describe_line(now, self._review.checked(row)) | self._evidence.of(now, row)
        files = {kind: str(path) for kind, path in self._outputs.paths().items()}
        return describe_state(self._review) | {
            "line": line,
            "files": files,
            "obstacles": self._outputs.obstacles,
        }

    def _search(self, asked: _Search) -> Content:
        return search(self._review.now, asked.text, asked.shown, asked.pages, asked.row)

    def _decide(self, asked: _Decision) -> Content:
        before, choice = self._review.now, asked.choice
        done = self._review.decide(choice)
        stays = choice.decision == "clear" and not self._review.now.clash
        row = choice.row if stays else next_row(before, self._review.now, choice.row)
        return self._shown(row) | {"message": f"Saved: {done}."}

    def _note(self, asked: _Note) -> Content:
        self._review.note(asked.row, asked.text)
        return describe_state(self._review)

    def _undo(self, _: _Seen) -> Content:
        row, undone = self._review.undo()
        return self._shown(row) | {"message": f"Undid {undone}."}

    def _outcome(self) -> Outcome:
        if not (outcome := self._review.now.outcome):
            raise MonooptError("There are no labels while the decisions clash. Resolve the clashes first.")
        return outcome

    def _download(self, request: Request, _: bytes) -> Response:
        self._review.follow_file()
        if not (path := self._outputs.paths().get(kind := request.path_params["kind"])):
            raise MonooptError(self._outputs.obstacles.get(kind, "There is no such file."))
        with tempfile.TemporaryDirectory() as folder:
            self._outputs.write(self._outcome(), {kind: (target := Path(folder, path.name))})
            headers = {"content-disposition": f"attachment; filename*=utf-8''{quote(path.name)}"}
            return Response(target.read_bytes(), media_type="application/octet-stream", headers=headers)

    def _finish(self, _: _Seen) -> Content:
        self._outputs.finish(self._outcome())
        self._finished = True
        self._server.stop()
        written = [str(path.resolve()) for path in self._outputs.written]
        return {"written": written, "obstacles": self._outputs.obstacles}
