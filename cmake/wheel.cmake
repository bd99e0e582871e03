# What a wheel holds beside the Python sources: the command, its resources, and each library that is not glibc's.
set_target_properties(assay PROPERTIES INSTALL_RPATH "$ORIGIN/../lib")
set_target_properties(_core PROPERTIES INSTALL_RPATH "$ORIGIN/lib")
# The user's process may hold an older libstdc++ already.
target_link_options(_core PRIVATE -static-libstdc++ -Wl,--exclude-libs,ALL)

install(TARGETS assay DESTINATION assay/bin)
install(TARGETS _core DESTINATION assay)
install(
  DIRECTORY dashboard studies workers workloads
  DESTINATION assay/share
  PATTERN __pycache__ EXCLUDE
  PATTERN target EXCLUDE)

# A wheel holds no links, so each library is copied once, under the name by which it is loaded.
install(CODE [[
  file(GET_RUNTIME_DEPENDENCIES EXECUTABLES $<TARGET_FILE:assay> RESOLVED_DEPENDENCIES_VAR libraries
       PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|dl|m|pthread|rt)\\.so")
  file(MAKE_DIRECTORY ${CMAKE_INSTALL_PREFIX}/assay/lib)
  foreach(library ${libraries})
    cmake_path(GET library FILENAME name)
    file(COPY_FILE ${library} ${CMAKE_INSTALL_PREFIX}/assay/lib/${name})
  endforeach()
]])
