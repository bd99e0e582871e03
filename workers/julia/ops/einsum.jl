# The standard library has no einsum. Its users contract a pair by `permutedims`, `reshape` and a matrix product.

"An operand, with its labels and sizes in the order of Julia's axes. Without labels it is a number."
struct Term
    code::Any
    labels::Vector{Int}
    sizes::Vector{Int}
end

sizes_of(term::Term, labels) = term.sizes[indexin(labels, term.labels)]

"Axes of size 1 can go anywhere without a move."
function is_in_order(term::Term, labels)
    return issorted(Int[axis for axis in indexin(labels, term.labels) if term.sizes[axis] != 1])
end

function arranged(call::Call, term::Term, labels, sizes)
    order = (indexin(labels, term.labels)...,)
    how = Kernels.Arrangement{length(order),length(sizes)}(order, !is_in_order(term, labels), (sizes...,))
    return :(arranged($(term.code), $(constant(call, how))))
end

function term_of(call::Call, code, labels, sizes)
    code = isempty(labels) ? :(only($code)) : :(reshape($code, $(constant(call, (sizes...,)))))
    return Term(temporary(call, code), labels, sizes)
end

"Takes the diagonal of each repeated label, and sums those that are not `wanted`."
function reduced(call::Call, term::Term, wanted)
    labels = unique(term.labels)
    if labels != term.labels
        sources, sizes = (indexin(term.labels, labels)...,), sizes_of(term, labels)
        code = :(diagonals($(term.code), $(constant(call, sources)), $(constant(call, (sizes...,)))))
        term = Term(temporary(call, code), labels, sizes)
    end
    kept = intersect(labels, wanted)
    kept == labels && return term
    summed = setdiff(labels, kept)
    axes = (indexin(summed, labels)...,)
    code = all(==(1), sizes_of(term, summed)) ? term.code : :(sum($(term.code); dims=$(constant(call, axes))))
    return term_of(call, code, kept, sizes_of(term, kept))
end

"The labels that `term` needs for its product with `other`. An axis that would broadcast is dropped instead."
function needed_with(term::Term, other::Term, kept)
    stretched = Int[
        label for (label, size) in zip(term.labels, term.sizes) if
        size == 1 && label in other.labels && sizes_of(other, [label]) != [1]
    ]
    return setdiff(union(other.labels, kept), stretched)
end

"The code for a matrix or a batch of them, and for whether the product is to transpose it, which saves a copy."
function matrices(call::Call, term::Term, rows, columns, batch)
    is_transposed = !is_in_order(term, [rows; columns; batch]) && is_in_order(term, [columns; rows; batch])
    groups = is_transposed ? [columns, rows] : [rows, columns]
    isempty(batch) || push!(groups, batch)
    sizes = Int[prod(sizes_of(term, group)) for group in groups]
    return arranged(call, term, reduce(vcat, groups), sizes), constant(call, is_transposed)
end

"The result has the axes in the order that the product leaves them."
function contracted(call::Call, a::Term, b::Term, kept)
    a = reduced(call, a, needed_with(a, b, kept))
    b = reduced(call, b, needed_with(b, a, kept))
    # A label that `b` has just dropped may now be in `a` alone.
    a = reduced(call, a, union(b.labels, kept))
    rows, columns = setdiff(a.labels, b.labels), setdiff(b.labels, a.labels)
    if !isempty(kept) && kept[1] in columns
        a, b, rows, columns = b, a, columns, rows
    end
    # The larger operand sets the order of the shared labels, so that it is the likelier to need no copy.
    shared = prod(a.sizes) >= prod(b.sizes) ? intersect(a.labels, b.labels) : intersect(b.labels, a.labels)
    batch, summed = intersect(shared, kept), setdiff(shared, kept)
    left, right = matrices(call, a, rows, summed, batch), matrices(call, b, summed, columns, batch)
    code = :(product($(left...), $(right...)))
    return term_of(call, code, [rows; columns; batch], [sizes_of(a, rows); sizes_of(b, columns); sizes_of(a, batch)])
end

OPS["einsum"] = function (call)
    labels_of(labels) = stored(call, Vector{Int}(labels))
    output = labels_of(call["output"])
    require(call, allunique(output), "that repeats a label of the output")
    require(call, call.results[1].type <: Inexact, "of $(call.results[1].type)")
    pending = Term[]
    for (x, labels) in zip(call.operands, call["inputs"])
        push!(pending, Term(x.code, labels_of(labels), stored(call, x.shape)))
    end
    for (pair, kept) in zip(call["path"], call["steps"])
        positions = Vector{Int}(pair) .+ 1
        a, b = pending[positions]
        deleteat!(pending, sort(positions))
        push!(pending, contracted(call, a, b, isempty(pending) ? output : labels_of(kept)))
    end
    term = reduced(call, only(pending), output)
    return isempty(output) ? term.code : arranged(call, term, output, sizes_of(term, output))
end
