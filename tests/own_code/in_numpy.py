import numpy as np
import pytest
import scipy.linalg
from recorded import MATRIX, assert_recorded, each_of

import assay
from assay.testing import check_kernel


def in_place(a):
    b = np.zeros((4, 5))
    b[:, 1:] = a
    b.T[2] *= a[0]
    b[b < -1] = a.sum()
    np.fill_diagonal(b, 3)
    return b


def truncated(a):
    u, s, vh = scipy.linalg.svd(a, full_matrices=False)
    kept = int(np.sum(s > 0.3 * s[0]))
    return u[:, :kept] @ np.diag(s[:kept]) @ vh[:kept]


@each_of("""
in_place(a)
truncated(a)
np.tensordot(a, a.reshape(2, 4, 2).transpose(1, 0, 2), 1)
np.einsum(a, [0, 1], a, [1, 2], [0, 2]) + np.einsum("ij,jk,kl", a, a, a, optimize=True)
np.vdot(a + 1j * a.T, a) + np.trace(a) + np.linalg.norm(a)
scipy.linalg.expm(-0.5j * a) @ a[0]
np.kron(a, np.eye(2))[::-1, 1::2]
np.block([[a, a.T], [np.tril(a), np.ones((4, 4))]])
np.where(a > 0, np.exp(a), np.maximum(a, -1)).astype(np.float32)
a[np.argsort(a[0])][:, [2, 2]].std(0, ddof=1)
np.pad(np.roll(a, 1, 0), 1, mode="reflect").cumsum(1)
np.fft.irfft(np.fft.rfft(a).conj())
np.linalg.solve(a, np.linalg.eigvalsh(a + a.T))
""")
def test_it_is_recorded(line):
    assert_recorded(eval(f"lambda a: {line}"), MATRIX)


def test_numpy_is_as_it_was_afterwards():
    before = np.zeros, np.array, scipy.linalg.svd
    assay.trace(in_place, MATRIX)
    with pytest.raises(assay.TraceError, match="median"):
        assay.trace(np.median, MATRIX)
    assert (np.zeros, np.array, scipy.linalg.svd) == before


def test_a_lambda_is_hunted():
    def like(x):
        return np.exp(x) / np.exp(x).sum(-1, keepdims=True)

    check_kernel(lambda x: np.tanh(x), np.tanh, args=(MATRIX,), cases=10)
    with pytest.raises(AssertionError, match="wrong in value"):
        check_kernel(lambda x: like(x.T).T, like, args=(MATRIX,), cases=10)
