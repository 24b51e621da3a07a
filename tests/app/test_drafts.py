from datetime import timedelta

import pytest
from django.test import Client
from django.urls import reverse

from fairmark.drafts.models import Draft
from fairmark.reviews.models import Review
from tests.app.cohort import api, browser, upload, words
from tests.app.scoring import answers, fields_of, review_url, save_rubric

PASSWORD = "lemma-by-lemma"
LONG = ("The base case holds, but é≠∅ needs a word.\n" * 50)[:1999] + "."


class Tab:
    def __init__(self, review, client=None):
        self.url, self.client = review_url(review), client or browser(review.reviewer)
        self.page = self.client.get(self.url)
        self.fields = fields_of(self.page, "comment")

    def type(self, **typed):
        self.fields |= typed | {"draft_count": int(self.fields["draft_count"]) + 1}
        return self

    def save(self):
        return autosave(self.fields)

    def hand_in(self):
        return self.client.post(self.url, self.fields, follow=True)


def autosave(fields):
    """With no cookies, as after a sign-in has ended."""
    return Client(enforce_csrf_checks=True).post(reverse("draft-save"), fields)


@pytest.fixture
def cohort(make_cohort):
    cohort = make_cohort(3)
    save_rubric(cohort, *({"title": title, "top": 5} for title in "ABCD"))
    return cohort.start_reviewing()


@pytest.fixture
def review(cohort):
    return cohort.claim(cohort.students[0])


def strict_browser(student):
    client = Client(enforce_csrf_checks=True)
    client.force_login(student.user)
    return client


def test_r9_submit_after_the_sign_in_has_expired_loses_nothing(cohort, review):
    user = review.reviewer.user
    user.set_password(PASSWORD)
    user.save()
    typed = answers(cohort, [1, 2, 3, 4]) | {"comment": LONG}
    tab = Tab(review, strict_browser(review.reviewer)).type(**typed)
    tab.client.session.flush()

    sign_in = tab.hand_in()
    assert "Not handed in yet: you were signed out" in words(sign_in)
    assert "base case" not in sign_in.text
    sent = fields_of(sign_in, "password") | {"username": user.login, "password": PASSWORD}
    back = tab.client.post(reverse("sign-in"), sent, follow=True)

    assert back.redirect_chain[-1][0] == tab.url
    assert fields_of(back, "comment").items() >= typed.items()
    assert (len(LONG), Review.objects.get().state) == (2000, "open")
    assert "is in" in words(Tab(review, tab.client).hand_in())
    assert Review.objects.values_list("grade", "comment").get() == (5, LONG)
    assert "your draft" not in words(Tab(review).page)


def test_r9_a_stale_csrf_token_hands_in_nothing_and_keeps_the_text(cohort, review):
    tab = Tab(review, strict_browser(review.reviewer)).type(comment=LONG, **answers(cohort, [1, 2, 3, 4]))
    tab.client.cookies["csrftoken"] = "x" * 32
    page = tab.hand_in()
    assert "Not handed in yet" in words(page)
    assert fields_of(page, "comment")["comment"] == LONG
    assert tab.client.post(tab.url, {"comment": "With no ticket"}).status_code == 403
    assert Review.objects.get().state == "open"


def test_r10_neither_an_empty_save_nor_an_older_tab_changes_the_draft(cohort, review):
    older, tab = Tab(review), Tab(review)
    typed = answers(cohort, [1, 2, 3]) | {"comment": "Careful words"}
    assert tab.type(**typed).save().status_code == 200
    no_answers = {name: value for name, value in tab.fields.items() if name.startswith("draft_")}

    for fields, cause in [
        (no_answers, "Nothing is written yet"),
        (tab.fields | dict.fromkeys(typed, ""), "Nothing is written yet"),
        (older.type(comment="Hasty").fields, "A newer draft was saved in another tab"),
    ]:
        refusal = autosave(fields)
        assert (refusal.status_code, cause in refusal.json()["detail"]) == (409, True)
        assert Tab(review).fields.items() >= typed.items()

    for sent in ({}, no_answers):
        page = tab.client.post(tab.url, sent, follow=True)
        assert "Not saved yet" in words(page)
        assert " is in." not in words(page)
        assert autosave(fields_of(page, "comment") | {"comment": "x"}).status_code == 409
    assert autosave(no_answers | {"comment": "Careful words"}).status_code == 200  # the scores went missing on the way
    assert Tab(review).fields.items() >= typed.items()
    assert Review.objects.get().state == "open"


