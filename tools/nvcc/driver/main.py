"""Builds CUDA programs for cb's emulator, so that they run with no GPU.

Usage: cb-nvcc [--trace] [nvcc's options] FILE...

  --trace    at exit, print each kernel's races, and its worst lines by sectors and bank conflicts
  -o FILE    name the program, or with -c the object
  -c, -dc    compile, and don't link
  -G         don't optimise, so that gdb can follow a kernel
  -v         print each command

-I, -D, -l, -std, -Xcompiler and their kin mean what they do to nvcc. Options that only steer a GPU's compiler are
ignored. cb's docs/emulator.md says what runs, and which mistakes are caught.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from . import Refusal
from .options import Options, parse
from .rewrite import to_cpp
from .toolchain import RUNTIME, CommandFailed, Toolchain

CPP_SUFFIXES = (".cpp", ".cc", ".cxx", ".C", ".c++")
# The sanitizers' libraries aren't linked: the runtime has hooks of its own, which check and trace each access.
# cmake/targets.cmake gives the reasons for the last two, which keep a trace's counts true.
HOOKS = [
    *("-fsanitize=thread,alignment,return", "--param=tsan-distinguish-volatile=1", "-Wno-tsan"),
    *("-fno-builtin-printf", "-fno-builtin-memcpy", "-fno-builtin-memset", "-fno-builtin-malloc"),
    *("-fdata-sections", "-fno-tree-sra", "-fno-thread-jumps"),
]
# What nvcc lets pass.
LENIENCE = ["-fno-strict-aliasing", "-fwrapv", "-Wno-narrowing", "-Wno-unknown-pragmas", "-Wno-attributes"]
TRACE_SYMBOL = "cb_nvcc_traces"


def tests_architecture(preprocessed: str) -> bool:
    """Whether any of the program's own files mentions `__CUDA_ARCH__`."""
    files = map(Path, set(re.findall(r'^# \d+ "([^"<]+)"(?: [12])?$', preprocessed, re.MULTILINE)))
    return any(file.is_file() and b"__CUDA_ARCH__" in file.read_bytes() for file in files)


