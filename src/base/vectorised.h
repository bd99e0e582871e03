#pragma once

// Compiles a function for each generation of vector instructions. Its file needs -O3, which CMakeLists.txt gives.
// Clang, which builds the fuzzers, leaves out the inline functions that only such clones call.
#if defined(__x86_64__) && !defined(__clang__)
#define ASSAY_VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define ASSAY_VECTORISED
#endif
