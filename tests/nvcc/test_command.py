"""cb-nvcc as a course's Makefile, and a student, meet it."""

import os

from support import CB_NVCC, InFolder

MAKEFILE = """\
NVCC = nvcc
FLAGS = -O3 -lineinfo -std=c++11 -arch=sm_70 -gencode arch=compute_80,code=sm_80 --use_fast_math -Xptxas -v \\
        -maxrregcount=32 -rdc=true -Xcompiler -Wall,-fPIC -I/usr/local/cuda/include -Iheaders -DFACTOR=3 -DN=4 -MMD
program: main.o libkernels.a plain.o
\t$(NVCC) -dlink $^ -o linked.o
\t$(NVCC) $^ linked.o -L/usr/local/cuda/lib64 -lcudart -lcuda -lm -o $@
libkernels.a: kernels.o functions.o
\t$(NVCC) -lib $^ -o $@
%.o: %.cu
\t$(NVCC) $(FLAGS) -dc $< -o $@
%.o: %.cpp
\t$(NVCC) $(FLAGS) -c $<
%.o: %.c
\t$(NVCC) -c $<
"""
COURSE = {
    "Makefile": MAKEFILE,
    "headers/shared.cuh": "extern __device__ int offset;\n__device__ int scaled(int);\nvoid start(int*);\n",
    "functions.cu": """#include "shared.cuh"
        __device__ int offset = 1;
        __device__ int scaled(int x) { return FACTOR * x; }""",
    "kernels.cu": """#include <cooperative_groups.h>
        #include <mma.h>
        #include "shared.cuh"
        __global__ void kernel(int* x) { *x = scaled(N) + offset; }
        void start(int* x) { kernel << <1, 1 >> > (x); }""",
    "main.cpp": """#include <cstdio>
        #include <cuda_runtime.h>
        #include "shared.cuh"
        extern "C" int hundred();
        int main() { int* x; cudaMallocManaged(&x, 4); start(x);
                     cudaDeviceSynchronize(); printf("%d", *x + hundred()); }""",
    "plain.c": "int hundred(void) { int class = 100; return class; }",
}


