import pytest
import torch
import torch.nn.functional as F
from recorded import MATRIX, assert_recorded, each_of

import assay
from assay.testing import assert_correct, check_kernel, time_kernel

A = torch.tensor(MATRIX)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def in_place(a):
    b = a.clone()
    b[1:3, ::2].mul_(3)
    b.t()[0] += a[1]
    b[b > 1] = 0
    return b.diagonal().add_(1) @ b


def converged(a):
    x, m = a[0], a @ a.T
    while torch.dist(y := F.normalize(m @ x, dim=0), x) > 1e-3:
        x = y
    return x


def gradient(a):
    a = a.clone().requires_grad_()
    (a.sin() / a.norm().detach()).sum().backward()
    return a.grad


@each_of("""
in_place(a)
converged(a)
gradient(a)
a.view(16)[3:9].t().clone()
a[a > 0]
a[a.abs().argsort(0)[:2], [1, 0, 3, 3]]
torch.diag(torch.linalg.eigh(a + a.T)[0])
torch.kron(a, a[:2]).trace()
torch.tensordot(a, a, ([0], [1]))
F.conv_transpose1d(a[None], a[:, :2, None].expand(4, 2, 3), stride=2)
F.max_pool2d(a[None], 3, 1, 1, return_indices=True)[1]
F.adaptive_max_pool1d(a, 3, return_indices=True)[1]
F.scaled_dot_product_attention(a[None], a.T[None], a[None], is_causal=True)
F.interpolate(a[None, None], scale_factor=1.5, mode="bicubic")
F.pad(a[None], (-1, 2), mode="circular")
F.cross_entropy(a, a.argmax(0), a[0].abs(), label_smoothing=0.25)
F.bilinear(a, a.T, torch.stack([a, a.cos()]))
torch.cdist(a, a.T, p=3)
torch.logit(a, 0.6)
torch.fft.irfft(torch.fft.rfft(a).conj())
a.to(torch.float8_e4m3fn).float()
(a * 20).to(torch.int8).cummax(1)[0].long()
""")
def test_it_is_recorded(line):
    assert_recorded(eval(f"lambda a: {line}"), A)


def ops_of(function):
    return [step["op"] for step in assay.trace(function, A).json["ops"]]


def test_an_op_of_the_table_stays_whole():
    assert ops_of(lambda a: F.gelu(F.layer_norm(a, (4,)))) == ["layer_norm", "gelu"]


def test_a_function_that_keeps_state_is_no_reference():
    calls = iter(range(1, 99))
    with pytest.raises(assay.TraceError, match="keeps state"):
        assert_correct(A, lambda a: a * next(calls), A)


def test_another_dtype_or_no_element_is_no_pass():
    with pytest.raises(AssertionError, match="is float32, not float64"):
        assert_correct(A.float(), torch.clone, A)
    with pytest.raises(RuntimeError, match="nothing was checked"):
        assert_correct(A[:0], torch.clone, A[:0])


def test_a_closure_is_hunted_in_this_process():
    seen = set()

    def kernel(x, scale):
        seen.add(x.shape)
        return x * x.sigmoid() * scale

    found = check_kernel(kernel, lambda x, scale: F.silu(x) * scale, args=(A[:3].float(), 0.5), cases=20)
    assert len(seen) > 5
    assert [each.check for each in found.coverage if each.decided] == ["value", "vjp"]


def test_a_module_gets_the_parameters_of_its_reference():
    check_kernel(torch.nn.Linear(4, 3), torch.nn.Linear(4, 3), args=(torch.randn(5, 4),), cases=10)


def test_a_path_is_recorded_again_for_each_case():
    def branching(x):
        return x.sin() if x.flatten()[0] > 0 else x.cos()

    check_kernel(branching, branching, args=(A,), cases=12)
    with pytest.raises(AssertionError, match="wrong in value"):
        check_kernel(torch.sin, branching, args=(A.abs(),), cases=12, checks="value")


