"""The compiler, CCCL, and the runtime, which is compiled once and kept in a cache."""

import hashlib
import os
import re
import shlex
import shutil
import site
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from fcntl import LOCK_EX, flock
from pathlib import Path

from . import Refusal
from .headers import write_headers
from .unsupported import unsupported_feature

HOME = Path(__file__).resolve().parent.parent
RUNTIME = HOME / "runtime"
COMMON_MACROS = [
    "-D__CB_NVCC__",
    "-DTHRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP",
    "-DCCCL_DISABLE_NVTX",
    "-DCCCL_DISABLE_FP16_SUPPORT",
    "-DCCCL_DISABLE_BF16_SUPPORT",
    "-U_FORTIFY_SOURCE",  # which would rename the calls that the runtime wraps
]


class CommandFailed(Exception):
    """The command has said why."""


def is_recent_cccl(folder: Path) -> bool:
    if not (folder / "cuda/atomic").exists() or not (folder / "thrust/version.h").exists():
        return False
    version = re.search(r"#define THRUST_VERSION (\d+)", (folder / "thrust/version.h").read_text())
    return version is not None and int(version[1]) >= 200800


def find_cccl(cb_include: Path) -> Path:
    """In the places where cmake/dependencies.cmake looks, or puts it."""
    if given := os.environ.get("CB_CCCL_INCLUDE_DIR"):
        if not is_recent_cccl(Path(given)):
            raise Refusal(f"CB_CCCL_INCLUDE_DIR is {given}, which has no CCCL 2.8 or later")
        return Path(given).resolve()
    nvcc = shutil.which("nvcc")
    fetched = cb_include.parent / "build/_deps/cccl"
    roots = [
        *([Path(nvcc).resolve().parent.parent] if nvcc else []),
        *(Path(os.environ[name]) for name in ("CUDA_PATH", "CONDA_PREFIX") if name in os.environ),
        *map(Path, ("/usr/local/cuda", "/usr/local", "/usr")),
        *(fetched / part for part in ("usr", "nvidia/cu13", "")),
        *(Path(packages) / "nvidia/cu13" for packages in [*site.getsitepackages(), site.getusersitepackages()]),
    ]
    for folder in (root / part for root in roots for part in ("include/cccl", "include")):
        if is_recent_cccl(folder):
            return folder.resolve()
    raise Refusal(
        "CCCL's headers weren't found, in version 2.8 or later. Run `python3 -m pip install nvidia-cuda-cccl`, or "
        "`cmake --preset default` in cb's checkout, or set CB_CCCL_INCLUDE_DIR"
    )


class Toolchain:
    def __init__(self, compiler: str, cb_include: Path, is_verbose: bool) -> None:
        found = shutil.which(compiler)
        if found is None:
            raise Refusal(f"{compiler} wasn't found: cb-nvcc needs g++ 12 or later")
        self.compiler, self.cb_include, self.is_verbose = found, cb_include, is_verbose
        self.cccl = find_cccl(cb_include)
        cache_home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        self.cache = cache_home / "cb-nvcc" / self._fingerprint()

    def run(self, *words: str | Path) -> None:
        """Runs the compiler, and passes on what it says."""
        colours = ["-fdiagnostics-color"] if sys.stderr.isatty() else []
        command = [self.compiler, *colours, *map(str, words)]
        if self.is_verbose:
            print(shlex.join(command), file=sys.stderr)
        done = subprocess.run(command, stderr=subprocess.PIPE, env=os.environ | {"LC_ALL": "C"}, check=False)
        said = done.stderr.decode(errors="replace")
        if done.returncode != 0 and (feature := unsupported_feature(re.sub(r"\x1b\[[\d;]*[mK]", "", said))):
            raise Refusal(feature)
        sys.stderr.write(said)
        if done.returncode != 0:
            raise CommandFailed

    def include_flags(self) -> list[str]:
        headers = self._kept("include", self._write_headers)
        folders = (headers, HOME / "include", HOME / "cccl", self.cb_include, self.cccl)
        return [*COMMON_MACROS, *(word for folder in folders for word in ("-isystem", str(folder)))]

    def runtime(self) -> list[Path]:
        sources = sorted(RUNTIME.glob("*.cpp"))
        # Each half is compiled as one file, which reads the emulator's headers once.
        return self._objects("the runtime", [sources[::2], sources[1::2]])

    def blas(self) -> list[Path]:
        return self._objects("cuBLAS's stand-in", [[source] for source in sorted(RUNTIME.glob("blas/*.cpp"))])

    def _fingerprint(self) -> str:
        files = [Path(self.compiler).resolve(), self.cccl / "thrust/version.h"]
        for root in (HOME, self.cb_include / "cb"):
            files += (Path(folder, name) for folder, _, names in os.walk(root) for name in names)
        stamps = sorted((str(f), f.stat().st_mtime_ns, f.stat().st_size) for f in files if f.suffix != ".pyc")
        return hashlib.sha256(repr(stamps).encode()).hexdigest()[:16]

    def _kept(self, name: str, make: Callable[[Path], None]) -> Path:
        """A folder in the cache, which `make` fills the first time. Under `make -j`, the others wait for that."""
        folder = self.cache / name
        if not folder.exists():
            self.cache.mkdir(parents=True, exist_ok=True)
            with (self.cache / "lock").open("w") as lock, tempfile.TemporaryDirectory(dir=self.cache) as scratch:
                flock(lock, LOCK_EX)
                if not folder.exists():
                    (Path(scratch) / name).mkdir()
                    make(Path(scratch) / name)
                    (Path(scratch) / name).rename(folder)
        return folder

    def _write_headers(self, folder: Path) -> None:
        said = subprocess.run([self.compiler, "-dM", "-E", "-xc++", "/dev/null"], capture_output=True, check=False)
        version = re.search(rb"__GNUC__ (\d+)", said.stdout)
        if version is None or int(version[1]) < 12 or b"__clang__" in said.stdout:
            raise Refusal(f"{self.compiler} isn't g++ 12 or later: name one with -ccbin")
        write_headers(folder, self.cb_include, self.cccl)

    def _objects(self, what: str, groups: list[list[Path]]) -> list[Path]:
        flags = [
            "-std=c++20",
            "-O2",
            "-fdata-sections",
            "-Dcb=__cb",
            "-DCB_NVCC_RUNTIME",
            *COMMON_MACROS,
            "-isystem",
            str(HOME / "include"),
        ]
        flags += ["-isystem", str(self.cb_include), "-isystem", str(self.cccl)]

        def compile_all(folder: Path) -> None:
            def compile_one(sources: list[Path]) -> None:
                others = [word for source in sources[1:] for word in ("-include", source)]
                self.run(*flags, *others, "-c", sources[0], "-o", folder / f"{sources[0].stem}.o")

            print(f"cb-nvcc: compiling {what}, which is done only once", file=sys.stderr)
            with ThreadPoolExecutor() as pool:
                list(pool.map(compile_one, groups))

        return sorted(self._kept(re.sub(r"\W+", "_", what), compile_all).glob("*.o"))
