"""Files that name their author wherever real programs do. Sam Okoro is invented."""

import io
import zipfile

import docx
import pikepdf
from PIL import Image

from fairmark.cleaning.dispatch import clean
from fairmark.cleaning.names import Person

NAME = "Sam Okoro"
SAM = Person(NAME, ["sam.okoro@uni.example", "0041277"])
XMP = f"""<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" xmlns:dc="http://purl.org/dc/elements/1.1/" dc:source="{NAME}"/>
</rdf:RDF></x:xmpmeta>""".encode()


def cleaned(data, name="work"):
    return clean(data, name, [SAM])


def saved(thing, *arguments, **options):
    out = io.BytesIO()
    thing.save(out, *arguments, **options)
    return out.getvalue()


def photo(kind="JPEG", **options):
    exif = Image.Exif()
    exif.update({274: 6, 315: NAME})
    picture = Image.radial_gradient("L").resize((48, 32)).convert("RGB")
    return saved(picture, kind, **{"exif": exif, "xmp": XMP, "comment": NAME} | options)


def pdf(text="A proof."):
    document = pikepdf.new()
    page = document.add_blank_page()
    font = pikepdf.Dictionary(Subtype=pikepdf.Name.Type1, BaseFont=pikepdf.Name.Helvetica)
    page.Resources = pikepdf.Dictionary(Font=pikepdf.Dictionary(F=font), XObject=pikepdf.Dictionary())
    page.Contents = document.make_stream(f"BT /F 12 Tf 72 700 Td ({text}) Tj ET".encode())
    document.docinfo.Author = document.docinfo.Title = NAME
    document.Root.Metadata = document.make_stream(XMP)
    return document


def word(*runs):
    document = docx.Document()
    properties = document.core_properties
    properties.author = properties.title = properties.last_modified_by = NAME
    paragraph = document.add_paragraph()
    for run in runs or ["A proof."]:
        paragraph.add_run(run)
    return document


def zipped(members, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for path, content in members.items():
            archive.writestr(path, content)
    return out.getvalue()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {path: archive.read(path) for path in archive.namelist()}


def laid_bare(data):
    """Everything that the file holds, unpacked at every depth, in lower case."""
    inner = []
    if data.startswith(b"PK"):
        inner = unzipped(data).values()
    elif data.startswith(b"%PDF"):
        with pikepdf.open(io.BytesIO(data)) as document:
            for each in document.objects:
                if isinstance(each, pikepdf.Stream) and each.get("/Filter") == "/FlateDecode":
                    inner.append(each.read_bytes())
    return b"".join([data.replace(b"\x00", b"").lower(), *map(laid_bare, inner)])


def anonymous_copy(data):
    """The copy of a file that names Sam only where it can be removed."""
    result = cleaned(data)
    assert b"okoro" in laid_bare(data)
    assert result.warnings == []
    assert b"okoro" not in laid_bare(result.content)
    return result.content
