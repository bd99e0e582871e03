# The Python package, in python/ of the build folder: the extension, and links to the sources.
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module OPTIONAL_COMPONENTS Development.SABIModule)
if(NOT nanobind_ROOT)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_ROOT
    OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
endif()
find_package(nanobind CONFIG REQUIRED)

set(package ${CMAKE_BINARY_DIR}/python/assay)
# The stable ABI lets the Python of a subject load it too. It takes only two files from the room of benchmarks.
set(core_sources python/core.cc python/serial.cc src/bench/reuse.cc src/bench/statistics.cc)
nanobind_add_module(_core NB_SUPPRESS_WARNINGS STABLE_ABI ${core_sources})
set(core_rooms -Wl,--as-needed assay_judge)
target_link_libraries(_core PRIVATE ${core_rooms})
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
get_target_property(core_libraries _core LINK_LIBRARIES)
list(FILTER core_libraries INCLUDE REGEX ^nanobind)
target_compile_options(${core_libraries} PRIVATE -Wno-shadow)
# The process that loads it may hold an older libstdc++ already.
target_link_options(_core PRIVATE -static-libstdc++ -Wl,--exclude-libs,ALL)
add_dependencies(assay_command _core)

file(GLOB old_links ${package}/*.py ${package}/*.pyi ${package}/_core.cpython*)
file(REMOVE ${package}/py.typed ${old_links})
file(MAKE_DIRECTORY ${package}/share)
file(GLOB package_files CONFIGURE_DEPENDS python/assay/*.py python/assay/*.pyi python/assay/py.typed)
foreach(source ${package_files} ${CMAKE_SOURCE_DIR}/python/assay/_recording)
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()
file(CREATE_LINK ${CMAKE_SOURCE_DIR}/workers ${package}/share/workers SYMBOLIC)
