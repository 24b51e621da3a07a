"""Which renderer a file gets. Each is imported only when it is needed, since every file starts a new process."""

from io import BytesIO
from pathlib import PurePosixPath
from zipfile import ZipFile

from fairmark.language import gettext as _
from fairmark.viewer.rendering import limits
from fairmark.viewer.rendering.archive import archive_rendering, listed, member_content, require_size
from fairmark.viewer.rendering.text import decoded, lines_of, plain_blocks, require_short_lines
from fairmark.viewer.rendering.types import CannotShow, Rendering
lazy from fairmark.viewer.rendering.code import code_blocks, lexer_for_file
lazy from fairmark.viewer.rendering.notebook import notebook_rendering
lazy from fairmark.viewer.rendering.pdf import page_picture, pdf_rendering
lazy from fairmark.viewer.rendering.pictures import fitted, picture_rendering, webp
lazy from fairmark.viewer.rendering.prose import prose_blocks, work_parser
lazy from fairmark.viewer.rendering.typed_markup import formatted
lazy from fairmark.viewer.rendering.word import word_rendering

TYPED = ""  # the name of the text that was typed into the form
PLAIN = ".txt"  # cut into lines and no more
PICTURES = {".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff", ".heic", ".heif"}
MARKDOWN = {".md", ".markdown", ".rmd", ".qmd"}
_WRITTEN_BY_PROGRAMS = {".rtf", ".eps", ".ps", ".stl", ".dxf", ".step"}  # text, but not to be read


def unpacked(name: str, content: bytes, member: int) -> tuple[str, bytes]:
    """The file itself, or the one that has this number in it."""
    if not member:
        return name, content
    archive = ZipFile(BytesIO(content))
    info = listed(archive)[member - 1]
    if ending(info.filename) == ".zip":
        raise CannotShow(_("A zip inside a zip cannot be shown here."))
    return info.filename, member_content(archive, info)


def render(name: str, content: bytes, *, as_source: bool = False) -> Rendering:
    if not content:
        return Rendering(note=_("This file is empty."))
    if name == TYPED:
        return formatted(content.decode())
    if ending(name) == ".zip":
        return archive_rendering(ZipFile(BytesIO(content)))
    if ending(name) == ".pdf":
        return pdf_rendering(content)
    if ending(name) in PICTURES:
        return picture_rendering(content)
    if ending(name) == ".ipynb":
        return notebook_rendering(content)[0]
    if ending(name) == ".docx":
        return word_rendering(content)
    return _text_rendering(name, content, as_source)


def picture(name: str, content: bytes, number: int) -> bytes:
    """The picture of the block that has this number."""
    if ending(name) == ".pdf":
        return webp(page_picture(content, number))
    if ending(name) == ".ipynb":
        content = notebook_rendering(content)[1][number]
    return webp(fitted(content))


def ending(name: str) -> str:
    return PurePosixPath(name.lower()).suffix


def _text_rendering(name: str, content: bytes, as_source: bool) -> Rendering:
    if ending(name) in _WRITTEN_BY_PROGRAMS:
        raise CannotShow(_("This kind of file cannot be shown here."))
    text = decoded(content)
    require_size(len(content), limits.MAX_TEXT_BYTES)
    lines = lines_of(text)
    require_short_lines(lines)
    if ending(name) in MARKDOWN and not as_source:
        return Rendering(prose_blocks(lines, work_parser()), has_source=True)
    if ending(name) == PLAIN:
        return Rendering(plain_blocks(lines, "code"))
    lexer = lexer_for_file(PurePosixPath(name).name, text)
    return Rendering(code_blocks(lines, lexer), has_source=ending(name) in MARKDOWN)
