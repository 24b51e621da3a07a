"""The JSON API. An endpoint opens with its page's policy, checks with its page's form, and calls its page's service."""
