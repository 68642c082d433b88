// Reading lines from a terminal, with editing, history and completion.
#pragma once

#include <histedit.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace repl {

struct Line {
  enum class Kind : std::uint8_t { entered, cancelled, end_of_input };

  Kind kind;
  /// Ends in a newline, if it was entered.
  std::string text{};
};

class LineEditor {
 public:
  /// The sorted words that start with a prefix.
  using Completer = std::function<std::vector<std::string>(std::string_view prefix)>;

  /// History is kept between runs in `history_file`, unless that is empty.
  LineEditor(Completer completer, std::filesystem::path history_file);
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;

  Line read(std::string_view prompt);

 private:
  using HistoryHandle = std::unique_ptr<History, decltype(&history_end)>;
  /// What a key's function tells libedit to do next: one of its `CC_` codes.
  using Action = unsigned char;

  static LineEditor& owner_of(EditLine* editor);
  HistoryHandle load_history() const;
  void remember(const std::string& text);
  Action complete();
  void list(const std::vector<std::string>& words) const;

  Completer completer_;
  std::filesystem::path history_file_;
  std::string prompt_;
  bool cancelled_ = false;
  HistoryHandle history_;
  std::unique_ptr<EditLine, decltype(&el_end)> editor_;
};

}  // namespace repl
