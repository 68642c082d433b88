// The C interface, out of which no exception passes.
#include <weft/weft.h>

#include <algorithm>
#include <exception>
#include <span>
#include <string>
#include <vector>

#include <weft/formula.hpp>
#include <weft/interop.hpp>

#include "ir/fail.hpp"
#include "ir/per_thread.hpp"

struct weft_formula {
  weft::Formula formula;
};

namespace weft {
namespace {

struct LatestError {
  std::string message;
};

auto or_null(auto&& body) -> decltype(body()) {
  try {
    return body();
  } catch (const std::exception& error) {
    PerThread<LatestError>::get().message = error.what();
    return nullptr;
  }
}

template <class T>
T* required(T* pointer, const char* what) {
  if (pointer == nullptr) fail("formula: {} is null", what);
  return pointer;
}

/// Takes over every one of them before it throws for any, and one that is given twice only once.
std::vector<Tensor> take_over(std::span<DLManagedTensorVersioned* const> given, Stream stream) {
  std::vector<Tensor> tensors(given.size());
  std::exception_ptr first_failure;
  for (std::size_t each = 0; each < given.size(); ++each) {
    const std::size_t first = std::ranges::find(given, given[each]) - given.begin();
    try {
      tensors[each] = first < each ? tensors[first] : from_dlpack(given[each], stream);
    } catch (...) {
      if (!first_failure) first_failure = std::current_exception();
    }
  }
  if (first_failure) std::rethrow_exception(first_failure);
  return tensors;
}

}  // namespace
}  // namespace weft

using namespace weft;

weft_formula* weft_formula_new(const char* text, const char* const* parameters, size_t count) {
  return or_null([&] {
    std::vector<std::string> names;
    for (size_t i = 0; i < count; ++i)
      names.emplace_back(required(required(parameters, "the list of names")[i], "a name"));
    return new weft_formula{formula(required(text, "the text"), std::move(names))};
  });
}

void weft_formula_free(weft_formula* formula) { delete formula; }

DLManagedTensorVersioned* weft_formula_call(const weft_formula* formula, DLManagedTensorVersioned* const* arguments,
                                            size_t count, DLManagedTensorVersioned* destination, CUstream_st* stream) {
  return or_null([&] {
    std::vector<DLManagedTensorVersioned*> given(count);
    if (arguments != nullptr) given.assign(arguments, arguments + count);
    if (destination != nullptr) given.push_back(destination);
    const std::vector<Tensor> tensors = take_over(given, stream);

    const Formula& callee = required(formula, "the handle")->formula;
    const std::vector<Formula::Operand> operands(tensors.begin(), tensors.begin() + static_cast<std::ptrdiff_t>(count));
    if (destination == nullptr) return to_dlpack(callee(operands), stream);
    callee.into(tensors.back(), operands);
    return to_dlpack(tensors.back(), stream);
  });
}

const char* weft_error() { return PerThread<LatestError>::get().message.c_str(); }
