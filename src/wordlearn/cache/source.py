"""What a Python file says and what it imports, read alike by every version of Python."""

import ast
import io
import tokenize
from collections.abc import Iterator
from importlib.util import resolve_name


def code_tokens(source: str) -> list[list[str]]:
    """Each statement's tokens, less comments, docstrings, layout and error messages."""
    kept = []
    for statement in _statements(source):
        words = [token for token in statement if token[-1] not in "'\""]
        if words[:1] == ["raise"]:
            kept.append(words)
        elif words:
            kept.append(statement)
    return kept


def imports(source: str, package: str) -> Iterator[tuple[str, str | None]]:
    """Each module that a file in `package` imports from, and the name that it takes, if any."""
    waiting: list[ast.AST] = [ast.parse(source)]
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.Import):
            yield from ((alias.name, None) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from ((module, alias.name) for alias in node.names)
        elif not isinstance(node, ast.expr):  # an expression holds no statement
            waiting += ast.iter_child_nodes(node)


def _statements(source: str) -> Iterator[list[str]]:
    """Each logical line's tokens, with changes of indentation as lines of their own."""
    lines, depth, opened = source.split("\n"), 0, (0, 0)
    statement: list[str] = []
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        kind = tokenize.tok_name[token.type]
        # From Python 3.12 on, an f-string is many tokens. Put it together again.
        if kind == "FSTRING_START":
            opened, depth = opened if depth else token.start, depth + 1
        elif kind == "FSTRING_END" and not (depth := depth - 1):
            spanned = [*lines[opened[0] - 1 : token.end[0] - 1], lines[token.end[0] - 1]]
            spanned[-1] = spanned[-1][: token.end[1]]
            statement.append("\n".join(spanned)[opened[1] :])
        elif depth or kind in ("COMMENT", "NL", "ENDMARKER"):
            continue
        elif kind in ("INDENT", "DEDENT"):
            yield [kind]
        elif kind == "NEWLINE":
            yield statement
            statement = []
        else:
            statement.append(token.string)
