// NumPy's formats: one array in a .npy file, and several of those in a zip archive.
#pragma once

#include "dsl/files/file.hpp"

namespace weft::files {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

/// An array in Fortran order comes back as a column-major view, as it does in NumPy.
Tensor read_npy(Source& source, const LoadOptions& options);
/// All that comes before the bytes of a row-major tensor.
std::string npy_header(const Tensor& tensor);

Archive read_npz(InputFile& file, const std::string& path, const LoadOptions& options);

}  // namespace weft::files
