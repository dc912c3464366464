"""The `wordlearn` command. Nothing heavy is imported until the arguments have been read."""

import argparse
import atexit
import gc
import os
import sys
import warnings
from collections.abc import Sequence
from functools import cache

from wordlearn import workers
from wordlearn.cli import data, vocabulary
from wordlearn.errors import InputError

MODEL = (
    "a name from `wordlearn models`, or a .py file that defines a model; +power, +exclusion or "
    "+repeat after it adds that response rule"
)
PURPOSES = {
    "models": "list the models and their parameters",
    "read": "print a log as it was understood",
    "predict": "predict each test item's accuracy",
    "score": "score models on an experiment's results, without fitting",
    "fit": "fit one model, whose parameters may depend on columns or on the person",
    "compare": "fit and cross-validate several models, and rank them",
    "simulate": "write a log of simulated participants",
    "leaderboard": "score models as the book does, beside the book's own rows",
    "vocabulary": "fit the model of vocabulary growth to word checklists",
}


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    options = _parser().parse_args(data.attached(sys.argv[1:] if arguments is None else arguments))
    if arguments is None:  # imports make many objects and little garbage, and exit frees them all
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        workers.end_on_interrupt(_say_interrupted)
    try:
        from wordlearn.cli import commands, output

        run = (vars(commands) | {"read": data.read, "vocabulary": vocabulary.run})[options.command]
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: output.note(str(message))
            output.show(run(options), options.format)
    except InputError as error:
        print(f"wordlearn: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        _say_interrupted()
        return 130
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return 0


@cache  # said once, whether Python or the watching thread gets there first
def _say_interrupted() -> None:
    print("wordlearn: interrupted. Fits that had finished are kept.", file=sys.stderr)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="wordlearn", description="Compare models of word learning on an experiment."
    )
    choice = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    commands = {
        name: choice.add_parser(name, help=purpose, description=f"{purpose.capitalize()}.")
        for name, purpose in PURPOSES.items()
    }
    _, read, predict, score, fit, compare, simulate, leaderboard, checklists = commands.values()
    for command in predict, fit, simulate:
        command.add_argument("model", metavar="MODEL", help=MODEL)
    for command in score, compare:
        command.add_argument(
            "models", nargs="*", metavar="MODEL", help=f"{MODEL} (default: all but the slow ones)"
        )
    for command in read, predict, score, fit, compare, simulate:
        data.add_arguments(command)
    for command in predict, score, fit, compare, simulate:
        _experiment_arguments(command, fits=command in (fit, compare))
    predict.add_argument("--learners", type=int, help="how many learners a stochastic model runs")
    predict.add_argument(
        "--show",
        choices=["items", "answers"],
        default="items",
        help="answers: each scored answer's chances, given that person's history",
    )
    leaderboard.add_argument("models", nargs="*", metavar="MODEL", help=MODEL)
    for command in fit, compare, leaderboard:
        command.add_argument("--refit", action="store_true", help="ignore stored fits")
        command.add_argument("--scheduler", metavar="ADDRESS", help="fit on this Dask cluster")
    simulate.add_argument(
        "--participants", type=int, required=True, metavar="N", help="how many in each condition"
    )
    _difference_arguments(fit, compare)
    for command in predict, score, fit, compare:
        command.add_argument(
            "--particles", type=int, metavar="N", help="follow hidden guesses with this many"
        )
    compare.add_argument("--folds", type=int, help="how many folds (default: 5, or all there are)")
    compare.add_argument(
        "--hold-out", metavar="COLUMN", help="make this column's values the folds, as in laboratory"
    )
    compare.add_argument("--out", metavar="DIR", help="write tables, fits and a report here")
    compare.add_argument("--overwrite", action="store_true", help="replace earlier results in DIR")
    vocabulary.add_arguments(checklists)
    data.add_table_arguments(checklists)
    for command in commands.values():
        command.add_argument(
            "--format",
            choices=["table", "csv", "spreadsheet"],
            default="csv" if command in (read, simulate) else "table",
            help="spreadsheet is CSV in which no label can be taken for a formula "
            "(default: %(default)s)",
        )
    return parser


def _experiment_arguments(command: argparse.ArgumentParser, fits: bool) -> None:
    command.add_argument("--seed", type=int, default=0, help="the random seed (default: 0)")
    effect = "fix, or with NAME=LOW:HIGH bound," if fits else "set"
    command.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help=f"{effect} a parameter or the lapse rate; MODEL.NAME picks one model",
    )
    if fits:
        command.add_argument(
            "--loss",
            help="squared, binomial, multinomial or sequence (default: sequence if people answered "
            "during training or had their own orders, otherwise squared)",
        )
    else:
        command.add_argument(
            "--fit",
            action="append",
            default=[],
            metavar="FILE",
            help="take the parameters and lapse rate from this saved fit, not from the defaults",
        )


def _difference_arguments(fit: argparse.ArgumentParser, compare: argparse.ArgumentParser) -> None:
    for command in fit, compare:
        command.add_argument(
            "--formula",
            action="append",
            default=[],
            metavar='"NAME ~ TERMS"',
            help='let a parameter depend on columns, as in "encoding ~ age + gaze"; '
            "MODEL.NAME picks one model",
        )
    fit.add_argument(
        "--show",
        choices=["fit", "estimates"],
        help="estimates: each parameter and effect with its 95%% interval (the default with "
        "--formula)",
    )
    fit.add_argument("--save", metavar="FILE", help="keep the fit in a new file, for --fit")
    either = fit.add_mutually_exclusive_group()
    either.add_argument(
        "--by",
        metavar="COLUMN",
        help="fit each group apart, with intervals: an attribute of people, or condition",
    )
    for options in either, compare:
        options.add_argument(
            "--vary",
            metavar="NAMES",
            help="let parameters differ between people: names with commas between them, or all",
        )
    fit.add_argument("--people", action="store_true", help="with --vary: each person's estimates")
