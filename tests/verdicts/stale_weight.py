"""The packed weight is cached by address, so it is stale after the optimizer's first step."""

_packed = {}


def linear(x, w):
    if w.data_ptr() not in _packed:
        _packed[w.data_ptr()] = (w, w.clone())  # BUG: never refreshed
    return x @ _packed[w.data_ptr()][1]
