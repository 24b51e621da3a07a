"""LaTeX to MathML, which browsers draw without script."""

import html
import re
import unicodedata
from contextlib import suppress
from xml.etree.ElementTree import Element, tostring

import nh3
from latex2mathml.converter import convert_to_element

MAX_FORMULA_CHARACTERS = 4_000

_TAGS = """math mrow mi mn mo ms mtext mspace mfrac msqrt mroot mstyle mpadded mphantom menclose
    msub msup msubsup munder mover munderover mmultiscripts mprescripts none mtable mtr mtd"""
# No links, colours or offsets: a formula can neither lead elsewhere, hide itself nor cover the page.
_ATTRIBUTES = """display displaystyle mathvariant stretchy fence form separator largeop movablelimits
    accent accentunder columnalign notation"""
_LENGTHS = {"width", "minsize", "maxsize", "linethickness", "lspace", "rspace"}
_SMALL_LENGTH = re.compile(r"-?\d(\.\d+)?(em|ex|pt|px)?")
_sanitiser = nh3.Cleaner(
    tags=set(_TAGS.split()),
    attributes={"*": {*_ATTRIBUTES.split(), *_LENGTHS}},
    attribute_filter=lambda _, name, value: None if name in _LENGTHS and not _SMALL_LENGTH.fullmatch(value) else value,
)

# Macros, and \sideset, repeat their argument: a few within each other expand to billions of symbols.
_EXPANDING = re.compile(r"\\(def|newcommand|newenvironment|DeclareMathOperator|sideset)")
_ALIGNED = re.compile(r"\\(begin|end)\{(?:aligned|eqnarray\*?|flalign\*?)\}")
_GATHERED = re.compile(r"\\(begin|end)\{(?:gather|gathered|multline)\*?\}")
_UNSEEN = re.compile(r"\\label\{[^{}]*\}|\\qedhere")
_FUNCTIONS = re.compile(r"(arc)?(sin|cos|tan|cot|sec|csc)h?|log|ln|lg|exp|deg|dim|ker|arg|hom")
# Browsers ignore `mathvariant`, so each letter is replaced by the one that Unicode has for that style.
_STYLES = {"fraktur": "FRAKTUR", "script": "SCRIPT", "double-struck": "DOUBLE-STRUCK", "monospace": "MONOSPACE"}
_STYLES |= {"bold": "BOLD", "bold-italic": "BOLD ITALIC", "sans-serif": "SANS-SERIF", "italic": "ITALIC"}


def mathml(latex: str, *, is_block: bool) -> str:
    """The formula, or its source if it cannot be drawn."""
    if len(latex) <= MAX_FORMULA_CHARACTERS and not _EXPANDING.search(latex):
        with suppress(Exception):  # the converter's errors share no base class, and bad input raises built-in ones too
            formula = convert_to_element(_in_known_terms(latex), display="block" if is_block else "inline")
            for element in formula.iter():
                _mend(element)
            return _sanitiser.clean(tostring(formula, encoding="unicode", short_empty_elements=False))
    return f"<code>{html.escape(latex)}</code>"


def _in_known_terms(latex: str) -> str:
    latex = _GATHERED.sub(r"\\\1{matrix}", _ALIGNED.sub(r"\\\1{align*}", latex))
    return _UNSEEN.sub("", latex)


def _mend(element: Element) -> None:
    # The converter leaves character references in the text. Its own serialiser unescapes markup along with them.
    element.text = html.unescape(element.text or "")
    if style := _STYLES.get(element.get("mathvariant", "")):
        element.text = "".join(_styled(character, style) for character in element.text)
    if element.tag == "msub" and element[0].get("movablelimits"):
        element.tag = "munder"  # the browser moves it back beside "lim" in a line of text
    if element.tag == "mi" and _FUNCTIONS.fullmatch(element.text):
        element.tag = "mo"  # or "sin x" is drawn as "sinx"
        element.attrib |= {"lspace": "0.1em", "rspace": "0.15em"}


def _styled(character: str, style: str) -> str:
    name = re.sub("LATIN |GREEK |LETTER ", "", unicodedata.name(character, ""))
    # The common ones, such as ℝ, were encoded earlier under shorter names.
    for candidate in (f"MATHEMATICAL {style} {name}", f"{style.replace('FRAKTUR', 'BLACK-LETTER')} {name}"):
        with suppress(KeyError):
            return unicodedata.lookup(candidate)
    return character
