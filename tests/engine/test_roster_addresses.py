import pytest

from fairmark.sheets.reading import SheetError
from fairmark.sheets.roster import open_roster, pasted
from fairmark.sheets.roster_people import MAX_PEOPLE

BARE = [("ada@uni.example", ""), ("o'neil@uni.example", "")]
NAMED = [("ada@uni.example", "Ada Okoro"), ("o'neil@uni.example", "Zoë O'Neil")]


def read_addresses(text):
    return [(person.email, person.name) for person in open_roster("List", pasted(text)).people()]


@pytest.mark.parametrize(
    ("text", "people"),
    [
        ("ada@uni.example\no'neil@uni.example", BARE),
        ("\ufeffADA@Uni.Example \r\n\r\n;;\r\n\to'neil@uni.example.\r\nada@uni.example", BARE),
        ("ada@uni.example, o'neil@uni.example;", BARE),
        ("ada@uni.example o'neil@uni.example", BARE),
        ("mailto:ada@uni.example\n'o'neil@uni.example'", BARE),
        ("Ada Okoro <ada@uni.example>\nZoë O'Neil <o'neil@uni.example>", NAMED),
        ("To: \"Okoro, Ada\" <ada@uni.example>; Zoë O'Neil <o'neil@uni.example>", NAMED),
        ("Spring class\n\nFirst\tLast\tE-mail\nAda\tOkoro\tada@uni.example\nZoë\tO'Neil\to'neil@uni.example", NAMED),
        (
            "ID,Surname,First name,Email,Section\n07,Okoro,Ada,ada@uni.example,A\n08,O'Neil,Zoë,o'neil@uni.example,B",
            NAMED,
        ),
        ("Student,Email address\n\"Okoro, Ada\",ada@uni.example\n,\nZoë O'Neil,o'neil@uni.example", NAMED),
        ("Okoro, Ada <ada@uni.example>\nO'Neil, Zoë <o’neil@uni.example>", NAMED),
        ("Ada\tOkoro\tada@uni.example\nZoë\tO'Neil\to'neil@uni.example", NAMED),
        ("Email\nAda Okoro <ada@uni.example>\nZoë O'Neil <o'neil@uni.example>", NAMED),
        ("Emails:\nada@uni.example, o'neil@uni.example", BARE),
        ("Email\nada@uni.example o'neil@uni.example", BARE),
        ('"ada@uni.example" <ada@uni.example>, o\'neil@uni.example', BARE),
        ("1. Ada Okoro - ada@uni.example\n• Zoë O'Neil: o'neil@uni.example", NAMED),
        ("mailto:ada@uni.example\nmailto:o'neil@uni.example", BARE),
        ("email;name\nada@uni.example;Ada Okoro\no'neil@uni.example;Zoë O'Neil", NAMED),
        ("ada@uni.example\nAda Okoro (ada@uni.example)\no'neil@uni.example,Zoë O'Neil", NAMED),
    ],
)
def test_lists_read_as_people_paste_them(text, people):
    assert read_addresses(text) == people


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("ada@uni.example\nben.uni.example", "line 2: “ben.uni.example” has no email address"),
        ("Ben Lee\nada@uni.example", "line 1: .* has no email address"),
        ("ben.mail.example\nada@uni.example", "line 1: .* has no email address"),
        ("ben.email.example\nada@uni.example", "line 1: .* has no email address"),
        ("ada@uni.example, ben.uni.example, cy@uni.example", "line 1: “ben.uni.example” is not a complete"),
        ("Bob Smith\nCara Jones (no email)\nada@uni.example", "line 1: .* has no email address"),
        ("ada@uni.example Ada Okoro, ben@uni.example Ben Li", "unclear which name"),
        ("\nada@uni", "line 2: “ada@uni” is not a complete"),
        (" \n", "lists nobody"),
        ("a@uni.example " * (MAX_PEOPLE + 1), "more than 20,000 people"),
    ],
    ids=lambda value: value[:30],
)
def test_nobody_is_silently_left_out(text, cause):
    with pytest.raises(SheetError, match=cause):
        read_addresses(text)
