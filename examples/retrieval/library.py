"""The help articles, as functions that a graph can call. Needs `pip install mcp`."""

import math
import re
from collections import Counter
from pathlib import Path

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError


def terms(text: str) -> Counter[str]:
    return Counter(re.findall(r"\w+", text.lower()))


# This runs once for all nodes and runs. Load an embedding model or a vector index here.
FOLDER = Path(__file__).parent / "articles"
ARTICLES = {path.stem: path.read_text(encoding="utf-8") for path in sorted(FOLDER.glob("*.txt"))}
INDEX = {name: terms(text) for name, text in ARTICLES.items()}
SPREAD = Counter(term for counts in INDEX.values() for term in counts)

server = MCPServer("library")


@server.tool()
def search(query: str, limit: int = 3) -> list[str]:
    """Name the articles that fit a query, the best first."""
    asked = terms(query).keys() & SPREAD.keys()
    scores = {
        name: sum(counts[term] * math.log(len(INDEX) / SPREAD[term]) for term in asked)
        for name, counts in INDEX.items()
    }
    found = [name for name, score in scores.items() if score > 0]
    return sorted(found, key=lambda name: -scores[name])[:limit]


@server.tool()
def read(name: str) -> str:
    """Give the text of an article."""
    if name not in ARTICLES:
        raise ToolError(f"there is no article named {name}")
    return ARTICLES[name]


if __name__ == "__main__":
    server.run()
