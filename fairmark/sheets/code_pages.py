"""The alphabets that a user can name. Text from before Unicode, as Excel's plain "CSV" still is, does not say."""

from fairmark.language import gettext as _

CODE_PAGES = {
    "cp1252": _("Western European"),
    "cp1250": _("Central European"),
    "mac_roman": _("Western European (Mac)"),
    "cp1254": _("Turkish"),
    "cp1251": _("Cyrillic"),
    "cp1253": _("Greek"),
    "cp932": _("Japanese"),
    "cp949": _("Korean"),
    "gbk": _("Simplified Chinese"),
    "cp950": _("Traditional Chinese"),
    "cp1255": _("Hebrew"),
    "cp1256": _("Arabic"),
}
