"""A preprocessed file, as tokens that can be changed, and just enough of its grammar to find functions.

Only the program's own text is read. System headers, spaces and line markers stay as they are in the gaps between
tokens, so every token keeps its file and line.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

TOKEN = re.compile(
    r"""(?P<marker>^\#\ (?P<line>\d+)\ "(?P<file>(?:\\.|[^"\\])*)"(?P<flags>.*)\n)
      | (?P<gap>^\#.*|\n|[^\S\n]+)
      | (?:u8|[uUL])?R"(?P<fence>[^(\s]*)\((?s:.*?)\)(?P=fence)"
      | (?:u8|[uUL])?(?:"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')
      | \.?\d(?:[eEpP][-+]|'?\w|\.)*
      | \w+ | :: | -> | \.\.\. | [=!<>]= | .""",
    re.MULTILINE | re.VERBOSE,
)
# The flag 3 marks a system header.
OWN_TEXT = re.compile(r'^# \d+ "(?:\\.|[^"\\])*"(?: [12])?$', re.MULTILINE)
CLOSERS = {"(": ")", "[": "]", "{": "}"}
# What stands in the brackets after one of these is no list of parameters.
ATTRIBUTES = {
    "__attribute__",
    "__launch_bounds__",
    "alignas",
    "decltype",
    "__typeof__",
    "noexcept",
    "asm",
    "__asm__",
    "requires",
}


@dataclass
class Token:
    word: str  # as it was read
    text: str  # as it will be written
    gap: str  # before it
    file: str
    line: int


@dataclass
class Function:
    """The places of its parts among the tokens."""

    start: int
    parameters: int  # the opening bracket
    body: int  # the opening brace
    end: int  # the closing brace
    keywords: set[str]  # all the words before its body


class Source:
    def __init__(self, text: str) -> None:
        self.tokens: list[Token] = []
        self.tail = self._read(text)
        self.partners = self._pair_brackets()
        self.functions = list(self._find_functions())

    def __getitem__(self, place: int) -> str:
        return self.tokens[place].word if 0 <= place < len(self.tokens) else ""

    def places_of(self, *words: str) -> list[int]:
        return [place for place, token in enumerate(self.tokens) if token.word in words]

    def function_at(self, place: int) -> Function | None:
        return next((f for f in self.functions if f.body < place < f.end), None)

    def text_between(self, first: int, last: int) -> str:
        """On one line, and with both ends."""
        return "".join((" " if token.gap else "") + token.text for token in self.tokens[first : last + 1])

    def erase(self, first: int, last: int) -> None:
        for token in self.tokens[first : last + 1]:
            token.text = ""

    def after_angles(self, place: int) -> int:
        """The place after the `>` that closes the `<` at `place`. If that is a comparison, the next place."""
        depth, at = 0, place
        while self[at] not in ("", ";", "{", *CLOSERS.values()):
            depth += {"<": 1, ">": -1}.get(self[at], 0)
            at = self.partners.get(at, at) + 1
            if depth == 0:
                return at
        return place + 1

    def outline(self, place: int) -> Iterator[int]:
        """The places from there on, less attributes, templates' arguments, and all that is within brackets."""
        while place < len(self.tokens):
            if self[place] in ATTRIBUTES and self[place + 1] == "(":
                place = self.partners.get(place + 1, place) + 1
            elif self[place] == "[" and self[place + 1] == "[":
                place = self.partners.get(place, place) + 1
            elif self[place] == "<" and self[place - 1].isidentifier() and self[place - 1] != "operator":
                place = self.after_angles(place)
            else:
                yield place
                place = max(self.partners.get(place, place), place) + 1

    def _read(self, text: str) -> str:
        file, line, gap_start, position = "", 0, 0, 0
        while found := TOKEN.match(text, position):
            position = found.end()
            if found["marker"]:
                file, line = found["file"], int(found["line"])
                if "3" in found["flags"]:
                    own = OWN_TEXT.search(text, position)
                    position = own.start() if own else len(text)
                continue
            if not found["gap"]:
                self.tokens.append(Token(found[0], found[0], text[gap_start : found.start()], file, line))
                gap_start = position
            line += found[0].count("\n")
        return text[gap_start:]

    def _pair_brackets(self) -> dict[int, int]:
        """One with no partner is left for the compiler to report."""
        partners: dict[int, int] = {}
        opened: list[int] = []
        for place, token in enumerate(self.tokens):
            if token.word in CLOSERS:
                opened.append(place)
            elif opened and token.word == CLOSERS[self[opened[-1]]]:
                partners[place] = opened.pop()
                partners[partners[place]] = place
        return partners

    def _find_functions(self) -> Iterator[Function]:
        """Those with a body, less any within another. The braces of a namespace or a class are stepped into."""
        start = 0
        while start < len(self.tokens):
            parameters, is_initialized, has_member_list = None, False, False
            at = len(self.tokens)
            for at in self.outline(start):
                word = self[at]
                if word == "__global__":  # all before it was a template's head, which comparisons may have blurred
                    parameters, is_initialized, has_member_list = None, False, False
                is_operator = "operator" in (self[at - 1], self[at - 2], self[at - 3])
                if word == "(" and parameters is None and not is_initialized:
                    parameters = at
                is_initialized |= word == "=" and not is_operator
                has_member_list |= word == ":" and parameters is not None
                is_member_value = has_member_list and self[at - 1] not in (")", "}", "...")
                if word in (";", "}") or (word == "{" and not is_member_value):
                    break
            if self[at] == "{" and at in self.partners and parameters is not None and not is_initialized:
                yield Function(start, parameters, at, self.partners[at], {self[p] for p in range(start, at)})
                at = self.partners[at]
            start = at + 1
