// Running scripts, for the tests of the language.
#pragma once

#include "support.hpp"

namespace test {

/// An interpreter on the device under test, which keeps what it prints.
struct Session {
  /// What `text` prints, without its last newline. An error is given as `line:column: message`.
  std::string run(std::string_view text, weft::Interpreter::Echo echo = {}) {
    try {
      interpreter.run(text, "test.py", echo);
    } catch (const weft::ScriptError& error) {
      const weft::ScriptError::Details& details = error.details();
      printed += std::to_string(details.line) + ':' + std::to_string(details.column) + ": " + details.message;
    }
    if (printed.ends_with('\n')) printed.pop_back();
    return std::exchange(printed, {});
  }

  std::string printed;
  weft::Interpreter interpreter{{device(),
                                 {"test.py", "7"},
                                 [this](std::string_view text) { printed += text; },
                                 [] { return weft::Terminal{20, 8}; }}};
};

inline std::string run(std::string_view text) { return Session().run(text); }

/// A script, and what it prints or fails with.
struct Script {
  std::string text;
  std::string expected;
};

/// Each runs after `setup`, in an interpreter of its own, as if at a prompt.
inline void check_scripts(const std::vector<Script>& scripts, std::string_view setup = "") {
  for (const Script& script : scripts) {
    Session session;
    REQUIRE(session.run(setup) == "");
    CAPTURE(script.text);
    CHECK(session.run(script.text, weft::Interpreter::Echo::yes) == script.expected);
  }
}

inline std::string repeated(std::string_view text, int count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

}  // namespace test
