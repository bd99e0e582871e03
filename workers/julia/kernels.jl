"""
What runs inside the timer: the functions generated for programs, and the few that they share.

Sizes and permutations are values and not types, so each function is compiled once for a dtype and rank.
"""
module Kernels

using LinearAlgebra

"A `permutedims`, where `moves` says that one is needed, and then a `reshape`."
struct Arrangement{N,M}
    order::NTuple{N,Int}
    moves::Bool
    size::NTuple{M,Int}
end

@noinline arranged(x::Array, how::Arrangement) = reshape(how.moves ? permutedims(x, how.order) : x, how.size)
@noinline arranged(x::Number, how::Arrangement) = fill(x, how.size)

function multiply!(c, a, transposes_a::Bool, b, transposes_b::Bool)
    if transposes_a
        transposes_b ? mul!(c, transpose(a), transpose(b)) : mul!(c, transpose(a), b)
    else
        transposes_b ? mul!(c, a, transpose(b)) : mul!(c, a, b)
    end
    return c
end

@noinline function product(a::Matrix{T}, transposes_a::Bool, b::Matrix{T}, transposes_b::Bool) where {T}
    c = Matrix{T}(undef, size(a, 1 + transposes_a), size(b, 2 - transposes_b))
    return multiply!(c, a, transposes_a, b, transposes_b)
end

@noinline function product(a::Array{T,3}, transposes_a::Bool, b::Array{T,3}, transposes_b::Bool) where {T}
    c = Array{T}(undef, size(a, 1 + transposes_a), size(b, 2 - transposes_b), size(a, 3))
    for k in axes(c, 3)
        @views multiply!(c[:, :, k], a[:, :, k], transposes_a, b[:, :, k], transposes_b)
    end
    return c
end

"Axis k of `x` is read at the index of the result's axis `sources[k]`."
@noinline function diagonals(x::Array, sources::NTuple{N,Int}, size::Dims) where {N}
    return [x[map(axis -> index[axis], sources)...] for index in CartesianIndices(size)]
end

"Puts `x` into zeros of that size."
@noinline function padded(x::Array, size::Dims, places::Tuple)
    result = zeros(eltype(x), size)
    result[places...] = x
    return result
end

"The thin factors, or those with a square Q."
@noinline function qr_factors(a::Matrix{T}, is_complete::Bool) where {T}
    factors = qr(a)
    is_complete || return Matrix(factors.Q), factors.R
    return lmul!(factors.Q, Matrix{T}(I, size(a, 1), size(a, 1))), triu(factors.factors)
end

"Calls a program's entry, and returns the seconds and the last outputs."
function timed(@nospecialize(entry), constants::Vector{Any}, inputs::Vector{Any}, calls::Int, @nospecialize(outputs))
    start = time_ns()
    for _ in 1:calls
        outputs = invokelatest(entry, constants, inputs)
    end
    return (time_ns() - start) / 1e9, outputs
end

end
