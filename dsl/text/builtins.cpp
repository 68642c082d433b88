// Converting the arguments of a built-in.
#include "dsl/text/builtins.hpp"

#include <weft/script.hpp>

namespace weft::text {

Call::Call(Machine& host, const Builtin& called, const Signature& signature, const Arguments& arguments)
    : machine(host), builtin(called), rest(signature.rest_of(arguments)), signature_(signature) {
  ensure(signature.parameters.size() <= bound_.size(), "a built-in has few parameters");
  signature.bind(called.name, arguments, bound_, signature.takes_keywords ? &keywords : nullptr);
}

decltype(auto) Call::convert(std::size_t i, const auto& conversion) const {
  try {
    return conversion(machine, *bound_[i]);
  } catch (const ScriptError&) {
    throw;
  } catch (const Error& error) {
    fail("{}: {}: {}", builtin.name, signature_.parameters[i].name(), error.what());
  }
}

Expr Call::expr(std::size_t i) const { return convert(i, to_formula); }
Tensor Call::tensor(std::size_t i) const { return convert(i, to_tensor); }
Scalar Call::scalar(std::size_t i) const { return convert(i, to_scalar); }
std::int64_t Call::integer(std::size_t i) const { return convert(i, to_integer); }
double Call::real(std::size_t i) const { return convert(i, to_real); }
bool Call::flag(std::size_t i) const { return convert(i, to_truth); }
Dims Call::dims(std::size_t i) const { return convert(i, to_dims); }

Value Call::array(std::size_t i) const {
  return convert(i, [](Machine& host, const Value& value) { return to_array(host, value); });
}

Formulas Call::exprs(std::size_t i) const {
  return convert(i, [](Machine& host, const Value& value) {
    Formulas formulas;
    for (const Value& item : items_of(host, value)) formulas.push_back(to_formula(host, to_array(host, item)));
    return formulas;
  });
}

const std::string& Call::text(std::size_t i) const {
  return *convert(i, [](Machine& /*host*/, const Value& value) { return &to_text(value); });
}

DType Call::dtype(std::size_t i) const {
  return convert(i, [](Machine& /*host*/, const Value& value) { return to_dtype(value); });
}

int Call::axis(std::size_t i) const {
  const std::int64_t axis = integer(i);
  if (!std::in_range<int>(axis)) fail("{}: axis {} is out of range", builtin.name, axis);
  return static_cast<int>(axis);
}

std::optional<Device> Call::device(std::size_t i) const {
  if (has(i) && !machine.device) fail("{}: a formula cannot choose a device", builtin.name);
  return has(i) ? parse_device(text(i)) : machine.device;
}

std::size_t Call::choice(std::size_t i, std::initializer_list<std::string_view> words) const {
  std::string listed;
  for (const std::string_view& word : words) {
    if (word == text(i)) return &word - words.begin();
    listed += fmt::format("{}'{}'", listed.empty() ? "" : &word + 1 == words.end() ? " or " : ", ", word);
  }
  fail("{}: {} is {}, not '{}'", builtin.name, signature_.parameters[i].name(), listed, text(i));
}

}  // namespace weft::text
