"""Reads nvcc's command line."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from . import Refusal

# nvcc's long names, and the short ones that they stand for.
SHORT_NAMES = {
    "--output-file": "-o",
    "--compile": "-c",
    "--device-c": "-dc",
    "--relocatable-device-code": "-rdc",
    "--output-directory": "-odir",
    "--device-w": "-c",
    "-dw": "-c",
    "--device-link": "-dlink",
    "--lib": "-lib",
    "--run": "-run",
    "--preprocess": "-E",
    "--include-path": "-I",
    "--system-include": "-I",
    "-isystem": "-I",
    "--define-macro": "-D",
    "--undefine-macro": "-U",
    "--pre-include": "-include",
    "--library": "-l",
    "--library-path": "-L",
    "--std": "-std",
    "--x": "-x",
    "--gpu-architecture": "-arch",
    "--generate-code": "-gencode",
    "--compiler-bindir": "-ccbin",
    "--compiler-options": "-Xcompiler",
    "--linker-options": "-Xlinker",
    "--debug": "-g",
    "--device-debug": "-G",
    "--disable-warnings": "-w",
    "--verbose": "-v",
    "-V": "--version",
    "-h": "--help",
}
WITH_VALUE = {
    *("-o", "-I", "-D", "-U", "-include", "-l", "-L", "-std", "-x", "-arch", "-gencode", "-ccbin"),
    *("-Xcompiler", "-Xlinker", "-MF", "-MT", "-rdc", "-odir"),
}
# These steer a GPU's compiler, or choose among its libraries.
IGNORED_WITH_VALUE = re.compile(
    r"-code|--gpu-code|-Xptxas|--ptxas-options|-Xnvlink|--nvlink-options|-Xcudafe|-Xfatbin"
    r"|--?maxrregcount|--?cudart|--?default-stream|--?fmad|--?ftz"
    r"|--?prec-(div|sqrt)|--?diag-(suppress|warn|error)|--optimize|--machine|--threads|-t"
    r"|--?keep-dir|--Werror|--?dopt|--?split-compile"
)
IGNORED = re.compile(
    r"-O\w*|-m64|-s|-lineinfo|--generate-line-info|--?use_fast_math|--?(expt-)?extended-lambda"
    r"|--?expt-relaxed-constexpr|--?res(ource)?-usage|--?keep|--?forward-unknown-\S+|--?dlto|--?link"
    r"|--?Wno-deprecated-gpu-targets|--?allow-unsupported-compiler|--?restrict|--?src-in-ptx"
    r"|--?extra-device-vectorization|-Werror(=.*)?|-flto.*|-ffast-math|-fsanitize=.*|-pg"
)
UNSUPPORTED = {
    r"--?(ptx|cubin|fatbin|optix-ir|cuda)": "output for a GPU",
    r"--?shared": "shared libraries",
}
# The emulator stands in for the first of these. A program that uses another can't have compiled.
CUDA_LIBRARIES = re.compile(r"cuda|cudart|cudadevrt|culibos|cublas(Lt)?|nvToolsExt|cu(rand|fft|sparse|solver|dnn)")


@dataclass
class Options:
    inputs: list[Path] = field(default_factory=list)
    output: Path | None = None
    output_folder: Path = Path()
    mode: str = "link"  # or the flag that stops before that, such as "-c"
    all_are_cuda: bool = False
    compiler: str = "g++"
    standard: int = 17
    architecture: int = 75
    is_relocatable: bool = False
    traces: bool = False
    debugs: bool = False
    is_verbose: bool = False
    runs: bool = False
    preprocessor_flags: list[str] = field(default_factory=list)
    dependency_flags: list[str] = field(default_factory=list)
    compiler_flags: list[str] = field(default_factory=list)
    linker_flags: list[str] = field(default_factory=list)


def flags_in(words: list[str]) -> Iterator[tuple[str, str]]:
    """Each flag under its short name, with its value. An input has no name."""
    rest = iter(words)
    for word in rest:
        given, equals, value = word.partition("=")
        name = SHORT_NAMES.get(given, given)
        is_ignored = IGNORED_WITH_VALUE.fullmatch(name)
        if not word.startswith("-"):
            yield "", word
        elif name in WITH_VALUE or is_ignored:
            value = value if equals else next(rest, "")
            if not value:
                raise Refusal(f"{word} needs a value")
            if not is_ignored:
                yield name, value
        elif word == "-Werror" and (following := next(rest, None)) is not None:
            if not re.fullmatch(r"[a-z]+(-[a-z]+)*(,[-a-z]+)*", following):  # nvcc's has a value, and g++'s has none
                yield from flags_in([following, *rest])
        elif not IGNORED.fullmatch(word):
            is_joined = word[:2] in ("-I", "-D", "-U", "-l", "-L", "-o") and word not in SHORT_NAMES
            yield (word[:2], word[2:]) if is_joined and word != "-lib" else (SHORT_NAMES.get(word, word), "")


def take_value(options: Options, name: str, value: str) -> None:
    if name == "-o":
        options.output = Path(value)
    elif name == "-odir":
        options.output_folder = Path(value)
    elif name == "-rdc":
        options.is_relocatable = value == "true"
    elif name == "-I":
        # A toolkit's own headers are the ones that cb-nvcc replaces.
        for folder in value.split(","):
            if not any((Path(folder) / known).exists() for known in ("cuda_runtime_api.h", "../cuda_runtime_api.h")):
                options.preprocessor_flags += [name, folder]
    elif name in ("-D", "-U", "-include"):
        options.preprocessor_flags += [name, value]
    elif name in ("-MF", "-MT"):
        options.dependency_flags += [name, value]
    elif name == "-l":
        wanted = (lib for lib in value.split(",") if not CUDA_LIBRARIES.fullmatch(lib.removesuffix("_static")))
        options.linker_flags += [f"-l{library}" for library in wanted]
    elif name == "-L":
        options.linker_flags += [f"-L{folder}" for folder in value.split(",")]
    elif name == "-Xlinker":
        options.linker_flags.append("-Wl," + ",".join(value.split()))
    elif name == "-Xcompiler":
        for flag, its_value in flags_in(shlex.split(value.replace(",-", " -").replace("-Wl ", "-Wl,"))):
            take_flag(options, flag, its_value, is_for_compiler=True)
    elif name == "-std":
        # The emulator's headers need C++17.
        options.standard = {"20": 20, "2a": 20, "23": 23}.get(value[-2:], 17)
    elif name == "-x":
        options.all_are_cuda = value == "cu"
    elif name == "-ccbin":
        options.compiler = str(Path(value) / "g++") if Path(value).is_dir() else value
    elif found := re.search(r"(?:sm|compute)_(\d+)", value):
        options.architecture = min(max(options.architecture, int(found[1])), 90)


def take_flag(options: Options, name: str, value: str, is_for_compiler: bool = False) -> None:
    for pattern, feature in UNSUPPORTED.items():
        if re.fullmatch(pattern, name):
            raise Refusal(f"cb-nvcc doesn't support {feature} ({name})")
    if name == "":
        options.inputs.append(Path(value))
    elif value:
        take_value(options, name, value)
    elif name in ("-c", "-E", "-M", "-MM", "-dlink", "-lib", "--version", "--help"):
        options.mode = name
    elif name == "-dc":
        options.mode, options.is_relocatable = "-c", True
    elif name in ("-MD", "-MMD", "-MP"):
        options.dependency_flags.append(name)
    elif name == "--trace":
        options.traces = True
    elif name == "-G":
        options.debugs = True
    elif name == "-v":
        options.is_verbose = True
    elif name == "-run":
        options.runs = True
    elif name.startswith("-Wl,"):
        options.linker_flags.append(name)
    elif is_for_compiler or re.fullmatch(r"-[Wfmg].*|-w|-pthread|-pedantic|-rdynamic", name):
        options.compiler_flags.append(name)
    else:
        raise Refusal(f"unknown option {name}: see cb-nvcc --help")


def parse(words: list[str]) -> Options:
    options = Options()
    for name, value in flags_in(words):
        take_flag(options, name, value)
    return options
