"""The one rule for the value of an answer: all of it is one number, one choice or a text."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache
from string import ascii_uppercase
from typing import NamedTuple

from aia.kit.fences import code_blocks
from aia.kit.numbers import Number, changes_a_number, in_plain_signs, read_number

_LABEL = r"(?im)(?:^[ \t>#\d.)-]{0,12}|[.!?] )([*_`]{0,3})(?:final )?answer([*_`]{0,3})[:：]"
_LEAD_IN = r"(?i)^(?:the )?(?:(?:correct|final|right|best) )?(?:answer|option|choice) is:? "
_WRAPPERS = ("**", "__", "*", "_", "`", '"', "'", "$$", "$", "“ ”", "‘ ’", r"\( \)", r"\[ \]", r"\boxed{ }")
_WRAPPED_START = r"^(?:\$?\\boxed\{([^{}]*)\}\$?|\*\*([^*]+)\*\*|\$([^$]+)\$|\\\((.+?)\\\))(?=[.:]? )"
_MOST_WRAPPERS = 8
_LETTER = r"(?i)(?:(?:option|choice) )?\(?([a-z])(?:\)|[.:](?= )|(?= [-(])|$)[*_]* ?(?:- )?(.*)"
_NO_VALUE = r"""(?x)
    \b(?: above | below | see | refer | attached | previous | preceding | following | follows | earlier
        | shown | described | provided | given | listed | explained | stated | written | outlined | here
        | requested | siehe | oben | voir | dessus | arriba | acima | sopra | выше )\b
  | 如上 | 见上 | 上述 | 上記 | [↑☝👆]
  | \b(?:the|this|that|my|full)\ (?:\w+\ )?
    (?: answer | reply | response | explanation | text | code | list | table | steps | solution | summary )$
  | \b(?: (?:can|do|could)\ ?not | (?:can|don|couldn)['’]t | unable\ to )\ (?:be\ )?
    (?: know | say | tell | answer | determine | help | assist )
  | \b(?: not\ sure | (?:not\ enough|insufficient)\ (?:information|data|context) )
  | ^\W*(?: n/a | none | null | unknown | unsure | no\ answer | pass | done | answer | $ )\W*$
"""
_TRUTHS = {"yes": "true", "no": "false"}  # BoolQ asks for a yes or a no, and its targets are true and false
_SAME_SIGNS = str.maketrans({"π": r"\pi", "’": "'", "‘": "'", "“": '"', "”": '"'})
_PLAIN_WORD = r"(?:(?<![^\s(\"'“‘])|(?<=[^\W_][-'’,;]))[^\W\d_]+(?!\w)"
_JOINS_NUMBERS = r"[-+*/^x]|minus|negative|plus|times|over|or|to|and|of|root|\\\w+"


class AnswerValue(NamedTuple):
    """What an answer says, apart from how it is written. `--eval` and `cascade` compare these."""

    text: str
    """Without its case, spacing, emphasis, quotes and full stop."""
    number: Number | None = None
    """Its `amount` and `unit`, if all of it is one number with at most a unit."""
    letter: str | None = None
    """The choice's letter, if the answer is only a letter, an option's own text, or both."""

    @classmethod
    def of(cls, answer: str, question: str = "") -> AnswerValue:
        """The value of a short answer. The question tells what its lettered options are, if it has any."""
        return _value(answer, question)

    @classmethod
    def closing(cls, reply: str, question: str = "") -> AnswerValue | None:
        """The value of an `Answer:` line that ends the reply and stands for all of it, if there is one.

        No target vouches for it, so its text keeps any case that may matter, as in `git branch -D`.
        """
        line = (answer_line(reply) or "").strip()
        if not line or "\n" in line:
            return None
        value = _value(line, question)
        if any(_value(each, question) != value for each in _earlier_answers(reply)):
            return None
        if value.number:
            return value
        bare = _bare(line)
        if bare == "X" or re.search(_NO_VALUE, value.text):  # the model is shown X in the answer's place
            return None
        if not value.letter and (_has_other_code(reply, bare) or _names_what_was_asked(value.text, question)):
            return None
        code = re.fullmatch(r"`([^`]+)`\.?", line)  # in which `__init__` is no emphasis
        return value._replace(
            text=_unspaced(re.sub(_PLAIN_WORD, _folded_if_prose, code[1] if code else bare))
        )

    @classmethod
    def last_in(cls, reply: str) -> AnswerValue:
        """The last number in some prose, with all that belongs to it, so that 5 million is never 5."""
        line = next((line for line in reversed(reply.splitlines()) if any(map(str.isnumeric, line))), "")
        words = in_plain_signs(line).replace("=", " = ").split()
        if not (numeric := [at for at, word in enumerate(words) if _has_digit(word)]):
            return cls("")
        start = end = numeric[-1]
        while start and _leads_into_a_number(words, start - 1):
            start -= 1
        if _bare(words[end]) == words[end].lstrip("*$") and not words[end].endswith((",", ";", ":")):
            end += _words_that_belong(words[end + 1 : end + 4])
        found = " ".join(words[start : end + 1]).strip("*").rstrip(",;:").removesuffix(r"\)")
        return cls.of(found)

    def same_as(self, other: AnswerValue) -> bool | None:
        """Whether it has the other's value. `None` if it cannot be read as a value of that kind."""
        if self.letter and other.letter:
            return self.letter == other.letter
        if self.number and other.number:
            return _same_number(self.number, other.number)
        if not self.text or other.number or other.letter:
            return None
        own, others = (_TRUTHS.get(text, text) for text in (self.text, other.text))
        if others in _TRUTHS.values() and own not in _TRUTHS.values():  # as in `No, it is not`
            return None
        return own == others and not self.number


def _same_number(one: Number, other: Number) -> bool | None:
    bare, marked = sorted([one, other], key=lambda number: number.unit)
    if bare.unit and bare.unit != marked.unit:
        return None
    if marked.unit == "percent" and not bare.unit and 0 < abs(bare.amount) < 1:
        # 0.5 is 50%. It may mean 0.5% too, as 20 often means 20%.
        return None if marked.amount == bare.amount else marked.amount == bare.amount * 100
    return one.amount == other.amount


@lru_cache(256)  # the arms of an evaluation mostly give the same few answers
def _value(answer: str, question: str) -> AnswerValue:
    bare = _bare(answer)
    return AnswerValue(_comparable(bare), read_number(bare), _letter(bare, _options(question)))


@lru_cache(4)
def answer_line(reply: str) -> str | None:
    """All that follows the reply's last `Answer:`, which may be more than a line."""
    labels = list(re.finditer(_LABEL, reply))
    if not labels:
        return None
    emphasis, closed = labels[-1].groups()
    rest = reply[labels[-1].end() :]
    if emphasis and not closed:  # as in **Answer:** 5, or **Answer: 5**
        rest = rest.replace(emphasis, "", 1)
    return rest if rest.strip() else ""


def final_answer(reply: str) -> str | None:
    r"""The reply's last `Answer:` line, or else its last `\boxed{}`. `None` if it has neither."""
    rest = answer_line(reply)
    if rest is None:
        return _last_box(reply)
    line, _, below = rest.partition("\n")
    return line.strip() or re.split(r"\n\s*\n", below.strip(), maxsplit=1)[0]


def _earlier_answers(reply: str) -> list[str]:
    """What its other `Answer:` lines say, as where a question has several parts."""
    if reply.lower().count("answer") < 2:
        return []
    lines = (line for line in reply.splitlines() if re.match(_LABEL, line))
    return [answer for line in lines if (answer := final_answer(line))][:-1]


def _has_other_code(reply: str, bare: str) -> bool:
    """Then the code may be the real answer, and the line only its name."""
    blocks = [block.code for block in code_blocks(reply)]
    return bool(blocks) and bare not in map(_bare, blocks)


def _names_what_was_asked(text: str, question: str) -> bool:
    """As `the limerick` does after `write a short limerick`."""
    named = re.fullmatch(r"(?:the|this|my) (?:\w+ )?(\w+)", text)
    return bool(named and re.search(rf"(?i)\ban? (?:[\w-]+ ){{0,3}}{named[1]}\b", question))


def _folded_if_prose(found: re.Match[str]) -> str:
    """`Paris` and `POSITIVE` lose their case, while `CO` and `toString` keep it."""
    word = found[0]
    return word.casefold() if word.istitle() or word.islower() or (word.isupper() and len(word) > 2) else word


def _last_box(reply: str) -> str | None:
    """With any box that it is listed with, and a word such as `million`, so that no part passes for all."""
    end = start = reply.rfind("\\boxed{")
    if start < 0:
        return None
    depth = 0
    for brace in re.compile(r"(?<!\\)[{}]").finditer(reply, start):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            end = brace.end()
            break
    first = reply.find("\\boxed{", reply.rfind("\n", 0, start) + 1)
    following = reply[end:].partition("\n")[0].lstrip("$\\)] ").split()[:3]
    return " ".join([reply[first:end], *following[: _words_that_belong(following)]])


def _has_digit(word: str) -> bool:
    return any(map(str.isdigit, word))


def _leads_into_a_number(words: list[str], at: int) -> bool:
    word = words[at]
    if word in ("or", "to", "and", "of"):
        return at > 0 and (_has_digit(words[at - 1]) or words[at - 1] == "root")
    return word[-1].isdigit() or word[-1] in "+/^" or re.fullmatch(_JOINS_NUMBERS, word) is not None


def _words_that_belong(following: list[str]) -> int:
    """How many of the words after a number are part of its value."""
    words = [word.strip(".,;:!?*$") for word in following]
    if words[:2] == ["and", "a"] and changes_a_number(words[-1]):
        return 3
    if not words or words[0] in ("a", "I", "and", "more", "less", "fewer"):  # prose goes on
        return 0
    return int(changes_a_number(words[0]) or re.fullmatch(r"[+/^]|\\[a-z].*", words[0]) is not None)


def _bare(answer: str) -> str:
    """The answer without what is only wrapped around it."""
    apart = re.sub(r"(?<=\d)[ \t\r]*\n\s*(?=\d)", "; ", answer)  # 1 above 200 is not 1 200
    text = " ".join(unicodedata.normalize("NFC", apart).split())
    for _ in range(_MOST_WRAPPERS):
        inner = _unwrapped(re.sub(_LEAD_IN, "", text))
        if inner == text or not inner:
            break
        text = inner
    return in_plain_signs(re.sub(_WRAPPED_START, r"\1\2\3\4", text))


def _unwrapped(text: str) -> str:
    if text.endswith(".") and not text.endswith(".."):
        return text[:-1].rstrip()
    for wrapper in _WRAPPERS:
        opening, _, closing = wrapper.partition(" ")
        closing = closing or opening
        inner = text[len(opening) : -len(closing)]
        if text.startswith(opening) and text.endswith(closing) and opening not in inner.replace("\\$", ""):
            return inner.strip()
    return text


def _comparable(bare: str) -> str:
    return _unspaced(bare).casefold()


def _unspaced(bare: str) -> str:
    """A space counts only between two words or numbers."""
    text = re.sub(r"(?:\\?sqrt|√) ?(?:\{(\d+)\}|\((\d+)\)|(?<=√)(\d+)|(\d)(?!\d))", r"√(\1\2\3\4)", bare)
    return re.sub(r"(?<!\w) | (?!\w)", "", text.translate(_SAME_SIGNS))


def _options(question: str) -> dict[str, str]:
    """The texts under A, B and so on: each on a line of its own, or else as `(A) this (B) that`."""
    in_a_line = r"(?:\(|(?<!\S))([A-Z])\) +(.+?)(?=,? \(?[A-Z]\) |\n|$)"
    for pattern in (r"(?m)^[ \t]*\(?([A-Z])[.):] +(.+)", in_a_line):
        found = dict(re.findall(pattern, question))
        if "A" in found and "B" in found:
            return {
                letter: _comparable(_bare(found[letter])) for letter in ascii_uppercase if letter in found
            }
    return {}


def _letter(bare: str, options: dict[str, str]) -> str | None:
    if found := re.fullmatch(_LETTER, bare):
        letter, rest = found[1].upper(), _comparable(_bare(found[2]))
        own_text = options.get(letter)
        if (not rest and (own_text or not options)) or (own_text and rest in (own_text, f"({own_text})")):
            return letter
    matching = [letter for letter, text in options.items() if text == _comparable(bare)]
    return matching[0] if len(matching) == 1 else None