class Sine(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        context.save_for_backward(x)
        return x.sin()

    @staticmethod
    def backward(context, cotangent):
        return cotangent.mul_(context.saved_tensors[0].cos())


def test_a_kernel_overwrites_only_what_is_declared():
    check_kernel(Sine.apply, torch.sin, args=(A,), overwrites="cotangent", cases=6)
    with pytest.raises(AssertionError):
        check_kernel(Sine.apply, torch.sin, args=(A,), cases=6)


def test_the_examples_say_which_operand_needs_a_gradient():
    def kernel(x, table):
        return x * table.detach()

    check_kernel(kernel, torch.mul, args=(A.clone().requires_grad_(), A), cases=6)
    with pytest.raises(AssertionError, match="vjp"):
        check_kernel(kernel, torch.mul, args=(A, A), cases=6)


def test_a_count_of_a_mask_excuses_no_wrong_gradient():
    def like(x):
        return x.sin() * (x > 0.3).sum()

    with pytest.raises(AssertionError, match="the vjp is wrong"):
        time_kernel(lambda x: like(x) + (x - x.detach()), like, (A,))


def test_a_dict_is_matched_by_its_keys():
    def like(x):
        return {"a": x + 1, "b": x * 2}

    check_kernel(lambda x: {"b": x * 2, "a": x + 1}, like, args=(A,), cases=4)
    for got in ({"b": A + 1, "a": A * 2}, {"p": A + 1, "q": A * 2}):
        with pytest.raises(AssertionError):
            assert_correct(got, like, A)
    with pytest.raises(AssertionError):
        assert_correct((None, A), lambda x: (x + 0, None), A)


def test_a_kernel_must_update_what_its_reference_does():
    def like(total, x):
        return total.add_(x) * 2

    check_kernel(like, like, args=(A, A), cases=4)
    with pytest.raises(AssertionError, match="total after"):
        check_kernel(lambda total, x: (total + x) * 2, like, args=(A, A), cases=1, checks="value")


class Bare(torch.nn.LayerNorm):
    def forward(self, x):
        return F.layer_norm(x, (4,))


def summed_loss(ignored):
    return lambda x, labels: F.cross_entropy(x, labels, ignore_index=ignored, reduction="sum")


@pytest.mark.parametrize(
    ("kernel", "like", "args"),
    [
        (Bare(4), torch.nn.LayerNorm(4).requires_grad_(False), (A.float(),)),
        (summed_loss(-100), summed_loss(255), (A[:3], torch.tensor([1, 255, 3]))),
        (lambda x, mask: x + 0, torch.mul, (A, torch.ones(4, 4, dtype=torch.int64))),
    ],
)
def test_bland_examples_hide_nothing(kernel, like, args):
    with pytest.raises(AssertionError, match="in value"):
        check_kernel(kernel, like, args=args, cases=10, checks="value")


def test_a_label_that_the_reference_masks_itself_is_no_index():
    def like(x, labels):
        return -(x.log_softmax(-1).gather(1, labels.clamp(min=0)[:, None])[:, 0] * (labels != -100)).sum()

    check_kernel(summed_loss(-100), like, args=(A[:3], torch.tensor([1, -100, 3])), cases=10, values="-9..9;any")


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_the_callers_mode_spares_no_gradient(mode):
    with mode(), pytest.raises(AssertionError, match="wrong in vjp"):
        check_kernel(lambda x: x + x.detach(), lambda x: x * 2, args=(A,), cases=2)


def test_only_a_right_kernel_is_timed():
    timing = time_kernel(F.silu, lambda x: x * x.sigmoid(), (A,), seconds=0.05)
    assert all(0 < each.low <= each.ratio <= each.high for each in (timing.forward, timing.backward))
    with pytest.raises(AssertionError, match="the vjp is wrong"):
        time_kernel(lambda x: x * x.sigmoid().detach(), F.silu, (A,))


def test_a_timed_kernel_keeps_its_inputs_and_stays_right():
    total = torch.zeros_like(A)
    with pytest.raises(AssertionError, match="it changes x"):
        time_kernel(lambda x: x.mul_(2), lambda x: x * 2, (A,), seconds=0.01)
    with pytest.raises(AssertionError, match="the value is wrong"):
        time_kernel(lambda x: total.add_(2 * x), lambda x: x * 2, (A,), seconds=0.01)


def written(cache, rows, new):
    cache = cache.clone()
    cache[rows] = new
    return cache


@pytest.mark.parametrize("write", [written, lambda x, i, s: x.scatter(0, i[:, None].expand_as(s), s)])
def test_the_places_of_a_write_do_not_meet(write):
    found = check_kernel(write, write, args=(torch.rand(7, 6), torch.tensor([0, 3, 2]), torch.rand(3, 6)), cases=8)
    assert [each.decided > 0 for each in found.coverage] == [True, True]


def written_at_pairs(table, rows, columns, new):
    return table.index_put((rows, columns), new)


def test_the_places_of_a_write_by_two_indices_do_not_meet():
    args = (torch.rand(7, 4), torch.tensor([0, 3, 2]), torch.tensor([1, 1, 0]), torch.rand(3))
    found = check_kernel(written_at_pairs, written_at_pairs, args=args, cases=12)
    assert [each.decided > 0 for each in found.coverage] == [True, True]


def test_where_writes_meet_the_result_is_one_of_them():
    args = (torch.ones(3), torch.tensor([1, 1]), torch.tensor([2.0, 3.0]))
    for winner in (2.0, 3.0):
        assert_correct(torch.tensor([1, winner, 1]), written, *args)
    with pytest.raises(AssertionError, match="none of them"):
        assert_correct(torch.tensor([1, 2.5, 1]), written, *args)


def test_a_hunt_of_values_needs_no_gradient_of_the_reference():
    def spaced(start, end):
        return torch.logspace(start, end, 5)

    found = check_kernel(
        spaced, spaced, args=(torch.tensor(0.5), torch.tensor(1.5)), checks="value", values=(0, 2), cases=4
    )
    assert found.coverage[0].decided == 4


class Scaled(torch.nn.Module):
    def __init__(self, name, factor, persistent):
        super().__init__()
        self.register_buffer(name, factor * torch.arange(1.0, 5), persistent)
        self.factor = factor if persistent else 1

    def forward(self, x):
        return x * next(self.buffers()) / self.factor


def test_a_kernel_keeps_its_own_tables_and_its_buffers_of_other_names(capsys):
    args = (torch.rand(3, 4),)
    with pytest.raises(AssertionError, match="wrong in value"):
        check_kernel(Scaled("table", 2, False), Scaled("table", 1, False), args=args, cases=1, checks="value")
    check_kernel(Scaled("doubled", 2, True), Scaled("scale", 1, True), args=args, cases=1)
    assert "the kernel gets the reference's scale" in capsys.readouterr().out


def test_a_masked_row_of_attention_may_be_zeros():
    def like(q, mask):
        return (q @ q.mT / 2).masked_fill(~mask, -torch.inf).softmax(-1) @ q

    q, mask = torch.rand(1, 3, 4), torch.ones(3, 3, dtype=torch.bool).tril(-1)
    assert_correct(F.scaled_dot_product_attention(q, q, q, mask), like, q, mask)


def test_the_gradient_by_a_bias_that_a_norm_removes_may_be_noise():
    def like(x, bias):
        return F.batch_norm(x + bias, None, None, training=True)

    x = 1 + torch.rand(2, 64, generator=torch.Generator().manual_seed(0)) / 100
    time_kernel(like, like, (x, torch.zeros(64)), seconds=0.01)


def test_a_tiny_slope_of_gelu_may_be_lost():
    time_kernel(F.gelu, F.gelu, (torch.tensor([[96.0, -12.0]]),), seconds=0.01)


def test_a_norm_may_overflow_only_where_its_squares_do():
    def like(x):
        return F.batch_norm(x, None, None, training=True) + 0.5

    x = torch.tensor([[1.2e19, 1.0], [-1.2e19, 2.0]])
    assert_correct(like(x), like, x)
    with pytest.raises(AssertionError):
        assert_correct(torch.full_like(x, 0.5), like, x / 1e4)


def test_writes_that_meet_by_computed_indices_raise_no_false_alarm():
    def wrapped(table, rows, new):
        return written(table, rows % len(table), new)

    found = check_kernel(wrapped, wrapped, args=(torch.rand(4), torch.tensor([1, 2, 7]), torch.rand(3)), cases=8)
    assert [each.decided > 0 for each in found.coverage] == [True, True]