class Build:
    def __init__(self, options: Options, toolchain: Toolchain, scratch: Path) -> None:
        self.options, self.toolchain, self.scratch = options, toolchain, scratch

    def is_cuda(self, source: Path) -> bool:
        return source.suffix == ".cu" or (self.options.all_are_cuda and source.suffix not in (".o", ".a", ".so"))

    def is_source(self, path: Path) -> bool:
        return self.is_cuda(path) or path.suffix in (".c", *CPP_SUFFIXES)

    def preprocess(self, source: Path, *flags: str | Path) -> None:
        options = self.options
        as_nvcc = ["-D__CUDACC__", "-D__NVCC__", "-D__CUDACC_VER_MAJOR__=13", "-D__CUDACC_VER_MINOR__=0"]
        self.toolchain.run(
            *("-E", "-xc++", f"-std=gnu++{options.standard}", "-O1", "-ftrack-macro-expansion=0"),
            *([*as_nvcc, "-include", "cuda_runtime.h"] if self.is_cuda(source) else []),
            *(*options.preprocessor_flags, *options.compiler_flags, *self.toolchain.include_flags(), *flags, source),
        )

    def dependency_flags(self, target: Path) -> list[str | Path]:
        flags: list[str | Path] = [*self.options.dependency_flags]
        if "-MD" in flags or "-MMD" in flags:
            flags += [] if "-MF" in flags else ["-MF", target.with_suffix(".d")]
            flags += [] if "-MT" in flags else ["-MT", target]
        return flags

    def compile(self, source: Path, target: Path) -> None:
        options = self.options
        if not self.is_cuda(source) and source.suffix == ".c":
            flags = (*options.preprocessor_flags, *options.compiler_flags, *self.toolchain.include_flags())
            return self.toolchain.run(
                "-xc", "-O1", "-g1", *flags, *self.dependency_flags(target), "-c", source, "-o", target
            )

        text = self.scratch / f"{source.stem}.ii"

        def preprocessed(*flags: str | Path) -> str:
            self.preprocess(source, *flags, "-o", text)
            return text.read_text(errors="surrogateescape")

        architecture = [f"-D__CUDA_ARCH__={10 * options.architecture}"] if self.is_cuda(source) else []
        for_device = preprocessed(*architecture, *self.dependency_flags(target))
        for_host = preprocessed("-w") if architecture and tests_architecture(for_device) else None
        tracing = f'\nextern "C" [[gnu::weak]] const char {TRACE_SYMBOL} = 1;\n' if options.traces else ""
        text.write_text(to_cpp(for_device, for_host, options) + tracing, errors="surrogateescape")
        level = ["-O0", "-g"] if options.debugs and not options.traces else ["-O1", "-g1"]
        flags = (f"-std=gnu++{options.standard}", *level, *options.compiler_flags, *HOOKS, *LENIENCE)
        return self.toolchain.run(*flags, "-c", text, "-o", target)

    def objects(self) -> list[Path]:
        made = []
        for number, path in enumerate(self.options.inputs):
            made.append(self.scratch / f"{number}_{path.stem}.o" if self.is_source(path) else path)
            if self.is_source(path):
                self.compile(path, made[-1])
        return made

    def link(self, objects: list[Path], program: Path) -> None:
        wrapped = re.findall(r"^\S.* __wrap_(\w+)\(", (RUNTIME / "c_library.cpp").read_text(), re.MULTILINE)
        uses_blas = any(b"cublasCreate" in path.read_bytes() for path in objects)
        self.toolchain.run(
            *(*self.toolchain.runtime(), *(self.toolchain.blas() if uses_blas else []), *objects),
            "-Wl,--sort-section=alignment",  # so that nothing is put in the gaps after __shared__ variables
            *(f"-Wl,--wrap={name}" for name in wrapped),
            *([f"-Wl,--defsym={TRACE_SYMBOL}=main"] if self.options.traces else []),
            *(
                *self.options.compiler_flags,
                *self.options.linker_flags,
                "-pthread",
                "-lstdc++",
                "-lm",
                "-o",
                str(program),
            ),
        )

    def run(self) -> int:
        options = self.options
        output = options.output
        sources = [path for path in options.inputs if self.is_source(path)]
        if options.mode in ("-E", "-M", "-MM"):
            for source in sources:
                self.preprocess(
                    source, options.mode, *options.dependency_flags, *(["-o", str(output)] if output else [])
                )
        elif options.mode == "-c":
            if output and len(sources) > 1:
                raise Refusal("-o names one object, but there are several sources")
            for source in sources:
                self.compile(source, output or options.output_folder / f"{source.stem}.o")
        elif options.mode == "-dlink":  # device code needs no link of its own here, so its object is empty
            self.toolchain.run("-xc", "-c", "/dev/null", "-o", output or "a_dlink.o")
        elif options.mode == "-lib":
            return subprocess.run(["ar", "rcs", output or "a.a", *self.objects()], check=False).returncode
        else:
            program = output or Path("a.out")
            self.link(self.objects(), program)
            if options.runs:
                return subprocess.run([program.resolve()], check=False).returncode
        return 0


def check_files(options: Options) -> None:
    if not options.inputs:
        raise Refusal("no input files: see cb-nvcc --help")
    for path in options.inputs:
        if not path.is_file():
            raise Refusal(f"{path}: no such file")
    output = options.output
    if output is None or not output.exists():
        return
    if output.suffix in (".cu", ".cuh", ".c", ".h", *CPP_SUFFIXES) or any(map(output.samefile, options.inputs)):
        raise Refusal(f"-o would overwrite {output}")


def main(words: list[str], cb_include: Path) -> int:
    try:
        options = parse(words)
        if options.mode == "--help":
            print(__doc__, end="")
            return 0
        if options.mode == "--version":
            print("cb-nvcc, which builds for cb's emulator\nIt stands for the CUDA compilation tools, release 13.0")
            return 0
        check_files(options)
        with tempfile.TemporaryDirectory(prefix="cb-nvcc-") as scratch:
            return Build(options, Toolchain(options.compiler, cb_include, options.is_verbose), Path(scratch)).run()
    except Refusal as refusal:
        place, _, why = str(refusal).partition(": ")
        print(f"{place}: error: {why}" if re.search(r":\d+$", place) else f"cb-nvcc: error: {refusal}", file=sys.stderr)
    except OSError as failure:
        print(f"cb-nvcc: error: {failure}", file=sys.stderr)
    except CommandFailed:
        pass
    return 1
