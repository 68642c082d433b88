// One collective call, which succeeds on every rank or throws on every rank.
#pragma once

#include <fmt/core.h>

#include <array>
#include <concepts>
#include <exception>
#include <string>
#include <string_view>
#include <vector>

#include <weft/error.hpp>

#include "mpi/channel.hpp"

namespace weft::mpi {

template <class... Arguments>
[[noreturn]] void fail(fmt::format_string<const Arguments&...> format, const Arguments&... arguments) {
  throw Error(fmt::format(format, arguments...));
}

/// A rank that fails must not stop sending what the others are waiting for. So all that may throw runs inside
/// `attempt`, the messages go on outside it, and only `agree` throws.
class Call {
 public:
  Call(Channel& channel, std::string_view operation);

  /// Runs `work` unless this rank has already failed, and keeps what it throws.
  void attempt(std::invocable auto&& work) {
    if (has_failed_) return;
    try {
      work();
    } catch (const std::exception& error) {
      has_failed_ = true;
      failure_ = text_of(error.what());
    }
  }

  /// Keeps the error of an MPI function in the same way.
  void note(int code) {
    attempt([&] { check(code); });
  }

  /// Adds to what must be the same on every rank, as words that can follow "rank 0 has". The terms so far must settle
  /// whether another follows. For use inside `attempt`.
  template <class... Arguments>
  void state(fmt::format_string<const Arguments&...> format, const Arguments&... arguments) {
    terms_.push_back(fmt::format(format, arguments...));
  }

  /// Collective. Throws if any rank has left, has failed, or has stated other terms since the last agreement.
  void agree();

 private:
  /// Of a fixed size, so that reporting a lack of memory needs none.
  using Text = std::array<char, 1024>;
  static Text text_of(std::string_view words);

  /// Collective.
  Text text_from(int rank, Text text) const;
  void throw_first_difference();

  Channel& channel_;
  std::string_view operation_;
  std::vector<std::string> terms_;
  bool has_failed_ = false;
  Text failure_{};
};

}  // namespace weft::mpi
