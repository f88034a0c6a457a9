# `make test VENV=path` uses an environment that already has gradc and its `dev` extra.
PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
BENCH_VENV ?= .venv-bench
TPU_VENV ?= .venv-tpu
ENVIRONMENT := $(if $(filter .venv,$(VENV)),.venv/installed)
unexport PYTHONSAFEPATH  # The benchmarks are run as modules of this folder.
KERNELS := $(wildcard kernels/*.h kernels/*.cc) kernels/flags

.PHONY: generate run test test-peers test-slow lint types bench bench-docs sweep tpu-check clean

run: $(ENVIRONMENT)
	$(BIN)/gradc examples/classifier.txt --emit=hlo
	$(BIN)/gradc run examples/classifier.txt

test: $(ENVIRONMENT)
	$(BIN)/pytest -q -n auto -m 'not slow'

test-slow: $(ENVIRONMENT)
	$(BIN)/pytest -q -n auto -m slow

# These need the extra `peers`, and fail where it is missing.
test-peers: $(ENVIRONMENT)
	$(BIN)/python -c 'import equinox, onnxruntime, tensorflow, tf_keras, transformers, torch'
	$(BIN)/pytest -q -n auto $$(grep -rl --include='test_*.py' importorskip tests/unit) \
		'tests/manual/test_manual.py::test_example[train_keras_on_iree.py]'

# Writes every generated file but those that need TensorFlow or mpmath; see scripts/.
generate: $(ENVIRONMENT)
	$(BIN)/python -m grpc_tools.protoc --proto_path=frontends/tensorflow schema.proto \
		--descriptor_set_out=frontends/tensorflow/schema.binpb
	$(BIN)/python scripts/generate_parser_tables.py
	$(BIN)/python scripts/generate_op_reference.py
	$(BIN)/python scripts/generate_stubs.py

lint: types
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache

# The root folder is the package, so mypy has to see it under the package's name.
types: $(ENVIRONMENT)
	folder=$$(mktemp -d) && trap 'rm -r "$$folder"' EXIT && ln -s "$(CURDIR)" "$$folder/gradc" && \
	cd "$$folder" && $(BIN)/mypy --strict --config-file gradc/pyproject.toml \
		--cache-dir "$(CURDIR)/.mypy_cache" --exclude '^gradc/(tests|build)/' gradc

# The peers are large, so the comparison has an environment of its own. BENCH passes flags,
# as in `make bench BENCH="--only mlp"`.
bench: $(if $(filter .venv-bench,$(BENCH_VENV)),.venv-bench/installed)
	$(BENCH_VENV)/bin/python -m benchmarks.compare $(BENCH)

sweep: $(if $(filter .venv-bench,$(BENCH_VENV)),.venv-bench/installed)
	$(BENCH_VENV)/bin/python -m benchmarks.sweep $(BENCH)

bench-docs: override BENCH += --page docs/performance.md
bench-docs: bench

# Compiles for a TPU and needs none. libtpu has an environment of its own, and no network, since
# it would otherwise look for a cloud. WORKLOADS names a folder to use in place of the models.
tpu-check: $(if $(filter .venv-tpu,$(TPU_VENV)),.venv-tpu/installed) $(if $(WORKLOADS),,build/models)
	unshare $(if $(filter 0,$(shell id -u)),,-r) -n \
		$(TPU_VENV)/bin/python -m benchmarks.compile_for_tpu $(or $(WORKLOADS),build/models) \
		--precision $(or $(PRECISION),f32)

build/models: benchmarks/models.py benchmarks/graphs.py $(if $(filter .venv-bench,$(BENCH_VENV)),.venv-bench/installed)
	rm -rf $@ $@.partial && mkdir -p $@.partial
	$(BENCH_VENV)/bin/python -m benchmarks.graphs $@.partial mlp lstm unet resnet50 mobilenet_v2 bert
	rm $@.partial/*.npz && mv $@.partial $@

.venv-tpu/installed: pyproject.toml
	$(PYTHON) -m venv .venv-tpu
	.venv-tpu/bin/pip install --quiet --editable '.[tpu]' 'jax==0.10.2' 'libtpu==0.0.42.*'
	touch $@

.venv-bench/installed: pyproject.toml $(KERNELS)
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/pip install --quiet --editable '.[bench]'
	touch $@

.venv/installed: pyproject.toml $(KERNELS)
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --editable '.[dev]'
	touch $@

clean:
	rm -rf .venv .venv-bench .venv-tpu build dist *.egg-info kernels/*.so .mypy_cache .pytest_cache .ruff_cache
