"""The searches for things worth a look, on simulated classes."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from fairmark.analysis.simulation import allocate
from fairmark.insights.flags import leads_in
from fairmark.insights.ledger import Declined, Graded, Ledger

REMARK = "The second step assumes the very thing that the proof sets out to show."
STOCK = [
    f"Part {part} of the rubric is {how}, as the instructions describe it."
    for part in "AB"
    for how in ("met", "missed")
]


def honest_course(seed, students=100, assignments=1, noise=1.0):
    """Whole marks from reviewers with habits of their own, who borrow the rubric's words and sometimes decline."""
    rng = np.random.default_rng(seed)
    bias, deviation = rng.normal(0.3, noise / 2, students), noise * rng.lognormal(0, 0.3, students)
    ledgers = []
    for _ in range(assignments):
        truth, graded, declined, numbers = rng.normal(7, 1.7, students).clip(0, 10), [], [], Counter()
        for work, reviewer in np.transpose(allocate(students, 5, rng)).tolist():
            numbers[reviewer] += 1
            if rng.random() < 0.03:
                declined.append(Declined(work, reviewer, "I know the author.", False))
                continue
            grade = float(np.clip(round(rng.normal(truth[work] + bias[reviewer], deviation[reviewer])), 0, 10))
            own_words = f" See line {rng.integers(40)}." if rng.random() < 0.7 else ""
            comment = rng.choice(["Good.", " ".join(rng.choice(STOCK, 2)) + own_words], p=[0.2, 0.8])
            graded.append(Graded(work, reviewer, numbers[reviewer], grade, str(comment), rng.lognormal(5.7, 0.9)))
        staff = {work: round(truth[work]) for work in range(students) if work % 7 == 6}
        ledgers.append(Ledger(10, graded, declined, staff, {work: [work] for work in range(students)}))
    return ledgers


def changed(ledger, where, **values):
    return replace(ledger, graded=[replace(one, **values) if where(one) else one for one in ledger.graded])


def found(kind, *ledgers):
    return [lead for its_kind, lead in leads_in(ledgers) if its_kind == kind]


def flagged(kind, *ledgers):
    return [sorted(lead.students) for lead in found(kind, *ledgers)]


def with_review(ledger, reviewer, work, grade):
    others = [one for one in ledger.graded if (one.reviewer, one.submission) != (reviewer, work)]
    return replace(ledger, graded=[*others, Graded(work, reviewer, 6, grade, "", 300)])


@pytest.fixture(scope="module")
def ledger():
    return honest_course(1)[0]


@pytest.mark.slow
@pytest.mark.parametrize(("assignments", "noise"), [(1, 1.0), (6, 1.0), (1, 2.0)])
def test_an_honest_class_raises_few_flags(assignments, noise):
    kinds = Counter(
        str(kind) for seed in range(20) for kind, _ in leads_in(honest_course(seed, 100, assignments, noise))
    )
    print(f"Flags in 20 classes of 100, after {assignments} assignments with noise {noise}: {dict(kinds)}")
    assert kinds.pop("disagreement", 0) < 0.04 * 2000
    assert kinds.total() < 0.005 * 2000  # the kinds that point at a person


def test_nothing_is_found_where_nothing_was_reviewed():
    assert leads_in([Ledger(10, [], [], {}, {})]) == []


def test_sharp_disagreement_is_flagged_until_staff_settle_it(ledger):
    disputed = with_review(changed(ledger, lambda one: one.submission == 0, grade=9), 50, 0, 1)
    lead = found("disagreement", disputed)[0]
    assert "from 1 to 9" in lead.summary
    assert {clue.review.submission for clue in lead.clues} == {0}
    settled = found("disagreement", replace(disputed, staff={0: 8}))
    assert 0 not in {lead.clues[0].review.submission for lead in settled}


def test_one_grade_for_everything_is_flagged_only_if_the_work_differs(ledger):
    works = [one.submission for one in ledger.by_reviewer[3]]
    alike = changed(replace(ledger, staff={}), lambda one: one.submission in works, grade=10)
    assert [3] not in flagged("constant", alike)
    assert [3] in flagged("constant", replace(alike, staff={works[0]: 4}))


def test_a_pasted_comment_is_flagged_but_a_short_one_is_not(ledger):
    assert [3] in flagged("copying", changed(ledger, lambda one: one.reviewer == 3, comment=REMARK))
    assert [3] not in flagged("copying", changed(ledger, lambda one: one.reviewer == 3, comment="Well done!"))


@pytest.mark.parametrize("remark", [REMARK, "第二步假设了要证明的结论" * 4])
def test_reviewers_who_share_a_comment_are_flagged_whatever_its_case_and_spacing(ledger, remark):
    first, *others = ledger.by_submission[0]
    shared = changed(changed(ledger, others.__contains__, comment=remark), first.__eq__, comment=f" {remark.upper()}!")
    assert sorted(one.reviewer for one in [first, *others]) in flagged("copying", shared)


def test_haste_is_judged_against_the_pace_of_the_class(ledger):
    hasty = changed(ledger, lambda one: one.reviewer == 3, seconds=8)
    assert flagged("haste", hasty) == [[3]]
    assert flagged("haste", changed(hasty, lambda one: one.reviewer != 3, seconds=20)) == []


def test_declines_add_up_over_the_course_unless_seconded_or_accepted(ledger):
    def declining(*declines):
        return replace(ledger, graded=[one for one in ledger.graded if one.reviewer != 3], declined=declines)

    two = [Declined(work, 3, "Too long.", False) for work in (10, 11)]
    assert flagged("declining", declining(*two)) == []
    assert flagged("declining", declining(*two), declining(*two)) == [[3]]
    assert flagged("declining", declining(*two), declining(*two), declining()) == []
    seconded = [*two, *(replace(one, reviewer=4) for one in two)]
    assert flagged("declining", declining(*two), declining(*seconded)) == []
    assert flagged("declining", declining(*two), declining(*(replace(one, is_accepted=True) for one in two))) == []


def test_a_favour_is_flagged_when_it_is_returned_even_on_a_later_assignment():
    first, second = (changed(one, lambda r: r.submission in (1, 2), grade=5) for one in honest_course(2, assignments=2))
    given = with_review(first, 1, 2, 10)
    assert [1, 2] not in flagged("favouring", given, with_review(second, 2, 1, 5))
    assert [1, 2] in flagged("favouring", given, with_review(second, 2, 1, 10))


def test_two_who_are_generous_to_everyone_do_not_favour_each_other(ledger):
    weak = {1, 2, *(one.submission for one in ledger.graded if one.reviewer in (1, 2))}
    generous = changed(
        changed(ledger, lambda one: one.submission in weak, grade=5), lambda one: one.reviewer in (1, 2), grade=10
    )
    assert [1, 2] not in flagged("favouring", with_review(with_review(generous, 1, 2, 10), 2, 1, 10))


@pytest.mark.slow
def test_a_fair_share_of_pairs_who_swap_full_marks_once_are_found():
    caught = 0
    for seed in range(100):
        [ledger] = honest_course(seed, students=40)
        caught += [1, 2] in flagged("favouring", with_review(with_review(ledger, 1, 2, 10), 2, 1, 10))
    print(f"Of 100 pairs who gave each other full marks, {caught} are flagged.")
    assert caught >= 25  # the others' work is so good that full marks are no great favour
