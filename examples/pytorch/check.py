"""Compares operators.cu with PyTorch. Usage: python3 check.py path/to/libcb_torch.so"""

import ctypes
import sys

import torch


class Matrix(ctypes.Structure):
    _fields_ = [("data", ctypes.c_void_p), ("shape", ctypes.c_int64 * 2), ("strides", ctypes.c_int64 * 2)]


library = ctypes.CDLL(sys.argv[1])
library.linear_relu.argtypes = [Matrix] * 4 + [ctypes.c_void_p]
library.linear_relu.restype = ctypes.c_bool


def linear_relu(x, w, bias):
    y = x.new_empty(len(x), len(w))
    matrices = [Matrix(t.data_ptr(), tuple(t.shape), t.stride()) for t in (x, w, bias[None], y)]
    if not library.linear_relu(*matrices, torch.cuda.current_stream().cuda_stream):
        raise ValueError("cb refused these tensors")
    return y


with torch.cuda.stream(torch.cuda.Stream()):
    for rows, inputs, outputs in [(2048, 1024, 4096), (333, 1001, 77)]:
        x, w, bias = (
            torch.randn(shape, device="cuda", dtype=torch.bfloat16)
            for shape in [(rows, inputs), (outputs, inputs), (outputs,)]
        )
        expected = torch.relu(x.double() @ w.double().T + bias.double())
        for view in [x, x.T.contiguous().T]:
            torch.testing.assert_close(linear_relu(view, w, bias).double(), expected, rtol=1e-2, atol=1e-2)
print("right")
