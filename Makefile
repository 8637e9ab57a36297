PYTHON ?= python3
BIN := .venv/bin
GENERATED ?= .
BASELINE := tests/release/protocol.binpb
TWINS := tests/rules tests/referee tests/programs

.PHONY: demo install core test test-pure test-long fuzz bytecode lint proto proto-check baseline bench chaos

demo: install
	$(BIN)/arena demo

install: .venv/.installed

# Compiles the Cython modules whose sources have changed.
core: .venv/.test
	$(BIN)/python hatch_build.py

test: bytecode
	$(BIN)/pytest --numprocesses 3 --dist loadfile

# The tests of what has a compiled twin, again without it.
test-pure: bytecode
	ARENA_PURE_PYTHON=1 $(BIN)/pytest --numprocesses 3 --dist loadfile $(TWINS) \
		tests/house tests/workshop/test_play.py

fuzz: .venv/.test
	tests/fuzz $(or $(ARGS),$(TWINS))

test-long: bytecode
	$(BIN)/pytest -m long --numprocesses 2 --dist loadfile

# The tests start hundreds of processes, and those in a sandbox cannot write it themselves.
bytecode: core
	$(BIN)/python -m compileall -q arena clients/python/fishbot

lint: .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(CURDIR)/$(BIN):$$PATH" cython-lint arena/*/*.pyx arena/*/*.pxd
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/buf lint proto
	$(BIN)/buf format --diff --exit-code proto
	$(BIN)/buf breaking proto --against $(BASELINE)

# Records what later releases must honour. A break has to be undone first, not recorded.
baseline: .venv/.lint
	test ! -e $(BASELINE) || $(BIN)/buf breaking proto --against $(BASELINE)
	$(BIN)/buf build proto --exclude-source-info --output $(BASELINE)
	$(BIN)/python -m tests.release.record

bench: core
	$(BIN)/python -m benchmarks.speed $(ARGS)

chaos: core
	$(BIN)/python -m benchmarks.chaos $(ARGS)

proto: .venv-proto/.installed
	rm -f $(GENERATED)/arena/v1/*_pb2*
	PATH="$(CURDIR)/.venv-proto/bin:$$PATH" python -m grpc_tools.protoc -I proto \
		--python_out=$(GENERATED) --grpc_python_out=$(GENERATED) \
		--mypy_out=quiet:$(GENERATED) --mypy_grpc_out=quiet:$(GENERATED) proto/arena/v1/*.proto

proto-check:
	fresh=$$(mktemp -d) && trap 'rm -r "$$fresh"' EXIT && $(MAKE) proto GENERATED="$$fresh" && \
		diff -r -x __init__.py -x __pycache__ "$$fresh/arena/v1" arena/v1

.venv/.installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"Fish Arena needs Python 3.11 or later. Name one with: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.test: .venv/.installed
	$(BIN)/pip install --quiet --editable '.[test]'
	touch $@

.venv/.lint: .venv/.test
	$(BIN)/pip install --quiet --editable '.[lint]'
	touch $@

# The generator's version is the lowest grpcio and protobuf that its output runs on. Bot authors
# have pins of their own, so it is an old one, in an environment apart.
.venv-proto/.installed:
	$(PYTHON) -m venv .venv-proto
	.venv-proto/bin/pip install --quiet grpcio-tools==1.71.0 mypy-protobuf==3.6.0
	touch $@
