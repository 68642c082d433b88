// Parts of the back end that are loaded at their first use, because their libraries take milliseconds to start.
#pragma once

namespace weft::backends::cpu {

/// The address of `symbol` in the module `file`, which lies beside this library. Throws if it cannot be loaded.
void* find_in_module(const char* file, const char* symbol);

/// What the module's function `entry` gives.
template <class Module>
const Module& load_module(const char* file, const char* entry) {
  return *reinterpret_cast<const Module* (*)()>(find_in_module(file, entry))();
}

}  // namespace weft::backends::cpu
