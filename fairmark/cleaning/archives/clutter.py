"""What tools leave in a project's folder. It is no part of the work, and tends to hold names and home folders."""

import re

# Not the whole of a venv: beginners keep their programs in it.
_NAMES = r"""
    [^/]*\.git \.hg \.svn \.bzr \.jj \.mailmap
    \.idea \.vscode \.vs \.fleet \.history \.metadata \.gradle xcuserdata nbproject/private [^/]+\.suo [^/]+proj\.user
    node_modules \.dart_tool local\.properties CMakeFiles CMakeCache\.txt
    site-packages pyvenv\.cfg \.?venv/bin \.?venv/Scripts/(?:(?:de)?activate[^/]*|[^/]+\.exe)
    __MACOSX \.DS_Store \._[^/]* \.Trash(?:es|-\d+)? Thumbs\.db desktop\.ini [^/]+:Zone\.Identifier
    __pycache__ \.ipynb_checkpoints \.pytest_cache \.mypy_cache \.ruff_cache \.Rproj\.user \.Rhistory \.[a-z]+_history
    ~\$[^/]+ \.~lock\.[^/]+ \.[^/]+\.sw[op] \.\#[^/]+ [^/]+\.synctex(?:\.gz)? [^/]+\.fls [^/]+\.fdb_latexmk
"""
_CLUTTER = re.compile(rf"(?:^|/)({'|'.join(_NAMES.split())})(?=/|$)", re.IGNORECASE)


def clutter_in(path: str) -> str:
    """The part of the path that is clutter, if any is."""
    found = _CLUTTER.search(path)
    return found[1] if found else ""
