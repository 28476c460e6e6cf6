"""The requests that the labelling page makes."""

from functools import partial
from typing import Annotated, Any

from pydantic import BaseModel, Field
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from monoopt.errors import MonooptError
from monoopt.pages.labelling.interview import Interview
from monoopt.pages.labelling.journal import Action
from monoopt.pages.labelling.outputs import Outputs, write_labels
from monoopt.pages.labelling.view import describe_case, describe_findings, describe_state, describe_table
from monoopt.pages.server.local import LocalServer, download, parsed, served_page


class Submission(BaseModel):
    revision: int  # of the state that the expert was looking at
    action: Annotated[Action, Field(discriminator="event")]


class InterviewRoutes:
    """Puts one interview on ``server``, and stops that when the expert has finished."""

    def __init__(self, server: LocalServer, interview: Interview, outputs: Outputs) -> None:
        self._server, self._interview, self._outputs = server, interview, outputs
        self._state: dict[str, Any] | None = None
        self._finished = False
        server.add_page(self._page())
        server.add_route("GET", "/state", lambda *_: JSONResponse(self.state()))
        server.add_route("GET", "/case/{row:int}", self._case)
        server.add_route("GET", "/findings", lambda *_: JSONResponse(describe_findings(interview)))
        server.add_route(
            "GET", "/findings/own", lambda *_: JSONResponse(describe_findings(interview, own_only=True))
        )
        server.add_route("GET", "/table", self._download)
        server.add_route("POST", "/act", self._act)
        server.add_route("POST", "/finish", self._finish)

    def state(self) -> dict[str, Any]:
        if self._state is None:
            self._state = describe_state(self._interview)
        return self._state

    def close(self) -> None:
        """Take no more answers. Unless the expert has finished, the command was interrupted."""
        with self._server.turn:
            if not self._finished:
                self._finished = True
                self._outputs.interrupt()

    def _page(self) -> str:
        table, expert = describe_table(self._interview.cases), self._interview.expert
        title = f"Labelling {table['table']}" + (f" as {expert}" if expert else "")
        journal = self._interview.journal.path
        return served_page("pages/labelling", title=title, table=table, journal=journal)

    def _case(self, request: Request, _: bytes) -> Response:
        row = request.path_params["row"]
        if all(answer.row != row for answer in self._interview.learner.answers):
            raise MonooptError("That case has no answer any more. Reload the page.")
        return JSONResponse(describe_case(self._interview, row))

    def _act(self, _: Request, body: bytes) -> Response:
        submission = parsed(Submission, body)
        if self._finished:
            raise MonooptError("The labelling is finished. Run the command again to go on.")
        if submission.revision != self._interview.revision:
            return JSONResponse(self.state(), 409)
        self._interview.act(submission.action)
        self._state = None
        return JSONResponse(self.state())

    def _download(self, *_: Any) -> Response:
        return download(self._outputs.file_name(), partial(write_labels, self._interview))

    def _finish(self, *_: Any) -> Response:
        if not self._finished:
            self._outputs.finish()
            self._finished = True
        self._server.stop()
        return JSONResponse({"written": [str(path.resolve()) for path in self._outputs.written]})
