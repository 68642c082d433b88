// Fuzzes the CSV reader. The input's length picks the options, so that any CSV file is a seed.
#include "input.hpp"

namespace {

weft::LoadOptions options_for(std::size_t size) {
  weft::LoadOptions options{.max_bytes = max_bytes};
  switch (size % 11) {
    case 0: options.delimiter = ",; \t"[size % 4]; break;
    case 1: options.decimal = ".,"[size % 2]; break;
    case 2: options.header = size % 2 == 0; break;
    case 3: options.skip_lines = {3, 1}; break;
  }
  return options;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  const weft::Table table = weft::load_csv(file_of(data, size), options_for(size));
  const std::int64_t rows = table.shape()[0], columns = table.shape()[1];
  require(columns > 0 && (table.names().empty() || std::ssize(table.names()) == columns));
  require(static_cast<std::size_t>(rows * columns) <= size + 1);
  for (const std::string& name : table.names()) require(table[name].size() == rows);
  table.matrix();
  return 0;
} catch (const weft::Error&) {
  return 0;
}
