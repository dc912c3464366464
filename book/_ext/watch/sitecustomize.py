"""Log each file that this process opens and each folder that it lists.

Python imports this module at start-up, in a chapter's kernel and in any Python that the kernel
starts, because `kernel.execute` puts its folder on PYTHONPATH.
"""

import gc
import json
import os
import sys
from typing import Any

_log = os.open(os.environ["WORDLEARN_ACCESS_LOG"], os.O_WRONLY | os.O_APPEND)


def _record(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open":
        blind = arguments[2] & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL)
        access = "write" if blind else "read"
    elif event == "sqlite3.connect":
        access = "read"
    elif event == "os.rename":
        access, arguments = "write", arguments[1:]
    elif event in ("os.listdir", "os.scandir"):
        # `import` lists a folder only to find one module, whose file it then opens.
        if sys._getframe(1).f_code.co_filename.startswith("<frozen importlib"):
            return
        access = "list"
    else:
        return
    if isinstance(arguments[0], str | bytes | os.PathLike):
        path = os.path.abspath(os.fsdecode(arguments[0]))
        if access != "read" or os.path.isfile(path):
            os.write(_log, (json.dumps([access, path]) + "\n").encode())


sys.addaudithook(_record)
gc.set_threshold(200_000)  # importing and drawing make many objects, and little garbage
