"""The requests that the labelling page makes."""

import tempfile
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote

from pydantic import BaseModel, Field, ValidationError
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from monoopt.errors import MonooptError
from monoopt.pages.labelling.export import write_labels
from monoopt.pages.labelling.interview import Interview
from monoopt.pages.labelling.journal import Action
from monoopt.pages.labelling.view import describe_case, describe_state, describe_table
from monoopt.pages.rendering import render_page
from monoopt.pages.server.local import LocalServer


class Submission(BaseModel):
    revision: int  # of the state that the expert was looking at
    action: Annotated[Action, Field(discriminator="event")]


class InterviewRoutes:
    """Puts one interview on ``server``, and stops that when the expert has finished."""

    def __init__(self, server: LocalServer, interview: Interview, output: Path | None) -> None:
        self._server, self._interview, self._output = server, interview, output
        self._state: dict[str, Any] | None = None
        self._finished = False
        server.add_page(self._page())
        server.add_route("GET", "/state", lambda *_: JSONResponse(self.state()))
        server.add_route("GET", "/case/{row:int}", self._case)
        server.add_route("GET", "/table", self._download)
        server.add_route("POST", "/act", self._act)
        server.add_route("POST", "/finish", self._finish)

    def state(self) -> dict[str, Any]:
        if self._state is None:
            self._state = describe_state(self._interview)
        return self._state

    def finish(self) -> None:
        """Write the output, once, and take no more answers."""
        with self._server.turn:
            self._write_output()

    def _write_output(self) -> None:
        if self._output and not self._finished:
            write_labels(self._interview, self._output)
        self._finished = True

    def _page(self) -> str:
        table = describe_table(self._interview.cases)
        files = {"journal": self._interview.journal.path, "output": self._output}
        title = f"Labelling {table['table']}"
        return render_page("labelling", calls_back=True, title=title, table=table, **files)

    def _case(self, request: Request, _: bytes) -> Response:
        if (row := request.path_params["row"]) not in self._interview.answers:
            raise MonooptError("That case has no answer any more. Reload the page.")
        return JSONResponse(describe_case(self._interview, row))

    def _act(self, _: Request, body: bytes) -> Response:
        try:
            submission = Submission.model_validate_json(body)
        except ValidationError:
            raise MonooptError("The request is not an answer, a skip, a keep or an undo.") from None
        if self._finished:
            raise MonooptError("The labelling is finished. Run the command again to go on.")
        if submission.revision != self._interview.revision:
            return JSONResponse(self.state(), 409)
        self._interview.act(submission.action)
        self._state = None
        return JSONResponse(self.state())

    def _download(self, *_: Any) -> Response:
        table = self._interview.cases.data.table
        suffix = (self._output or table.path).suffix.lower()
        if not self._output and suffix not in table.suffixes:
            suffix = ".csv"
        with tempfile.TemporaryDirectory() as folder:
            target = Path(folder, f"{table.path.stem}-labelled{suffix}")
            write_labels(self._interview, target)
            headers = {"content-disposition": f"attachment; filename*=utf-8''{quote(target.name)}"}
            return Response(target.read_bytes(), media_type="application/octet-stream", headers=headers)

    def _finish(self, *_: Any) -> Response:
        self._write_output()
        self._server.stop()
        return JSONResponse({})
