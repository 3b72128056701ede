# To use an environment of your own, such as one with PyTorch: make PYTHON=python3
PYTHON = .venv/bin/python
ENVIRONMENT = $(if $(filter .venv/%,$(PYTHON)),.venv/installed)

.PHONY: executor lint

# The executor is a script that starts serve.py in that Python, from any folder.
executor: $(ENVIRONMENT)
	"$(PYTHON)" -c 'import grpc, google.protobuf'
	"$(PYTHON)" -c 'import os, shlex, sys; \
		print("#!/bin/sh\nexec", shlex.join([sys.executable, os.path.abspath("serve.py")]), file=open("$@", "w"))'
	chmod +x $@

lint: $(ENVIRONMENT)
	"$(PYTHON)" -m ruff check
	"$(PYTHON)" -m ruff format --check *.py tunerd_executor
	"$(PYTHON)" -m mypy --strict --ignore-missing-imports *.py

.venv/installed: requirements.txt
	python3 -m venv .venv
	.venv/bin/python -m pip install -q -r requirements.txt
	touch $@
