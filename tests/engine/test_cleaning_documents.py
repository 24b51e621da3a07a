import base64
import io
import json
import zlib

import docx
import openpyxl
import pikepdf
import pptx
import pypdfium2
import pytest
from openpyxl.comments import Comment
from pikepdf import Array, Dictionary, Name
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from tests.engine.made_files import NAME, XMP, anonymous_copy, cleaned, pdf, photo, saved, unzipped, word, zipped

RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
PACKAGE = "http://schemas.openxmlformats.org/package/2006"
RECTANGLE = [0, 0, 9, 9]


def drawn(data):
    return pypdfium2.PdfDocument(data)[0].render(scale=0.5).to_pil().tobytes()


def with_parts(data, added, *insertions):
    """An Office file with more parts, and with text put before a mark in some."""
    parts = unzipped(data) | {path: text.encode() for path, text in added.items()}
    for path, mark, text in insertions:
        assert mark.encode() in parts[path]
        parts[path] = parts[path].replace(mark.encode(), (text + mark).encode(), 1)
    return zipped(parts)


def link(path, kind, target, mode="Internal"):
    tag = f'<Relationship Id="{kind}" Type="{RELATIONSHIPS}/{kind}" Target="{target}" TargetMode="{mode}"/>'
    return path, "</Relationships>", tag


@pytest.mark.parametrize("is_wrapped", [False, True])
def test_pdf_loses_the_name_at_every_level_and_looks_the_same(is_wrapped):
    document = pdf()
    page = document.pages[0]
    picture = document.make_stream(b"", Subtype=Name.Image, Width=48, Height=32, BitsPerComponent=8)
    picture.ColorSpace, picture.Metadata = Name.DeviceRGB, document.make_stream(XMP)
    if is_wrapped:
        picture.write(zlib.compress(photo()), filter=[Name.FlateDecode, Name.DCTDecode])
    else:
        picture.write(photo(), filter=Name.DCTDecode)
    picture["/PTEX.FileName"] = "/home/okoro/figure.pdf"
    page.Resources.XObject.P = picture
    page.contents_add(b"99 0 0 99 0 0 cm /P Do")
    page.PieceInfo = Dictionary(Editor=Dictionary(Private=NAME))
    signature = Dictionary(ByteRange=[0, 1], Name=NAME)
    page.Annots = Array(
        [
            Dictionary(Subtype=Name.Text, Rect=RECTANGLE, T=NAME, Contents="Check this"),
            Dictionary(Subtype=Name.Widget, Rect=RECTANGLE, T="signed", V=signature),
            Dictionary(Subtype=Name.Link, Rect=RECTANGLE, A=Dictionary(URI="file:///Users/okoro/data.csv")),
        ]
    )
    page.Annots[1] = document.make_indirect(page.Annots[1])
    document.Root.AcroForm = Dictionary(Fields=[page.Annots[1]])
    document.attachments["notes.docx"] = saved(word())
    original = saved(document)

    copy = anonymous_copy(original)

    assert drawn(copy) == drawn(original) != drawn(saved(pdf()))
    with pikepdf.open(io.BytesIO(copy)) as opened:
        note, field, to_data = opened.pages[0].Annots
        assert (note.Contents, field.T, to_data.A.URI) == ("Check this", "signed", "data.csv")
        attached = opened.attachments["notes.docx"].get_file().read_bytes()
        assert docx.Document(io.BytesIO(attached)).paragraphs[0].text == "A proof."


def test_pdf_loses_its_earlier_revisions():
    first = saved(pdf(f"By {NAME}"), compress_streams=False)
    with pikepdf.open(io.BytesIO(first)) as opened:
        number, root, size = opened.pages[0].Contents.objgen[0], opened.Root.objgen[0], opened.trailer.Size
    change = f"{number} 0 obj <</Length 3>> stream\nq Q\nendstream endobj\n"
    table = f"xref\n{number} 1\n{len(first):010} 00000 n \n"
    trailer = f"trailer <</Root {root} 0 R /Size {size} /Prev {int(first.split()[-2])}>>\n"
    anonymous_copy(first + f"{change}{table}{trailer}startxref\n{len(first) + len(change)}\n%%EOF\n".encode())


def test_pdf_that_opens_without_a_password_is_cleaned_and_one_that_does_not_is_warned_of():
    restricted, locked = (saved(pdf(), encryption=pikepdf.Encryption(owner="o", user=user)) for user in ("", "u"))
    with pikepdf.open(io.BytesIO(cleaned(restricted).content)) as opened:
        assert "/Author" not in opened.docinfo
    assert cleaned(locked).content == locked
    assert "“work” is locked with a password" in cleaned(locked).warnings[0]