def test_r10_handing_in_from_an_older_tab_asks_once(cohort, review):
    older = Tab(review).type(comment="Hasty", **answers(cohort, [1, 1, 1, 1]))
    Tab(review).type(comment="Careful").save()

    asked = older.hand_in()
    assert "A newer draft was saved" in words(asked)
    assert (Review.objects.get().state, Tab(review).fields["comment"]) == ("open", "Careful")

    older.fields = fields_of(asked, "comment")
    assert older.save().status_code == 409
    assert " is in." in words(older.hand_in())
    assert Review.objects.get().comment == "Hasty"


def test_saves_that_cross_on_the_way_keep_the_newest(cohort, review):
    tab = Tab(review)
    first = dict(tab.type(comment="One").fields)
    assert tab.type(comment="One two").save().status_code == 200
    assert autosave(first).status_code == 409
    last = dict(tab.type(comment="One two three", **answers(cohort, [1, 1, 1, 1])).fields)
    tab.type()
    for _ in range(2):  # a double click
        assert " is in." in words(tab.hand_in())
    autosave(last)
    assert "your draft" not in words(Tab(review).page)


def test_a_draft_of_changes_leaves_the_review_alone_and_can_be_discarded(cohort, review):
    Tab(review).type(comment="Handed in", **answers(cohort, [1, 1, 1, 1])).hand_in()
    older = Tab(review)
    Tab(review).type(comment="Second thoughts").save()
    older.client.post(reverse("draft-discard"), older.fields)
    tab = Tab(review)
    assert (tab.fields["comment"], Review.objects.get().comment) == ("Second thoughts", "Handed in")
    assert "It is not handed in yet" in words(tab.page)

    browser(cohort.students[1]).post(reverse("draft-discard"), tab.fields)
    assert not Draft.objects.get().is_spent
    tab.client.post(reverse("draft-discard"), tab.fields)
    assert Tab(review).fields["comment"] == "Handed in"


def test_handing_in_by_the_api_ends_the_draft(cohort, review):
    Tab(review).type(comment="Half a thought").save()
    scores = [{"criterion": one.pk, "points": 1} for one in cohort.assignment.rubric.criteria.all()]
    api(review.reviewer).post(reverse("api-review-submit", args=[review.pk]), {"scores": scores, "comment": "Whole"})
    assert Tab(review).fields["comment"] == "Whole"


@pytest.mark.parametrize("earlier_comment", [None, "From the page"])
def test_older_tab_asks_before_overwriting_review_edited_through_api(cohort, review, earlier_comment):
    if earlier_comment:
        Tab(review).type(comment=earlier_comment, **answers(cohort, [1, 1, 1, 1])).hand_in()
    older_tab = Tab(review).type(comment="From the older tab", **answers(cohort, [2, 2, 2, 2]))
    scores = [{"criterion": criterion.pk, "points": 5} for criterion in cohort.assignment.rubric.criteria.all()]
    api(review.reviewer).post(reverse("api-review-submit", args=[review.pk]), {"scores": scores, "comment": "By API"})

    response = older_tab.hand_in()

    assert "what is here has not replaced it" in words(response)
    assert Review.objects.values_list("grade", "comment").get() == (10, "By API")
    older_tab.fields = fields_of(response, "comment")
    older_tab.hand_in()
    assert Review.objects.values_list("grade", "comment").get() == (4, "From the older tab")


def test_the_next_user_of_a_computer_neither_reads_nor_hands_in_a_draft(cohort, review):
    tab = Tab(review).type(comment="Private words", **answers(cohort, [1, 1, 1, 1]))
    assert "Private" not in tab.save().text
    tab.client.force_login(cohort.students[1].user)
    assert "Private" not in tab.hand_in().text
    assert tab.client.get(tab.url).status_code == 404
    theirs = Tab(cohort.claim(cohort.students[1]))
    assert "Private" not in theirs.page.text
    assert theirs.page.context["draft"]["key"] != tab.page.context["draft"]["key"]
    assert not Review.objects.exclude(state="open").exists()


