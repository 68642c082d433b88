// Reading signatures, and binding arguments.
#include "dsl/text/signature.hpp"

#include "dsl/text/numbers.hpp"

namespace weft::text {
namespace {

Value constant_named(std::string_view text) {
  if (text == "None") return None{};
  if (text == "True" || text == "False") return text == "True";
  if (text == "float64" || text == "int64") return text == "float64" ? f64 : i64;
  if (text.starts_with('\'')) return text == "'\\n'" ? "\n" : std::string(text.substr(1, text.size() - 2));
  const std::optional<std::int64_t> integer = read_integer(text, 10);
  return integer ? Value(*integer) : Value(read_real(text).value());
}

bool is_among(std::string_view name, std::string_view names) {
  while (true) {
    const std::size_t bar = names.find('|');
    if (names.substr(0, bar) == name) return true;
    if (bar == std::string_view::npos) return false;
    names.remove_prefix(bar + 1);
  }
}

}  // namespace

std::vector<std::string_view> split(std::string_view text, std::string_view separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; (end = text.find(separator)) != std::string_view::npos;) {
    parts.push_back(std::exchange(text, text.substr(end + separator.size())).substr(0, end));
  }
  parts.push_back(text);
  return parts;
}

Signature Signature::parse(std::string_view text) {
  Signature signature;
  bool is_past_star = false;
  for (const std::string_view part : split(text, ", ")) {
    if (part.starts_with('*')) {
      is_past_star = true;
      (part.starts_with("**") ? signature.takes_keywords : signature.takes_rest) = part.size() > 1;
    } else if (!part.empty()) {
      const std::size_t equals = part.find('=');
      signature.parameters.push_back({part.substr(0, equals), equals == std::string_view::npos
                                                                  ? Value()
                                                                  : constant_named(part.substr(equals + 1))});
      signature.positional += !is_past_star;
    }
  }
  return signature;
}

void Signature::bind(std::string_view function, const Arguments& arguments, std::span<const Value*> bound,
                     std::vector<Keyword>* others) const {
  const std::size_t given = arguments.positional.size();
  if (given > positional && !takes_rest) {
    fail("{} takes at most {} positional argument{}, not {}", function, positional, positional == 1 ? "" : "s", given);
  }
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    bound[i] = i < std::min(given, positional) ? &arguments.positional[i] : nullptr;
  }
  for (const Keyword& keyword : arguments.keywords) {
    std::size_t i = 0;
    while (i < parameters.size() && !is_among(keyword.name, parameters[i].names)) ++i;
    if (i < parameters.size()) {
      if (std::exchange(bound[i], &keyword.value)) fail("{} was given '{}' twice", function, keyword.name);
    } else if (others != nullptr) {
      others->push_back(keyword);
    } else {
      std::vector<std::string_view> names;
      for (const Parameter& parameter : parameters) {
        for (const std::string_view name : split(parameter.names, "|")) names.push_back(name);
      }
      fail("{} has no parameter '{}'{}", function, keyword.name, suggestion(keyword.name, names));
    }
  }
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (bound[i] == nullptr) bound[i] = &parameters[i].fallback;
    if (!bound[i]->is_bound()) fail("{} needs the argument '{}'", function, parameters[i].name());
  }
}

}  // namespace weft::text
