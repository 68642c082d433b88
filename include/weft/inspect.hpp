// Seeing the compiler: what evaluating formulas would run, its code, and how long it takes.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <weft/tensor.hpp>

namespace weft {

/// The kernels and library calls that evaluating the formulas together takes, with their loops, the bytes that they
/// move, and the reason for each cut. Nothing is compiled or run.
WEFT_API std::string explain(const std::vector<Expr>& formulas);
WEFT_API std::string explain(const Expr& formula);

enum class Language : std::uint8_t {
  ir,        ///< weft's own loop programs, for the formulas' device
  native,    ///< `llvm` or `cuda`, as the formulas' device needs
  llvm,      ///< LLVM IR for this CPU
  assembly,  ///< what LLVM makes of that
  cuda,      ///< CUDA C, which takes no GPU and no driver to write
};

/// Reads `ir`, `native`, `llvm`, `asm` or `cuda`.
WEFT_API Language parse_language(std::string_view name);

/// The code of the kernels. Where there are several steps, a comment numbers each as `explain` does.
WEFT_API std::string source(const std::vector<Expr>& formulas, Language language = Language::native);
WEFT_API std::string source(const Expr& formula, Language language = Language::native);

namespace detail {
WEFT_API double median_seconds(const std::function<void()>& action);
}

/// The median seconds of a warm evaluation, with its results allocated and the device waited for. It measures for about
/// 0.2 s, and at least three times.
WEFT_API double timeit(const std::vector<Expr>& formulas);
WEFT_API double timeit(const Expr& formula);

/// Likewise for `function(arguments...)`. If that gives a formula, it is evaluated.
template <class Function, class... Arguments>
  requires(std::invocable<const Function&, const Arguments&...> && !std::convertible_to<Function, Expr>)
double timeit(const Function& function, const Arguments&... arguments) {
  return detail::median_seconds([&] {
    if constexpr (std::same_as<std::invoke_result_t<const Function&, const Arguments&...>, Expr>) {
      const Tensor evaluated = function(arguments...);
    } else {
      function(arguments...);
    }
  });
}

}  // namespace weft
