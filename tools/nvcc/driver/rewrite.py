"""Turns CUDA's own syntax into C++. include/cb_nvcc/launch.h has what it turns into."""

import re
from collections.abc import Iterator

from . import Refusal
from .declarations import GLUE, rewrite_keywords
from .options import Options
from .source import Function, Source

# The words that may stand just before a launch, and so are no part of the kernel's name.
STATEMENT_WORDS = {"return", "else", "do", "if", "while", "for", "switch"}
FUNCTION_NAMES = ("__func__", "__FUNCTION__", "__PRETTY_FUNCTION__")


def start_of_callee(source: Source, last: int) -> int:
    """Walks back over such as `ns::kernel<float>`, `table[i]` or `(*pointer)`."""
    at = last
    while True:
        if source[at] == ">":
            depth = 0
            while at > 0 and (depth := depth + {">": 1, "<": -1}.get(source[at], 0)) > 0:
                at = min(source.partners.get(at, at), at) - 1
            at -= 1
        elif source[at] in (")", "]") and at in source.partners:
            at = source.partners[at]
            before = source[at - 1]
            if before in STATEMENT_WORDS or not (before.isidentifier() or before in ("]", ">")):
                return at
            at -= 1
        elif source[at - 1] == "template":
            at -= 3
        elif source[at - 1] in (".", "->"):
            at -= 2
        elif source[at - 1] == "::":
            if source[at - 2] in STATEMENT_WORDS or not (source[at - 2].isidentifier() or source[at - 2] == ">"):
                return at - 1
            at -= 2
        else:
            return at


def end_of_config(source: Source, first: int) -> int:
    """The place of the bracket that opens a launch's arguments."""
    at = first
    while source[at] not in ("", ";", ")", "}"):
        if source[at] == "(" and source[at - 3] == source[at - 2] == source[at - 1] == ">" and at in source.partners:
            return at
        at = max(source.partners.get(at, at), at) + 1
    token = source.tokens[first - 1]
    raise Refusal(f"{token.file}:{token.line}: a launch must read kernel<<<grid, block>>>(arguments)")


def rewrite_launches(source: Source) -> None:
    for at in source.places_of("<"):
        if source[at + 1] == source[at + 2] == "<" and source[at - 1] not in ("operator", "<"):
            arguments = end_of_config(source, at + 3)
            config = source.text_between(at + 3, arguments - 4)
            source.erase(at, arguments - 1)
            callee = source.tokens[start_of_callee(source, at - 1)]
            callee.text = f"({GLUE}launch_config({config}), {callee.text}"
            source.tokens[source.partners[arguments]].text += ")"


def reference_parameters(source: Source, function: Function) -> Iterator[str]:
    """Their names, with `...` after a pack's."""
    is_default = False
    for at in source.outline(function.parameters + 1):
        if source[at] == ")":
            return
        is_default = (is_default or source[at] == "=") and source[at] != ","
        sign = at + 1 if source[at] == "(" and source[at - 1] != ")" else at  # as in `float (&row)[4]`
        if source[sign] == "&" and not is_default:
            name = sign + (2 if source[sign + 1] in ("...", "__restrict__", "__restrict") else 1)
            if source[name].isidentifier():
                yield source[name] + ("..." if source[name - 1] == "..." else "")


def launch_bound(source: Source, kernel: Function) -> str:
    """The most threads that a block may have, as an expression."""
    for at in range(kernel.start, kernel.parameters):
        if source[at] == "__launch_bounds__":
            end = next(place for place in source.outline(at + 2) if source[place] in (",", ")"))
            words = ((" " if token.gap else "") + token.word for token in source.tokens[at + 2 : end])
            return f"({''.join(words)})"
    return "1024"


def rewrite_kernel(source: Source, kernel: Function, debugs: bool) -> None:
    """Its body becomes a lambda, which copies the parameters, less those that are references."""
    captures = "".join(f", &{name}" for name in reference_parameters(source, kernel))
    names = ""
    for token in source.tokens[kernel.body : kernel.end]:
        if token.word in FUNCTION_NAMES:  # which would name the lambda
            token.text = f"__cb{token.word}"
            if token.text not in names:
                names += f"static constexpr const char* {token.text} = {token.word}; "
    # Inlined, its reads of the parameters need no checks, but gdb can't show those.
    body = f"[={captures}]() mutable {'' if debugs else '__attribute__((always_inline))'} -> void {{"
    opening = f"{GLUE}launch_body(__func__, {launch_bound(source, kernel)}, {body}"
    source.tokens[kernel.body].text = f"{{ {names}{opening}"
    source.tokens[kernel.end].text = "}); }"


