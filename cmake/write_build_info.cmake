foreach(source ${SOURCES})
  file(SHA256 ${source} hash)
  string(APPEND hashes ${hash})
endforeach()
string(SHA256 hash "${hashes}")
string(SUBSTRING ${hash} 0 16 hash)
file(WRITE ${OUTPUT} "#include \"base/build_info.h\"
namespace assay {
std::string_view version() { return \"${VERSION}\"; }
std::string_view reference_build() { return \"${hash}\"; }
std::string_view built_root() { return R\"path(${ROOT})path\"; }
std::string_view built_python() { return R\"path(${PYTHON})path\"; }
std::string_view built_packages() { return R\"path(${PACKAGES})path\"; }
}
")
