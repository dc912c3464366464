"""Formulas such as ``encoding ~ age + gaze``: reading them, and turning columns into terms."""

import ast
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from wordlearn.errors import InputError
from wordlearn.experiment import Experiment
from wordlearn.fitting.columns import LABELS, find_column, table_of
from wordlearn.models.definition import Array, Model

FormulaLike: TypeAlias = str | Iterable[str] | None
Vary: TypeAlias = str | Iterable[str] | None

INTERCEPT = "Intercept"
MOST_TERMS = 100
# A term is Python, and saved fits pass between people. So only these may be called.
FUNCTIONS = [
    "C",
    "I",
    "center",
    "scale",
    "standardize",
    "poly",
    "bs",
    "cr",
    "log",
    "log2",
    "log10",
    "exp",
    "np.log",
    "np.log1p",
    "np.log2",
    "np.exp",
    "np.sqrt",
    "np.abs",
    "np.minimum",
    "np.maximum",
    "Treatment",
    "Sum",
    "contr.treatment",
    "contr.sum",
    "contr.poly",
    "contr.helmert",
    "contr.diff",
]
_SYNTAX = (ast.BinOp, ast.UnaryOp, ast.Compare, ast.Constant, ast.List, ast.keyword)
_OPERATORS = (ast.operator, ast.unaryop, ast.cmpop, ast.expr_context)


class Formulas(NamedTuple):
    """What one model's parameters depend on: columns, and each person's own deviation."""

    terms: tuple[tuple[str, str], ...] = ()  # a parameter, and the right side of its formula
    vary: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.terms or self.vary)


def formulas_for(
    models: Mapping[str, Model], formula: FormulaLike, vary: Vary | Mapping[str, Vary]
) -> dict[str, Formulas]:
    """Each model's formulas. One applies to every model that has the parameter, or to MODEL.NAME.

    `vary` names parameters in the same way, or is "all", or has either for each model by name.
    """
    terms: dict[str, dict[str, str]] = {name: {} for name in models}
    for text in _listed(formula):
        left, right = _sides(text)
        for key in left.split(","):
            for name, parameter in _meant(key.strip(), models, "follow a formula"):
                if parameter in terms[name]:
                    raise InputError(
                        f"{name}: {parameter} has two formulas. Join their terms with +."
                    )
                terms[name][parameter] = right
    if isinstance(vary, Mapping):
        keys = [f"{name}.{key}" for name, own in vary.items() for key in _listed(own or "all")]
    else:
        keys = _listed(vary)
    varied = {pair for key in keys for pair in _meant(key, models, "vary between people")}
    return {
        name: Formulas(
            tuple((p, terms[name][p]) for p in model.free if terms[name].get(p, "1") != "1"),
            tuple(p for p in model.free if (name, p) in varied),
        )
        for name, model in models.items()
    }


def has_formula(model: str, parameter: str, formula: FormulaLike) -> bool:
    keys = {key.strip() for text in _listed(formula) for key in _sides(text)[0].split(",")}
    return not keys.isdisjoint([parameter, f"{model}.{parameter}"])


def columns_in(formula: FormulaLike) -> list[str]:
    """The headings that these formulas name."""
    return [heading for text in _listed(formula) for heading in _headings(_sides(text)[1])]


@dataclass(frozen=True, eq=False)
class Terms:
    """The right side of a formula, with all that it learned from the data it was fitted to.

    `reference` has each column's mean or reference level, `levels` each factor's categories, and
    `state` such things as the mean that `center` takes away.
    """

    formula: str
    reference: dict[str, Any]
    levels: dict[str, list]
    state: dict[str, Any]

    @classmethod
    def learn(cls, formula: str, data: Experiment) -> "Terms":
        return _learned(formula, data)

    @cached_property
    def at_reference(self) -> pd.Series:
        """Each term's value at the reference levels and the mean of each covariate."""
        return self.matrix(pd.DataFrame(dict.fromkeys(self.reference, [""]))).iloc[0]

    def matrix(self, text: pd.DataFrame) -> pd.DataFrame:
        """The terms' values for rows of the columns' text. An empty cell is at its reference."""
        from formulaic import ModelSpec
        from formulaic.parser.types import Factor

        _headings(self.formula)  # refuses code
        encoders = {
            factor: (Factor.Kind.CATEGORICAL, {"categories": levels})
            for factor, levels in self.levels.items()
        }
        spec = ModelSpec.from_spec(
            self.formula, transform_state=_whole_keys(self.state), encoder_state=encoders
        )
        return _evaluated(self.formula, spec, _typed(text, self.reference))


