"""Rewrites CUDA's keywords, and the variables that they declare."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from .source import Source

GLUE = "::__cb::detail::"
SPACES = {"__managed__": "managed", "__constant__": "constant", "__device__": "device"}  # the first found counts
HAS_OWN_LINKAGE = ("static", "inline", "template", "typedef")
CLASS_KEYS = {"struct", "class", "union", "enum"}
# The tag is the one by which the emulator finds them. The alignment leaves a gap after each, for a check to find.
SHARED = 'static __attribute__((abi_tag("cb_shared"), used, aligned(65536)))'


@dataclass
class Variables:
    """A declaration of some, by places among the tokens."""

    start: int
    end: int  # its semicolon
    names: list[int]
    words: set[str]


def declared_names(source: Source, places: list[int]) -> Iterator[int]:
    is_initializer = False
    for at, following in pairwise(places):
        is_initializer = (is_initializer or source[at] == "=") and source[at] != ","
        if is_initializer:
            continue
        if source[at] == "(" and source[at + 1] == "*":  # a pointer to a function, or to an array
            yield next(p for p in range(at, following) if source[p].isidentifier() and source[p] != "const")
        elif source[at].isidentifier() and CLASS_KEYS.isdisjoint((source[at - 1], source[at])):
            is_constructed = source[following] == "(" and source[following + 1] != "*"
            if is_constructed or source[following] in ("[", ",", ";", "=", "{"):
                yield at


def variables_at(source: Source, keyword: int) -> Variables | None:
    """None if the keyword is a function's, or a lambda's."""
    if source[keyword - 1] == "]" and source[keyword - 2] != "]":
        return None
    places, is_initializer = [], False
    for at in source.outline(keyword):
        places.append(at)
        is_initializer |= source[at] == "="
        starts_parameters = source[at] == "(" and source[at - 1] != ")" and source[at + 1] != "*"
        is_function = source[at] == "operator" or (starts_parameters and not source[at + 1][:1].isdigit())
        if (is_function and not is_initializer) or source[at] in (")", "}"):
            return None
        if source[at] == ";":
            break
    start = keyword
    while source[start - 1] not in ("", ";", "{", "}", ":"):
        start -= 1
    names = list(declared_names(source, places))
    return Variables(start, places[-1], names, {source[at] for at in range(start, names[0])}) if names else None


def erase_words(source: Source, variables: Variables, *words: str) -> None:
    for at in range(variables.start, variables.names[0]):
        if source[at] in words:
            source.erase(at, at)


def rewrite_dynamic_shared(source: Source, variables: Variables, keyword: int) -> None:
    """Outside a function, an array is renamed for the linker. g++ ignores that in a template, so within a function
    it becomes a reference."""
    is_local = source.function_at(keyword) is not None
    if is_local:
        erase_words(source, variables, "extern")
        source.tokens[keyword].text = "static"
    for at in variables.names:
        name, last = source[at], at
        while source[last + 1] == "[":
            last = source.partners[last + 1]
        if is_local:
            source.tokens[at].text = f"(&{name})"
            while source[last + 1] == "__attribute__":
                last = source.partners[last + 2]
            source.tokens[last].text += f" = (decltype({name})){GLUE}dynamic_shared_bytes"
        else:
            source.tokens[last].text += ' asm("__cb_dynamic_shared")'


def register(source: Source, variables: Variables) -> None:
    """A template's, or a function's, has no one address that could be given before `main`."""
    is_only_declared = "extern" in variables.words and source[variables.start + 1] != '"C"'
    if is_only_declared or "template" in variables.words or source.function_at(variables.end):
        return
    space = next(name for keyword, name in SPACES.items() if keyword in variables.words)
    for at in variables.names:
        first = at
        while source[first - 1] == "::":
            first -= 2
        name = source.text_between(first, at)
        source.tokens[variables.end].text += (
            f" static const {GLUE}device_variable __cb_variable_{at}"
            f'(&{name}, sizeof({name}), "{source[at]}", {GLUE}variable_space::{space});'
        )


def rewrite_keywords(source: Source, is_relocatable: bool) -> None:
    for at in source.places_of("__host__", "__shared__", *SPACES):
        source.erase(at, at)
    done: set[int] = set()
    extern_names: set[str] = set()
    for keyword in source.places_of("__shared__", *SPACES):
        variables = variables_at(source, keyword)
        if variables is None or variables.end in done:
            continue
        done.add(variables.end)
        if {"__shared__", "extern"} <= variables.words:
            rewrite_dynamic_shared(source, variables, keyword)
        elif "__shared__" in variables.words:
            erase_words(source, variables, "static")
            source.tokens[keyword].text = SHARED
        else:
            register(source, variables)
            names = {source[at] for at in variables.names}
            extern_names |= names if "extern" in variables.words else set()
            # Without -rdc, two files may each have a variable of one name.
            if not is_relocatable and names.isdisjoint(extern_names) and variables.words.isdisjoint(HAS_OWN_LINKAGE):
                source.tokens[keyword].text = "static"

    for at in source.places_of("__global__"):
        source.tokens[at].text = "__attribute__((noipa))"  # so that a launch knows which kernel it is in
    for at in source.places_of("__launch_bounds__"):
        source.erase(at, source.partners.get(at + 1, at))
    for at in source.places_of("__noinline__"):
        if source[at - 1] not in ("(", ","):  # as within an attribute
            source.erase(at, at)
