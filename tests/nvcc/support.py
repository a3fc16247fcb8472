"""Runs cb-nvcc, and what it builds, in a folder that is thrown away."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
CB_NVCC = HERE.parent.parent / "tools/cb-nvcc"
Done = subprocess.CompletedProcess[str]


class InFolder(unittest.TestCase):
    folder: Path

    @classmethod
    def setUpClass(cls) -> None:
        scratch = tempfile.TemporaryDirectory(prefix="a course ")
        cls.addClassCleanup(scratch.cleanup)
        cls.folder = Path(scratch.name)

    @classmethod
    def command(cls, *words: str | Path, **variables: str) -> Done:
        environment = os.environ | variables
        return subprocess.run(
            words, cwd=cls.folder, env=environment, capture_output=True, text=True, timeout=600, check=False
        )

    @classmethod
    def build(cls, *words: str | Path) -> None:
        done = cls.command(CB_NVCC, *words)
        assert done.returncode == 0, done.stderr

    def write(self, name: str, text: str) -> str:
        (self.folder / name).write_text(text)
        return name

    def run_program(self, text: str, *flags: str) -> Done:
        self.build(*flags, self.write("program.cu", text), "-o", "program")
        return self.command("./program")


def line_marked(source: Path, mark: str) -> str:
    """As "file:line", for the line that ends with that comment."""
    (number,) = (n for n, line in enumerate(source.read_text().splitlines(), 1) if line.endswith(f"// {mark}"))
    return f"{source.name}:{number}"
