"""Names where neither the page nor the file's properties show them. Sam Okoro is invented."""

import base64
import io
import json

import pikepdf
import pytest
from pikepdf import Array, Dictionary, Name

from tests.engine.made_files import NAME, anonymous_copy, cleaned, pdf, photo, saved


def with_annotation(**entries):
    document = pdf()
    page = document.pages[0]
    drawing = f"BT /F 9 Tf 2 9 Td (Signed by {NAME}) Tj ET".encode()
    look = document.make_stream(drawing, Subtype=Name.Form, BBox=[0, 0, 200, 30], Resources=page.Resources)
    page.Annots = Array([document.make_indirect(Dictionary(Rect=[9, 9, 209, 39], AP=Dictionary(N=look), **entries))])
    document.Root.AcroForm = Dictionary(Fields=page.Annots)
    return saved(document)


def address(picture):
    return f"data:image/jpeg;base64,{base64.b64encode(picture).decode()}"


def test_name_on_a_stamp_is_found():
    assert cleaned(with_annotation(Subtype=Name.Stamp)).warnings == ["“work” contains “Sam Okoro”."]


def test_signature_goes_with_what_it_shows():
    anonymous_copy(with_annotation(Subtype=Name.Widget, V=Dictionary(ByteRange=[0, 1])))


def test_pdf_loses_the_path_that_word_gives_as_a_description_but_keeps_a_real_one():
    document, labels = pdf(), [r"C:\Users\okoro\AppData\1F2.tmp", "Macintosh HD:Users:okoro:a.png", r"\frac{1}{2}"]
    document.Root.StructTreeRoot = Dictionary(K=[Dictionary(S=Name.Figure, Alt=label) for label in labels])
    with pikepdf.open(io.BytesIO(anonymous_copy(saved(document)))) as copy:
        assert [str(figure.Alt) for figure in copy.Root.StructTreeRoot.K] == ["Picture", "Picture", r"\frac{1}{2}"]


@pytest.mark.parametrize(("name", "page"), [("a.html", '<p>Café<img src="{}">'), ("a.md", "![]({})\n\nCafé")])
def test_photo_inside_a_page_is_cleaned_and_the_rest_stays(name, page):
    result = cleaned(page.format(address(photo())).encode(), name)
    assert result.content == page.format(address(anonymous_copy(photo()))).encode()


def test_program_that_holds_a_picture_in_pieces_is_not_changed():
    code = f'LOGO = ("{address(photo()[:300])}"\n"AAAA")'
    assert cleaned(code.encode(), "a.py").content == code.encode()
    result = cleaned(json.dumps({"nbformat": 4, "cells": [{"cell_type": "code", "source": [code]}]}).encode())
    assert (json.loads(result.content)["cells"][0]["source"], result.warnings) == ([code], [])


def test_rtf_loses_its_properties_and_keeps_its_text():
    details = r"{\info{\title A \} b}{\author Sam Okoro}}{\*\template C:\\Users\\okoro\\a.dot}"
    rest = r"{\*\revtbl {%s;}{%s;}}{\*\atnauthor %s}Caf\'e9 \{\info\}{\pict\jpegblip %s}}"
    original = r"{\rtf1" + details + rest % ("Unknown", NAME, NAME, photo().hex())
    wanted = r"{\rtf1" + rest % ("Author", "Author", "Author", anonymous_copy(photo()).hex())
    assert anonymous_copy(original.encode()).decode() == wanted.replace("revtbl ", "revtbl")


def test_name_in_the_text_of_an_rtf_is_found():
    assert cleaned(rb"{\rtf1 By\par S{\b a}m \u79?k\'f6ro}").warnings == ["“work” contains “Sam Okoro”."]


def test_rtf_with_another_programs_file_inside_is_passed_with_a_warning():
    data = rb"{\rtf1{\object{\*\objdata 0105}}}"
    assert cleaned(data).content == data
    assert "We cannot clean" in cleaned(data).warnings[0]
