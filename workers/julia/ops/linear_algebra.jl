# LinearAlgebra, which has no batches. A mirrored matrix is the transpose of the program's.

function require_matrices(call::Call)
    require(call, all(x -> rank(x) <= 2, call.operands), "of a batch")
    x = call.operands[1]
    require(call, x.type <: Union{Float32,Float64,ComplexF32,ComplexF64}, "of $(x.type)")
end

OPS["matmul"] = function (call)
    require_matrices(call)
    a, b = stored(call, call.operands)
    rank(a) == 1 && return :(transpose($(b.code)) * $(a.code))
    return :($(a.code) * $(b.code))
end

OPS["kron"] = function (call)
    require_matrices(call)
    a, b = call.operands
    require(call, rank(a) == rank(b), "of unequal ranks")
    return :(kron($(a.code), $(b.code)))
end

"Turns a stored matrix into the program's, and back."
unmirrored(call::Call, x::Value, code=x.code) = call.body.is_mirrored && rank(x) == 2 ? :(permutedims($code)) : code

"For a function that needs the program's own matrices. `write` takes their code, and gives that of the results."
function on_unmirrored(write)
    return function (call)
        code = write(call, Any[unmirrored(call, x) for x in call.operands]...)
        length(call.results) == 1 && return unmirrored(call, call.results[1], code)
        parts = temporary(call, code)
        return Expr(:tuple, Any[unmirrored(call, x, :($parts[$at])) for (at, x) in enumerate(call.results)]...)
    end
end

"For a function that commutes with the transpose, or ignores it."
on_stored(f) = call -> :($f($(call.operands[1].code)))

hermitian(a, is_upper) = :(Hermitian($a, $(QuoteNode(is_upper ? :U : :L))))

"The factors of the transpose are the transposed factors in reverse."
function singular_value_decomposition(call::Call)
    factors = temporary(call, :(svd($(call.operands[1].code); full=$(call["full_matrices"]))))
    return Expr(:tuple, stored(call, [:($factors.U), :($factors.S), :($factors.Vt)])...)
end

function hermitian_eigenpairs(call::Call, a)
    factors = temporary(call, :(eigen($(hermitian(a, call["UPLO"] == "U")))))
    return :(($factors.values, $factors.vectors))
end

function qr_decomposition(call::Call, a)
    require(call, call["mode"] != "r", "without Q")
    return :(qr_factors($a, $(call["mode"] == "complete")))
end

function cholesky_factor(call::Call, a)
    factors = :(cholesky($(hermitian(a, call["upper"]))))
    return call["upper"] ? :(triu!($factors.factors)) : :(tril!($factors.factors))
end

function solution(call::Call, a, b)
    require(call, call["left"] || rank(call.operands[2]) == 2, "of a row vector")
    return call["left"] ? :($a \ $b) : :($b / $a)
end

function triangular_solution(call::Call, a, b)
    triangle = Symbol(call["unitriangular"] ? "Unit" : "", call["upper"] ? "Upper" : "Lower", "Triangular")
    return solution(call, :($triangle($a)), b)
end

const FACTORISATIONS = Dict{String,Any}(
    "cholesky" => on_unmirrored(cholesky_factor),
    "det" => on_stored(:det),
    "eigh" => on_unmirrored(hermitian_eigenpairs),
    "eigvalsh" => on_unmirrored((call, a) -> :(eigvals($(hermitian(a, call["UPLO"] == "U"))))),
    "inv" => on_stored(:inv),
    "matrix_exp" => on_stored(:exp),
    "qr" => on_unmirrored(qr_decomposition),
    "solve" => on_unmirrored(solution),
    "solve_triangular" => on_unmirrored(triangular_solution),
    "svd" => singular_value_decomposition,
    "svdvals" => on_stored(:svdvals),
)

for op in keys(FACTORISATIONS)
    OPS[op] = function (call)
        require_matrices(call)
        return FACTORISATIONS[call.op](call)
    end
end
