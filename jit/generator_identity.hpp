// Tells this build's code generator from any other.
#pragma once

namespace weft::compiler {

/// A digest of the sources of the IR and the back ends, which the build system computes.
extern const char* const generator_identity;

}  // namespace weft::compiler
