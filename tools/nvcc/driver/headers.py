"""The many small headers that stand for the toolkit's, and are written into the cache."""

from pathlib import Path

RUNTIME = (
    "cuda.h builtin_types.h channel_descriptor.h cuda_device_runtime_api.h cuda_profiler_api.h "
    "device_atomic_functions.h device_functions.h device_launch_parameters.h device_types.h driver_functions.h "
    "host_defines.h library_types.h math_functions.h sm_20_atomic_functions.h sm_60_atomic_functions.h "
    "sm_61_intrinsics.h texture_fetch_functions.h texture_types.h vector_functions.h vector_types.h"
)
# Programs often include these and use nothing of them. If one does, `unsupported.py` names the library.
UNSUPPORTED = (
    "curand.h curand_kernel.h cufft.h cufftXt.h cusparse.h cusparse_v2.h cusolverDn.h cusolverSp.h cudnn.h cublasLt.h "
    "cublasXt.h cublas.h nccl.h nvrtc.h nvml.h npp.h nvjpeg.h cuda_gl_interop.h cuda_fp8.h cuda_pipeline.h "
    "cuda_occupancy.h cuda/pipeline cuda/ptx cooperative_groups/memcpy_async.h"
)
ALIASES = {
    **dict.fromkeys(RUNTIME.split(), "cuda_runtime.h"),
    "cooperative_groups.h": "cb/emulator/cuda_api/cooperative_groups.cuh",
    "cooperative_groups/reduce.h": "cb/emulator/cuda_api/group_reduce.cuh",
    "cooperative_groups/scan.h": "cb/emulator/cuda_api/group_scan.cuh",
    "cublas_api.h": "cublas_v2.h",
    **dict.fromkeys(("nvtx3/nvToolsExt.h", "nvToolsExtCuda.h", "nvToolsExtCudaRt.h"), "nvToolsExt.h"),
    "thrust/device_free.h": "thrust/device_malloc.h",
    "thrust/system/cuda/execution_policy.h": "thrust/execution_policy.h",
}
NVCC_MACROS = ("__CUDACC__", "__NVCC__", "__CUDA_ARCH__")


def hiding_nvcc(name: str) -> str:
    """CCCL must take this for a host compiler."""
    before = "".join(f'#pragma push_macro("{macro}")\n#undef {macro}\n' for macro in NVCC_MACROS)
    after = "".join(f'#pragma pop_macro("{macro}")\n' for macro in NVCC_MACROS)
    return f"#include <cuda_runtime.h>\n{before}#include_next <{name}>\n{after}"


def refusing(feature: str) -> str:
    return f'#error "cb-nvcc doesn\'t support {feature}"\n'


def write_headers(folder: Path, cb_include: Path, cccl: Path) -> None:
    texts = {}
    for library in ("thrust", "cuda", "nv", "cub"):
        for path in (cccl / library).rglob("*"):
            name = path.relative_to(cccl).as_posix()
            if not path.is_file() or "/__" in name or "/detail/" in name or name == "cub/cub.cuh":
                continue
            if library == "cub":
                texts[name] = "#include <cub/cub.cuh>\n"
            else:
                texts[name] = refusing("Thrust's CUDA system") if "/system/cuda/" in name else hiding_nvcc(name)
    texts |= dict.fromkeys(UNSUPPORTED.split(), "#include <cuComplex.h>\n")
    texts |= {name: f"#include <{target}>\n" for name, target in ALIASES.items()}
    texts["cuda.h"] += "#define CUDA_VERSION CUDART_VERSION\n"
    for path in (cb_include / "cb").glob("*.cuh"):
        texts[f"cb/{path.name}"] = refusing("cb's own calls: build with g++, or with CMake")
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
