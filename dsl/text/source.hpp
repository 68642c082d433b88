// The text of a script, places in it, and errors that point at them.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "ir/fail.hpp"

namespace weft::text {

struct Source {
  std::string file;
  std::string text;
};

struct Place {
  const Source* source = nullptr;
  std::size_t offset = 0;
};

/// Throws a `ScriptError`.
[[noreturn]] void fail_at(Place place, std::string_view message);

/// What `Machine::poll` throws.
struct Interrupted {};
/// What `exit` throws.
struct Exited {
  int status;
};

/// For a `catch (...)`: throws the current exception as a `ScriptError` at `place`, unless it is one already. `caller`
/// is added to its report.
[[noreturn]] void rethrow_at(Place place, Place caller = {});

/// "; did you mean 'x'?" for the nearest of `names`, or nothing if none is near.
std::string suggestion(std::string_view typo, std::span<const std::string_view> names);

/// Throws if this thread is too near the end of its stack to compile and run a kernel. Every recursion calls it.
void check_stack();

/// Whether a byte of UTF-8 is the first of its character.
constexpr bool starts_character(char byte) { return (byte & 0xc0) != 0x80; }
std::size_t count_characters(std::string_view text);

}  // namespace weft::text
