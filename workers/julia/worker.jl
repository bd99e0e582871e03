# assay's worker for Julia's standard library. docs/rivals.md says how it uses the library.

include("json.jl")
include("kernels.jl")
include("lowering.jl")
include("server.jl")

exit(Server.main(ARGS))
