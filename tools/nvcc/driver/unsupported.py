"""Finds the feature behind a compiler's errors, so that one line can stand for them all."""

import re

FEATURES = {
    r"curand\w*|CURAND_\w+": "cuRAND",
    r"cufft\w*|CUFFT_\w+": "cuFFT",
    r"cusparse\w*|CUSPARSE_\w+": "cuSPARSE",
    r"cusolver\w*|CUSOLVER_\w+": "cuSOLVER",
    r"cudnn\w*|CUDNN_\w+": "cuDNN",
    r"nccl\w*": "NCCL",
    r"nvrtc\w*": "NVRTC",
    r"nvml\w*": "NVML",
    r"nvtx\w*": "this call of NVTX",
    r"[nN]pp\w+|nvjpeg\w*": "NVIDIA's image libraries",
    r"cublas\w*|CUBLAS_\w+": "cuBLAS beyond gemm, gemv, axpy, scal and dot",
    r"cu[A-Z]\w+|CU[a-z]\w+|CU_\w+|CUDA_SUCCESS": "the driver API",
    r"cub::\w+": "CUB beyond the reductions, scans, loads and stores of warps and blocks",
    r"cudaGraphics\w+|cudaGL\w+|cudaExternal\w+": "sharing memory with graphics",
    r"cudaGraph\w+|cudaMem(set|Alloc)\w*Params|cudaStreamCapture\w+": "this call on graphs",
    r"cudaIpc\w+|cudaEventInterprocess": "sharing memory between processes",
    r"cudaMemPool\w+|cudaDevice\w+MemPool": "memory pools",
    r"cudaMemcpy\w*Peer\w*|cudaDev\w*P2P\w+": "several GPUs",
    r"texture|surface|cuda(Bind|Unbind)Texture\w*": "texture references, which CUDA 12 removed",
    r"tex(\dD|Cubemap)\w+|surf\dD\w+|cuda\w*Mipmap\w+|cudaResourceView\w+": "this kind of texture",
    r"__nv_fp[48]\w+": "floats of 8 bits or fewer",
    r"__pipeline\w+|\w+::(memcpy_async|(make_)?pipeline\w*|aligned_size_t)": "asynchronous copies in kernels",
    r"\w+::block_tile_memory": "tiles of more than 32 threads",
    r"__cluster\w+|\w+::(this_cluster|cluster_group)|cudaLaunch(KernelEx|Config_t|Attribute)\w*": "clusters",
    r"__(shfl(_up|_down|_xor)?|ballot|any|all)": "shuffles and votes with no _sync, which GPUs lost with Volta",
    r"__v(abs|add|sub|avg|max|min|cmp|set|sad|neg|hadd)\w*[24]": "the intrinsics on packed integers",
    r"__[fd](add|sub|mul|div|ma|maf|rcp|sqrt)_r[zud]": "arithmetic with directed rounding",
}
ERROR = re.compile(r"^(?P<place>[^\s:][^:\n]*:\d+):(?:\d+:)? (?:fatal )?error: (?P<text>.*)", re.MULTILINE)
UNKNOWN_NAME = re.compile(
    r"'(?P<name>[\w:]+)'(?: in namespace '(?P<space>\w+)')? "
    r"(?:(?:is not a member of|has not been declared in) '(?P<scope>[\w:]+)'"
    r"|was not declared|has not been declared|does not name|that depend on)"
)


def unsupported_feature(errors: str) -> str | None:
    """Takes what g++ printed, with no colours."""
    for number, error in enumerate(ERROR.finditer(errors)):
        if own := re.search(r"cb-nvcc doesn't support [^\"]*", error["text"]):
            includer = re.findall(r"from ([^:\n]+:\d+)", errors[: error.start()])
            return f"{includer[0] if '#error' in error['text'] and includer else error['place']}: {own[0]}"
        if unknown := UNKNOWN_NAME.search(error["text"]):
            scope = unknown["space"] or unknown["scope"]
            name = f"{scope}::{unknown['name']}" if scope else unknown["name"]
            for pattern, feature in FEATURES.items():
                if re.fullmatch(pattern, name):
                    return f"{error['place']}: cb-nvcc doesn't support {feature} ({name})"
            if number == 0 and re.fullmatch(r"cuda[A-Z]\w+|__[a-z]\w+", name):
                guess = "".join(re.findall("; did you mean .*", error["text"]))
                return f"{error['place']}: {name} isn't declared. If it is CUDA's, cb-nvcc doesn't support it{guess}"
    return None
