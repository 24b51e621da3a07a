"""A language that cannot be shown stops the site, with a message that names the setting."""

import pytest
from django.core.exceptions import ImproperlyConfigured

from fairmark.config import installation


@pytest.fixture
def choose(monkeypatch, tmp_path):
    catalogue = tmp_path / "pt_BR/LC_MESSAGES/django.mo"
    catalogue.parent.mkdir(parents=True)
    catalogue.touch()

    def choose(locale, folder=tmp_path):
        monkeypatch.setenv("FAIRMARK_TRANSLATIONS", str(folder))
        monkeypatch.setattr(installation, "TRANSLATIONS", folder)
        monkeypatch.setattr(installation, "LOCALE", locale)
        return installation.language_setting()

    return choose


def test_english_needs_no_catalogue_and_other_languages_do(choose):
    assert [choose(locale) for locale in ("en", "en_GB", "pt_BR")] == ["en", "en-gb", "pt-br"]
    with pytest.raises(ImproperlyConfigured, match=r"FAIRMARK_LANGUAGE needs the catalogue /.*/xx/LC_MESSAGES"):
        choose("xx")


@pytest.mark.parametrize("locale", ["pt-BR", "pt_br", "pt_BR.UTF-8", "English"])
def test_language_must_be_written_as_its_folder_is(choose, locale):
    with pytest.raises(ImproperlyConfigured, match="FAIRMARK_LANGUAGE must be a locale name"):
        choose(locale)


def test_translations_must_be_a_full_path_that_exists(choose, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path.parent)
    for folder in (tmp_path / "missing", tmp_path.relative_to(tmp_path.parent)):
        with pytest.raises(ImproperlyConfigured, match="FAIRMARK_TRANSLATIONS"):
            choose("en", folder)
