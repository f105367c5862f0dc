"""What `-m`, `/model`, `AIA_MODEL` and `models:` take."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aia import AiaError
from aia.settings.core import KERNEL_SETTINGS

parse = next(setting for setting in KERNEL_SETTINGS if setting.key == "models").convert

names = st.from_regex(r"[a-z0-9][\w.:@-]{0,8}(/[\w.:~ -]{0,8}\w){0,2}", fullmatch=True)
roles = st.just("") | st.from_regex(r"\w[\w/-]{0,8}", fullmatch=True)
gaps = st.sampled_from(["", " ", "  ", "\t", "\xa0", "\r\n"])
noise = st.text("ab/=, :[]{}'\"&*!#-\t\n\x1b\0\xa0\udcff", max_size=12)
trees = st.recursive(
    noise | st.none() | st.booleans() | st.integers(),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["name", "role", "x"]), inner)
    ),
    max_leaves=4,
)


@given(st.lists(st.tuples(names, roles), min_size=1, max_size=4), gaps, st.sampled_from(["", ","]))
def test_every_way_to_write_a_list_gives_the_same_models(pairs, gap, end):
    expected = [{"name": name, **({"role": role} if role else {})} for name, role in pairs]
    words = [f"{name}{gap}={gap}{role}" if role else name for name, role in pairs]
    typed = gap + f"{gap},{gap}".join(words) + end + gap
    for written in (typed, words, expected, json.dumps(expected, ensure_ascii=False)):
        assert parse(written) == expected


@settings(max_examples=400)
@given(noise | noise.map("[{}]".format) | trees)
def test_anything_gives_a_reason_or_names_that_parse_to_themselves(raw):
    try:
        models = parse(raw)
    except (ValueError, AiaError):
        return
    assert parse(models) == models
    for model in models:
        assert model["name"].isprintable() and model["name"] == model["name"].strip() != ""


@pytest.mark.parametrize(
    "raw", ["gpt-4o haiku", "a=", "=b", "[[a, b]]", ["a, b"], ["name:\xa0a"], "a\x1b[2J"]
)
def test_a_slip_is_refused(raw):
    with pytest.raises(ValueError, match="with commas between"):
        parse(raw)


def test_an_empty_list_never_swaps_your_model_for_a_hosted_one(chat, monkeypatch):
    monkeypatch.setenv("AIA_MODEL", "ollama/private")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-0123456789")
    chat.start(None, models="")
    assert "The list of models is empty" in chat.type("hello") and not chat.requests
    chat.start(None)
    chat.type("/config models none", "hello")
    assert [request.model.name for request in chat.requests] == ["ollama/private"]