def mark_kernel_addresses(source: Source) -> None:
    """`(void*) kernel` goes through `kernel_address`."""
    kernels = set()
    for keyword in source.places_of("__global__"):
        name = ""
        for at in source.outline(keyword):
            if not source[at].isidentifier() and source[at] != "::":
                break
            name = source[at]
        kernels.add(name)
    for at in source.places_of("void"):
        star = at + (2 if source[at + 1] == "const" else 1)
        opener = at - (2 if source[at - 1] == "const" else 1)
        is_cast = source[star] == "*" and (source[opener], source[star + 1]) in (("(", ")"), ("<", ">"))
        operand = star + 2
        while source[operand] in ("(", "&", "::") or source[operand + 1] == "::":
            operand += 1
        call = source[opener - (2 if source[opener] == "(" else 3)]
        is_of_kernel = source[operand] in kernels or re.fullmatch(r"cudaLaunch(Cooperative)?Kernel", call)
        first = opener if source[opener] == "(" else opener - 1
        if is_cast and is_of_kernel and source[first] in ("(", "reinterpret_cast"):
            source.erase(first, star + 1)
            source.tokens[first].text = f"(void*)({GLUE}kernel_address)"


def mark_unchecked_calls(source: Source) -> None:
    """So that the runtime knows which errors the program has dropped."""
    calls = set(re.findall(r"cudaError_t (cuda\w+)\(", "".join(token.gap for token in source.tokens)))
    for at, token in enumerate(source.tokens):
        if token.word not in calls or source[at + 1] != "(":
            continue
        follows_condition = source[at - 1] == ")" and source[source.partners.get(at - 1, 0) - 1] in STATEMENT_WORDS
        starts_statement = follows_condition or source[at - 1] in (";", "{", "}", "else")
        if starts_statement and source[source.partners.get(at + 1, at) + 1] == ";":
            token.text = f"{GLUE}unchecked_call(), {token.text}"


def rewrite_ptx(source: Source) -> None:
    for at in source.places_of("asm", "__asm", "__asm__"):
        function = source.function_at(at)
        bracket = at + (1 if source[at + 1] == "(" else 2)
        is_for_gpu = function is not None and not function.keywords.isdisjoint(("__device__", "__global__"))
        if is_for_gpu and bracket in source.partners and source[bracket + 1] != '""':
            source.erase(at, source.partners[bracket])
            source.tokens[at].text = f"{GLUE}inline_ptx()"


def take_host_bodies(device: Source, host: Source) -> None:
    """nvcc reads a file twice, and only the device's pass defines `__CUDA_ARCH__`.

    Here the device's text is the one compiled. A function of the host gets its body from the other, and a
    `__host__ __device__` one gets both.
    """

    def bodies(source: Source) -> dict[tuple[str, int, str], Function]:
        return {
            (
                source.tokens[f.body].file,
                source.tokens[f.body].line,
                source.text_between(f.parameters - 1, f.body - 1),
            ): f
            for f in source.functions
        }

    def body_of(source: Source, function: Function) -> str:
        first = source.tokens[function.body]
        rest = "".join(token.gap + token.text for token in source.tokens[function.body + 1 : function.end + 1])
        return f'\n# {first.line} "{first.file}"\n{first.text}{rest}'

    of_host = bodies(host)
    for key, function in bodies(device).items():
        is_for_device = not function.keywords.isdisjoint(("__device__", "__global__"))
        if key not in of_host or (is_for_device and "__host__" not in function.keywords):
            continue
        for_host, for_device = body_of(host, of_host[key]), body_of(device, function)
        if for_host != for_device:
            device.erase(function.body, function.end)
            for token in device.tokens[function.body + 1 : function.end + 1]:
                token.gap = ""
            both = f"{{ if ({GLUE}takes_device_path()) {for_device} else {for_host} }}"
            device.tokens[function.body].text = both if is_for_device else for_host


def rewritten(text: str, options: Options) -> Source:
    source = Source(text)
    rewrite_keywords(source, options.is_relocatable)
    mark_kernel_addresses(source)
    mark_unchecked_calls(source)
    rewrite_ptx(source)
    for function in source.functions:
        if "__global__" in function.keywords:
            rewrite_kernel(source, function, options.debugs)
    rewrite_launches(source)
    return source


def to_cpp(for_device: str, for_host: str | None, options: Options) -> str:
    """Takes the preprocessor's output. The host's is needed only if the program tests `__CUDA_ARCH__`."""
    source = rewritten(for_device, options)
    if for_host is not None:
        take_host_bodies(source, rewritten(for_host, options))

    def in_system_headers(gap: str) -> str:
        # A program may have a `cb` of its own, so the runtime's namespace has a reserved name.
        gap = re.sub(r"\bcb::", "__cb::", gap)
        return re.sub(r"\b__(host|device)__\b", "", gap) if "__device__" in gap else gap

    pieces = ((in_system_headers(t.gap) if "#" in t.gap else t.gap) + t.text for t in source.tokens)
    return "".join(pieces) + in_system_headers(source.tail)
