// The handle of a tensor: its properties, updates in place, and ways to its elements.
#include <weft/eval.hpp>
#include <weft/exchange.hpp>
#include <weft/functions.hpp>

#include "dsl/overlap.hpp"
#include "dsl/recording.hpp"

namespace weft {
namespace {

using detail::array_of;

void copy_bytes(const backends::Place& to, const backends::Place& from, std::size_t bytes) {
  if (bytes != 0) backends::backend_for(to.device == cpu() ? from.device : to.device).copy(to, from, bytes);
}

}  // namespace

Tensor::Tensor(const Expr& formula) { detail::evaluate({&formula, 1}, {this, 1}); }

Tensor& Tensor::operator=(const Expr& formula) & {
  if (array_ && array_->storage->is_borrowed()) {
    fail(
        "=: this tensor borrows memory, which rebinding it would leave unchanged; write there with assign, or rebind "
        "it with = eval(...)");
  }
  return *this = Tensor(formula);
}

DType Tensor::dtype() const { return array_of(*this).dtype; }
const Shape& Tensor::shape() const& { return array_of(*this).shape; }
std::int64_t Tensor::shape(int axis) const { return shape()[detail::check_axis("shape", axis, shape())]; }
const Strides& Tensor::strides() const& { return array_of(*this).strides; }
std::int64_t Tensor::size() const { return ir::size_of(shape()); }
Device Tensor::device() const { return array_of(*this).device; }
bool Tensor::is_contiguous() const { return ir::is_row_major(shape(), strides()); }

Expr Tensor::astype(DType dtype) const { return weft::astype(*this, dtype); }

Tensor Tensor::copy() const { return Expr(*this); }

Tensor Tensor::to(const Device& device) const {
  if (device == this->device()) return *this;
  const Tensor source = is_contiguous() ? *this : copy();
  Tensor result = empty(shape(), dtype(), device);
  copy_bytes({result.array_->data, device}, {source.array_->data, source.device()}, size() * size_of(dtype()));
  return result;
}

void exchange::copy(const Tensor& to, const Tensor& from) {
  detail::Tracing::forbid("copy");
  const detail::Array& target = array_of(to);
  const detail::Array& source = array_of(from);
  if (target.dtype != source.dtype || target.shape != source.shape) {
    fail("copy: the destination is {} {}, and the source {} {}", target.dtype, target.shape, source.dtype,
         source.shape);
  }
  if (!to.is_contiguous() || !from.is_contiguous()) fail("copy: both tensors must be contiguous");
  if (target.read_only) fail("copy: the destination is read-only");
  if (target.device.kind == source.device.kind && overlap(target, source)) fail("copy: the tensors overlap");
  copy_bytes({target.data, target.device}, {source.data, source.device}, to.size() * size_of(to.dtype()));
  target.note_write();
}

Tensor detail::copy_from_host(std::span<const std::byte> bytes, DType dtype, const Device& device) {
  Tensor result = empty({bytes.size() / size_of(dtype)}, dtype, device);
  copy_bytes({array_of(result).data, device}, {const_cast<std::byte*>(bytes.data()), cpu()}, bytes.size());
  return result;
}

Tensor detail::copy_from_host(const std::vector<bool>& values, const Device& device) {
  const std::vector<std::uint8_t> unpacked(values.begin(), values.end());
  return copy_from_host(std::as_bytes(std::span(unpacked)), bool_, device);
}

void Tensor::assign(const Expr& value) const { weft::assign({{*this, value}}); }

const Tensor& Tensor::update(std::string_view operation, const Expr& result) const {
  if (ir::kind_of(result.dtype()) > ir::kind_of(dtype()) ||
      (ir::is_signed(result.dtype()) && ir::is_unsigned(dtype()))) {
    fail("{}: a result of {} does not fit a tensor of {}; use assign to cast it", operation, result.dtype(), dtype());
  }
  if (result.ndim() > ndim())
    fail("{}: shape {} does not broadcast to the destination's {}", operation, result.shape(), shape());
  assign(result);
  return *this;
}

const Tensor& Tensor::operator+=(const Expr& value) const { return update("+=", *this + value); }
const Tensor& Tensor::operator-=(const Expr& value) const { return update("-=", *this - value); }
const Tensor& Tensor::operator*=(const Expr& value) const { return update("*=", *this * value); }
const Tensor& Tensor::operator/=(const Expr& value) const { return update("/=", *this / value); }
const Tensor& Tensor::operator%=(const Expr& value) const { return update("%=", *this % value); }
const Tensor& Tensor::operator&=(const Expr& value) const { return update("&=", *this & value); }
const Tensor& Tensor::operator|=(const Expr& value) const { return update("|=", *this | value); }
const Tensor& Tensor::operator^=(const Expr& value) const { return update("^=", *this ^ value); }
const Tensor& Tensor::operator<<=(const Expr& value) const { return update("<<=", *this << value); }
const Tensor& Tensor::operator>>=(const Expr& value) const { return update(">>=", *this >> value); }

std::byte* Tensor::bytes(DType dtype, bool for_writing) const {
  detail::Tracing::forbid("data");
  if (dtype != this->dtype()) fail("data: the tensor holds {}, not {}", this->dtype(), dtype);
  if (for_writing && array_->read_only) fail("data: the tensor is read-only, so ask for a pointer to const");
  return array_->data;
}

void Tensor::require_one_element() const {
  detail::Tracing::forbid("item");
  if (size() != 1) fail("item: shape {} has {} elements, not 1", shape(), size());
}

void Tensor::read(DType dtype, std::span<std::byte> out) const {
  detail::Tracing::forbid("to_vector");
  const Tensor source = dtype == this->dtype() && is_contiguous() ? *this : Tensor(astype(dtype));
  copy_bytes({out.data(), cpu()}, {source.array_->data, device()}, out.size());
}

}  // namespace weft