def test_word_file_keeps_its_comments_changes_and_pictures_without_their_authors(tmp_path):
    document = word()
    document.add_comment(document.paragraphs[0].runs, "Check this", author=NAME, initials="SO")
    (tmp_path / "Okoro.jpg").write_bytes(photo())
    document.add_picture(str(tmp_path / "Okoro.jpg"))
    bound = f"xmlns:c='{PACKAGE}/metadata/core-properties'"
    original = with_parts(
        saved(document),
        {
            "word/people.xml": f'<people><person author="{NAME}"/></people>',
            "docProps/custom.xml": f"<Properties>{NAME}</Properties>",
            "word/printerSettings/printerSettings1.bin": "\x00Okoro's printer",
            "word/_rels/settings.xml.rels": f'<Relationships xmlns="{PACKAGE}/relationships"></Relationships>',
        },
        link("word/_rels/document.xml.rels", "people", "people.xml"),
        link("word/_rels/document.xml.rels", "printerSettings", "/word/printerSettings/printerSettings1.bin"),
        link("word/_rels/document.xml.rels", "hyperlink", r"file:///C:\Users\okoro\data.csv", "External"),
        link("word/_rels/settings.xml.rels", "attachedTemplate", "https://uni.example/okoro/a.dotx", "External"),
        link("_rels/.rels", "custom-properties", "docProps/custom.xml"),
        ("word/settings.xml", "</w:settings>", '<w:attachedTemplate r:id="attachedTemplate"/>'),
        ("docProps/app.xml", "</Properties>", f"<Manager>{NAME}</Manager>"),
        ("word/document.xml", "</w:p>", f'<w:ins w:id="9" w:author="{NAME}"><w:r><w:t>Added</w:t></w:r></w:ins>'),
        (
            "word/document.xml",
            "</w:p>",
            f'<w:sdt><w:sdtPr><w:dataBinding w:prefixMappings="{bound}"/></w:sdtPr></w:sdt>',
        ),
        ("word/document.xml", "</w:sectPr>", '<w:printerSettings r:id="printerSettings"/>'),
    )

    copy = anonymous_copy(original)

    opened, parts = docx.Document(io.BytesIO(copy)), unzipped(copy)
    assert [(note.author, note.initials, note.text) for note in opened.comments] == [("Author 1", "A", "Check this")]
    assert (opened.paragraphs[0].text, len(opened.inline_shapes)) == ("A proof.", 1)
    assert b"Added" in parts["word/document.xml"]
    for gone in (b"dataBinding", b"printerSettings", b"attachedTemplate", b"thumbnail.jpeg", b"people"):
        assert gone not in b"".join(parts.values())


def test_workbook_keeps_its_cells_and_notes():
    book = openpyxl.Workbook()
    book.properties.creator = NAME
    book.active.append([1.5, "=A1*2", "a < b"])
    book.active["A1"].comment = Comment(f"{NAME}:\nRounded", NAME)
    folder = '<AlternateContent><Choice><absPath url="C:\\Users\\okoro\\"/></Choice></AlternateContent>'
    people = {"xl/persons/person.xml": f'<personList><person displayName="{NAME}" userId="okoro"/></personList>'}

    copy = anonymous_copy(with_parts(saved(book), people, ("xl/workbook.xml", "<sheets>", folder)))

    sheet = openpyxl.load_workbook(io.BytesIO(copy)).active
    assert list(sheet.values) == [(1.5, "=A1*2", "a < b")]
    assert sheet["A1"].comment.text == "Author 1:\nRounded"


def test_slides_lose_the_name_also_in_the_workbook_behind_a_chart():
    slides, numbers = pptx.Presentation(), CategoryChartData()
    numbers.categories = ["a"]
    numbers.add_series("b", [1])
    shapes = slides.slides.add_slide(slides.slide_layouts[6]).shapes
    book = openpyxl.Workbook()
    book.properties.creator = NAME
    shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 9, 9, numbers).chart.part.chart_workbook.update_from_xlsx_blob(
        saved(book)
    )
    shapes.add_picture(io.BytesIO(photo()), 0, 0)
    people = {"ppt/commentAuthors.xml": f'<cmAuthorLst><cmAuthor id="0" name="{NAME}" initials="SO"/></cmAuthorLst>'}

    copy = anonymous_copy(with_parts(saved(slides), people))

    assert len(pptx.Presentation(io.BytesIO(copy)).slides[0].shapes) == 2


