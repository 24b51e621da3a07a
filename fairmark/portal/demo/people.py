"""Invented people, and how each of them reviews."""

import secrets
from collections import Counter
from dataclasses import dataclass
from itertools import count
from random import Random

from django.contrib.auth.hashers import make_password
from django.utils.text import slugify

from fairmark.accounts.models import ApiToken, User
from fairmark.accounts.tokens import token_draft

_GIVEN = """
    Amara Bao Carmen Dmitri Elif Farid Greta Hiroshi Imani Jonas Kavya Leila Mateo Nadia Oskar Priya Quentin Rania
    Soren Tomás Uma Viktor Wanjiru Ximena Yusuf Zoë Aiko Bruno Chidi Dalia Emeka Freya Gaurav Hana Idris Joanna Kwame
    Lucía Minh Noor Olga Pavel Rosa Sanjay Thandi Ulrich Valeria Wiremu Yara Zainab
"""
_FAMILY = """
    Abara Bergström Castillo Dang Eriksen Fontaine Gupta Haddad Ivanova Jansen Kowalski Lindqvist Moreau Nakamura
    Okafor Petrov Quispe Rahman Santos Tanaka Usman Varga Whitlock Yilmaz Zhou Adeyemi Bianchi Chowdhury Delgado
    Farouk Gallagher Horvat Iyer Jovanovic Kimani Lemaire Mendoza Novak Oyelaran Pereira Rossi Sato Thorsen Vasquez
"""


@dataclass(frozen=True)
class Temper:
    bias: float  # in points of ten
    noise: float
    remarks: int  # how many parts of the work their feedback mentions


CAREFUL = Temper(bias=0.2, noise=0.5, remarks=3)
GENEROUS = Temper(bias=1.5, noise=0.6, remarks=2)
HARSH = Temper(bias=-1.5, noise=0.7, remarks=3)
CARELESS = Temper(bias=0.8, noise=2.2, remarks=0)
TEMPERS = (CAREFUL, GENEROUS, CAREFUL, HARSH, CAREFUL, CARELESS, GENEROUS, CAREFUL)


@dataclass(frozen=True)
class SignIn:
    name: str
    login: str
    password: str
    token: str


def unused_domain() -> str:
    domains = (f"demo{number if number > 1 else ''}.example" for number in count(1))
    return next(domain for domain in domains if not User.objects.filter(login__endswith=f"@{domain}").exists())


def invent_students(number: int, domain: str, rng: Random) -> list[tuple[str, str]]:
    """Names and addresses. Names repeat only when they have run out."""
    names = [f"{given} {family}" for given in _GIVEN.split() for family in _FAMILY.split()]
    rng.shuffle(names)
    people, seen = [], Counter[str]()
    for index in range(number):
        name = names[index % len(names)]
        seen[name] += 1
        people.append((name, f"{slugify(name).replace('-', '.')}{seen[name] if seen[name] > 1 else ''}@{domain}"))
    return people


def accounts_create(people: list[tuple[str, str]]) -> tuple[list[User], list[SignIn]]:
    """They share one random password, since hashing thousands would take minutes."""
    password = "-".join(secrets.token_hex(2) for _ in range(4))
    hashed = make_password(password)
    users = User.objects.bulk_create(
        User(name=name, login=login, password=hashed, is_demo=True, is_invented=True) for name, login in people
    )
    tokens = [token_draft(user=user, name="Demo") for user in users]
    ApiToken.objects.bulk_create(token for token, _ in tokens)
    return users, [SignIn(token.user.name, token.user.login, password, secret) for token, secret in tokens]
