"""Conversion between the scripts."""

import pytest
from samples import PUNCTUATED, messy_texts

from guji_pipelines.conversion import convert

PAIRS = [
    ("咸通三年范氏征南", "咸通三年范氏征南"),
    ("余幼好此奇服兮", "余幼好此奇服兮"),
    ("子干奔晋", "子干奔晉"),
    ("卢植字子干", "盧植字子幹"),
    ("乾为天", "乾為天"),
    ("君子终日乾乾", "君子終日乾乾"),
    ("其后皇后崩", "其後皇后崩"),
    ("征为博士，其余皆散", "徵為博士，其餘皆散"),
    ("五谷不登，民入山谷", "五穀不登，民入山谷"),
    ("土地干燥", "土地乾燥"),
]


@pytest.mark.parametrize(("simplified", "traditional"), PAIRS)
def test_classical_senses(simplified, traditional):
    assert convert(simplified, "traditional") == traditional
    assert convert(traditional, "simplified") == simplified


@pytest.mark.parametrize("text", [*PUNCTUATED, "公會齊侯于艾，余却之\n于是后至", "爲衆所推"])
def test_traditional_text_stays(text):
    assert convert(text, "traditional") == text


def test_simplified_text_stays():
    text = "魏徵进谏，樊於期奔燕\n於戏\n乾肉"
    assert convert(text, "simplified") == text


def test_a_line_in_both_scripts():
    assert convert("陈登為廣陵太守", "traditional") == "陳登為廣陵太守"
    assert convert("陳登为广陵太守", "simplified") == "陈登为广陵太守"


def test_mixed_has_each_line_in_each_script():
    assert convert("漢書\r\n\r\n史记", "mixed") == "漢書\r\n汉书\r\n\r\n史記\n史记"


@pytest.mark.parametrize("to", ["traditional", "simplified"])
def test_only_chinese_characters_change(to):
    for text in ["\ud800", *messy_texts(500)]:
        changed = [a + b for a, b in zip(text, convert(text, to), strict=True) if a != b]
        assert all(pair.isalpha() and min(pair) >= "\u3400" for pair in changed)


def test_long_text_is_converted_as_its_lines_are():
    line = "其后皇后崩，征为博士\n"
    assert convert(line * 20_000, "traditional") == convert(line, "traditional") * 20_000


def test_an_unknown_script_is_refused():
    with pytest.raises(ValueError, match="'latin' is not a valid Script"):
        convert("天", "latin")


def test_the_command_judges_each_file_alone(guji, tmp_path):
    (tmp_path / "a").write_bytes("漢書\r\n".encode("utf-16"))
    (tmp_path / "b").write_bytes("三年之后".encode())
    assert guji("convert", "a", "b", "--to", "traditional").stdout.decode() == "漢書\r\n三年之後"
