"""
Turns each function of a program into a Julia function.

Generated code holds no size. Sizes and constants come in a vector, and are read under a type assertion. So the code is
type-stable, and functions that differ only in their shapes, as the sites of a sweep do, are compiled once.
"""
module Lowering

# This code runs once for each node, which takes less time than compiling it would.
Base.Experimental.@compiler_options compile=min optimize=0 infer=false

using ..Kernels

struct Unsupported <: Exception
    reason::String
end

const DTYPES = Dict{String,DataType}(
    "bool" => Bool, "int32" => Int32, "int64" => Int64, "float16" => Float16, "float32" => Float32,
    "float64" => Float64, "complex64" => ComplexF32, "complex128" => ComplexF64,
)

element_type(dtype) = haskey(DTYPES, dtype) ? DTYPES[dtype] : throw(Unsupported("Julia has no $dtype"))

"A value of rank 0 is a number, and any other an `Array`."
mutable struct Value
    const type::DataType
    "As the program has it."
    const shape::Vector{Int}
    "A variable, or a broadcast that its one reader will fuse."
    code::Any
    "The real value of which this is the complex copy, or nothing."
    real_source::Union{Value,Nothing}
    "The ops that read it. Being an output counts as one."
    const readers::Vector{String}
    "Whether a reader's result has another shape."
    is_stretched::Bool
end

Value(type, shape, code) = Value(type, shape, code, nothing, String[], false)

rank(x::Value) = length(x.shape)
julia_type(x::Value) = rank(x) == 0 ? x.type : Array{x.type,rank(x)}

"A function while it is written."
struct Body
    "Whether each array has the program's axes in reverse, and so its row-major bytes."
    is_mirrored::Bool
    earlier::Vector{Any}
    statements::Vector{Any}
    constants::Vector{Any}
end

struct Call
    body::Body
    op::String
    attributes::Dict{String,Any}
    operands::Vector{Value}
    results::Vector{Value}
end

Base.getindex(call::Call, attribute::String) = call.attributes[attribute]

"`otherwise` describes the form of the op that Julia lacks."
function require(call::Call, condition, otherwise)
    condition || throw(Unsupported("the worker for Julia has no $(call.op) $otherwise"))
end

"A list with an item for each of the program's axes, in the order of Julia's."
stored(call::Call, items) = call.body.is_mirrored ? reverse(items) : items
axis_of(call::Call, x::Value, dim) = call.body.is_mirrored ? rank(x) - dim : dim + 1

function constant(call::Call, @nospecialize(value))
    push!(call.body.constants, value)
    return :(constants[$(length(call.body.constants))]::$(typeof(value)))
end

size_of(call::Call, shape) = constant(call, (stored(call, shape)...,))

function temporary(call::Call, code)
    name = Symbol(:t, length(call.body.statements))
    push!(call.body.statements, :($name = $code))
    return name
end

"The code for an array, given the shape of `x`."
shaped(call::Call, code, x::Value) = rank(x) == 0 ? :(only($code)) : :(reshape($code, $(size_of(call, x.shape))))

const FUNCTIONS = Dict{String,Any}()

"Equal code gives the same function, which Julia then need not compile again."
function define(parameters, statements)
    code = Base.remove_linenums!(Expr(:block, statements...))
    key = string(parameters, code)
    if !haskey(FUNCTIONS, key)
        signature = Expr(:call, gensym(:generated), parameters...)
        FUNCTIONS[key] = Core.eval(Kernels, :(@noinline $(Expr(:function, signature, code))))
    end
    return FUNCTIONS[key]
end

"By op, a function from a `Call` to the code for its result, or for a tuple of several."
const OPS = Dict{String,Any}()

include("ops/elementwise.jl")
include("ops/structure.jl")
include("ops/einsum.jl")
include("ops/linear_algebra.jl")

number(x) = x isa String ? parse(Float64, x) : x isa Vector ? complex(number(x[1]), number(x[2])) : x

