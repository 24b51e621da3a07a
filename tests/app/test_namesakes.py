"""Two students with one name must not be given each other's grade or extension."""


def test_pages_that_decide_grades_tell_namesakes_apart_and_only_them(make_cohort):
    cohort = make_cohort(3, reviews_due=1)
    first, second, other = cohort.students
    cohort.course.enrolments.filter(pk__in=[first.pk, second.pk]).update(name="Sam <Okoro>")
    cohort.start_reviewing([first, other]).close()
    cohort.run()

    def told_apart(page):
        assert other.login not in page
        return [one for one in (first, second) if f"Sam &lt;Okoro&gt; {one.login}" in page]

    for route in ("grades", "publish"):
        assert told_apart(cohort.page(cohort.instructor, route)) == [first, second]
    for route in ("ruling", "extension"):
        assert told_apart(cohort.page(cohort.instructor, route, second.pk)) == [second]
