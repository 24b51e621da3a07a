"""Small invented files of each type that the viewer or the sanitizer distinguishes."""

import gzip
import io
import json
import tarfile
import zipfile

import docx
import openpyxl
import pikepdf
from PIL import Image

CODE = "def größe(zahlen):\n    # Σ of the positive numbers\n    return sum(n for n in zahlen if n > 0)\n".encode()
MARKDOWN = "# Théorème\n\nFor all $n$, the sum is **even**.\n\n- base case\n- 帰納法\n".encode()


def save_to_bytes(document, *arguments, **options):
    document.save(stream := io.BytesIO(), *arguments, **options)
    return stream.getvalue()


def build_image(image_format, author):
    exif = Image.Exif()
    exif[0x013B] = author  # Artist
    return save_to_bytes(Image.radial_gradient("L").resize((24, 16)).convert("RGB"), image_format, exif=exif.tobytes())


def build_pdf(author):
    document = pikepdf.new()
    font = pikepdf.Dictionary(Subtype=pikepdf.Name.Type1, BaseFont=pikepdf.Name.Helvetica)
    for text in ("Base case", "Inductive step"):
        page = document.add_blank_page()
        page.Resources = pikepdf.Dictionary(Font=pikepdf.Dictionary(F=font))
        page.Contents = document.make_stream(f"BT /F 12 Tf 72 700 Td ({text}) Tj ET".encode())
    document.docinfo.Author = author
    return save_to_bytes(document)


def build_docx(author):
    document = docx.Document()
    document.core_properties.author = author
    document.add_paragraph("Première partie: the base case.")
    document.add_paragraph("Deuxième partie: the inductive step.")
    return save_to_bytes(document)


def build_xlsx(author):
    workbook = openpyxl.Workbook()
    workbook.properties.creator = author
    workbook.active.append(["n", "Σ"])
    return save_to_bytes(workbook)


def build_notebook(author):
    outputs = [{"output_type": "stream", "name": "stdout", "text": "6\n"}]
    cells = [
        {"cell_type": "markdown", "metadata": {}, "source": MARKDOWN.decode()},
        {"cell_type": "code", "metadata": {}, "source": CODE.decode(), "execution_count": 1, "outputs": outputs},
    ]
    metadata = {"authors": [{"name": author}]}
    return json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": metadata, "cells": cells}).encode()


def build_zip(members):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for path, content in members.items():
            archive.writestr(path, content)
    return stream.getvalue()


def build_odt(author):
    office = 'xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0"'
    creator = f'<creator xmlns="http://purl.org/dc/elements/1.1/">{author}</creator>'
    return build_zip(
        {
            "mimetype": "application/vnd.oasis.opendocument.text",
            "content.xml": f"<office:document-content {office}><office:body/></office:document-content>",
            "meta.xml": f"<office:document-meta {office}><office:meta>{creator}</office:meta></office:document-meta>",
        }
    )


def build_tar(author):
    member = tarfile.TarInfo("src/sum.py")
    member.size, member.uname = len(CODE), author
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode="w") as archive:
        archive.addfile(member, io.BytesIO(CODE))
    return stream.getvalue()


def build_viewable_files(author):
    """Return one file for each of the viewer's renderers, by file name."""
    return {
        "größe.py": CODE,
        "notes.md": MARKDOWN,
        "plain.txt": "première ligne\n第二行\n".encode(),
        "proof.pdf": build_pdf(author),
        "figure.png": build_image("PNG", author),
        "analysis.ipynb": build_notebook(author),
        "essay.docx": build_docx(author),
        "code.zip": build_zip({"README.md": MARKDOWN, "src/sum.py": CODE}),
    }


def build_other_files(author):
    """Return the remaining types by file name, with a truncated PDF, which is withheld from reviewers."""
    image_formats = ("JPEG", "GIF", "WEBP", "TIFF", "AVIF", "BMP", "ICO")
    return {f"photo.{name.lower()}": build_image(name, author) for name in image_formats} | {
        "drawing.svg": f'<svg xmlns="http://www.w3.org/2000/svg"><metadata>{author}</metadata><g/></svg>'.encode(),
        "letter.rtf": rb"{\rtf1{\info{\author %s}}A proof.}" % author.encode(),
        "table.xlsx": build_xlsx(author),
        "report.odt": build_odt(author),
        "code.tar": build_tar(author),
        "code.tar.gz": gzip.compress(build_tar(author)),
        "data.bin": bytes(range(64)),
        "truncated.pdf": b"%PDF-1.7",
    }
