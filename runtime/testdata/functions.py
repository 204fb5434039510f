"""An MCP server with a function for each kind of result and failure.

With the name of a transport as its argument, it serves HTTP and prints its port.
"""

import socket
import sys
from typing import Any

import uvicorn
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel

server = MCPServer("functions", instructions="Ask for words first.")


class Hit(BaseModel):
    title: str
    score: float


class Verdict(BaseModel):
    result: str


@server.tool()
def words(text: str) -> list[str]:
    return text.split()


@server.tool()
def double(n: int) -> int:
    return 2 * n


@server.tool()
def same(text: str) -> str:
    return text


@server.tool()
def no() -> bool:
    return False


@server.tool()
def nothing() -> None:
    return None


@server.tool()
def hits() -> list[Hit]:
    return [Hit(title="a", score=0.5), Hit(title="b", score=1.0)]


@server.tool()
def counts() -> dict[str, int]:
    return {"a": 1}


@server.tool()
def verdict() -> Verdict:
    return Verdict(result="pass")


@server.tool(structured_output=False)  # as a function without a return type is
def untyped() -> Any:
    return {"a": 1}


@server.tool()
def refuse() -> str:
    raise ToolError("no such shelf")


@server.tool()
def crash() -> float:
    return 1 / len("")


if len(sys.argv) == 1:
    server.run()
else:
    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    app = server.sse_app() if sys.argv[1] == "sse" else server.streamable_http_app()
    uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])
