"""Finds words in the source that a user could read and a translator could not.

    .venv/bin/python -m tests.wording [PATH ...]

Text that is rightly left alone goes in <code> or under translate="no"; in Python, its line says `# untranslated`.
"""

import ast
import re
import sys
from html.parser import HTMLParser
from pathlib import Path

from django.template.base import Lexer, TokenType

import fairmark

PACKAGE = Path(fairmark.__file__).parent
# The command line, the settings' errors and the demo's coursework stay in English, as does the API's schema.
IN_ENGLISH = r"(cli|config|analysis|portal/demo|\w+/management|\w+/migrations|operations/backups)/"
IN_ENGLISH += r"|(operations/(schema|logs|metrics)|sso/protocol|mail/server)\.py"
MARKERS = {"_", "gettext", "gettext_lazy", "gettext_noop", "ngettext", "ngettext_lazy", "pgettext", "pgettext_lazy"}
# What these are given is for a log, a programmer or the command line.
UNSEEN = {"ImproperlyConfigured", "RuntimeError", "AssertionError", "CommandError", "compile", "Gauge", "Counter"}
UNSEEN |= {
    "log",
    "logger",
    "print",
    "TypeError",
    "AttributeError",
    "IncompleteBodyError",
    "OperationalError",
    "StorageFailure",
    "Histogram",
    "GaugeMetricFamily",
    "extend_schema",
    "OpenApiParameter",
}
SHOWN_CALLS = {"Refused", "Invalid", "ValidationError", "audit", "messages"}
SHOWN_KEYWORDS = {"label", "help_text", "empty_label", "verbose_name"}
SHOWN_ATTRIBUTES = {"aria-label", "aria-description", "title", "placeholder", "alt", "label", "data-confirm"}
WORD = re.compile(r"(?<![\w-])(?!Fairmark\b)[A-Za-z]{2,}")
SENTENCE = re.compile(r"^[A-Z][a-z']*,? (§ )?[a-z]+\b|\b[a-z]{2,} [a-z]{2,}[.?]$")


def in_python(source, *, errors_only=False):
    tree, lines = ast.parse(source), source.splitlines()
    parts = [node for node in ast.walk(tree) if isinstance(node, ast.Raise)] if errors_only else [tree]
    found = [one for part in parts for one in _unmarked(part, is_shown=False)]
    found = [(line, text) for line, text in found if "# untranslated" not in lines[line - 1]]
    if any(isinstance(node, ast.alias) and node.asname == "_" for node in ast.walk(tree)):
        names = (node for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))
        found += [(node.lineno, "hides the function _") for node in names if node.id == "_"]
    return found


def _unmarked(node, *, is_shown):
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return  # a docstring
    if isinstance(node, ast.Constant | ast.JoinedStr):
        parts = node.values if isinstance(node, ast.JoinedStr) else [node]
        text = "".join(one.value if isinstance(getattr(one, "value", None), str) else "§" for one in parts)
        if SENTENCE.search(text) or (is_shown and re.match(r"(?!Fairmark$)[A-Z][a-z]", text)):
            yield node.lineno, text
        return
    if isinstance(node, ast.Call):
        called = set(ast.unparse(node.func).split("."))
        if called & (MARKERS | UNSEEN):
            return
        is_shown = bool(called & SHOWN_CALLS)
    if isinstance(node, ast.keyword):
        is_shown = node.arg in SHOWN_KEYWORDS
    if isinstance(node, ast.ClassDef):
        is_shown = any(ast.unparse(base).endswith("Choices") for base in node.bases)
    for child in ast.iter_child_nodes(node):
        yield from _unmarked(child, is_shown=is_shown)


def in_template(source):
    found, markup, is_skipping = [], [], False
    source = re.sub(r"{% block width %}.*?{% endblock %}", "", source)  # it holds a class's name
    for token in Lexer(source).tokenize():
        tag = token.contents.partition(" ")[0] if token.token_type is TokenType.BLOCK else ""
        if tag in ("blocktranslate", "endblocktranslate", "comment", "endcomment"):
            is_skipping = not tag.startswith("end")
        if token.token_type is TokenType.TEXT:
            markup.append("\n" * token.contents.count("\n") if is_skipping else token.contents)
        elif tag != "translate" and token.token_type is not TokenType.COMMENT:
            code = re.sub(r"""_\(("[^"]*"|'[^']*')\)""", "", token.contents)
            words = [one[1:-1] for one in re.findall(r""""[^"]*"|'[^']*'""", code) if re.search(r"[A-Z][a-z]", one)]
            found += [(token.lineno, one) for one in words + re.findall("pluralize", code)]
    reader = _Reader()
    reader.feed("".join(markup))
    reader.close()
    return found + reader.found


class _Reader(HTMLParser):
    def __init__(self):
        super().__init__()
        self.found, self.left_alone = [], None

    def handle_starttag(self, tag, attributes):
        if not self.left_alone and (tag in ("code", "kbd", "pre") or ("translate", "no") in attributes):
            self.left_alone = tag
        for name, value in attributes:
            if name in SHOWN_ATTRIBUTES or SENTENCE.search(value or ""):
                self._note(value or "")
        if tag == self.left_alone == "input":
            self.left_alone = None

    def handle_endtag(self, tag):
        if tag == self.left_alone:
            self.left_alone = None

    def handle_data(self, data):
        self._note(data)

    def _note(self, text):
        if not self.left_alone and WORD.search(text):
            self.found.append((self.getpos()[0], " ".join(text.split())))


def in_script(source):
    code = re.sub(r"//.*|/\*[\s\S]*?\*/", lambda comment: "\n" * comment[0].count("\n"), source)
    for number, line in enumerate(code.splitlines(), 1):
        texts = (one[1:-1] for one in re.findall(r""""[^"]*"|'[^']*'|`[^`]*`""", line))
        yield from ((number, text) for text in texts if SENTENCE.search(text))


def _in_file(path):
    name = path.relative_to(PACKAGE).as_posix()
    if re.match(IN_ENGLISH, name):
        return []
    if name.startswith("templates/"):
        return in_template(path.read_text())
    if path.suffix == ".py":
        return in_python(path.read_text(), errors_only=name.startswith("api/") and name != "api/errors.py")
    return in_script(path.read_text()) if path.suffix == ".js" else []


def unmarked_words(*paths):
    files = sorted(file.resolve() for one in map(Path, paths) for file in [one, *one.rglob("*")] if file.is_file())
    return [
        f"{file.relative_to(PACKAGE)}:{line}: {text!r:.90}" for file in files for line, text in sorted(_in_file(file))
    ]


if __name__ == "__main__":
    print(*unmarked_words(*sys.argv[1:] or [PACKAGE]), sep="\n")