@pytest.mark.parametrize("fault", ["altered", "old", "new password", "dropped", "too long"])
def test_a_save_that_may_not_be_made_is_refused(cohort, review, fault):
    tab, student = Tab(review).type(comment="Words"), review.reviewer
    if fault == "altered":
        tab.fields["draft_ticket"] += "x"
    elif fault == "old":
        cohort.clock.shift(timedelta(days=15))
    elif fault == "new password":
        student.user.set_password(PASSWORD)
        student.user.save()
    elif fault == "dropped":
        student.dropped_at = review.assigned_at
        student.save()
    else:
        tab.type(comment="x" * 200_001)
    assert tab.save().status_code == 409
    assert not Draft.objects.exists()


def test_text_that_cannot_be_stored_as_a_draft_is_offered_again_after_signing_in(review):
    older = Tab(review).type(comment="<b>Older</b> words")
    Tab(review).type(comment="Newer\0 words").save()
    older.client.logout()
    signed_out_page = older.hand_in()
    assert "Older" not in signed_out_page.text
    page = browser(review.reviewer).post(older.url, fields_of(signed_out_page, "encrypted_form"))
    assert fields_of(page, "comment")["comment"] == "<b>Older</b> words"
    assert Tab(review).fields["comment"] == "Newer words"


@pytest.fixture
def third_review(make_cohort):
    """Its reviewer gave the first two 8 and 6, and has a draft that changes both the ranking and a grade."""
    cohort = make_cohort(4).start_reviewing()
    for grade in (8, 6):
        cohort.review(cohort.students[0], grade)
    review = cohort.claim(cohort.students[0])
    Tab(review).type(comment="Good", grade_3="7", grade_2="9", place_1="2", place_2="1", place_3="3").save()
    return cohort, review


def test_a_draft_keeps_the_ranking_and_the_earlier_grades(third_review):
    _, review = third_review
    tab = Tab(review)
    assert "check the ranking" not in words(tab.page)
    assert Tab(review).type(comment="", grade_3="").save().status_code == 409  # a ranking alone is no draft
    tab.hand_in()
    assert list(Review.objects.order_by("number").values_list("grade", "rank")) == [(8, 2), (9, 1), (7, 3)]


@pytest.mark.parametrize("goes_on_typing", [False, True])
def test_a_drafts_ranking_does_not_undo_a_review_revised_since(third_review, goes_on_typing):
    cohort, review = third_review
    left_open = Tab(review)
    cohort.hand_in(Review.objects.get(number=2), 2)
    if goes_on_typing:
        assert left_open.type().save().status_code == 200
    tab = Tab(review)
    assert "check the ranking" in words(tab.page)
    assert tab.fields.items() >= {"comment": "Good", "grade_3": "7", "grade_2": "2", "place_2": "2"}.items()
    assert not tab.fields.get("place_3")


def test_a_draft_can_still_be_read_after_the_deadline(cohort, review):
    Tab(review).type(comment="Nearly done").save()
    cohort.close()
    assert "not handed in Feedback for the authorNearly done" in words(browser(review.reviewer).get(review_url(review)))


def test_the_text_of_a_submission_is_kept_too_but_counts_only_once_handed_in(make_cohort):
    cohort = make_cohort(1)
    student, url = cohort.students[0], cohort.url("submit")
    client = strict_browser(student)
    typed = fields_of(client.get(url), "text") | {"text": "    indented()\r\n"}
    client.session.flush()
    assert "attach your files again" in words(client.post(url, typed | {"uploads": upload("a.txt")}, follow=True))
    assert "not handed anything in" in cohort.page(student)

    phone = browser(student)
    phone.post(url, fields_of(phone.get(url), "text"))
    assert cohort.submission_of(student).current.text == "    indented()\n"
    assert "your draft" not in words(phone.get(url))
