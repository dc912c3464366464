"""The commands behind the Makefile's targets for the book. Run them at the top of the checkout."""

import argparse
import gc
import sys
from pathlib import Path

from paths import SITE
from stamp import site_is_current


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    site = commands.add_parser("site", help="run the stale chapters, and build the site")
    site.add_argument("--builder", default="html", help="or pdflatex, for the PDF")
    commands.add_parser("check", help="name the tracked outputs that are stale; run nothing")
    commands.add_parser("recompute", help="compute every result again")
    freeze = commands.add_parser("freeze", help="run the chapters named, or else the stale ones")
    publish = commands.add_parser("publish", help="copy outputs to the paths that Git tracks")
    publish.add_argument("--yes", action="store_true", help="do not ask")
    for command in freeze, publish:
        command.add_argument("chapters", nargs="*", type=lambda name: Path(name).stem)
    options = parser.parse_args()

    # jsonschema spends seconds on this optional module, for a format that no notebook uses.
    sys.modules["rfc3987_syntax"] = None  # type: ignore[assignment]
    root = Path.cwd().resolve()
    try:
        if options.command == "site":
            build_site(options.builder, root)
        else:
            perform(options, root)
    except KeyboardInterrupt:
        sys.exit("\nStopped.")


def build_site(builder: str, root: Path) -> None:
    if builder == "html" and site_is_current(root):
        print(f"Nothing has changed. The site is {SITE}/index.html.")
        return
    gc.set_threshold(1_000_000)  # importing makes many objects, and little garbage
    from jupyter_book.cli.main import build

    build([str(root), "--builder", builder, "--warningiserror", "--keep-going"])


def perform(options: argparse.Namespace, root: Path) -> None:
    from publish import problems, publish
    from refresh import refresh, start_recomputing

    if options.command == "freeze":
        refresh(root, options.chapters, again=bool(options.chapters))
    elif options.command == "recompute":
        start_recomputing(root)
        refresh(root)
    elif options.command == "publish":
        publish(root, options.chapters, options.yes)
    elif found := problems(root):
        sys.exit("\n".join([*found, "Run `make publish`, and commit book/_freeze and data."]))
    else:
        print("The published outputs, stored results and default parameters are current.")


if __name__ == "__main__":
    main()