def _listed(texts: FormulaLike) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts or ())


def _sides(text: str) -> tuple[str, str]:
    left, tilde, right = (side.strip() for side in text.partition("~"))
    if not (left and tilde and right):
        raise InputError(
            f'Write the formula {text!r} as NAME ~ TERMS, as in "lapse ~ age + group".'
        )
    return left, right


def _meant(key: str, models: Mapping[str, Model], purpose: str) -> list[tuple[str, str]]:
    """The models and the free parameters that NAME, MODEL.NAME or "all" stands for."""
    owner, _, parameter = key.strip().rpartition(".")
    if owner and owner not in models:
        raise InputError(f"{key}: {owner!r} is not among the models being run.")
    free = [(name, p) for name in ([owner] if owner else models) for p in models[name].free]
    found = [(name, p) for name, p in free if parameter in (p, "all")]
    if not found and parameter != "all":
        names = dict.fromkeys(name for name in ([owner] if owner else models))
        known = ", ".join(dict.fromkeys(p for _, p in free)) or "none"
        subject = f"{min(names)} has no" if len(names) == 1 else "None of the models has a"
        raise InputError(
            f"{subject} free parameter {parameter!r} to {purpose}. The free parameters: {known}."
        )
    return found


@lru_cache(64)
def _headings(formula: str) -> tuple[str, ...]:
    """The columns in a formula, which is refused if it would run any other code."""
    from formulaic import Formula
    from formulaic.errors import FormulaicError

    if "|" in formula:
        raise InputError(f"{formula}: for people's own deviations, use --vary NAME.")
    try:
        factors = [factor for term in Formula(formula) for factor in term.factors]
    except (FormulaicError, SyntaxError, AttributeError, TypeError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(f"The terms {formula!r} cannot be read: {reason}") from None
    names = []
    for factor in factors:
        if factor.eval_method.value == "lookup":
            names.append(factor.expr)
        elif factor.eval_method.value == "python":
            names += re.findall(r"`([^`]*)`", factor.expr)
            code = re.sub(r"`[^`]*`", "0", factor.expr)
            if re.search(r"""['"].*`.*['"]""", factor.expr):
                raise InputError(f"{factor.expr}: a formula's text cannot hold a backtick.")
            names += _names(ast.parse(code, mode="eval").body, factor.expr)
    return tuple(dict.fromkeys(names))


def _names(node: ast.AST, term: str) -> list[str]:
    if isinstance(node, ast.Name | ast.Attribute) and re.match(r"contr\.|Sum$", ast.unparse(node)):
        allowed, parts = ast.unparse(node) in FUNCTIONS, []
    elif isinstance(node, ast.Name):
        return [node.id]
    elif isinstance(node, ast.Call):
        allowed, parts = ast.unparse(node.func) in FUNCTIONS, [*node.args, *node.keywords]
    else:
        allowed, parts = isinstance(node, _SYNTAX + _OPERATORS), list(ast.iter_child_nodes(node))
    if not allowed:
        raise InputError(
            f"{term}: a formula may use columns, arithmetic and these functions: "
            f"{', '.join(FUNCTIONS)}."
        )
    return [name for part in parts for name in _names(part, term)]


@lru_cache(16)
def _learned(formula: str, data: Experiment) -> Terms:
    from formulaic import ModelSpec

    if not (headings := _headings(formula)):
        raise InputError(f"The terms {formula!r} name no column.")
    text = table_of(data, headings)
    reference = {heading: _reference(text[heading], formula, data) for heading in headings}
    frame = _typed(text, reference).reset_index(drop=True)
    for heading in (h for h in headings if isinstance(reference[h], str)):
        if not 1 < frame[heading].nunique() <= MOST_TERMS:
            raise InputError(
                f"{heading!r} has {frame[heading].nunique()} different labels, and a formula "
                f"needs from 2 to {MOST_TERMS}. For people's own deviations, use --vary."
            )
    matrix: Any = _evaluated(formula, ModelSpec.from_spec(formula), frame)
    if matrix.shape[1] > MOST_TERMS:
        raise InputError(f"{formula} has {matrix.shape[1]} terms. The limit is {MOST_TERMS}.")
    spec, levels = matrix.model_spec, {}
    for factor, (_, encoder) in spec.encoder_state.items():
        if "categories" not in encoder:
            continue
        levels[factor] = _plain(encoder["categories"])
        named = re.match(r"(?:C\()?`?([^,()`]+)`?(?:,.*|\))?$", factor)
        if named and named[1] in reference:  # the reference level has no term of its own
            coding = encoder["contrasts"].get_coding_matrix().to_numpy()
            reference[named[1]] = levels[factor][abs(coding).sum(axis=1).argmin()]
    return Terms(formula, reference, levels, _plain(spec.transform_state))


def _reference(text: pd.Series, formula: str, data: Experiment) -> float | str:
    """A column's mean over people if it holds numbers, and otherwise its first label."""
    heading, given = str(text.name), text[text != ""]
    numbers = pd.to_numeric(given, errors="coerce")
    numeric = np.isfinite(numbers)
    if find_column(data, heading) in LABELS:
        return min(given)
    factor = re.search(rf"C\(\s*`?{re.escape(heading)}`?\s*[,)]", formula)
    if numeric.all():
        return numbers.min().item() if factor else float(numbers.groupby("run").mean().mean())
    if numeric.mean() > 0.5 and not factor:
        raise InputError(
            f"{heading!r} holds numbers, but {(~numeric).idxmax()[1]} has "
            f"{given[~numeric].iloc[0]!r}. Mend that value or, if they are all labels, write "
            f"C({heading})."
        )
    return min(given)


def _typed(text: pd.DataFrame, reference: Mapping[str, Any]) -> pd.DataFrame:
    columns = {}
    for heading, usual in reference.items():
        filled = text[heading].astype(object).mask(text[heading] == "", usual)
        if isinstance(usual, str):
            columns[heading] = filled.astype("category")
            continue
        columns[heading] = pd.to_numeric(filled, errors="coerce")
        if (wrong := columns[heading].isna()).any():
            raise InputError(f"{heading!r} must hold numbers, not {filled[wrong].iloc[0]!r}.")
    return pd.DataFrame(columns)


def _evaluated(formula: str, spec: Any, frame: pd.DataFrame) -> pd.DataFrame:
    from formulaic.errors import DataMismatchWarning, FormulaicError

    try:
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("error", DataMismatchWarning)
            matrix = spec.get_model_matrix(frame, context={}, na_action="raise")
    except (FormulaicError, DataMismatchWarning, ValueError, TypeError) as error:
        reason = str(error).partition(". They are")[0]
        raise InputError(f"The terms {formula!r} cannot be computed: {reason}") from None
    if not np.isfinite(matrix.to_numpy(float)).all():
        raise InputError(f"The terms {formula!r} are not finite on every row.")
    return matrix


def _plain(value: Any) -> Any:
    """As JSON would give it back."""
    if isinstance(value, Mapping):
        return {str(key): _plain(member) for key, member in value.items()}
    if isinstance(value, Sequence | Array | pd.Index) and not isinstance(value, str):
        return [_plain(member) for member in value]
    return value.item() if isinstance(value, np.generic) else value


def _whole_keys(state: Any) -> Any:
    """`poly` numbers its state, and JSON's keys are text."""
    if not isinstance(state, dict):
        return state
    return {int(key) if key.isdigit() else key: _whole_keys(own) for key, own in state.items()}
