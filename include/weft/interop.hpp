// Sharing memory with other libraries: spans, Eigen, mdspan and DLPack. None of their headers is needed here.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>

#include <weft/error.hpp>
#include <weft/factories.hpp>

struct DLManagedTensor;
struct DLManagedTensorVersioned;

namespace weft {
namespace detail {

template <class Pointer>
concept ElementPointer = std::is_pointer_v<Pointer> && Element<std::remove_const_t<std::remove_pointer_t<Pointer>>>;

/// An Eigen object whose coefficients lie in memory. One that owns them may not be a temporary.
template <class M>
concept EigenLike = requires(M matrix) {
  { matrix.data() } -> ElementPointer;
  matrix.rowStride();
  matrix.colStride();
} && (std::is_lvalue_reference_v<M> || !std::derived_from<std::remove_cv_t<M>, typename M::PlainObject>);

/// Its elements must be the objects in memory, and not values that an accessor makes of them.
template <class M>
concept MdspanLike = requires(const M view) {
  requires ElementPointer<std::remove_cvref_t<decltype(view.data_handle())>>;
  view.extent(0);
  requires M::rank() == 0 || requires { view.stride(0); };
} && (!requires { typename M::reference; } || std::is_lvalue_reference_v<typename M::reference>);

template <class R>
concept SpanLike =
    !std::is_array_v<std::remove_reference_t<R>> && !requires(R range) { range.rowStride(); } && requires(R range) {
      { std::span(std::forward<R>(range)).data() } -> ElementPointer;
    };

}  // namespace detail

/// One axis over a `std::span`, or over a vector, an array or the like that is not a temporary.
template <detail::SpanLike R>
Tensor borrow(R&& range, const Device& device = cpu(), Owner owner = {}) {
  const std::span elements(std::forward<R>(range));
  return borrow(elements.data(), {elements.size()}, device, std::move(owner));
}

/// Over an Eigen matrix, array, map, block or transpose. What is a vector by its type has one axis, and the rest two.
template <detail::EigenLike M>
Tensor borrow(M&& matrix, const Device& device = cpu(), Owner owner = {}) {
  if constexpr (std::remove_reference_t<M>::IsVectorAtCompileTime != 0) {
    return borrow(matrix.data(), {matrix.size()}, {matrix.innerStride()}, device, std::move(owner));
  } else {
    return borrow(matrix.data(), {matrix.rows(), matrix.cols()}, {matrix.rowStride(), matrix.colStride()}, device,
                  std::move(owner));
  }
}

/// Over anything with `mdspan`'s `data_handle`, `rank`, `extent` and `stride`. Throws if its layout is not strided.
template <detail::MdspanLike M>
Tensor borrow(const M& view, const Device& device = cpu(), Owner owner = {}) {
  if constexpr (requires { view.is_strided(); }) {
    if (!view.is_strided()) throw Error("borrow: the layout of this mdspan is not strided");
  }
  Shape shape;
  Strides strides;
  bool is_empty = false;
  if constexpr (M::rank() > 0) {
    for (decltype(M::rank()) axis = 0; axis < M::rank(); ++axis) {
      shape.push_back(Integer(view.extent(axis)).value);
      strides.push_back(static_cast<std::int64_t>(view.stride(axis)));
      is_empty |= shape.back() == 0;
    }
  }
  auto* first = view.data_handle();
  // A layout need not start at its handle, as one that runs backwards does not.
  if constexpr (requires { view.mapping(); }) {
    if (!is_empty) first += std::apply(view.mapping(), std::array<int, M::rank()>{});
  }
  return borrow(first, shape, strides, device, std::move(owner));
}

/// A tensor over a DLPack producer's memory. It takes `managed` over, even if it throws, and calls the deleter once
/// nothing uses the memory. On a GPU it works on `stream`, for which the producer must have made the data ready.
WEFT_API Tensor from_dlpack(DLManagedTensorVersioned* managed, Stream stream = nullptr);
WEFT_API Tensor from_dlpack(DLManagedTensor* managed, Stream stream = nullptr);

/// Shares the tensor's storage until the consumer calls the deleter. On a GPU, `consumer` is the stream on which the
/// data will be used: it waits for the tensor's, and must last until that call.
[[nodiscard]] WEFT_API DLManagedTensorVersioned* to_dlpack(const Tensor& tensor, Stream consumer = nullptr);
/// For consumers from before DLPack 1.0. This form cannot mark a tensor as read-only, and so refuses one that is.
[[nodiscard]] WEFT_API DLManagedTensor* to_legacy_dlpack(const Tensor& tensor, Stream consumer = nullptr);

}  // namespace weft
