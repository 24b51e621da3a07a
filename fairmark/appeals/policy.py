from django.http import Http404

from fairmark.courses.policy import Seat
from fairmark.grading.feedback import published_grade, received_reviews
from fairmark.grading.models import Grade
from fairmark.reviews.models import Review


def grade_or_404(seat: Seat) -> Grade:
    grade = published_grade(seat)
    if grade is None:
        raise Http404
    return grade


def received_or_404(seat: Seat, label: int) -> Review:
    """An author names a review only by its number on their page."""
    received = received_reviews(grade_or_404(seat))
    if not 1 <= label <= len(received):
        raise Http404
    return received[label - 1]
