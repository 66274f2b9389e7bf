import io
import warnings

import numba
import numpy
import torch

from support import raises


def test_numba_compiles_our_bytecode_and_hashes_as_we_do():
    @numba.njit
    def summarize(numbers, word):
        if len(numbers) == 0:
            raise ValueError("empty")
        return numbers.sum(), hash(word)

    assert summarize(numpy.arange(5.0), "이무기") == (10, hash("이무기"))
    with raises(ValueError, "empty"):
        summarize(numpy.zeros(0), "")


def test_torch_trains_through_a_function_written_in_python():
    class Double(torch.autograd.Function):
        forward = backward = staticmethod(lambda context, tensor: tensor * 2)

    weight = torch.zeros(1, requires_grad=True)
    optimizer = torch.optim.SGD([weight], 0.1)
    for _ in range(50):
        optimizer.zero_grad()
        ((Double.apply(weight) - 6) ** 2).sum().backward()
        optimizer.step()
    file = io.BytesIO()
    torch.save(weight.detach(), file)
    assert abs(torch.load(io.BytesIO(file.getvalue())).numpy()[0] - 3) < 1e-4


def test_what_torch_is_asked_to_compile_gives_the_right_result():
    with warnings.catch_warnings(action="ignore"):
        assert torch.compile(lambda tensor: tensor + 1, backend="eager")(torch.ones(2)).tolist() == [2, 2]
