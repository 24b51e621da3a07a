from django.contrib.admin.views.decorators import staff_member_required
from django.urls import path
from django.views.generic import RedirectView, TemplateView

from fairmark.accounts.views import account, entering, two_factor

pages = [
    path("sign-in/", entering.SignIn.as_view(), name="sign-in"),
    path("sign-in/code/", entering.code, name="sign-in-code"),
    path("signed-in/", TemplateView.as_view(template_name="accounts/signed_in.html"), name="signed-in"),
    path("sign-out/", entering.SignOut.as_view(), name="sign-out"),
    path("setup/<slug:code>/", entering.setup, name="setup"),
    path("reset/", entering.forgotten, name="password-forgotten"),
    path("reset/<slug:uidb64>/<slug:token>/", entering.ResetPassword.as_view(), name="password-reset"),
    path("account/", account.account, name="account"),
    path("account/password/", account.password_change, name="password-change"),
    path("account/two-factor/", two_factor.two_factor, name="two-factor"),
    path("account/tokens/<int:token_id>/revoke/", account.token_revoke, name="token-revoke"),
    # These hide the admin's own pages, which have no limits and ask for no second factor.
    path("admin/login/", entering.SignIn.as_view(), name="admin-sign-in"),
    path(
        "admin/password_change/",
        staff_member_required(RedirectView.as_view(pattern_name="password-change"), login_url="sign-in"),
        name="admin-password-change",
    ),
]
