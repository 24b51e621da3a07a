"""A PDF is written afresh from what its pages reach, which leaves out its earlier revisions."""

import io
from collections.abc import Iterator
from contextlib import closing

import pikepdf
import pypdfium2
from pikepdf import Array, Dictionary, Name, Object, Stream, String

from fairmark.cleaning.paths import names_a_file, without_folders
from fairmark.cleaning.pictures import jpeg
from fairmark.cleaning.pictures.boxes import clean_jpeg_2000
from fairmark.cleaning.place import Locked, Place
from fairmark.language import gettext as _

_ANYWHERE = {"/Metadata", "/PieceInfo", "/LastModified", "/Thumb", "/SpiderInfo", "/CreatorInfo", "/OPI"}
_OF_SIGNATURES = {"/Perms", "/DSS"}
_PRODUCERS_OWN = ("/PTEX.", "/PTEX_", "/AAPL:AK", "/AAPL:Keywords", "/PSPDF")
_OF_ANNOTATION = {"/T", "/M", "/CreationDate", "/NM"}
_FILE_NAMES = {"/F", "/UF", "/DOS", "/Mac", "/Unix"}
_PICTURES = {"/DCTDecode": jpeg.clean, "/JPXDecode": clean_jpeg_2000}


def clean(data: bytes, place: Place) -> bytes:
    try:
        pdf = pikepdf.open(io.BytesIO(data))
    except pikepdf.PasswordError:
        raise Locked from None
    with pdf:
        for key in set(pdf.trailer.keys()) - {"/Root", "/Size", "/Encrypt"}:
            del pdf.trailer[key]
        for key in _OF_SIGNATURES & set(pdf.Root.keys()):
            del pdf.Root[key]
        strings: list[str] = []
        for node in _reachable(pdf.Root, strings):
            _scrub(node)
            if isinstance(node, Stream):
                _clean_picture(node)
            if isinstance(node.get("/EF"), Dictionary):
                _clean_attachment(node, place)
        if isinstance(form := pdf.Root.get("/AcroForm"), Dictionary) and "/XFA" in form:
            place.report.uncleanable.append(place.path_to(_("a form")))
        out = io.BytesIO()
        pdf.save(out, object_stream_mode=pikepdf.ObjectStreamMode.generate, fix_metadata_version=False)
    place.read("\n".join(strings))  # comments, bookmarks, links and filled-in forms
    _read_pages(out.getvalue(), place)
    return out.getvalue()


def _reachable(root: Object, strings: list[str]) -> Iterator[Object]:
    """Every dictionary and stream. What the caller removes from one is not followed, nor added to `strings`."""
    seen, waiting = set(), [root]
    while waiting:
        node = waiting.pop()
        if isinstance(node, String):
            strings.append(str(node))
        elif isinstance(node, Array | Dictionary | Stream) and node.objgen not in seen:
            if node.is_indirect:
                seen.add(node.objgen)
            if isinstance(node, Array):
                waiting.extend(node.as_list())
            else:
                yield node
                waiting.extend(value for key, value in node.items() if key != "/CIDSystemInfo")


def _scrub(node: Object) -> None:
    keys = set(node.keys())
    unwanted = {key for key in keys if key in _ANYWHERE or key.startswith(_PRODUCERS_OWN)}
    if "/Rect" in keys and node.get("/Subtype") not in (Name.Widget, None):  # a form field's /T is its name
        unwanted |= keys & _OF_ANNOTATION
    if "/ByteRange" in keys:  # a signature holds its signer's certificate, and would not be valid for the copy
        unwanted = keys
    if isinstance(value := node.get("/V"), Dictionary) and "/ByteRange" in value:
        unwanted |= keys & {"/V", "/AP"}  # with its "Digitally signed by"
    if isinstance(label := node.get("/Alt"), String) and names_a_file(str(label)):
        node.Alt = "Picture"
    for key in unwanted:
        del node[key]
    for key in (keys - unwanted) & {*_FILE_NAMES, "/URI"}:
        if isinstance(node[key], String) and (short := without_folders(str(node[key]))) != str(node[key]):
            node[key] = short


def _clean_picture(stream: Stream) -> None:
    filters, parameters = _listed(stream.get("/Filter")), _listed(stream.get("/DecodeParms"))
    if not filters or str(filters[-1]) not in _PICTURES:
        return
    if len(filters) > 1:  # the picture is wrapped in other encodings, which have to come off
        stream.Filter, stream.DecodeParms = Array(filters[:-1]), Array(parameters[: len(filters) - 1])
    picture = stream.read_bytes() if len(filters) > 1 else stream.read_raw_bytes()
    own = parameters[-1] if len(parameters) == len(filters) else None
    name = str(filters[-1])
    stream.write(_PICTURES[name](picture), filter=Name(name), decode_parms=own if isinstance(own, Dictionary) else None)


def _listed(value: Object | None) -> list[Object]:
    return [] if value is None else list(value.as_list()) if isinstance(value, Array) else [value]


def _clean_attachment(attachment: Object, place: Place) -> None:
    name = str(attachment.get("/UF") or attachment.get("/F") or _("an attachment"))
    streams = {each.objgen: each for each in attachment.EF.as_dict().values() if isinstance(each, Stream)}
    for stream in streams.values():
        content = stream.read_bytes()
        place.report.budget.spend(members=1, size=len(content))
        stream.write(place.clean_inner(content, name) or b"")
        for key in {"/Params", "/DL"} & set(stream.keys()):
            del stream[key]


def _read_pages(data: bytes, place: Place) -> None:
    """A second program opens the copy, which also shows that it is sound."""
    with pypdfium2.PdfDocument(data) as document:
        for number in range(len(document)):
            # What stamps and signatures show is text of the page only once they are merged into it and it is reloaded.
            with closing(document[number]) as page:
                pypdfium2.raw.FPDFPage_Flatten(page, pypdfium2.raw.FLAT_NORMALDISPLAY)
            with closing(document[number]) as page:
                place.read(page.get_textpage().get_text_range())
