"""Files as blocks of safe HTML."""

import json
import re
from base64 import b64encode
from html import unescape
from io import BytesIO

import docx
import lxml.html
import pillow_heif
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from pygments.lexer import RegexLexer
from pygments.token import Text

from fairmark.common.markup import markdown_parser
from fairmark.viewer.rendering import limits
from fairmark.viewer.rendering.code import code_blocks
from fairmark.viewer.rendering.kinds import TYPED
from fairmark.viewer.rendering.orders import fulfil
from fairmark.viewer.rendering.typed import as_typed
from fairmark.viewer.rendering.types import Order, Rendering
from tests.viewed_files import pdf, picture, zipped

markdown = markdown_parser().render


def render(name, content, **options):
    content = content.encode() if isinstance(content, str) else content
    return Rendering.from_json(fulfil(Order(name, **options), content))


def read(html):
    return unescape(re.sub("<[^>]*>", "", html))


def texts(rendering):
    return [read(block.html).rstrip("\n") for block in rendering.blocks]


def html_of(rendering):
    return "".join(block.html for block in rendering.blocks)


def test_code_is_coloured_and_keeps_its_lines():
    lines = ["", "def f(a):", '    """One', '    <two>"""', "\x0c", "\treturn a < 1"]
    rendering = render("f.py", "\r\n".join(lines))
    assert texts(rendering) == lines
    assert [block.first for block in rendering.blocks] == [1, 2, 3, 4, 5, 6]
    assert '<span class="k">def</span>' in rendering.blocks[1].html
    assert rendering.blocks[3].html.startswith('<span class="s">')


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_text_reads_alike_however_it_was_saved(encoding):
    assert texts(render("a.java", "// Größe “é”\nint a;\n".encode(encoding))) == ["// Größe “é”", "int a;"]


@pytest.mark.parametrize("text", ["£5", "✓ ✓ ✓", "x² ≤ ½"])
def test_short_utf_8_is_never_taken_for_a_code_page(text):
    assert texts(render("a.txt", text.encode())) == [text]


