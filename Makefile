PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo help quick test test-heavy test-ds1000 reference-data lint pins starter

demo: .venv/installed  ## Score the starter benchmark's predictions and write a report
	$(BIN)/cqbench demo

help:  ## List these targets
	@awk -F':.*## ' '/^[a-z0-9-]+:.*## / {printf "%-16s%s\n", $$1, $$2}' $(MAKEFILE_LIST)

quick: .venv/installed  ## Run the tests that are not marked slow
	$(BIN)/python -m pytest -q -m "not slow" --durations=5

test: .venv/installed  ## Run the tests, with the real analyzers
	$(BIN)/python -m pytest -q -m "not heavy"

test-heavy: .venv/installed  ## Check a cluster of several nodes, the analyzers' own commands, and more of DS-1000 and of `store`
	$(BIN)/python -m pytest -q -m heavy

test-ds1000: .venv/installed  ## Check `cqbench suites` on all of DS-1000, TensorFlow and PyTorch too
	$(BIN)/python -m pytest -q -s -n0 tests/suites/test_ds1000.py --all-problems

.PHONY: test-real-model
test-real-model: .venv/installed  ## Check `cqbench generate` on a small model; needs llama-server
	$(BIN)/python -m pip install --quiet -e '.[real-model]'
	$(BIN)/python -m tests.generation.real_server

.PHONY: test-scan
test-scan: .venv/installed  ## Check `cqbench scan` against SARIF's schema and pre-commit; needs npm
	$(BIN)/python -m pip install --quiet pre-commit rfc3986-validator
	$(BIN)/python -m pytest -q -n0 tests/scanning/real_tools.py

.PHONY: test-latex
test-latex: .venv/installed  ## Compile every kind of LaTeX table; needs pdflatex and booktabs
	$(BIN)/python -m pytest -q -n0 $(wildcard tests/*/real_latex.py)

.PHONY: kenlm test-kenlm
kenlm: .venv/kenlm/bin/query  ## Build KenLM's commands; needs CMake, a C++ compiler and Boost

.venv/kenlm/bin/query: | .venv/installed
	$(BIN)/python -m pip download --quiet --no-deps --no-binary kenlm --dest .venv/kenlm kenlm==0.3.0
	tar -xf .venv/kenlm/kenlm-0.3.0.tar.gz -C .venv/kenlm
	cmake -S .venv/kenlm/kenlm-0.3.0 -B .venv/kenlm
	cmake --build .venv/kenlm --target lmplz query

test-kenlm: .venv/installed kenlm  ## Check the study's n-gram model against KenLM, on real code
	$(BIN)/python -m pytest -q -s -n0 tests/study/real_kenlm.py

.PHONY: test-trainer
test-trainer:  ## Run the manual's example in TRL's GRPOTrainer, on CPU with a small model
	$(PYTHON) -m venv .venv/trainer
	.venv/trainer/bin/python -m pip install --quiet -e '.[analysis]' trl
	.venv/trainer/bin/python tests/rewards/real_trainer.py

reference-data: .venv/installed  ## Download the public data that the outside checks compare with
	$(BIN)/python -m perf.reference_data $(if $(SOURCE),--source "$(SOURCE)")

lint: .venv/installed  ## Check style, types and the direction of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

.PHONY: docs docs-commands
docs: .venv/installed  ## Build the manual into site/; a broken link fails it
	$(BIN)/mkdocs build --strict

docs-commands: .venv/installed  ## Rewrite the command reference from the commands' help
	$(BIN)/python docs/command_reference.py

pins: .venv/installed  ## Refresh the conda lock file; UPGRADE="pmd clang" takes their newest builds
	$(BIN)/python -m cqbench.doctor.locking $(UPGRADE)

starter: .venv/installed  ## Regenerate the starter's references and results
	$(BIN)/python -m cqbench.benchmarks.starter benchmark

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -e '.[analysis,serve,test,lint,docs]'
	touch $@
