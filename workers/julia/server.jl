"The greeting, and the answer to each request."
module Server

Base.Experimental.@compiler_options compile=min optimize=0 infer=false

using LinearAlgebra
using ..Json, ..Kernels, ..Lowering
using ..Lowering: Unsupported

const SOCKET_DESCRIPTOR = 3
const MEMORY_DESCRIPTOR = 4
const Message = Dict{String,Any}

function message(@nospecialize(members...))
    result = Message()
    for (key, value) in members
        result[key] = value
    end
    return result
end

"`transfer` is `:read` or `:write`."
function move(transfer::Symbol, elements::Array, offset::Int)
    GC.@preserve elements move(transfer, Ptr{UInt8}(pointer(elements)), sizeof(elements), offset)
end

function move(transfer::Symbol, start::Ptr{UInt8}, bytes::Int, offset::Int)
    # One system call moves at most 2 GiB.
    while bytes > 0
        moved = if transfer == :read
            @ccall pread(MEMORY_DESCRIPTOR::Cint, start::Ptr{UInt8}, bytes::Csize_t, offset::Int64)::Cssize_t
        else
            @ccall pwrite(MEMORY_DESCRIPTOR::Cint, start::Ptr{UInt8}, bytes::Csize_t, offset::Int64)::Cssize_t
        end
        moved > 0 || error("cannot $transfer a tensor in the shared file")
        start, bytes, offset = start + moved, bytes - moved, offset + moved
    end
end

function read_tensor(described, is_mirrored)
    shape = Vector{Int}(described["shape"])
    elements = Vector{Lowering.element_type(described["dtype"])}(undef, prod(shape))
    move(:read, elements, described["offset"])
    return Lowering.from_rows(elements, shape, is_mirrored)
end

"`free` is moved past the tensor."
function write_tensor(@nospecialize(tensor), is_mirrored, free::Ref{Int})
    array = tensor isa Number ? fill(tensor) : tensor::Array
    rows = is_mirrored || ndims(array) < 2 ? array : permutedims(array, ndims(array):-1:1)
    offset = cld(free[], 64) * 64
    move(:write, rows, offset)
    free[] = offset + sizeof(rows)
    dtype = findfirst(==(eltype(rows)), Lowering.DTYPES)
    return message("dtype" => dtype, "shape" => reverse!(Int[size(rows)...]), "offset" => offset)
end

mutable struct Loaded
    const entry::Any
    const constants::Vector{Any}
    const is_mirrored::Bool
    const inputs::Vector{Any}
    outputs::Any
end

function call!(loaded::Loaded, calls)
    seconds, loaded.outputs = Kernels.timed(loaded.entry, loaded.constants, loaded.inputs, calls, loaded.outputs)
    return seconds
end

"Compiles the request's program, and runs it once."
function load(request)
    request["mode"] == "eager" || throw(Unsupported("the worker for Julia has no $(request["mode"]) mode"))
    entry, constants, is_mirrored = Lowering.compile(request["program"])
    loaded = Loaded(entry, constants, is_mirrored, Any[read_tensor(x, is_mirrored) for x in request["inputs"]], ())
    call!(loaded, 1)
    return loaded
end

write_outputs(loaded::Loaded, free) = Any[write_tensor(x, loaded.is_mirrored, free) for x in Any[loaded.outputs...]]

"Julia documents a `DomainError` where a real function's result would be complex, and checks what it gives LAPACK."
function is_refusal(@nospecialize(failure))
    failure isa ArgumentError && return occursin(r"Infs? (or|and) NaNs?|NaNs? (or|and) Infs?", failure.msg)
    return failure isa Union{DomainError,SingularException,PosDefException,LAPACKException}
end

function reply(@nospecialize(work))
    try
        return work()
    catch failure
        failure isa Unsupported && return message("status" => "unsupported", "reason" => failure.reason)
        # Later lines list candidate methods, with their paths.
        reason = String(first(eachsplit(invokelatest(sprint, showerror, failure), '\n')))
        return message("status" => is_refusal(failure) ? "refused" : "error", "reason" => reason)
    end
end

function check(request, query, free)
    isempty(query["nesting"]) || throw(Unsupported("Julia's standard library has no derivatives"))
    return message("status" => "ok", "tensors" => write_outputs(load(request), free))
end

function answer(request, programs)
    kind, free = request["request"], Ref{Int}(get(request, "free", 0))
    if kind == "run"
        return message("results" => Any[reply(() -> check(request, query, free)) for query in request["queries"]])
    elseif kind == "load"
        start = time_ns()
        programs[request["id"]] = load(request)
        # The compiler's garbage is no part of a later timing.
        GC.gc(false)
        return message("status" => "ok", "prepare_seconds" => (time_ns() - start) / 1e9)
    elseif kind == "time"
        loaded = programs[request["id"]]
        call!(loaded, get(request, "warmups", 0))
        seconds = call!(loaded, request["calls"])
        tensors = get(request, "outputs", false) ? ("tensors" => write_outputs(loaded, free),) : ()
        return message("status" => "ok", "seconds" => seconds, tensors...)
    elseif kind == "unload"
        delete!(programs, request["id"])
        return message("status" => "ok")
    end
    throw(Unsupported("the worker for Julia writes no scripts"))
end

"The library's name, without its folder, and OpenBLAS's version if it is that."
function blas()
    library = first(BLAS.get_config().loaded_libs)
    describe = Libc.Libdl.dlsym(library.handle, "openblas_get_config" * library.suffix; throw_error=false)
    describe === nothing && return basename(library.libname)
    return join(split(unsafe_string(ccall(describe, Cstring, ())))[1:2], ' ')
end

function greeting(threads)
    commit = Base.GIT_VERSION_INFO.commit
    return message(
        "assay_worker" => 1, "library" => "julia", "version" => string(VERSION), "threads" => threads,
        "commit" => occursin(r"^[0-9a-f]{40}$", commit) ? commit : nothing, "blas" => blas(),
        "setup" => message("BLAS threads" => string(threads)), "ops" => sort!(collect(keys(Lowering.OPS))),
    )
end

function main(arguments)
    threads = length(arguments) == 2 && arguments[1] == "--threads" ? something(tryparse(Int, arguments[2]), 0) : 0
    if threads < 1
        println(stderr, "usage: julia worker.jl --threads N (assay starts this program; see docs/protocol.md)")
        return 2
    end
    BLAS.set_num_threads(threads)
    # A stream has one buffer, so each direction gets its own.
    requests, replies = fdio(SOCKET_DESCRIPTOR), fdio(SOCKET_DESCRIPTOR)
    send(content) = (write(replies, Json.encode(content), '\n'); flush(replies))
    send(greeting(threads))
    programs = Dict{Int,Loaded}()
    while (line = readline(requests)) != ""
        send(reply(() -> answer(Json.decode(line), programs)))
    end
    return 0
end

end
