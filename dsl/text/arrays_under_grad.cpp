// Arrays while a function is differentiated. A derivative cannot follow values into memory, so they stay formulas, even
// where they are written to.
#include <weft/weft.hpp>

#include "dsl/overlap.hpp"
#include "dsl/primitives.hpp"
#include "dsl/text/arrays.hpp"

namespace weft::text {
namespace {

/// For each element of `view`, its position in the row-major `whole`.
Expr positions_in(const Tensor& whole, const Tensor& view) {
  if (view.dtype() != whole.dtype()) fail("under grad, a complex array cannot change while a view of its parts lives");
  Expr positions = full(view.shape(), (detail::array_of(view).data - detail::array_of(whole).data) /
                                          static_cast<std::int64_t>(size_of(whole.dtype())));
  for (int axis = 0; axis < view.ndim(); ++axis)
    positions += astype(detail::positions_along(view.shape(), axis), i64) * view.strides()[axis];
  return positions;
}

}  // namespace

Array& Arrays::root_of(Array& array) {
  Array* root = &array;
  while (root->base() != nullptr) root = root->base();
  return *root;
}

Value Arrays::looked_at(const Value& value) {
  const auto* array = value.as<Array>();
  return array != nullptr && holds(*array) ? add(stop_gradient(array->formula_), array->kind_) : value;
}

void Arrays::store_constant(Array& array) {
  free_lone_views();
  Array& root = root_of(array);
  if (detail::Differentiation::reaches(root.formula_))
    fail("grad cannot follow an array once its values are taken out; use stop_gradient if they are a constant");
  store({&root});
}

// The views are taken again from storage that is never read, since their strides then say which elements they share.
std::vector<std::pair<Array*, Tensor>> Arrays::views_of(Array& root) {
  std::vector<std::pair<Array*, Tensor>> views{{&root, empty(root.shape(), root.dtype())}};
  for (Link* link = pending_.next(); link != &pending_; link = link->next()) {
    auto& array = static_cast<Array&>(*link);
    const auto base = std::ranges::find(views, array.base(), &std::pair<Array*, Tensor>::first);
    if (base == views.end()) continue;
    Tensor view = array.view_(base->second);
    if (detail::array_of(view).storage.get() == detail::array_of(base->second).storage.get())
      views.emplace_back(&array, std::move(view));
  }
  return views;
}

void Arrays::rewrite(Array& destination, const Expr& value) {
  // A reshape that had to copy shares nothing with its base, so the search goes on from there.
  std::vector<std::pair<Array*, Tensor>> views;
  const auto place_of = [&](const Array* array) {
    return std::ranges::find(views, array, &std::pair<Array*, Tensor>::first);
  };
  for (views = views_of(root_of(destination)); place_of(&destination) == views.end();) {
    Array* copy = &destination;
    while (place_of(copy->base()) == views.end()) copy = copy->base();
    copy->drop_base();
    views = views_of(*copy);
  }
  const Tensor& written = place_of(&destination)->second;
  if (overlaps_itself(detail::array_of(written)))
    fail("the destination, of shape {}, overlaps itself", written.shape());

  const auto& [root, whole] = views.front();
  const Expr values = broadcast_to(astype(value, destination.dtype()), destination.shape());
  const Expr flat = root == &destination ? values.reshape({root->size()})
                                         : scatter(root->formula_.reshape({root->size()}),
                                                   positions_in(whole, written).reshape({values.size()}),
                                                   values.reshape({values.size()}));
  for (const auto& [array, view] : views) {
    array->formula_ = array == root           ? flat.reshape(whole.shape())
                      : array == &destination ? values
                                              : take(flat, positions_in(whole, view));
  }
}

}  // namespace weft::text
