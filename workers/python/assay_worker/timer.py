"""A script that times a program without assay. It reads the inputs from a file."""

from .dialect import Dialect
from .lowering import Task, lower
from .program import Json, UnsupportedError, Value, literal

MAIN = 'if __name__ == "__main__":'
READING = '''\
def read(dtype, shape):
    """The next input of the file, flat and in row-major order."""
    return numpy.fromfile(file, dtype, math.prod(shape)).tolist()
'''

TIMING = """\
outputs = call()
began, times = time.perf_counter(), []
while len(times) < 5 or time.perf_counter() - began < 1:
    start = time.perf_counter()
    call()
    times.append(time.perf_counter() - start)
print(f"seconds per call: {statistics.median(times):e}")
for output in outputs:
    print(f"sum of an output's moduli: {numpy.abs(numpy.array(LISTED)).sum():.17e}")"""


def timer(program: Json, mode: str, dialect: Dialect, threads: int) -> str:
    source = lower(program, Task(mode, timed=True), dialect)
    entry = program["functions"][-1]
    inputs = [Value.declared("", value) for value in entry["values"][: entry["parameters"]]]
    if any(value.dtype == "bfloat16" for value in inputs):
        raise UnsupportedError("NumPy cannot read bfloat16 from a file")
    readings = (dialect.tensor(value, f"read({literal(value.dtype)}, {literal(value.shape)})") for value in inputs)
    timing = TIMING.replace("LISTED", dialect.listed.format("output")).splitlines()
    if mode == "plain":
        timing = [dialect.plain_statement, *(f"    {line}" for line in timing)]
    # Another runner can load the script for its `call`, and then keeps its own threads.
    setting = f"{MAIN}\n    {dialect.thread_setting(threads) or 'pass'}"
    return "\n".join(
        [
            f"# Times a program on {dialect.name}. It reads the inputs from the file that is its argument.",
            "import math\nimport statistics\nimport sys\nimport time\n\nimport numpy",
            source.text.replace(dialect.imports, f"{dialect.imports}\n{setting}", 1),
            "",
            READING,
            'with open(sys.argv[1], "rb") as file:',
            "    inputs = [",
            *(f"        {reading}," for reading in readings),
            "    ]\n\n",
            "def call():",
            f"    outputs = [{dialect.forced} for y in {source.entry}(*inputs)]",
            *([f"    {dialect.synchronisation}"] if dialect.synchronisation else []),
            "    return outputs\n\n",
            MAIN,
            *(f"    {line}" for line in timing),
            "",
        ]
    )
