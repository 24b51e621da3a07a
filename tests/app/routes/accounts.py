from tests.app.routes import ALWAYS, EVERYONE, OWNER, SIGNED_IN, STAFF, Rule

RULES = {
    "sign-in": Rule(EVERYONE),
    "sign-in-code": Rule(EVERYONE, {"code": "123456"}),
    "admin-sign-in": Rule(EVERYONE),
    "admin-password-change": Rule({"administrator"}, refusal=302),
    "two-factor": Rule(STAFF | {"other instructor", "administrator"}, refusal=404),
    "sign-out": Rule(SIGNED_IN),
    "signed-in": Rule(SIGNED_IN),
    "setup": Rule(set(), refusal=404),
    "password-forgotten": Rule(EVERYONE, {"address": "someone@uni.example"}),  # with no mail server
    "password-reset": Rule(EVERYONE),
    "account": Rule(SIGNED_IN, {"name": "script"}, ALWAYS),
    "password-change": Rule(SIGNED_IN),
    "token-revoke": Rule(OWNER, writes=ALWAYS, refusal=404),
}
