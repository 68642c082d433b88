// Keeps the formatting of error messages out of the callers' hot paths.
#include "ir/fail.hpp"

namespace weft {

void throw_error(fmt::string_view format, fmt::format_args arguments) { throw Error(fmt::vformat(format, arguments)); }

}  // namespace weft
