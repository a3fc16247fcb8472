"""Each of a beginner's mistakes is caught, and is blamed on its own line."""

from support import HERE, InFolder, line_marked

SOURCE = HERE / "mistakes.cu"

# The mistake, the error that a GPU gives, the mark of its line, and words of the explanation.
CUDA_ERRORS = [
    ("heap_pointer", "cudaErrorIllegalAddress", "fill", "a pointer to host memory"),
    ("global_pointer", "cudaErrorIllegalAddress", "fill", "a pointer to host memory"),
    ("namespace_pointer", "cudaErrorIllegalAddress", "fill", "a pointer to host memory"),
    ("stack_pointer", "cudaErrorIllegalAddress", "fill", "a pointer to host memory"),
    ("pointer_in_struct", "cudaErrorIllegalAddress", "fill_list", "a pointer to host memory"),
    ("pointer_after_warning", "cudaErrorIllegalAddress", "peek", "a pointer to host memory"),
    ("null_pointer", "cudaErrorIllegalAddress", "fill", "a null pointer"),
    ("wrong_direction", "cudaErrorInvalidValue", "wrong_direction", "its destination is host memory"),
    ("copy_too_long", "cudaErrorInvalidValue", "copy_too_long", "has room for 396 bytes, not 400"),
    ("empty_grid", "cudaErrorInvalidValue", "empty_grid", "its grid of 0x1x1 blocks is empty"),
    ("huge_block", "cudaErrorInvalidValue", "huge_block", "its block has 2048x1x1 threads"),
    ("over_bound", "cudaErrorInvalidValue", "over_bound", "__launch_bounds__ allow 64"),
    ("misaligned", "cudaErrorMisalignedAddress", "load_vector", "needs a multiple of 16 bytes"),
    ("assertion", "cudaErrorAssert", "insist", "`value == 0` failed"),
]
# A GPU has no error for these.
OTHER_MISTAKES = [
    ("host_reads", "host_reads", "the host reads device memory"),
    ("host_copies", "host_copies", "the host reads device memory"),
    ("host_writes_variable", "host_writes_variable", "the host writes __device__ total"),
    ("host_overruns", "host_overruns", "the host writes past the end of an allocation"),
    ("host_frees", "host_frees", "use cudaFree"),
    ("forgiven_direction", "forgiven_direction", "its destination is device memory"),
    ("one_too_far", "fill", "a write past the end of an allocation, at byte 400 of its 400"),
    ("one_too_far", "fill", "in thread (36, 0, 0) of block (1, 0, 0) of fill"),
    ("one_too_early", "fill", "a write 4 bytes before the start"),
    ("after_free", "fill", "has been freed"),
    ("shared_too_far", "fill_shared", "past the end of __shared__ tile"),
    ("dynamic_too_far", "fill_dynamic", "dynamic shared memory, at byte 40 of its 40"),
    ("no_shared_bytes", "fill_dynamic", "the third number in <<< >>>"),
    ("constant_written", "fill", "a write to __constant__ weights"),
    ("plain_grid_sync", "meet_grid", "needs a launch by cudaLaunchCooperativeKernel"),
    ("barriers_apart", "wait_apart", "divergent barrier"),
]


class Mistakes(InFolder):
    flags: tuple[str, ...] = ()

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.build(*cls.flags, SOURCE, "-o", "mistakes")

    def assert_blames(self, said: str, mark: str, words: str) -> None:
        self.assertRegex(said, line_marked(SOURCE, mark) + r"\b")
        self.assertIn(words, said)

    def test_a_right_program_hears_of_none(self) -> None:
        done = self.command("./mistakes", "none")
        self.assertEqual((done.returncode, done.stdout), (0, "cudaSuccess\n"))
        self.assertNotIn("mistakes.cu", done.stderr)

    def test_a_program_that_asks_gets_the_error(self) -> None:
        for name, error, mark, words in CUDA_ERRORS:
            with self.subTest(name):
                done = self.command("./mistakes", name)
                self.assertEqual((done.returncode, done.stdout), (0, error + "\n"))
                self.assert_blames(done.stderr, mark, words)
                self.assertNotIn("never checked", done.stderr)

    def test_an_error_that_is_never_asked_for_is_printed_at_exit(self) -> None:
        for name, error, _, _ in CUDA_ERRORS:
            with self.subTest(name):
                done = self.command("./mistakes", name, "unchecked")
                self.assertEqual(done.returncode, 1)
                self.assertIn(f"never checked for {error}", done.stderr.splitlines()[-1])

    def test_other_mistakes_fail_the_program(self) -> None:
        for name, mark, words in OTHER_MISTAKES:
            with self.subTest(name):
                done = self.command("./mistakes", name)
                self.assertEqual(done.returncode, 1)
                self.assert_blames(done.stderr, mark, words)

    def test_what_costs_no_result_is_only_mentioned(self) -> None:
        for name, mark, words in [("read_too_far", "peek", "reads past the end"), ("second_free",) * 2 + ("freed",)]:
            with self.subTest(name):
                done = self.command("./mistakes", name, "unchecked")
                self.assertEqual(done.returncode, 0)
                self.assert_blames(done.stderr, mark, words)


class MistakesInATrace(Mistakes):
    flags = ("--trace",)


class MistakesUnoptimised(Mistakes):
    flags = ("-G",)
