"""Small files for the tests of showing work."""

from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import pikepdf
from PIL import Image


def pdf(*pages):
    document, stream = pikepdf.new(), BytesIO()
    font = pikepdf.Dictionary(Type=pikepdf.Name.Font, Subtype=pikepdf.Name.Type1, BaseFont=pikepdf.Name.Helvetica)
    for text in pages:
        page = document.add_blank_page()
        page.Resources = pikepdf.Dictionary(Font=pikepdf.Dictionary(F=font))
        page.Contents = document.make_stream(f"BT /F 24 Tf 72 700 Td ({text}) Tj ET".encode())
    document.save(stream)
    return stream.getvalue()


def picture(size, mode="RGB", format="PNG", **options):
    stream = BytesIO()
    Image.new(mode, size).save(stream, format, **options)
    return stream.getvalue()


def zipped(files):
    stream = BytesIO()
    with ZipFile(stream, "w", ZIP_DEFLATED) as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return stream.getvalue()