def test_opendocument_loses_properties_authors_printer_and_thumbnail():
    spaces = " ".join(
        f'xmlns:{one}="urn:oasis:names:tc:opendocument:xmlns:{one}:1.0"' for one in ("office", "manifest")
    )
    note = (
        f"<office:annotation><creator>{NAME}</creator><creator-initials>SO</creator-initials>Check</office:annotation>"
    )
    template = '<a xmlns:x="http://www.w3.org/1999/xlink" x:href="../../okoro/data.csv"/>'
    original = {
        "mimetype": "application/vnd.oasis.opendocument.text",
        "meta.xml": f"<m {spaces}><office:meta><initial-creator>{NAME}</initial-creator></office:meta></m>",
        "content.xml": f"<c {spaces}><p>A proof.{note}{template}</p></c>",
        "settings.xml": '<s><config-item name="PrinterName">Okoro</config-item></s>',
        "Pictures/1.jpg": photo(),
        "Thumbnails/thumbnail.png": photo("PNG"),
        "META-INF/manifest.xml": f'<m {spaces}><file-entry manifest:full-path="Thumbnails/thumbnail.png"/></m>',
    }

    copy = anonymous_copy(zipped(original, method=0))

    assert copy[30:].startswith(b"mimetypeapplication/vnd.oasis")  # as the format demands
    assert b"A proof.<office:annotation><creator>Author 1</creator>Check" in unzipped(copy)["content.xml"]
    assert b"Thumbnails" not in copy


def test_notebook_keeps_its_cells_and_outputs():
    output = {"output_type": "display_data", "data": {"image/png": base64.b64encode(photo("PNG")).decode()}}
    signed = {"executionInfo": {"user": {"displayName": NAME}}, "tags": ["answer"]}
    cell = {"cell_type": "code", "metadata": signed, "source": ["x = 1\n", "x"], "outputs": [output]}
    metadata = {"authors": [{"name": NAME}], "kernelspec": {"name": "python3"}}

    copy = json.loads(anonymous_copy(json.dumps({"cells": [cell], "metadata": metadata, "nbformat": 4}).encode()))

    assert copy["metadata"] == {"kernelspec": {"name": "python3"}}
    assert (copy["cells"][0]["metadata"], copy["cells"][0]["source"]) == ({"tags": ["answer"]}, cell["source"])
    assert base64.b64decode(copy["cells"][0]["outputs"][0]["data"]["image/png"]) == anonymous_copy(photo("PNG"))


def test_drawing_loses_what_its_editor_added():
    inline = base64.b64encode(photo()).decode()
    copy = anonymous_copy(
        f'<!-- {NAME} --><svg xmlns="http://www.w3.org/2000/svg" xmlns:s="s" s:docname="okoro.svg">'
        f"<title>OkoroFigure</title><metadata>{NAME}</metadata><text>x<!-- c -->y</text>"
        f'<image href="data:image/jpeg;base64,{inline}"/></svg>'.encode()
    )
    assert b"<text>xy</text>" in copy
    assert base64.b64encode(anonymous_copy(photo())) in copy


def sheet_with(value):
    book = openpyxl.Workbook()
    book.active.append([7, value, 8])
    return saved(book)


@pytest.mark.parametrize(
    ("make", "found"),
    [
        (lambda: saved(pdf("By SAM OKORO")), NAME),
        (lambda: saved(word("By Sam Ok", "oro")), NAME),
        (lambda: sheet_with("0041277"), "0041277"),
        (lambda: "# Sam Okóro".encode("cp1252"), NAME),
        (lambda: "-- Okoro".encode("utf-16"), "Okoro"),
        (lambda: rb"\begin{document} Sam Ok\'{o}ro", NAME),
        (lambda: b'{"nbformat": 4, "cells": [{"source": "open(\'/Users/sam/a.csv\')"}]}', NAME),
    ],
)
def test_name_in_the_content_is_left_and_warned_of(make, found):
    result = cleaned(make())
    assert result.content
    assert result.warnings == [f"“work” contains “{found}”."]


@pytest.mark.parametrize(
    "source", [b"assert data[:5] == b'%PDF-'", b"BM is a header", b"<svg {{ attributes }}>", b"{}"]
)
def test_text_is_passed_on_untouched(source):
    result = cleaned(source)
    assert (result.content, result.warnings, result.changes) == (source, [], [])


@pytest.mark.parametrize("data", [b"%PDF-1.7 and no more", saved(word())[:5000], photo("PNG")[:-30]], ids=len)
def test_damaged_file_is_withheld(data):
    assert cleaned(data).content is None
    assert "“work” seems to be damaged" in cleaned(data).warnings[0]
