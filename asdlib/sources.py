"""Where the book's sources and the record are: beside the package, or inside an installed one."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
ROOT = _PACKAGE / "bundle" if (_PACKAGE / "bundle").exists() else _PACKAGE.parent
RECORD = ROOT / "results"