class Command(InFolder):
    def refusal(self, *words: str, **variables: str) -> str:
        done = self.command(CB_NVCC, *words, **variables)
        self.assertEqual(done.returncode, 1)
        (line,) = done.stderr.splitlines()
        return line

    def test_make_builds_a_folder(self) -> None:
        (self.folder / "headers").mkdir()
        for name, text in COURSE.items():
            self.write(name, text)
        done = self.command("make", "-j2", "NVCC=cb-nvcc", PATH=f"{CB_NVCC.parent}:{os.environ['PATH']}")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertNotIn("warning", done.stderr)
        self.assertEqual(self.command("./program").stdout, "113")
        self.assertRegex((self.folder / "kernels.d").read_text(), r"^kernels.o: kernels.cu(?s:.*)headers/shared.cuh")

    def test_a_program_sees_none_of_the_toolkit_or_the_emulator(self) -> None:
        names = "sync read pause sort vector string span mutex fiber ucontext_t half reduce cub thrust"
        text = "using namespace std;\n" + "".join(f"int {name} = 1;\n" for name in names.split())
        self.assertEqual(self.run_program(text + f"int main() {{ return {'+'.join(names.split())}; }}").returncode, 14)
        every = (
            "cuda.h cuda_fp16.h cuda_bf16.h mma.h cublas_v2.h cub/cub.cuh cooperative_groups.h thrust/device_vector.h"
        )
        self.write("every.cu", "".join(f"#include <{name}>\n" for name in every.split()))
        read = self.command(CB_NVCC, "-M", "every.cu").stdout.split()
        self.assertIn("every.cu", read)
        beside_runtime = [f for f in read if os.path.exists(os.path.join(os.path.dirname(f), "surface_types.h"))]
        self.assertEqual([f for f in beside_runtime if "cuda" in os.path.basename(f)], [])

    def test_each_file_has_its_own_device_variables(self) -> None:
        read = "{ int x; cudaMemcpyFromSymbol(&x, c, 4); return x"
        self.write("a.cu", f"__constant__ int c = 1;\nint other() {read}; }}")
        self.write("b.cu", f"__constant__ int c = 20;\nint other();\nint main() {read} + other(); }}")
        self.assertEqual(self.command(CB_NVCC, "-run", "a.cu", "b.cu").returncode, 21)

    def test_an_error_that_a_programs_own_check_sees_is_not_repeated(self) -> None:
        done = self.run_program("void cudaCheck(int e) { exit(e); }\nint main() { cudaCheck(cudaSetDevice(5)); }")
        self.assertEqual((done.returncode, done.stderr), (101, ""))

    def test_errors_name_the_students_line(self) -> None:
        self.write("kernel.cuh", "\n__global__ void kernel(int* x) {\n  x[0] = missing;\n}\n")
        self.write(
            "wrong.cu", '#include "kernel.cuh"\nint main() {\n  kernel<<<1,\n    1>>>(nullptr);\n  absent();\n}\n'
        )
        done = self.command(CB_NVCC, "wrong.cu")
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stderr, r"kernel.cuh:3:\d+: error: 'missing'(?s:.*)wrong.cu:5:\d+: error: 'absent'")
        self.assertRegex(self.refusal(self.write("typo.cu", "int main() { cudaFre(0); }")), "typo.cu:1: .*'cudaFree'")
        self.write("launch.cu", "__global__ void k() {}\nint main() { k<<<1, 1>>(); }")
        self.assertIn("launch.cu:2: error: a launch must read", self.refusal("launch.cu"))

    def test_what_is_unsupported_gets_one_line(self) -> None:
        for text, feature in [
            ("#include <curand_kernel.h>\n__global__ void k(curandState* s) { curand_uniform(s); }", "cuRAND"),
            ('\n__global__ void k(int* x) { asm("mov.u32 %0, %%laneid;" : "=r"(*x)); }', "inline PTX"),
            (
                "#include <cub/cub.cuh>\nvoid f(int* x, size_t n) { cub::DeviceReduce::Sum(0, n, x, x, 1); }",
                "CUB beyond",
            ),
            ("#include <cuda.h>\nvoid f() { cuInit(0); }", "the driver API"),
            ("\ntexture<float, 2> image;", "texture references"),
            ("#include <cub/device/device_merge.cuh>\nusing cub::DeviceMerge;", "CUB beyond"),
            ("\n#include <thrust/system/cuda/vector.h>", "Thrust's CUDA system"),
            ("\n#include <cb/cb.cuh>", "cb's own calls"),
        ]:
            with self.subTest(feature):
                said = self.refusal("-c", self.write("feature.cu", text))
                self.assertIn(f"feature.cu:2: error: cb-nvcc doesn't support {feature}", said)

    def test_what_nvcc_would_flag_is_stopped_as_it_runs(self) -> None:
        for text, words in [
            ("__global__ void k() {}\nint main() { k(); }", "the kernel k was called with no <<< >>>"),
            ("void f() {}\nint main() { f<<<1, 1>>>(); }", "program.cu:2: only a __global__ function"),
            ("__constant__ int c;\n__global__ void k() { c = 1; }\nint main() { k<<<1, 1>>>(); }", "__constant__ c"),
            ("__device__ int d;\nint main() { return d; }", "program.cu:2: the host reads __device__ d"),
            ("__global__ void k() { cudaDeviceSynchronize(); }\nint main() { k<<<1, 1>>>(); }", "can't wait"),
            ("int f() {}\nint main() { f(); }", "program.cu:1: this function has a result type"),
        ]:
            done = self.run_program(text)
            self.assertEqual(done.returncode, 1)
            self.assertIn(words, done.stderr)

    def test_a_bad_command_gets_one_line_and_loses_nothing(self) -> None:
        self.write("kept.cu", "int main() {}")
        self.assertIn("no input files", self.refusal("-O3"))
        self.assertIn("nowhere.cu: no such file", self.refusal("nowhere.cu"))
        self.assertIn("unknown option --tarce", self.refusal("--tarce", "kept.cu"))
        self.assertIn("-o needs a value", self.refusal("kept.cu", "-o"))
        self.assertIn("output for a GPU", self.refusal("-ptx", "kept.cu"))
        self.assertIn("would overwrite", self.refusal("kept.cu", "-o", "kept.cu"))
        self.assertIn("would overwrite", self.refusal(self.write("other.cu", "int main() {}"), "-o", "kept.cu"))
        self.assertIn("has no CCCL", self.refusal("kept.cu", CB_CCCL_INCLUDE_DIR=str(self.folder)))
        self.assertIn("needs g++", self.refusal("kept.cu", "-ccbin", "no-such-compiler"))
        self.assertEqual((self.folder / "kept.cu").read_text(), "int main() {}")

    def test_sources_need_not_be_utf_8(self) -> None:
        text = b'\xef\xbb\xbf// caf\xe9\r\n__global__ void k() { printf("%d", "\xe9"[0] & 255); }\r\n'
        text += b"int main() { k<<<1, 1>>>(); }"
        (self.folder / "latin.cu").write_bytes(text)
        self.assertEqual(self.command(CB_NVCC, "-run", "latin.cu").stdout, "233")

    def test_kernels_print_in_a_gpus_order_when_the_host_waits(self) -> None:
        done = self.run_program(
            """__global__ void k() { printf("a%d%d ", blockIdx.x, threadIdx.x); printf("b%d ", threadIdx.x); }
               int main() { k<<<2, 2>>>(); printf("host "); cudaDeviceSynchronize(); printf("end"); }"""
        )
        self.assertEqual(done.stdout, "host a00 a01 b0 b1 a10 a11 b0 b1 end")

    def test_it_works_through_a_link(self) -> None:
        (self.folder / "nvcc").symlink_to(CB_NVCC)
        done = self.command("./nvcc", "-run", self.write("linked.cu", "int main() { return 3; }"))
        self.assertEqual(done.returncode, 3)
