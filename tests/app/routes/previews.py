from tests.app.routes import STAFF, Rule

RULES = {
    "preview-assignment": Rule(STAFF),
    "preview-submit": Rule(STAFF),
    "preview-review": Rule(STAFF),
    "demo-switch": Rule(set(), {"part": "instructor"}, refusal=404),  # none of these people is invented for a demo
}
