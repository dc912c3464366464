# Each target sets up .venv first if need be. docs/building.md describes them.
PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check
BOOK := $(BIN)/python book/_ext/build.py

.PHONY: book pdf freeze publish lab test test-browser lint check-frozen format recompute pin

book: .venv/installed
	$(BOOK) site

# The site is built last, so that its front page offers the PDF.
pdf: .venv/installed
	LATEXMKOPTS="-silent -halt-on-error" $(BOOK) site --builder pdflatex
	$(BOOK) site
	@grep "^Pages " _build/latex/paper.log

freeze: .venv/installed
	$(BOOK) freeze $(CHAPTERS)

# The only target that writes tracked outputs. YES=1 answers its question.
publish: .venv/installed
	$(BOOK) publish $(if $(filter 1 y yes,$(YES)),--yes) $(CHAPTERS)

# The copied setting makes a double-click open a chapter as a notebook.
lab: .venv/installed
	mkdir -p .venv/share/jupyter/lab/settings
	cp book/_ext/lab.json .venv/share/jupyter/lab/settings/overrides.json
	PATH="$(CURDIR)/$(BIN):$$PATH" jupyter lab

test: .venv/installed
	$(BIN)/pytest

test-browser: book
	$(BIN)/pytest -m browser

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

check-frozen: .venv/installed
	$(BOOK) check

# Chapters are written as JupyterLab would save them, its name for the kernel included.
format: .venv/installed
	$(BIN)/ruff format .
	$(BIN)/jupytext --quiet --to md:myst \
		--update-metadata '{"kernelspec": {"display_name": "Python 3 (ipykernel)"}}' \
		$$(grep -l "^jupytext:" book/*.md)

recompute: .venv/installed
	$(BOOK) recompute
	$(BOOK) site

pin: .venv/installed
	$(BIN)/uv pip compile requirements.in --quiet --universal --python-version 3.11 \
		--no-annotate --custom-compile-command "make pin" --output-file requirements.txt

# uv is much faster than pip, but does not read pip's settings, such as a private index.
.venv/installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(None if sys.version_info >= (3, 11) else \
		"wordlearn needs Python 3.11 or later. Name one: make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(PIP) $$(grep "^uv==" requirements.txt)
	$(BIN)/uv pip install --quiet --tls-ca-store system,bundled --python $(BIN)/python \
		--requirement requirements.txt || $(PIP) --requirement requirements.txt
	touch $@
