// The text of a CSV file, in the encodings that spreadsheets save.
#pragma once

#include "dsl/files/file.hpp"

namespace weft::files {

/// A file without its byte-order mark, ending in LF, and converted to UTF-8 if it was UTF-16. It is read and not
/// mapped, since a mapping would crash the host if another program shortened the file.
class Text {
 public:
  Text(InputFile& file, const LoadOptions& options);

  std::string_view view() const { return {letters_.data(), letters_.size()}; }
  bool was_utf16() const { return was_utf16_; }

 private:
  void allocate(std::size_t size);

  Tensor storage_;
  std::span<char> letters_;
  bool was_utf16_ = false;
};

/// What is not UTF-8 is taken for Windows-1252, which Excel's plain "CSV" is in western Europe and the Americas.
std::string as_utf8(const std::string& name);

}  // namespace weft::files