def test_a_lexer_that_runs_away_costs_only_the_colour(monkeypatch):
    class Runaway(RegexLexer):
        tokens = {"root": [(r"(a+)+b", Text)]}

    monkeypatch.setattr(limits, "MAX_HIGHLIGHTING_SECONDS", 0.05)
    assert [block.html for block in code_blocks(["a" * 80], Runaway())] == ["a" * 80]


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.py", "x\n" * 10_001, "10,001 lines"),
        ("a.js", "x" * 20_001, "a line of more than 20,000"),
        ("a.csv", "1,2\n" * 300_000, "larger than the 1 MB"),
        ("a.mp4", b"\0\1", "kind of file"),
        ("a.xlsx", b"PK\0" * 400_000, "kind of file"),
        ("a.pdf", b"%PDF-1.7 and no more", "damaged"),
        ("a.png", b"<svg/>", "damaged"),
        ("a.zip", b"PK", "damaged"),
        ("a.ipynb", b"[" * 100_000, "damaged"),
        ("a.png", picture((9000, 8000), "1"), "64 megapixels"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_what_cannot_be_shown_says_why(name, content, reason):
    rendering = render(name, content)
    assert not rendering.blocks
    assert reason in rendering.note and rendering.note.endswith("Download it instead.")


@pytest.mark.parametrize(
    ("source", "drawn"),
    [
        (r"$x^2$", "<msup><mi>x</mi><mn>2</mn></msup>"),
        (r"so \(a<b\)", "<mo>&lt;</mo>"),
        ("Then\n$$\na\n- b\n$$\nholds.", 'display="block"'),
        ("\\[\na\n=\nb\n\\]", 'display="block"'),
        ("If $$\na\n$$\nthen $$\nb\n$$", "then <span"),
        (r"\[ \frac12 \]", "<mfrac>"),
        (r"$$\begin{aligned}a&=b\\c&=d\end{aligned}$$", "<mtable"),
        ("\\begin{align*}\na&=b\n\\end{align*}", "<mtable"),
        (r"$\mathbb{NZ}\mathbf{v}$", "ℤ"),
        (r"$\mathbf{vw}$", "𝐰"),
        (r"$\left( x$", r"<code>\left( x</code>"),
        (r"$\def\a{\a\a}\a$", "<code>"),
        ("$" + "{" * 1500 + "}" * 1500 + "$", "<code>"),
        ("$" + r"\sideset{a}{b}{" * 3 + "x}}}$", "<code>"),
        ("It costs $5 or $10.", "It costs $5 or $10."),
        (r"See \[1\].", "See [1]."),
        ("`$x$`", "<code>$x$</code>"),
    ],
    ids=lambda value: value[:20],
)
def test_mathematics(source, drawn):
    assert drawn in markdown(source)


def assert_inert(html):
    for element in lxml.html.fragment_fromstring(html, create_parent=True).iter():
        assert element.tag not in ("script", "img", "svg", "style", "iframe", "form", "annotation-xml")
        assert not any(name in ("style", "src", "id") or name.startswith("on") for name in element.attrib)
        assert element.get("href", "https://").startswith("https://")


MARKUP = [
    "<script>alert(1)</script>",
    "<svg onload=alert(1)>",
    "![x](https://elsewhere.example/a.png)",
    "![<img src=x>](/sign-out/)",
    "[a](javascript:alert(1))",
    "[a](/account/)",
    "[a](//elsewhere.example)",
    r"$\text{<img src=x onerror=alert(1)>}$",
    r"$\text{&lt;script&gt;}$",
    r"$\href{javascript:alert(1)}{x}\style{position:fixed}{y}$",
    "| a |\n|:-:|\n| b |",
    '```"><script>\nx\n```',
]


@settings(max_examples=40, deadline=None, database=None)
@given(st.lists(st.sampled_from([*MARKUP, "\n", "\n\n", "$", "$$", "`", "- ", "> ", "\\[", "\\]"]), min_size=1))
def test_nothing_in_a_file_runs_or_loads(pieces):
    for name in ("a.md", "a.html", "a.svg", TYPED):
        for text in ("".join(pieces), "\n\n".join(pieces)):
            assert_inert(html_of(render(name, text)))


def test_markdown_blocks_know_their_lines():
    source = "# Title\n\nOne\ntwo\n\n3. a\n\n4. b\n\n```py\nx = 1\ny = 2\n```\n"
    blocks = render("a.md", source).blocks
    assert [(block.first, block.last) for block in blocks] == [(1, 1), (3, 4), (6, 6), (8, 8), (11, 11), (12, 12)]
    assert blocks[3].html.startswith('<ol start="4">')
    assert texts(render("a.md", source, as_source=True)) == source.splitlines()


@pytest.mark.parametrize(
    "text",
    [
        "Dear all,\n  2*3*4 = 24, x**2 + y**2\n-----\n7. then __init__ &amp; <b> \\{a\\}\nIt costs $5 or $10.",
        "# Sorts a list\n\ndef f(*args, **kwargs):\n    # halve\n    x = a*b*c\n\n    return `x`",
        "#include <stdio.h>\nint main() {\n    char **argv; /* **bold** */\n}",
        "#!/bin/sh\necho $a$b `date`",
    ],
)
def test_plain_text_and_pasted_code_read_as_typed(text):
    rendering = as_typed(text)
    assert not rendering.has_source
    assert texts(rendering) == text.split("\n")


def test_typed_mathematics_is_drawn_and_the_rest_left_alone():
    plain = "  2*3*4 and __init__ &amp; \\{a\\}"
    code = ["def f(x):", "    # twice", "", "    return x*2*1"]
    text = "\n".join(["So **surely** $n^2$:", plain, "", *code])
    assert as_typed(text).has_source
    first, *rest = render(TYPED, text).blocks
    assert "<msup>" in first.html and "<strong>surely</strong>" in first.html
    assert read(first.html).endswith(f"\n{plain}")
    assert [(block.style, read(block.html)) for block in rest] == [("code", line) for line in code]


def test_typed_text_of_too_many_lines_is_still_shown():
    assert texts(as_typed("a\n" * 20_000)) == ["a\n" * 19_999 + "a"]


def test_a_pdf_gives_pictures_and_text(monkeypatch):
    monkeypatch.setattr(limits, "MAX_PAGES", 2)
    content = pdf("First <page>", "Second", "Third")
    rendering = render("a.pdf", content)
    assert texts(rendering) == ["First <page>", "Second"]
    assert "first 2 of 3 pages" in rendering.note
    page = Image.open(BytesIO(fulfil(Order("a.pdf", picture=2), content)))
    assert page.size == pytest.approx(rendering.blocks[1].size, abs=1)
    assert page.convert("L").getextrema()[0] < 50  # there is ink on it


def test_a_photo_is_upright_and_no_larger_than_a_screen():
    turned = Image.Exif()
    turned[0x0112] = 6
    content = picture((4800, 1200), format="JPEG", exif=turned)
    assert render("a.JPG", content).blocks[0].size == [600, 2400]
    shown = Image.open(BytesIO(fulfil(Order("a.JPG", picture=1), content)))
    assert shown.size == (600, 2400) and not shown.getexif()


def test_a_notebook_has_its_cells_and_outputs():
    outputs = [
        {"text": ["10%\r100%\n"]},
        {"data": {"image/png": b64encode(picture((30, 20))).decode()}},
        {"data": {"text/html": "<script>1</script>", "text/plain": "a table"}},
        {"traceback": ["\x1b[0;31mValueError\x1b[0m"]},
    ]
    cells = [
        {"cell_type": "markdown", "source": "$x$"},
        {"cell_type": "code", "source": ["a\n", "b"], "outputs": outputs},
    ]
    content = json.dumps({"cells": cells}).encode()
    rendering = render("a.ipynb", content)
    assert texts(rendering) == ["x", "a", "b", "100%", "", "a table", "ValueError"]
    assert rendering.blocks[2].place == "cell 2, line 2"
    plot = fulfil(Order("a.ipynb", picture=rendering.blocks[4].first), content)
    assert Image.open(BytesIO(plot)).size == (30, 20)


def test_a_word_file_gives_its_text_without_what_is_hidden():
    document, stream = docx.Document(), BytesIO()
    document.add_heading("On <sorting>")
    document.add_paragraph("Seen").add_run("Unseen").font.hidden = True
    document.add_table(1, 2).cell(0, 1).text = "Cell"
    document.save(stream)
    assert html_of(render("a.docx", stream.getvalue())) == (
        "<h2>On &lt;sorting&gt;</h2><p>Seen</p><table><tr><td></td><td>Cell</td></tr></table>"
    )


def test_a_zip_lists_its_files_and_shows_one(monkeypatch):
    content = zipped({"src/b.py": "pass", "src/": "", "z.zip": "PK", "big.txt": "x" * 101})
    assert [member.path for member in render("a.zip", content).members] == ["big.txt", "z.zip", "src/b.py"]
    assert texts(render("a.zip", content, member=3)) == ["pass"]
    assert "inside a zip" in render("a.zip", content, member=2).note
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 100)
    assert "larger than" in render("a.zip", content, member=1).note


def test_heic_photo_is_shown():
    stream = BytesIO()
    pillow_heif.from_pillow(Image.new("RGB", (64, 48), "red")).save(stream)
    assert [block.size for block in render("photo.HEIC", stream.getvalue()).blocks] == [[64, 48]]
    shown = Image.open(BytesIO(fulfil(Order("photo.HEIC", picture=1), stream.getvalue())))
    assert shown.getpixel((32, 24)) == pytest.approx((255, 0, 0), abs=8)
