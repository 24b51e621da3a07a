from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from fairmark.common.admin import ReadOnlyAdmin
from fairmark.mail.models import Message
from fairmark.mail.outbox import messages_retry


@admin.register(Message)
class MessageAdmin(ReadOnlyAdmin):
    list_display = ["kind", "to", "state", "attempts", "created_at", "sent_at", "error"]
    list_filter = ["state", "kind", "created_at"]
    search_fields = ["to", "error"]
    fields = ["id", "kind", "to", "state", "attempts", "created_at", "due_at", "expires_at", "sent_at", "error"]
    ordering = ["-created_at"]
    actions = ["retry"]

    @admin.action(description=_("Try the selected failed or unconfirmed messages again"))
    def retry(self, request: HttpRequest, messages: QuerySet[Message]) -> None:
        self.message_user(
            request, gettext("Queued again: %(count)d.") % {"count": messages_retry(messages, now=timezone.now())}
        )
