# Broadcasts, fused as `@.` would fuse them.

const Inexact = Union{AbstractFloat,Complex}
const Arithmetic = Union{Signed,Inexact}

"By op, Julia's function and the elements on which it means the same."
const ELEMENTWISE = Dict{String,Any}(
    "add" => (+, Arithmetic), "sub" => (-, Arithmetic), "mul" => (*, Number), "div" => (/, Inexact),
    "neg" => (-, Arithmetic), "pow" => (^, Inexact), "reciprocal" => (inv, Inexact), "abs" => (abs, Arithmetic),
    "conj" => (conj, Number), "conj_physical" => (conj, Number), "real" => (real, Number), "imag" => (imag, Complex),
    "sgn" => (sign, Arithmetic), "maximum" => (max, Real), "minimum" => (min, Real), "atan2" => (atan, AbstractFloat),
    "fmod" => (rem, AbstractFloat), "remainder" => (mod, AbstractFloat), "where" => (ifelse, Number),
    "eq" => (==, Number), "ne" => (!=, Number), "lt" => (<, Real), "le" => (<=, Real), "gt" => (>, Real),
    "ge" => (>=, Real), "clamp_min" => (max, Real), "clamp_max" => (min, Real),
)
for f in (sqrt, exp, exp2, expm1, log, log2, log10, log1p, angle, sinc)
    ELEMENTWISE[string(f)] = (f, Inexact)
end
for f in (sin, cos, tan, asin, acos, atan, sinh, cosh, tanh, asinh, acosh, atanh)
    ELEMENTWISE[string(f)] = (f, Inexact)
end
for f in (floor, ceil, trunc, hypot, copysign, deg2rad, rad2deg)
    ELEMENTWISE[string(f)] = (f, AbstractFloat)
end

"A broadcast that is not yet written. Each argument is a `Value`."
struct Fused
    f::Any
    arguments::Vector{Value}
end

"The nested dot calls of a broadcast. The values that it reads join `leaves`."
function dotted(fused::Fused, leaves)
    arguments = Any[]
    for x in fused.arguments
        push!(arguments, x.code isa Fused ? dotted(x.code, leaves) : Symbol(:x, length(push!(leaves, x))))
    end
    return :($(fused.f).($(arguments...)))
end

"Julia lines up the first axes of operands, and the program their last."
function aligned(call::Call, x::Value, result::Value)
    (call.body.is_mirrored || rank(x) in (0, rank(result))) && return x.code
    return :(reshape($(x.code), $(size_of(call, [ones(Int, rank(result) - rank(x)); x.shape]))))
end

function broadcast_code(call::Call, f, arguments)
    result = call.results[1]
    rank(result) == 0 && return Expr(:call, f, codes(arguments)...)
    fused, leaves = Fused(f, arguments), Value[]
    # A reader that stretches the result would compute each element many times.
    length(result.readers) == 1 && haskey(ELEMENTWISE, result.readers[1]) && !result.is_stretched && return fused
    code = dotted(fused, leaves)
    names = Any[Symbol(:x, position) for position in eachindex(leaves)]
    # A broadcast packs booleans into bits.
    kernel = define(names, Any[result.type == Bool ? :(Array($code)) : code])
    if all(x -> rank(x) == 0 || x.shape == result.shape, leaves)
        # As vectors, all ranks share one kernel, and its loop is not cut short by a small first axis.
        flat = Any[rank(x) == 0 ? x.code : :(vec($(x.code))) for x in leaves]
        return shaped(call, :($kernel($(flat...))), result)
    end
    return Expr(:call, kernel, Any[aligned(call, x, result) for x in leaves]...)
end

"Julia multiplies and divides by a real number without making it complex."
function without_promotion(call::Call)
    a, b = call.operands
    b.real_source === nothing || return [a, b.real_source]
    return call.op == "mul" && a.real_source !== nothing ? [a.real_source, b] : [a, b]
end

function elementwise(call::Call)
    f, elements = ELEMENTWISE[call.op]
    x = call.operands[end]
    require(call, x.type <: elements, "of $(x.type)")
    require(call, get(call.attributes, "alpha", 1) == 1, "with an alpha")
    f in (conj, real) && x.type <: Real && !(x.code isa Fused) && return x.code
    return broadcast_code(call, f, call.op in ("mul", "div") ? without_promotion(call) : call.operands)
end

for op in keys(ELEMENTWISE)
    OPS[op] = elementwise
end

OPS["to"] = function (call)
    x, result = call.operands[1], call.results[1]
    # Julia throws where a conversion to an integer would round or wrap.
    require(call, result.type <: Inexact || promote_type(x.type, result.type) == result.type, "that loses digits")
    result.type == Complex{real(result.type)} && x.type == real(result.type) && (result.real_source = x)
    return broadcast_code(call, result.type, [x])
end

OPS["clamp"] = function (call)
    x = call.operands[1]
    require(call, x.type <: AbstractFloat, "of $(x.type)")
    require(call, length(call.operands) == 1, "between tensors")
    low, high = x.type(number(something(call["min"], -Inf))), x.type(number(something(call["max"], Inf)))
    require(call, low <= high, "whose bounds are not in order")
    bounds = [Value(x.type, Int[], constant(call, bound)) for bound in (low, high)]
    return broadcast_code(call, clamp, [x; bounds])
end
