"""A folder of one chapter's outputs, with a sealed record of all that they came from."""

import base64
import json
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from results import digest

RECORD = "outputs.json"
IMAGES = {"image/png": ".png", "image/jpeg": ".jpg"}
FILES = IMAGES | {"text/csv": ".csv"}  # outputs kept as files, numbered in the chapter's order

Record = dict[str, Any]
Outputs = list[list[Any]]  # each code cell's


def packed(record: Record, outputs: Outputs, root: Path) -> dict[str, bytes]:
    """The folder's files, by name. This takes the figures and tables out of `outputs`."""
    files: dict[str, bytes] = {}
    count: Counter[str] = Counter()
    for data, kind in bundles(outputs):
        if kind in FILES:
            count[kind] += 1
            name = f"{count[kind]}{FILES[kind]}"
            files[name] = base64.b64decode(data[kind]) if kind in IMAGES else data[kind].encode()
            data[kind] = name
        elif not kind.endswith("json"):
            data[kind] = portable(data[kind], root).splitlines(keepends=True)
    digests = {name: digest(content) for name, content in files.items()}
    record = record | {"outputs": outputs, "files": digests}
    text = json.dumps(record | {"seal": seal(record)}, indent=1, sort_keys=True, ensure_ascii=False)
    return files | {RECORD: f"{text}\n".encode()}


def unpacked(folder: Path) -> Outputs:
    """The outputs as a notebook holds them."""
    outputs = json.loads((folder / RECORD).read_text("utf8"))["outputs"]
    for data, kind in bundles(outputs):
        if kind in FILES:
            content = (folder / data[kind]).read_bytes()
            data[kind] = (base64.b64encode(content) if kind in IMAGES else content).decode()
        elif not kind.endswith("json"):
            data[kind] = "".join(data[kind])
    return outputs


def read_record(folder: Path) -> Record | None:
    """The folder's record, unless it is missing or is not as it was written."""
    try:
        record = json.loads((folder / RECORD).read_text("utf8"))
    except (OSError, ValueError):
        return None
    intact = isinstance(record, dict) and record.pop("seal", None) == seal(record)
    return record if intact and "files" in record else None


def seal(record: Record | None) -> str:
    return digest(json.dumps(record, sort_keys=True).encode())


def bundles(outputs: Outputs) -> Iterator[tuple[dict[str, Any], str]]:
    """Each piece of content in the cells' outputs, as the mapping and key that hold it."""
    for cell in outputs:
        for output in cell:
            if "text" in output:
                yield output, "text"
            for kind in output.get("data", ()):
                yield output["data"], kind


def portable(text: str, root: Path) -> str:
    """The text without what belongs to one machine or one run."""
    places = {sys.prefix: "<python>", root: ".", Path.home(): "~"}
    for place, name in places.items():
        text = re.sub(rf"(?<![\w/.]){re.escape(str(place))}(?=[/\\])", name, text)
    # Starting only where a word does keeps this quick on a long run of text, such as an image.
    text = re.sub(r"(?<!\S)\S*ipykernel_\d+[/\\]\d+\.py", "<cell>", text)
    return re.sub(r" at 0x[0-9a-fA-F]+>", ">", text)
