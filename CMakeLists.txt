cmake_minimum_required(VERSION 3.29)
project(assay VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
# Contracted multiply-adds would make drawn inputs differ between machines.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffp-contract=off)

set(ASSAY_COUNTS "" CACHE PATH "Where a build for coverage leaves its counts of lines")
if(ASSAY_COUNTS)
  # No path of the build folder stays in an object, so that ccache can share it between checkouts.
  add_compile_options(--coverage -fprofile-dir=${ASSAY_COUNTS} -fprofile-prefix-path=${CMAKE_BINARY_DIR}
                      -fprofile-filter-files=source/src/)
  add_link_options(--coverage)
endif()

find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(inja REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(TBB REQUIRED)
find_package(Threads REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(yaml-cpp REQUIRED)
foreach(library flint gmp miniz mpc mpfr xxhash)
  find_library(${library}_library ${library} REQUIRED)
endforeach()

# It is loaded when first needed, from among the other libraries.
find_library(openblas_library libopenblas.so.0 REQUIRED)

# The files of a room are compiled as one unit, so that it reads each header and instantiates each template once. Names
# in unnamed namespaces must therefore differ within a room.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
# A test holds its own file's name, and ccache can share it between checkouts only if that is relative.
set(CMAKE_UNITY_BUILD_RELOCATABLE ON)
# GCC takes each file of such a unit for a header, which other units might include too.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
# By default GCC starts to collect its garbage at 128 MB, which every unit exceeds.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=1048576>)

# A room is a folder of src/. It links to the room before it, and so to all that come earlier. A COLD room spends its
# time waiting for others, and is optimised less. It must not use the reference's arithmetic, since the linker would
# prefer its slow copies of those templates.
function(add_room name)
  cmake_parse_arguments(room COLD "" "" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS src/${name}/*.cc)
  file(GLOB tests CONFIGURE_DEPENDS src/${name}/*_test.cc)
  list(FILTER sources EXCLUDE REGEX "_test\\.cc$")
  if(NOT sources)
    return()
  endif()
  add_library(assay_${name} STATIC ${sources})
  set_target_properties(assay_${name} PROPERTIES UNITY_BUILD ON)
  target_include_directories(assay_${name} PUBLIC src)
  target_link_libraries(assay_${name} PUBLIC ${previous_room} ${room_UNPARSED_ARGUMENTS})
  if(room_COLD)
    target_compile_options(assay_${name} PRIVATE ${cold_optimisation})
  endif()
  set(previous_room assay_${name} PARENT_SCOPE)
  if(tests AND BUILD_TESTING)
    add_executable(${name}_test ${tests})
    target_compile_options(${name}_test PRIVATE -O0)
    target_link_libraries(${name}_test PRIVATE assay_${name} GTest::gtest_main GTest::gmock rapidcheck)
    set_target_properties(${name}_test PROPERTIES UNITY_BUILD ON RUNTIME_OUTPUT_DIRECTORY tests)
  endif()
endfunction()

set(cold_optimisation -Og)

option(BUILD_TESTING "Build the tests" ON)
if(BUILD_TESTING)
  find_package(GTest REQUIRED)
  find_package(rapidcheck REQUIRED)
endif()

add_room(base fmt::fmt nlohmann_json::nlohmann_json TBB::tbb tomlplusplus::tomlplusplus ${xxhash_library})
add_room(host COLD ${CMAKE_DL_LIBS} Threads::Threads)
add_room(tensor)
add_room(wide ${flint_library} ${mpc_library} ${mpfr_library} ${gmp_library})
add_room(ops)
add_room(program ${miniz_library})
add_room(reference)
add_room(judge)
add_room(subject COLD)
add_room(worker COLD)
add_room(exam)
add_room(oracle)
add_room(fuzz)
add_room(bench COLD yaml-cpp::yaml-cpp)
add_room(explain COLD)
add_room(study COLD)
add_room(record COLD)
add_room(fault COLD)
add_room(report COLD pantor::inja)
add_room(workflow COLD)
add_room(mend COLD)

set_source_files_properties(src/tensor/random.cc src/tensor/tensor.cc PROPERTIES COMPILE_OPTIONS -O3)
# The headers of LAPACK and miniz define many macros.
set_source_files_properties(src/wide/openblas.cc src/program/saved_tensor.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# The Python extension has a version of its own, so that it needs no TBB.
set_source_files_properties(src/base/parallel.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# Counting its lines would lower the machine's measured limits.
set_source_files_properties(src/bench/probes.cc PROPERTIES COMPILE_OPTIONS "-O3;-ffp-contract=fast;-fno-profile-arcs")

include(cmake/build_info.cmake)

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.cc)
add_executable(assay ${cli_sources})
target_link_libraries(assay PRIVATE ${previous_room} CLI11::CLI11)
target_compile_options(assay PRIVATE ${cold_optimisation})
set_target_properties(assay PROPERTIES UNITY_BUILD ON)

# Everything that the command needs at run time.
add_custom_target(assay_command DEPENDS assay)
include(cmake/python_module.cmake)
if(SKBUILD)
  include(cmake/wheel.cmake)
endif()

if(BUILD_TESTING)
  add_executable(time_reference benchmarks/time_reference.cc)
  target_link_libraries(time_reference PRIVATE assay_reference)
  add_executable(time_grading benchmarks/time_grading.cc)
  target_link_libraries(time_grading PRIVATE assay_fuzz)
  add_executable(wrong_tiles benchmarks/wrong_tiles.cc)
  target_link_libraries(wrong_tiles PRIVATE assay_judge)
  add_executable(recall benchmarks/recall.cc benchmarks/planting.cc)
  target_link_libraries(recall PRIVATE assay_fuzz CLI11::CLI11)
  set_source_files_properties(benchmarks/recall.cc tests/fuzz/readers.cc PROPERTIES COMPILE_OPTIONS ${cold_optimisation})
  add_executable(replay_inputs tests/fuzz/readers.cc tests/fuzz/replay_inputs.cc)
  target_link_libraries(replay_inputs PRIVATE assay_oracle)
elseif(ASSAY_LIBFUZZER)
  add_executable(fuzz_readers tests/fuzz/readers.cc)
  target_link_libraries(fuzz_readers PRIVATE assay_oracle -fsanitize=fuzzer)
endif()
