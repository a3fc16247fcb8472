"""Compares operators.cu with PyTorch on a GPU, or with NumPy on the CPU.

Usage: python3 check.py LIBRARY [pytorch | numpy]
"""

import ctypes
import sys

library = ctypes.CDLL(sys.argv[1])
library.linear_relu.argtypes = [ctypes.c_void_p] * 5
library.linear_relu.restype = ctypes.c_char_p

pointer_in = ctypes.pythonapi.PyCapsule_GetPointer
pointer_in.argtypes = [ctypes.py_object, ctypes.c_char_p]
pointer_in.restype = ctypes.c_void_p


def linear_relu(x, w, bias, y, stream=None):
    # Each capsule holds a DLManagedTensor, which begins with its DLTensor.
    capsules = [tensor.__dlpack__() for tensor in (x, w, bias, y)]
    complaint = library.linear_relu(*(pointer_in(capsule, b"dltensor") for capsule in capsules), stream)
    if complaint:
        raise ValueError(complaint.decode())
    return y


def refuses(words, *tensors):
    try:
        linear_relu(*tensors)
    except ValueError as error:
        return words in str(error)
    return False


def check_pytorch():
    import torch

    with torch.cuda.stream(torch.cuda.Stream()):
        stream = torch.cuda.current_stream().cuda_stream
        for rows, inputs, outputs in [(2048, 1024, 4096), (333, 1001, 77)]:
            x, w, bias, y = (
                torch.randn(shape, device="cuda", dtype=torch.bfloat16)
                for shape in [(rows, inputs), (outputs, inputs), (outputs,), (rows, outputs)]
            )
            expected = torch.relu(x.double() @ w.double().T + bias.double())
            for view in [x, x.T.contiguous().T]:
                result = linear_relu(view, w, bias, y.zero_(), stream)
                torch.testing.assert_close(result.double(), expected, rtol=1e-2, atol=1e-2)
        assert refuses("holds float16", x.half(), w, bias, y)
        assert refuses("is on the CPU", x.cpu(), w, bias, y)


def check_numpy():
    import numpy

    random = numpy.random.default_rng(1)
    x, w, bias, y = (random.standard_normal(shape, numpy.float32) for shape in [(33, 50), (7, 50), 7, (33, 7)])
    for view in [x, numpy.asfortranarray(x), x[::-1], numpy.repeat(x, 2, axis=1)[:, 1::2]]:
        expected = numpy.maximum(view @ w.T + bias, 0)
        numpy.testing.assert_allclose(linear_relu(view, w, bias, numpy.zeros_like(y)), expected, atol=1e-4)
    assert refuses("holds float64", x.astype(float), w, bias, y)
    assert refuses("has rank 1", x[0], w, bias, y)
    assert refuses("a is 33x49", x[:, 1:], w, bias, y)


check_numpy() if sys.argv[2:] == ["numpy"] else check_pytorch()
print("right")
