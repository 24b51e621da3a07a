def answer_appeal(cohort, appeal_id, by=None, **data):
    """Send an answer, confirm it if the page asks, and return the last response."""
    response = cohort.press("appeal-answer", appeal_id, by=by, **data)
    if preview := response.context.get("preview"):
        return cohort.press("appeal-answer", appeal_id, by=by, confirm=preview.key, **data)
    return response
