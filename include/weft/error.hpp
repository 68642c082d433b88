// The one exception type that weft throws.
#pragma once

#include <stdexcept>

#include <weft/export.hpp>

namespace weft {

/// Every failure. The message gives the operation, the rule and the actual values.
class WEFT_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace weft
