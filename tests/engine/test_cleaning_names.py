"""The people here are invented."""

import pytest

from fairmark.cleaning.names import Names, Person


@pytest.mark.parametrize(
    ("name", "text", "found"),
    [
        ("Zoë Müller", "by ZOE MULLER", "Zoë Müller"),
        ("Zoë Müller", "Mueller, Zoe", "Zoë Müller"),
        ("Zoe Muller", "Zoe\u0308 Mu\u0308ller", "Zoe Muller"),
        ("Okoro, Sam", "Sam T. Okoro", "Okoro, Sam"),
        ("Łukasz Bąk", "lukasz_bak", "Łukasz Bąk"),
        ("Ana de la Cruz", "Ana de la Cruz", "Ana de la Cruz"),
        ("Pat O'Brien", "O’Brien's proof", "O'Brien"),
        ("Sam Okoro", "@author sokoro", "Okoro"),
        ("Will Brown", "Will\nBrown", "Will Brown"),
        ("Li Wu", r"C:\Users\li\lab.py", "Li Wu"),
        ("王小明", "作者王小明同学", "王小明"),
        ("Wei Li (李伟)", "作者：李伟", "Wei Li (李伟)"),
        ("Wei Li (李伟)", "by Li Wei", "Wei Li (李伟)"),
        ("山田 太郎 Taro Yamada", "山田太郎です", "山田 太郎 Taro Yamada"),
        ("김민준", "김 민준의 과제", "김민준"),
        ("Иван Петров", "ПЕТРОВ ИВАН", "Иван Петров"),
    ],
)
def test_name_is_found_however_it_is_written(name, text, found):
    assert Names([Person(name)]).found_in(text) == [found]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Will Brown", "The brown solution will settle."),
        ("Mark Long", "A long proof earns no higher mark."),
        ("Li An", "An alias for the lithium (Li) cell"),
        ("Anna Cruz", "Savannah and Hanna went to Veracruz"),
        ("Ana de la Cruz", "la casa de papel"),
        ("", "Anything"),
    ],
)
def test_ordinary_words_are_no_alarm(name, text):
    assert Names([Person(name)]).found_in(text) == []


def test_ids_are_found_only_whole():
    names = Names([Person("", ["0041277", "ab123@uni.example", "student@uni.example", "17", ""])])
    assert names.found_in("s0041277, AB123") == ["0041277", "ab123@uni.example"]
    assert names.found_in("Write to Student@uni.example.") == ["student@uni.example"]
    assert names.found_in("0.0041277 100412770 cab1234, a student of 17") == []
