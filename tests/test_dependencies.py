"""What the package declares that it needs. `.ci/run` also runs these at the lower bounds."""

import sys
import tomllib
from pathlib import Path

import pytest
import scipy.linalg  # noqa: F401  # loads both copies of BLAS
from packaging.requirements import Requirement
from threadpoolctl import threadpool_info

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]


def test_every_dependency_has_a_lower_bound():
    groups = [PROJECT["dependencies"], *PROJECT["optional-dependencies"].values()]
    needs = [Requirement(line) for group in groups for line in group]
    assert [need.name for need in needs if ">=" not in str(need.specifier)] == []


@pytest.mark.skipif(sys.platform == "darwin", reason="Apple's BLAS has no threads to limit")
def test_the_threads_of_linear_algebra_can_be_limited():
    assert "blas" in [library["user_api"] for library in threadpool_info()]
