"""Each right kernel, with what `assay fuzz` must be told about it. This file needs no PyTorch."""

import json
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

FOLDER = Path(__file__).parent
REAL = "float16,bfloat16,float32,float64"
COMPLEX = "complex64,complex128"
ALL = f"{REAL},{COMPLEX}"
LAPACK = f"float32,float64,{COMPLEX}"
LAST: dict[str, object] = {"dim": -1}
# An axis that may be empty.
ANY = "0..100000"
ONE, TWO, THREE = (";".join(["...,N"] * count) for count in (1, 2, 3))
# By file, the longest axis of a short case. The reference's work grows with a power of it that differs among them.
LONGEST = {"reductions": 70, "normalisations": 34, "products": 12, "linear_algebra": 5}
USUAL_LONGEST = 18


@dataclass(frozen=True)
class Entry:
    name: str
    dtypes: str = REAL
    # An op or a function of definitions.py. The default is the op of the kernel's name.
    like: str = ""
    attrs: dict[str, object] = field(default_factory=dict)
    shapes: str = ONE
    # The module that holds the kernel.
    family: str = ""

    def short_shapes(self) -> str:
        """With one small batch axis, and a bound on each axis that may be long."""
        longest = LONGEST.get(self.family, USUAL_LONGEST)
        shapes = re.sub(r"\.\.(\d+)", lambda found: f"..{min(int(found[1]), longest)}", self.shapes)
        shapes = shapes.replace("...,", "Batch=1..2,", 1).replace("...,", "Batch,")
        for name in set(re.findall(r"\w*[A-Z]\w*", shapes)) - set(re.findall(r"(\w+)=", shapes)):
            shapes = re.sub(rf"\b{name}\b", f"{name}=1..{longest}", shapes, count=1)
        return shapes

    def fuzz_arguments(self, is_short: bool) -> list[str]:
        like = str(FOLDER / self.like) if ":" in self.like else self.like or self.name
        arguments = ["--kernel", f"{FOLDER / self.family}.py:{self.name}", "--like", like, "--dtype", self.dtypes]
        arguments += ["--shapes", self.short_shapes() if is_short else self.shapes]
        return [*arguments, "--attrs", json.dumps(self.attrs)] if self.attrs else arguments


def plain(names: str, dtypes: str = REAL, shapes: str = ONE) -> list[Entry]:
    return [Entry(name, dtypes, shapes=shapes) for name in names.split()]


# By file.
TABLE = {
    "elementwise": [
        *plain("exp log sqrt reciprocal square sin cos tan sinh cosh tanh", ALL),
        *plain("exp2 expm1 log2 log10 log1p rsqrt floor asin acos atan asinh acosh atanh"),
        *plain("erf erfc erfinv logit"),
        *plain("maximum hypot atan2 logaddexp", shapes=TWO),
        Entry("where", ALL, shapes=THREE),
        Entry("div", ALL, shapes=TWO),
        Entry("absolute", ALL, "abs"),
        Entry("neg", ALL, shapes="..."),
        Entry("add", ALL, shapes=f"...,N={ANY};N"),
        Entry("sub", ALL, shapes="M,1;1,N"),
        Entry("mul", ALL, shapes="M,N;M,1"),
        Entry("power", REAL, "pow", shapes=TWO),
    ],
    "activations": [
        *plain("sigmoid silu gelu mish softplus logsigmoid softsign elu relu leaky_relu hardtanh hardsigmoid"),
        Entry("gelu_tanh", REAL, "gelu", {"approximate": "tanh"}),
        Entry("swiglu", REAL, "definitions.py:swiglu", shapes=TWO),
    ],
    "reductions": [
        Entry("sum_sequential", ALL, "sum", LAST),
        Entry("sum_pairwise", ALL, "sum", LAST, f"...,N={ANY}"),
        Entry("sum_lanewise", ALL, "sum", LAST),
        Entry("sum_columns", ALL, "sum", {"dim": 0}, "M,N"),
        Entry("sum_all", ALL, "sum"),
        *(Entry(name, ALL, attrs=LAST) for name in ("mean", "prod", "std", "vector_norm")),
        *(Entry(name, REAL, attrs=LAST) for name in ("nansum", "amax", "logsumexp")),
        Entry("var_two_pass", ALL, "var", LAST),
        Entry("var_welford", REAL, "var", LAST, "...,N=1..512"),
        Entry("var_merged", REAL, "var", LAST),
        Entry("cumsum_sequential", ALL, "cumsum"),
        Entry("cumsum_doubling", ALL, "cumsum"),
        Entry("cumprod", ALL, shapes="...,N=1..128"),
        Entry("logcumsumexp", REAL, shapes="...,N=1..128"),
    ],
    "normalisations": [
        *plain("softmax log_softmax"),
        Entry("softmax_online", REAL, "softmax"),
        Entry("layer_norm", shapes="...,N;N;N"),
        Entry("rms_norm", attrs={"eps": 1e-5}, shapes="...,N;N"),
        Entry("attention", REAL, "definitions.py:attention", shapes="H=1..2,T=1..16,D=4|8|16;H,S=1..16,D;H,S,D"),
        Entry("flash_attention", REAL, "definitions.py:causal_attention", shapes="T=1..32,D=4|8|16;T,D;T,D"),
    ],
    "products": [
        Entry("matmul", ALL, shapes="...,M,K;K,N"),
        Entry("matmul_split_k", ALL, "matmul", shapes="M,K;K,N"),
        Entry("matmul_tiled", ALL, "matmul", shapes=f"M={ANY},K={ANY};K,N"),
        Entry("matmul_loop", ALL, "matmul", shapes="M=1..8,K;K,N=1..8"),
        Entry("matvec", ALL, "matmul", shapes="M,K;K"),
        Entry("vecdot", ALL, shapes="M,N;M,N"),
        Entry("batched_scores", ALL, "einsum", {"equation": "bik,bjk->bij"}, "B=1..4,M,K;B,N,K"),
        Entry("multi_dot", ALL, shapes="M,K;K,L;L,N"),
        Entry("cross", ALL, shapes="N,3;N,3"),
        Entry("fft", COMPLEX, shapes="...,N=1..128"),
    ],
    "movement": [
        Entry("transpose", ALL, attrs={"dim0": -2, "dim1": -1}, shapes="...,M,N"),
        Entry("flip", ALL, attrs={"dims": [-1]}),
        Entry("tril", ALL, shapes="...,M,N"),
        Entry("pad", ALL, attrs={"pad": [1, 2]}),
        Entry("cat", ALL, attrs=LAST, shapes=f"M,A={ANY};M,B"),
        Entry("gather", ALL, attrs={"dim": 1}, shapes="M,N;M,K"),
        Entry("embedding", ALL, "index_select", {"dim": 0}, "M,N;K"),
    ],
    "linear_algebra": [
        *plain("inv det slogdet cholesky", ALL, "...,N,N"),
        *plain("eigh eigvalsh", LAPACK, "...,N,N"),
        *plain("qr svdvals", LAPACK, "...,M,N"),
        Entry("svd", LAPACK, attrs={"full_matrices": False}, shapes="...,M,N"),
        Entry("solve", ALL, shapes="N,N;N,K"),
        Entry("solve_triangular", ALL, attrs={"upper": False}, shapes="N,N;N,K"),
        Entry("matrix_cube", ALL, "matrix_power", {"n": 3}, "...,N,N"),
    ],
}
ENTRIES = [replace(entry, family=family) for family, entries in TABLE.items() for entry in entries]
