#!/usr/bin/env python3
"""The Python executor as a program. tunerd starts it."""

from tunerd_executor.functions import FunctionExecutor
from tunerd_executor.plugin import serve

serve(FunctionExecutor())