"A tensor from its elements in row-major order."
function from_rows(elements::Vector, shape, is_mirrored)
    isempty(shape) && return elements[1]
    mirrored = reshape(elements, reverse(shape)...)
    return is_mirrored ? mirrored : permutedims(mirrored, length(shape):-1:1)
end

function literal(call::Call)
    result = call.results[1]
    elements = Vector{result.type}(undef, length(call["data"]))
    for (position, element) in enumerate(call["data"])
        elements[position] = number(element)
    end
    if get(call.attributes, "number", false) && result.type <: Complex && isreal(elements[1])
        part = real(elements[1])
        result.real_source = Value(typeof(part), Int[], temporary(call, constant(call, part)))
    end
    return constant(call, from_rows(elements, result.shape, call.body.is_mirrored))
end

codes(values) = Any[value.code for value in values]

"The statements of a `call` or a `loop`."
function control(call::Call)
    callee, constants = call.body.earlier[call["function"]+1]
    operands, results = codes(call.operands), Expr(:tuple, codes(call.results)...)
    own = temporary(call, constant(call, constants))
    call.op == "call" && return :($results = $callee($own, $(operands...)))
    carried = length(call.results)
    return quote
        $results = ($(operands[1:carried]...),)
        for _ in 1:$(constant(call, call["count"]))
            $results = $callee($own, $(results.args...), $(operands[carried+1:end]...))
        end
    end
end

function statement(call::Call)
    call.op in ("call", "loop") && return control(call)
    call.op == "constant" || haskey(OPS, call.op) || throw(Unsupported("the worker for Julia has no $(call.op)"))
    code = call.op == "constant" ? literal(call) : OPS[call.op](call)
    if code isa Fused
        call.results[1].code = code
        return nothing
    end
    return length(call.results) == 1 ? :($(call.results[1].code) = $code) : :(($(codes(call.results)...),) = $code)
end

function values_of(definition)
    values = Value[]
    for described in definition["values"]
        name = Symbol(:v, length(values))
        push!(values, Value(element_type(described["dtype"]), described["shape"], name))
    end
    for node in definition["nodes"], operand in node["in"]
        value = values[operand+1]
        push!(value.readers, node["op"])
        value.is_stretched |= !isempty(node["out"]) && values[node["out"][1]+1].shape != value.shape
    end
    for output in definition["outputs"]
        push!(values[output+1].readers, "output")
    end
    return values
end

"The function and its constants."
function lower(definition, earlier, is_mirrored)
    body, values = Body(is_mirrored, earlier, Any[], Any[]), values_of(definition)
    chosen(numbers) = values[Vector{Int}(numbers).+1]
    for node in definition["nodes"]
        attributes = get(node, "attrs", Dict{String,Any}())
        written = statement(Call(body, node["op"], attributes, chosen(node["in"]), chosen(node["out"])))
        written === nothing || push!(body.statements, written)
    end
    push!(body.statements, :(return ($(codes(chosen(definition["outputs"]))...),)))
    return define(Any[:constants; codes(values[1:definition["parameters"]])], body.statements), body.constants
end

"""
A row-major `reshape` is free only on mirrored arrays, and a factorisation only on those that are not.
So a program is mirrored unless it factorises and never reshapes.
"""
function prefers_mirror(functions)
    ops = Set{String}(node["op"] for definition in functions for node in definition["nodes"])
    return "reshape" in ops || isdisjoint(ops, keys(FACTORISATIONS))
end

"A function of the constants and a vector of inputs, the constants, and whether arrays are mirrored."
function compile(program)
    functions = program["functions"]
    is_mirrored, lowered = prefers_mirror(functions), Any[]
    for definition in functions
        push!(lowered, lower(definition, lowered, is_mirrored))
    end
    entry, constants = lowered[end]
    parameters = values_of(functions[end])[1:functions[end]["parameters"]]
    inputs = Any[:(inputs[$position]::$(julia_type(value))) for (position, value) in enumerate(parameters)]
    return define(Any[:constants, :inputs], Any[:($entry(constants, $(inputs...)))]), constants, is_mirrored
end

end
