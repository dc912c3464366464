"""The folder that `compare --out` writes."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import pandas as pd

from wordlearn.cli.output import check_folder, for_spreadsheet, write_folder
from wordlearn.errors import InputError
from wordlearn.fitting import Comparison, Fit

TABLES = [
    "comparison.csv",
    "parameters.csv",
    "estimates.csv",
    "predictions.csv",
    "errors-by-condition.csv",
    "errors-by-item.csv",
    "learning-curves.csv",
    "held-out-bits.csv",
    "suspect-fits.csv",
]
ITEM = ["condition", "word", "target", "predicted", "observed", "n"]


def check(folder: Path, overwrite: bool) -> None:
    check_folder(folder, [*TABLES, "report.html", "fits"], overwrite)


def write(
    comparison: Comparison,
    table: pd.DataFrame,
    varied: pd.DataFrame | None,
    folder: Path,
    overwrite: bool,
) -> None:
    """Write the tables, the fits and the report, in place of any earlier run's."""
    from wordlearn.display.report import report  # brings in Matplotlib
    from wordlearn.evidence.checks import Checks
    from wordlearn.evidence.suspects import suspects

    checks, fits = Checks(comparison), [comparison.fits[name] for name in table["model"]]
    tables = [
        table,
        _parameters(comparison, fits),
        table[["model"]].merge(comparison.estimates),  # best first
        _predictions(comparison, fits),
        checks.conditions,
        checks.items,
        checks.curves,
        comparison.held_out_bits.drop(columns="split"),
        suspects(comparison).assign(serious=True),  # a column of the documented format
    ]
    files = dict(zip(TABLES, map(for_spreadsheet, tables), strict=True))
    files |= {_file_name(fit): fit.to_json() for fit in fits}
    files["report.html"] = report(checks, varied)
    write_folder(folder, files, overwrite, stale=list(_earlier_fits(folder)))


def _parameters(comparison: Comparison, fits: list[Fit]) -> pd.DataFrame:
    rows = [
        (fit.model, name, fit.typical[name], p.low, p.high) + (name in fit.at_bound, fit.converged)
        for fit in fits
        for name, p in comparison.loss.with_lapse(comparison.models[fit.model]).parameters.items()
    ]
    columns = ["model", "parameter", "value", "low", "high", "at_bound", "converged"]
    return pd.DataFrame(rows, columns=columns)


def _predictions(comparison: Comparison, fits: list[Fit]) -> pd.DataFrame:
    kinds = {
        "all conditions": pd.concat(fit.predictions.assign(model=fit.model) for fit in fits),
        "held out": comparison.held_out,
        "each condition": comparison.each_condition,
    }
    columns = ["model", "fit", "fold", *ITEM]
    tables = [rows.assign(fit=kind).reindex(columns=columns) for kind, rows in kinds.items()]
    return pd.concat(rows.astype({"fold": "Int64"}) for rows in tables)


def _earlier_fits(folder: Path) -> Iterator[str]:
    for path in folder.glob("fits/*.json"):
        with suppress(InputError):  # not a fit, so not ours to remove
            if (name := f"fits/{path.name}") == _file_name(Fit.load(path)):
                yield name


def _file_name(fit: Fit) -> str:
    return f"fits/{quote(fit.model, safe='')}.json"
