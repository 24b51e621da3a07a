from drf_spectacular.utils import OpenApiParameter

from fairmark.api.operations import download
from fairmark.common.http import XLSX
from fairmark.grading.views import gradebook, publish
from fairmark.lms import views as lms
from fairmark.lms.formats import FORMATS
from fairmark.practice import views as practice
from fairmark.reviews.views import progress, student
from fairmark.submissions import views as submissions
from fairmark.teams.views import listing
from fairmark.terms.views import student as records

CSV, FILE = "text/csv", "application/octet-stream"
LMS_NAME = OpenApiParameter("lms_name", location="path", enum=list(FORMATS))

original_file = download(submissions.original_file, FILE, "Authors and staff: a file as it was handed in.")
copy_file = download(submissions.copy_file, FILE, "Authors and staff: the copy that reviewers get.")
reviewed_file = download(student.reviewed_file, FILE, "Students: a file of the submission that you review.")
sample_file = download(practice.sample_file, FILE, "The file of a practice sample.")
teams_csv = download(listing.download, CSV, "Instructors: the teams, in a file that can be read back.")
reviews_csv = download(progress.reviews_csv, CSV, "Staff: the reviews, as the command line reads them.")
grades_csv = download(publish.draft_csv, CSV, "Staff: the latest run with the curve and rulings.")
published_csv = download(publish.published_csv, CSV, "Staff: the grades that students see.")
gradebook_csv = download(gradebook.gradebook_csv, CSV, "Staff: the gradebook.")
gradebook_xlsx = download(gradebook.gradebook_xlsx, XLSX, "Staff: the gradebook, as a workbook.")
lms_csv = download(
    lms.grades_file,
    CSV,
    "Instructors: the published grades, for an LMS to import.",
    parameters=[LMS_NAME, OpenApiParameter("assignment", description="The id of the only one to include.")],
)
course_zip = download(lms.course_export, FILE, "Instructors: the whole course, as a zip.")
assignment_zip = download(lms.assignment_export, FILE, "Instructors: one assignment, as a zip.")
student_zip = download(records.data, FILE, "Instructors: all that the course holds of one student, as a zip.")
own_zip = download(records.own_data, FILE, "Students: all that the course holds of you, as a zip.")
