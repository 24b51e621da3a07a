"""What is shown in the page. Anything larger is a download."""

MAX_TEXT_BYTES = 1024**2
MAX_FILE_BYTES = 50 * 1024**2  # of a PDF, a picture, a notebook or a Word file
MAX_LINES = 10_000
MAX_LINE_CHARACTERS = 20_000  # a paragraph of prose is one line
MAX_HIGHLIGHTED_LINE_CHARACTERS = 1_000
MAX_OUTPUT_LINES = 200  # of one output of a notebook's cell
MAX_PAGES = 200
MAX_PAGE_CHARACTERS = 20_000
MAX_PIXELS = 64_000_000
MAX_PICTURES = 100  # in a notebook
MAX_LISTED_FILES = 1_000
MAX_HTML_CHARACTERS = 8_000_000
MAX_HIGHLIGHTING_SECONDS = 4  # of the processor, as is the next
MAX_SECONDS = 15
MAX_MEMORY_BYTES = 2 * 1024**3
