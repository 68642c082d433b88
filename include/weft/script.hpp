// Running scripts in weft's language, a subset of Python with NumPy's functions in scope. See docs/language.md.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <weft/error.hpp>
#include <weft/pictures.hpp>
#include <weft/tensor.hpp>

namespace weft {

/// A fault in a script or a formula. `what()` is `file:line:column: message`, then the line, then a caret.
class WEFT_API ScriptError : public Error {
 public:
  struct Details {
    std::string file;
    /// Both count from 1, and the column counts characters.
    int line = 0;
    int column = 0;
    std::string message;
    /// Whether it was `Interpreter::interrupt` that stopped the script.
    bool interrupted = false;
  };

  ScriptError(const std::string& report, Details details);

  const Details& details() const { return *details_; }

 private:
  std::shared_ptr<const Details> details_;
};

/// Global variables, and scripts that run on them. A script can read and write any file that the process can, so
/// give text that you do not trust to `formula` instead. One thread may use it at a time.
class WEFT_API Interpreter {
 public:
  struct Options {
    /// Where new and loaded arrays go.
    Device device;
    /// The script's `argv`.
    std::vector<std::string> argv;
    /// Takes all that is printed. Without one it is dropped.
    std::function<void(std::string_view)> output;
    /// What `plot` and `imshow` draw for. It is asked each time, since a window can be resized.
    std::function<Terminal()> terminal{};
  };

  /// Whether an expression statement outside any function shows its value and binds it to `_`, as at Python's prompt.
  enum class Echo : bool { no, yes };

  explicit Interpreter(Options options);
  Interpreter(Interpreter&&) noexcept;
  Interpreter& operator=(Interpreter&&) noexcept;
  ~Interpreter();

  /// Parses all of `text`, and then runs it. A `ScriptError` names `file`, and keeps the variables as they were at the
  /// fault. If the script calls `exit`, this gives its status.
  std::optional<int> run(std::string_view text, std::string_view file = "<string>", Echo echo = Echo::no);

  /// Stops the `run` in progress at its next statement. Any thread or signal handler may call it.
  void interrupt() noexcept;

  /// Binds a variable to an array, whose storage it shares.
  void set(std::string_view name, const Tensor& value);
  /// The array, number or list of numbers that a variable holds.
  Tensor get(std::string_view name);

  /// The sorted words that start with `prefix`: variables, built-ins and keywords, or after a dot the attributes of
  /// what stands before it. Each is whole, so `x.sh` gives `x.shape`.
  std::vector<std::string> completions(std::string_view prefix) const;
  /// What `help(name)` prints, or `help()` if `name` is empty.
  std::string help(std::string_view name = {}) const;

  /// Whether a prompt should read another line before it runs `text`: a bracket or a triple-quoted string is open, the
  /// last line ends in a backslash, or a block has not yet been ended by a blank line. Every line ends in a newline.
  static bool is_incomplete(std::string_view text);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace weft
