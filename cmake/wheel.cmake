# What an installed package holds beside the Python sources: the command, the extension and the resources. They load
# the libraries of the environment that built them, until tools/build_wheel.py bundles those.
set(extensions _core)

# nanobind's stable ABI starts at Python 3.12. A wheel that is built on 3.11 serves the later versions with this second
# extension, which 3.11 passes over for its own.
set(ASSAY_STABLE_ABI_HEADERS "" CACHE PATH "The headers of Python 3.12 or later, for a second extension")
if(ASSAY_STABLE_ABI_HEADERS)
  # nanobind_add_module knows one Python only, so these are the options that nb_combined.cpp lists.
  add_library(stable_core MODULE ${core_sources} ${NB_DIR}/src/nb_combined.cpp)
  target_include_directories(stable_core SYSTEM PRIVATE ${ASSAY_STABLE_ABI_HEADERS} ${NB_DIR}/include
                                                        ${NB_DIR}/ext/robin_map/include)
  target_compile_definitions(stable_core PRIVATE Py_LIMITED_API=0x030C0000 NB_COMPACT_ASSERTIONS)
  target_compile_options(stable_core PRIVATE -Os -fno-strict-aliasing -Wno-shadow)
  target_link_libraries(stable_core PRIVATE ${core_rooms})
  target_link_options(stable_core PRIVATE -Wl,--gc-sections -static-libstdc++ -Wl,--exclude-libs,ALL)
  set_target_properties(stable_core PROPERTIES PREFIX "" OUTPUT_NAME _core SUFFIX .abi3.so)
  list(APPEND extensions stable_core)
endif()

cmake_path(GET flint_library PARENT_PATH environment_libraries)
set_target_properties(assay ${extensions} PROPERTIES INSTALL_RPATH ${environment_libraries})
# The conversions of float16 are newer than the oldest manylinux system's libgcc_s, so they come from the archive.
foreach(binary assay ${extensions})
  target_link_libraries(${binary} PRIVATE -lgcc)
endforeach()

install(TARGETS assay DESTINATION assay/bin)
install(TARGETS ${extensions} DESTINATION assay)
install(
  DIRECTORY dashboard studies templates workers workloads
  DESTINATION assay/share
  PATTERN __pycache__ EXCLUDE
  PATTERN target EXCLUDE)
