"""Times every route, for `pages.py`. Django must be set up before this is imported."""

import gc

from benchmarks.pages_stopwatch import EMPTY, PATIENCE, REPEATS, Kind, Timing
from fairmark.courses.schedule import Phase
from tests.app.cohort import browser
from tests.app.tour import is_refusal, route_names, visits_in
from tests.app.visits import PHASES, Visit, query_count, undone

COMPRESSED = {"Accept-Encoding": "gzip"}


def requests_time(watch, crowd, *, when_published):
    """An assignment's pages are timed in each phase that has them, and all else in the latest that allows it."""
    reached, settled, answered = set(), {}, set()
    for phase in PHASES:
        with undone():
            visits = visits_in(crowd, phase)
            empty = Visit("empty", "student", browser(crowd.students[0]), "/empty/")
            for visit in visits:
                visit.status = settled.get(visit.name)
                if visit.status or not watch.wants(visit.name) or not (timing := _timed(watch, visit)):
                    continue
                reached.add(visit.route)
                timing.empty = watch.note(EMPTY, Kind.STUDENT, _timed(watch, empty, repeats=6).seconds).samples[-1]
                if timing.is_refused:
                    if visit.name not in answered:
                        watch.timings.setdefault(visit.name, timing)
                    continue
                answered.add(visit.name)
                watch.timings.pop(visit.name, None)  # if another phase refused it
                is_of_the_phase = str(crowd.assignment.pk) in visit.path and visit.role != "administrator"
                if visit.method == "GET" and timing.kind is not Kind.BULK and is_of_the_phase:
                    watch.timings[f"{visit.name}, {phase.name.lower()}"] = timing
                else:
                    watch.timings[visit.name], settled[visit.name] = timing, visit.status
            watch.note(EMPTY, Kind.STUDENT, _timed(watch, empty).seconds)
            if phase is Phase.PUBLISHED:
                when_published()
    if not watch.only.pattern and (missed := route_names() - reached):
        watch.faults.append(f"No request reached {', '.join(sorted(missed))}. Add one to tests/app/errands.py.")


def _timed(watch, visit, repeats=REPEATS):
    """None if there is no such thing to ask for. The first try only fills caches, unless it is slow."""
    visit.headers |= COMPRESSED
    samples = []
    gc.collect()
    gc.freeze()  # or each collection before a sample walks through all that earlier requests have cached
    while len(samples) < repeats and sum(samples) < PATIENCE:
        with visit.ready() as statements:
            seconds, response = watch.time(visit.send)
        if response.status_code == 405 or (response.status_code == 404 and not visit.route.startswith("admin:")):
            return None
        samples.append(seconds)
    if visit.is_bulk or ("Content-Disposition" in response and visit.role != "student"):
        kind = Kind.BULK
    else:
        kind = Kind.STUDENT if visit.role in ("student", "visitor") else Kind.STAFF
    return Timing(kind, samples[1:] or samples, query_count(statements), is_refusal(response))
