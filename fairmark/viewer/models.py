from django.db import models

from fairmark.reviews.models import Review

MAX_COMMENTS = 200  # in one review
MAX_CHARACTERS = 2_000


class LineComment(models.Model):
    """A reviewer's remark on some lines of the copy that they were given."""

    review = models.ForeignKey(Review, models.CASCADE, related_name="line_comments", db_index=False)
    key = models.UUIDField()  # chosen by the browser, so that sending a comment twice makes one
    position = models.PositiveSmallIntegerField()  # of the file; 0 is the typed text
    member = models.PositiveSmallIntegerField()  # which file in that zip, or 0
    first = models.PositiveIntegerField()
    last = models.PositiveIntegerField()
    text = models.TextField()
    revision = models.PositiveIntegerField(default=1)

    # Copied from the work, so that a comment can be listed without opening the file.
    path = models.TextField()
    place = models.TextField()  # such as "lines 3–5" or "page 2"
    quote = models.TextField(blank=True)

    by = ""  # what the reader may know the reviewer as; set by the selectors

    class Meta:
        ordering = ["position", "member", "last", "pk"]
        constraints = [models.UniqueConstraint(name="one_line_comment_per_key", fields=["review", "key"])]

    @property
    def where(self) -> str:
        return f"{self.path}, {self.place}"

    @property
    def anchor(self) -> str:
        return f"at-{self.position}-{self.member}-{self.last}"

    @property
    def link(self) -> str:
        """What to add to the address of a page that shows the work."""
        return f"?file={self.position}&member={self.member}#{self.anchor}"
