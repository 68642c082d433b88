// Gathers lines until they make whole statements, and runs those.
#include "prompt.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <utility>

#include <weft/system.hpp>

#include "line_editor.hpp"

namespace repl {
namespace {

std::filesystem::path history_file() {
  for (const auto& [variable, rest] :
       {std::pair("XDG_STATE_HOME", "weft/history"), {"HOME", ".local/state/weft/history"}}) {
    const char* base = std::getenv(variable);
    if (base != nullptr && *base == '/') return std::filesystem::path(base) / rest;
  }
  return {};
}

}  // namespace

Outcome prompt(Session& session) {
  const bool has_user = isatty(STDIN_FILENO) != 0;
  if (has_user) {
    fmt::print("weft {}. help() lists the functions, Tab completes, and Ctrl-D leaves.\n", weft::version());
    // Between one read or run and the next, Ctrl-C has nothing to stop.
    std::signal(SIGINT, [](int /*signal*/) {});
  }
  LineEditor editor([&](std::string_view prefix) { return session.interpreter().completions(prefix); },
                    has_user ? history_file() : "");

  std::string pending;
  for (bool at_end = false; !at_end;) {
    const auto [kind, text] = editor.read(pending.empty() ? ">>> " : "... ");
    if (kind != Line::Kind::entered && has_user) fmt::print("{}\n", kind == Line::Kind::cancelled ? "^C" : "");
    if (kind == Line::Kind::cancelled) {
      pending.clear();
      continue;
    }
    // As in Python, Ctrl-D inside a block only ends the block.
    at_end = kind == Line::Kind::end_of_input && (pending.empty() || !has_user);
    pending += text;
    if (kind == Line::Kind::entered && weft::Interpreter::is_incomplete(pending)) continue;

    // These need no brackets.
    if (pending == "help\n" || pending == "exit\n" || pending == "quit\n") pending.insert(pending.size() - 1, "()");
    const Outcome outcome = session.run(std::exchange(pending, {}), "<stdin>", weft::Interpreter::Echo::yes);
    if (outcome.kind == Outcome::Kind::exited) return outcome;
  }
  return {};
}

}  // namespace repl
