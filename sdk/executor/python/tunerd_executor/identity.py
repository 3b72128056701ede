"""Finds what a result depends on, by reading imports and not by running them."""

import ast
import hashlib
import os
import re
import sys
from collections.abc import Iterator
from importlib import metadata, util
from pathlib import Path

_RELEVANT_VARIABLE = re.compile(r"(OMP|MKL|OPENBLAS|NUMBA|TRITON|TORCH|PYTORCH|XLA)_|LD_LIBRARY_PATH$|LD_PRELOAD$")
_SECRET_VARIABLE = re.compile(r"KEY|TOKEN|SECRET|PASSWORD")


def identity(source: Path) -> dict[str, str]:
    """Covers a source, the modules in its folder that it reaches, and the packages that those import."""
    sdk = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    found = {"python": sys.version, "sdk": _digest(sdk)}
    for name, value in os.environ.items():
        if _RELEVANT_VARIABLE.match(name) and not _SECRET_VARIABLE.search(name):
            found[name] = value
    root, pending, seen = source.parent, [source], {source}
    while pending:
        path = pending.pop()
        code = path.read_bytes()
        found[f"file {os.path.relpath(path, root)}"] = _digest(code)
        for folder, parts in _imports(code, path.parent, root):
            own = set(_files(folder, parts))
            pending += own - seen
            seen |= own
            package = parts[0] if parts and folder == root and not own else None
            if package and package not in sys.stdlib_module_names and f"package {package}" not in found:
                found[f"package {package}"] = _version(package)
    return found


def _imports(code: bytes, folder: Path, root: Path) -> Iterator[tuple[Path, list[str]]]:
    """Yields each dotted name that the code might import, with the folder that it starts from."""
    try:
        tree = ast.parse(code)
    except (SyntaxError, ValueError):
        return  # the import itself will say so
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((root, alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = Path(os.path.normpath(folder.joinpath(*[".."] * (node.level - 1)))) if node.level else root
            module = node.module.split(".") if node.module else []
            yield from ((start, [*module, alias.name]) for alias in node.names)


def _files(folder: Path, parts: list[str]) -> Iterator[Path]:
    for part in parts:
        yield from filter(Path.is_file, (folder / f"{part}.py", folder / part / "__init__.py"))
        folder /= part


def _version(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        # Its distribution has another name, or it has none.
        spec = util.find_spec(package)
        return _digest(Path(spec.origin).read_bytes()) if spec and spec.origin and spec.has_location else ""


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
