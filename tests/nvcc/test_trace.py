"""What `--trace` prints, and what a program is told of its times."""

import re

from support import HERE, InFolder, line_marked

SOURCE = HERE / "traced.cu"


class Trace(InFolder):
    def reports(self) -> dict[str, str]:
        done = self.command("./traced")
        self.assertEqual(done.returncode, 0)
        return {part.split(",")[0]: part for part in done.stderr.split("cb-nvcc: trace of ")[1:]}

    def test_each_kernel_has_its_races_and_worst_lines(self) -> None:
        self.build("--trace", SOURCE, "-o", "traced")
        reports = self.reports()
        self.assertEqual(list(reports), ["transpose", "copy", "reverse", "meet_too_late", "meet_in_time"])
        strided, conflicted = line_marked(SOURCE, "strided"), line_marked(SOURCE, "conflicted")
        self.assertEqual(
            re.sub(r"/.*/", "", reports["transpose"]).splitlines(),
            [
                "transpose, launched 2 times",
                "  no races",
                f"  {strided}: read of global memory: 32.0 sectors, ideal 4.0, in each of 64 requests",
                f"  {conflicted}: read of shared memory: 32.0 ways in a bank, ideal 1.0, in each of 64 requests",
            ],
        )
        self.assertEqual(reports["copy"], "copy, launched once\n  no races\n  global memory: every request is ideal\n")
        for words in (
            "a race on dynamic shared",
            line_marked(SOURCE, "racing write"),
            line_marked(SOURCE, "racing read"),
        ):
            self.assertIn(words, reports["reverse"])
        self.assertIn("a race on global memory", reports["meet_too_late"])
        self.assertIn("no races", reports["meet_in_time"])

    def test_the_flag_may_come_at_either_step(self) -> None:
        for compiling, linking in ((["--trace"], []), ([], ["--trace"])):
            self.build(*compiling, "-c", SOURCE)
            self.build(*linking, "traced.o", "-o", "traced")
            self.assertIn("a race", self.reports()["reverse"])

    def test_an_untraced_build_says_nothing_of_races(self) -> None:
        self.build(SOURCE, "-o", "traced")
        self.assertEqual(self.command("./traced").stderr, "")

    def test_a_program_that_times_itself_is_told_once(self) -> None:
        by_events = "cudaEvent_t e; float t; cudaEventCreate(&e); cudaEventRecord(e); cudaEventElapsedTime(&t, e, e);"
        for timing in (by_events, "clock();", "std::chrono::high_resolution_clock::now();"):
            done = self.run_program(f"#include <chrono>\nint main() {{ for (int i = 0; i < 3; ++i) {{ {timing} }} }}")
            self.assertEqual(done.stderr.count("not a GPU's times"), 1)
        self.assertEqual(self.run_program("int main() { srand(clock()); }").stderr, "")
