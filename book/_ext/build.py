"""The commands behind the Makefile's targets for the book. Run them at the top of the checkout."""

import argparse
import sys
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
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
    try:
        perform(options, Path.cwd().resolve())
    except KeyboardInterrupt:
        sys.exit("\nStopped. Every finished fit and chapter has been kept.")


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
