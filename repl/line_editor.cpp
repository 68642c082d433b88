// libedit, with Emacs keys unless ~/.editrc says otherwise.
#include "line_editor.hpp"

#include <fmt/core.h>
#include <langinfo.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <clocale>
#include <cstdio>
#include <utility>

namespace repl {
namespace {

constexpr int history_lines = 1000;
constexpr const char* indentation = "    ";

/// Scripts are UTF-8, and in the C locale libedit would drop every byte outside ASCII.
EditLine* start_editor() {
  std::setlocale(LC_CTYPE, "");
  if (std::string_view(nl_langinfo(CODESET)) != "UTF-8") std::setlocale(LC_CTYPE, "C.UTF-8");
  EditLine* editor = el_init("weft", stdin, stdout, stderr);
  if (editor == nullptr) throw std::bad_alloc();
  return editor;
}

bool is_blank(std::string_view text) { return text.find_first_not_of(" \t\n") == std::string_view::npos; }

/// The name, with its dots, that `text` ends in.
std::string_view last_word(std::string_view text) {
  const auto is_outside = [](unsigned char c) { return c < 0x80 && std::isalnum(c) == 0 && c != '_' && c != '.'; };
  return {std::find_if(text.rbegin(), text.rend(), is_outside).base(), text.end()};
}

}  // namespace

LineEditor::LineEditor(Completer completer, std::filesystem::path history_file)
    : completer_(std::move(completer)),
      history_file_(std::move(history_file)),
      history_(load_history()),
      editor_(start_editor(), el_end) {
  EditLine* editor = editor_.get();
  el_set(editor, EL_CLIENTDATA, this);
  el_set(editor, EL_EDITOR, "emacs");
  el_set(editor, EL_SIGNAL, 1);
  el_set(editor, EL_HIST, history, history_.get());
  el_set(editor, EL_PROMPT, +[](EditLine* self) { return owner_of(self).prompt_.data(); });

  const auto bind = [&](const char* key, const char* function) { el_set(editor, EL_BIND, key, function, nullptr); };
  const auto define = [&](const char* name, Action (*function)(EditLine*, int)) {
    el_set(editor, EL_ADDFN, name, name, function);
    return name;
  };
  bind("^I", define("weft-complete", [](EditLine* self, int /*key*/) { return owner_of(self).complete(); }));
  // While a line is being edited Ctrl-C is a key like any other. As a signal it could be missed between two reads.
  el_set(editor, EL_SETTY, "-d", "intr=", nullptr);
  bind("^C", define("weft-cancel", [](EditLine* self, int /*key*/) -> Action {
         owner_of(self).cancelled_ = true;
         return CC_NEWLINE;
       }));
  bind("^R", "em-inc-search-prev");
  bind("^W", "ed-delete-prev-word");
  bind("\\e[3~", "ed-delete-next-char");
  bind("\\e[1~", "ed-move-to-beg");
  bind("\\e[4~", "ed-move-to-end");
  bind("\\e[1;5D", "ed-prev-word");
  bind("\\e[1;5C", "em-next-word");
  el_source(editor, nullptr);
}

Line LineEditor::read(std::string_view prompt) {
  prompt_ = prompt;
  int count = 0;
  const char* typed = el_gets(editor_.get(), &count);
  if (std::exchange(cancelled_, false) || (count < 0 && errno == EINTR)) return {Line::Kind::cancelled};
  if (typed == nullptr) return {Line::Kind::end_of_input};
  std::string text(typed, count);
  if (text.ends_with('\n')) text.pop_back();
  if (!is_blank(text)) remember(text);
  return {Line::Kind::entered, text + '\n'};
}

LineEditor& LineEditor::owner_of(EditLine* editor) {
  void* owner = nullptr;
  el_get(editor, EL_CLIENTDATA, &owner);
  return *static_cast<LineEditor*>(owner);
}

LineEditor::HistoryHandle LineEditor::load_history() const {
  HistoryHandle lines(history_init(), history_end);
  if (!lines) throw std::bad_alloc();
  HistEvent event;
  history(lines.get(), &event, H_SETSIZE, history_lines);
  history(lines.get(), &event, H_SETUNIQUE, 1);
  history(lines.get(), &event, H_LOAD, history_file_.c_str());
  return lines;
}

// The file is read again and written at once, so that neither another prompt nor a crash loses lines.
void LineEditor::remember(const std::string& text) {
  HistEvent event;
  history(history_.get(), &event, H_ENTER, text.c_str());
  if (history_file_.empty()) return;
  const HistoryHandle on_disk = load_history();
  history(on_disk.get(), &event, H_ENTER, text.c_str());
  std::error_code ignored;
  std::filesystem::create_directories(history_file_.parent_path(), ignored);
  history(on_disk.get(), &event, H_SAVE, history_file_.c_str());
}

LineEditor::Action LineEditor::complete() {
  const LineInfo* line = el_line(editor_.get());
  const std::string before(line->buffer, line->cursor);
  const std::string_view word = last_word(before);
  if (word.empty()) {
    el_insertstr(editor_.get(), indentation);
    return CC_REFRESH;
  }
  const std::vector<std::string> words = completer_(word);
  if (words.empty()) return CC_ERROR;
  const std::string shared(words.front().begin(), std::ranges::mismatch(words.front(), words.back()).in1);
  if (shared.size() > word.size()) {
    el_insertstr(editor_.get(), shared.c_str() + word.size());
    return CC_REFRESH;
  }
  if (words.size() == 1) return CC_NORM;
  list(words);
  return CC_REDISPLAY;
}

void LineEditor::list(const std::vector<std::string>& words) const {
  int screen_width = 80;
  el_get(editor_.get(), EL_GETTC, "co", &screen_width, nullptr);
  const std::size_t width = 2 + std::ranges::max(words, {}, &std::string::size).size();
  const std::size_t columns = std::max<std::size_t>(1, screen_width / width);
  std::string table;
  for (std::size_t i = 0; i < words.size(); ++i) {
    table += fmt::format("{}{:<{}}", i % columns == 0 ? "\n" : "", words[i], width);
  }
  std::puts(table.c_str());
}

}  // namespace repl
