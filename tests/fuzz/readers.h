#pragma once

#include <cstddef>
#include <cstdint>

// Gives the bytes to the reader that $ASSAY_READER names. Anything but an InputError is a fault of assay's.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);
