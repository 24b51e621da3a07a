"""Students never meet a statistical term."""

import ast
import re
from pathlib import Path

import pytest
from django.template.base import Lexer, TokenType
from django.template.loader import get_template
from lxml import html

import fairmark
from fairmark.grading.consensus.methods import METHODS
from fairmark.grading.consensus.review_grades import REVIEW_GRADES
from tests.gallery.exhibits import Gallery

pytestmark = pytest.mark.sqlite_only  # the words are the same on any database

TERMS = re.compile(
    r"""\b(
        consensus | crowd.?grades? | calibrat\w+ | vancouver | sabtxt | bayes\w* | statistic\w* | estimat\w+
        | variances? | deviations? | (de)?bias\w* | precision | noise | outliers? | residuals?
        | (the|a|plain|their|its)\ mean | medians? | (percent|quant|quart)iles? | histograms? | distributions?
        | intervals? | confidence | probabilit\w+ | likelihood | correlat\w+ | regression
        | interpolat\w+ | normali[sz]\w+ | weighted | weighting
        | (reviewer|review)s?['’]?s?\ weights? | weights?\ (of|for)\ (a|each|the)\ (length|review)\w*
    )\b""",
    re.IGNORECASE | re.VERBOSE,
)
ATTRIBUTES = ["title", "alt", "placeholder", "aria-label", "data-confirm", "data-announce"]
READ = " | ".join(["//text()[not(parent::script)]", *(f"//@{name}" for name in ATTRIBUTES)])


def terms_in(text):
    return {found[0] for found in TERMS.finditer(" ".join(text.split()))}


def read_in(markup):
    return " ".join(html.fromstring(f"<div>{markup}</div>").xpath(READ))


def all_words_of(template):
    """Those of every branch, whether or not a page took it."""
    tokens = Lexer(get_template(template).template.source).tokenize()
    tags = " ".join(token.contents for token in tokens if token.token_type is TokenType.BLOCK)
    marked = re.findall(r"""(?:translate |_\()(["'])(.*?)\1""", tags)
    markup = " ".join(token.contents for token in tokens if token.token_type is TokenType.TEXT)
    return " ".join([read_in(markup), *(text for _, text in marked)])


@pytest.mark.slow
def test_no_page_of_a_student_holds_a_statistical_term(db, clock):
    """The API's reference is left out: it is for programmers, and describes the staff's endpoints too."""
    exhibits = Gallery(clock, pattern=r"^(?!api/schema-page ).* (student|visitor)$").exhibits
    templates = {name for one in exhibits for name in one.templates}
    assert {"grading/_steps.html", "appeals/appeal.html", "reviews/review.html"} <= templates
    found = {one.name: terms_in(read_in(one.html)) for one in exhibits}
    found |= {name: terms_in(all_words_of(name)) for name in templates}
    assert not {place: terms for place, terms in found.items() if terms}


def test_no_explanation_of_a_grade_holds_one():
    ways = [*METHODS.values(), *REVIEW_GRADES.values()]
    assert not {way.name: terms for way in ways if (terms := terms_in(way.explanation))}


def test_no_mail_holds_one():
    sources = [path.read_text() for path in Path(fairmark.__file__).parent.rglob("*.py")]
    nodes = [node for source in sources if "\n@writes(" in source for node in ast.walk(ast.parse(source))]
    words = " ".join(node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str))
    assert "Reviewing is open" in words
    assert not terms_in(words)


@pytest.mark.parametrize(
    ("markup", "terms"),
    [
        ('<p title="A 90% interval">The <b>median</b></p>', {"interval", "median"}),
        ("<p>The weight of a\n reviewer</p>", {"weight of a reviewer"}),
        ('<p class="consensus">The average, if you mean that</p>', set()),
    ],
)
def test_terms_are_found_wherever_they_can_be_read(markup, terms):
    assert terms_in(read_in(markup)) == terms
