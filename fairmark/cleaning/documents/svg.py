from lxml import etree

from fairmark.cleaning import text
from fairmark.cleaning.documents import inline, markup
from fairmark.cleaning.paths import is_on_disk, without_folders
from fairmark.cleaning.place import Place

_EDITORS_OWN = ("metadata", "xmpmeta", "namedview", "pgf", "aipgf", "documentProperties")
_EDITORS_PATHS = {"docname", "docbase", "absref", "export-filename", "export-batch-path", "export-batch-name"}


def clean(data: bytes, place: Place) -> bytes:
    try:
        root = markup.parse(data)
    except etree.XMLSyntaxError:  # a template, which people read as text
        return text.read(data, place)
    before = etree.tostring(root.getroottree())
    # The drawing's own title is often its file's name. Other titles are labels within it.
    titles = [each for each in root.findall("{*}title") + root.findall("{*}desc") if _is_telling(each.text, place)]
    for element in [*markup.elements(root, *_EDITORS_OWN), *root.iter(etree.Comment, etree.PI), *titles]:
        markup.remove(element)
    for element in root.iter(etree.Element):
        for key, value in element.attrib.items():
            if markup.local(key) in _EDITORS_PATHS:
                del element.attrib[key]
            elif markup.local(key) == "href":
                element.set(key, without_folders(value) if is_on_disk(value) else inline.clean_addresses(value, place))
    markup.read(root, place)
    return data if etree.tostring(root) == before and b"<!--" not in data else markup.serialise(root)


def _is_telling(title: str | None, place: Place) -> bool:
    return bool(place.report.names.found_in_path(title or ""))
