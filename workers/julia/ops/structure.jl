# Reductions, and the ops that only move elements.

"The code for an array of rank 1 or more."
as_array(x::Value) = rank(x) == 0 ? :([$(x.code)]) : x.code

function reduction(call::Call, f, elements)
    x, result = call.operands[1], call.results[1]
    require(call, x.type <: elements, "of $(x.type)")
    rank(result) == 0 && return :($f($(rank(x) > 1 ? :(vec($(x.code))) : x.code)))
    axes = constant(call, (sort(Int[axis_of(call, x, dim) for dim in call["dim"]])...,))
    return shaped(call, :($f($(x.code); dims=$axes)), result)
end

OPS["sum"] = call -> reduction(call, sum, Union{Int64,Inexact})
OPS["prod"] = call -> reduction(call, prod, Union{Int64,Inexact})
OPS["amax"] = call -> reduction(call, maximum, Real)
OPS["amin"] = call -> reduction(call, minimum, Real)

for f in (cumsum, cumprod)
    OPS[string(f)] = function (call)
        x = call.operands[1]
        require(call, rank(x) > 0 && x.type <: Union{Int64,Inexact}, "of a scalar, or of $(x.type)")
        return :($f($(x.code); dims=$(axis_of(call, x, call["dim"]))))
    end
end

function reshaped(call::Call)
    x, result = call.operands[1], call.results[1]
    # Axes of size 1 come and go without a move in either order, and `prefers_mirror` sees to other reshapes.
    return shaped(call, as_array(x), result)
end

OPS["reshape"] = OPS["squeeze"] = OPS["unsqueeze"] = reshaped

# An `Array` is always dense.
OPS["contiguous"] = call -> call.operands[1].code

function permuted(call::Call, dims)
    x = call.operands[1]
    issorted(dims) && return x.code
    # A product reads a transposed matrix where it is.
    rank(x) == 2 && all(==("matmul"), call.results[1].readers) && return :(transpose($(x.code)))
    order = stored(call, Int[axis_of(call, x, dim) for dim in dims])
    return :(permutedims($(x.code), $(constant(call, (order...,)))))
end

OPS["permute"] = call -> permuted(call, call["dims"])

OPS["transpose"] = function (call)
    dims, swapped = collect(0:rank(call.operands[1])-1), [call["dim0"], call["dim1"]]
    isempty(dims) || (dims[swapped.+1] = reverse(swapped))
    return permuted(call, dims)
end

function sliced(call::Call, range)
    x = call.operands[1]
    require(call, rank(x) > 0, "of a scalar")
    indices = Any[:(:) for _ in x.shape]
    indices[axis_of(call, x, call["dim"])] = constant(call, range)
    return Expr(:ref, x.code, indices...)
end

OPS["slice"] = function (call)
    start, step, stop = call["start"] + 1, call["step"], call["end"]
    return sliced(call, step == 1 ? (start:stop) : (start:step:stop))
end

OPS["narrow"] = function (call)
    start = call["start"] < 0 ? call["start"] + call.operands[1].shape[call["dim"]+1] : call["start"]
    return sliced(call, start+1:start+call["length"])
end

OPS["flip"] = function (call)
    x = call.operands[1]
    rank(x) == 0 && return x.code
    return :(reverse($(x.code); dims=$(constant(call, (Int[axis_of(call, x, dim) for dim in call["dims"]]...,)))))
end

OPS["cat"] = function (call)
    result = call.results[1]
    require(call, all(x -> rank(x) == rank(result), call.operands), "of unequal ranks")
    return :(cat($(codes(call.operands)...); dims=Val($(axis_of(call, result, call["dim"])))))
end

OPS["stack"] = function (call)
    result, parts = call.results[1], Expr(:vect, codes(call.operands)...)
    rank(result) == 1 && return parts
    axis = axis_of(call, result, call["dim"])
    return axis == rank(result) ? :(stack($parts)) : :(stack($parts; dims=$axis)::$(julia_type(result)))
end

OPS["pad"] = function (call)
    x, widths = call.operands[1], call["pad"]
    require(call, rank(x) > 0 && all(>=(0), widths), "of a scalar, or by a negative width")
    # The widths start at the last axis, and may stop early.
    places = [get(widths, 2 * (rank(x) - axis) + 1, 0) .+ (1:x.shape[axis]) for axis in 1:rank(x)]
    return :(padded($(x.code), $(size_of(call, call.results[1].shape)), $(size_of(call, places))))
end

"The offset of the same diagonal in Julia's matrix."
function offset_of(call::Call, offset, is_transposed=false)
    return constant(call, call.body.is_mirrored ⊻ is_transposed ? -offset : offset)
end

OPS["diag_embed"] = function (call)
    require(call, rank(call.operands[1]) == 1, "of a batch")
    return :(diagm($(offset_of(call, call["offset"], call["dim1"] == 1)) => $(call.operands[1].code)))
end

OPS["diagonal"] = function (call)
    require(call, rank(call.operands[1]) == 2, "of a batch")
    return :(diag($(call.operands[1].code), $(offset_of(call, call["offset"], call["dim1"] == 1))))
end

OPS["tril"] = OPS["triu"] = function (call)
    require(call, rank(call.operands[1]) == 2, "of a batch")
    f = (call.op == "tril") ⊻ call.body.is_mirrored ? :tril : :triu
    return :($f($(call.operands[1].code), $(offset_of(call, call["diagonal"]))))
end
