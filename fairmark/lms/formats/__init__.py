"""What each LMS's grade importer takes."""

from fairmark.lms.formats.base import Format
from fairmark.lms.formats.blackboard import Blackboard
from fairmark.lms.formats.canvas import Canvas
from fairmark.lms.formats.d2l import D2L
from fairmark.lms.formats.moodle import Moodle

FORMATS: dict[str, Format] = {one.name: one for one in (Canvas(), Moodle(), Blackboard(), D2L())}
