// An array that owns its device memory and knows its shape.
#pragma once

#include <cb/core/runtime/scratch.cuh>
#include <cb/operand.cuh>

#include <thrust/device_ptr.h>

#include <initializer_list>
#include <memory>
#include <ranges>
#include <vector>

namespace cb {
namespace detail {

/// For a tensor whose every element is about to be written.
struct uninitialized {};

template <class R>
concept host_range = !operand_like<R> && std::ranges::forward_range<const R>;

template <class R, class T>
concept stores_array_of =
    std::ranges::contiguous_range<const R> && std::same_as<std::ranges::range_value_t<const R>, T>;

}  // namespace detail

/// A row-major array in device memory of its own. It is an operand and an output, and converts to a
/// `tensor_view` for a kernel. It moves, and copies deeply. Like a view, it has `value_type`,
/// `rank`, `size`, `shape`, `extent`, `strides`, `stride`, `data`, `mdspan`, `begin` and `end`.
/// Whatever makes, copies or reads one runs after the default stream's work, and waits.
/// \throws argument_error if an extent is negative, or the values don't fill the shape.
/// \throws cuda_error if the memory can't be had.
///
/// ```cpp
/// cb::tensor<float, 2> table(2, 3);
/// const cb::tensor row(std::vector<float>{1, 2, 3}, 3);
/// cb::copy(table + row, table);
/// assert(table(1, 2) == 3 && table.to_host()[4] == 2);
/// ```
template <class T, int Rank>
  requires std::is_trivially_copyable_v<T> && std::same_as<T, std::remove_cv_t<T>>
class tensor : public detail::tensor_tag {
 public:
  using value_type = T;
  static constexpr int rank = Rank;

  /// With no elements, as is one that was moved from.
  tensor() = default;

  /// Every byte is zero.
  explicit tensor(const coords<Rank>& shape) : tensor(detail::uninitialized{}, shape) {
    transfer([&](const context& ctx) { detail::set_bytes(ctx, data(), 0, bytes()); });
  }
  template <std::integral... Extents>
    requires(sizeof...(Extents) == Rank)
  explicit tensor(Extents... extents) : tensor(coords<Rank>{static_cast<index_t>(extents)...}) {}

  /// The values of a range on the host, in row-major order, converted as by `static_cast`.
  template <detail::host_range Values, std::integral... Extents>
    requires(sizeof...(Extents) == Rank)
  tensor(const Values& values, Extents... extents)
      : tensor(detail::uninitialized{}, coords<Rank>{static_cast<index_t>(extents)...}) {
    const auto count = static_cast<index_t>(std::ranges::distance(values));
    detail::require(count == size(), call, "the shape ", shape_, " needs ", size(),
                    " values, but there are ", count);
    if constexpr (detail::stores_array_of<Values, T>) {
      copy(data(), std::ranges::data(values));
    } else {
      std::vector<detail::register_array<T, 1>> converted(size());
      auto next = converted.begin();
      for (const auto& value : values) (next++)->set(0, detail::convert<T>(value));
      copy(data(), converted.data());
    }
  }
  template <detail::host_range Values>
    requires(Rank == 1)
  explicit tensor(const Values& values) : tensor(values, std::ranges::distance(values)) {}
  template <std::integral... Extents>
    requires(sizeof...(Extents) == Rank)
  tensor(std::initializer_list<T> values, Extents... extents)
      : tensor(std::ranges::subrange(values), extents...) {}

  tensor(detail::uninitialized /*tag*/, const coords<Rank>& shape)
      : shape_(detail::checked_shape(call, shape)) {
    // A graph would go on using the memory after it was freed.
    detail::require_may_wait({.call = call, .stream = {}});
    if (size() > 0) data_.reset(static_cast<T*>(detail::allocate_device(call, bytes())));
  }

  tensor(const tensor& other) : tensor(detail::uninitialized{}, other.shape_) {
    copy(data(), other.data());
  }
  tensor(tensor&& other) noexcept { swap(other); }
  tensor& operator=(tensor other) noexcept {
    swap(other);
    return *this;
  }
  ~tensor() = default;

  /// Trades memory and shape with another tensor. No element moves.
  void swap(tensor& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(shape_, other.shape_);
  }

  /// The values, in row-major order.
  std::vector<T> to_host() const {
    if constexpr (std::default_initializable<T> && !std::same_as<T, bool>) {
      std::vector<T> values(size());
      copy(values.data(), data());
      return values;
    } else {  // such a vector can't be made first, or has no array
      std::vector<detail::register_array<T, 1>> stored(size());
      copy(stored.data(), data());
      std::vector<T> values;
      values.reserve(stored.size());
      for (const auto& value : stored) values.push_back(value[0]);
      return values;
    }
  }

  /// One element, for the host to read or write, at the cost of a transfer. A kernel or a device
  /// lambda takes `cb::view(t)` instead.
  /// \throws argument_error if an index is out of range.
  template <std::integral... Indices>
    requires(sizeof...(Indices) == Rank)
  thrust::device_reference<T> operator()(Indices... indices) {
    wait();
    return *thrust::device_ptr<T>(data() + offset({static_cast<index_t>(indices)...}));
  }
  template <std::integral... Indices>
    requires(sizeof...(Indices) == Rank)
  T operator()(Indices... indices) const {
    wait();
    return *thrust::device_ptr<const T>(data() + offset({static_cast<index_t>(indices)...}));
  }

  operator tensor_view<T, Rank>() & { return cb::view(*this); }
  operator tensor_view<const T, Rank>() const& { return cb::view(*this); }

  const coords<Rank>& shape() const { return shape_; }
  index_t extent(int axis) const { return shape_[axis]; }
  index_t size() const { return shape_.product(); }
  coords<Rank> strides() const { return detail::row_major_strides(shape_); }
  index_t stride(int axis) const { return strides()[axis]; }
  T* data() { return data_.get(); }
  const T* data() const { return data_.get(); }
  auto mdspan() { return cb::view(*this).mdspan(); }
  auto mdspan() const { return cb::view(*this).mdspan(); }
  thrust::device_ptr<T> begin() { return thrust::device_ptr<T>(data()); }
  thrust::device_ptr<const T> begin() const { return thrust::device_ptr<const T>(data()); }
  thrust::device_ptr<T> end() { return begin() + size(); }
  thrust::device_ptr<const T> end() const { return begin() + size(); }

  friend std::ostream& operator<<(std::ostream& out, const tensor& t) { return out << cb::view(t); }

 private:
  static constexpr const char* call = "tensor";

  struct free_memory {
    void operator()(T* data) const { detail::free_device(data); }
  };

  std::size_t bytes() const { return detail::checked_bytes<T>(call, size()); }

  index_t offset(const coords<Rank>& at) const {
    for (int axis = 0; axis < Rank; ++axis)
      detail::require(0 <= at[axis] && at[axis] < shape_[axis], call, "the index ", at[axis],
                      " isn't within axis ", axis, " of ", shape_);
    return detail::offset_of(at, strides());
  }

  template <class Enqueue>
  void transfer(Enqueue enqueue) const {
    const context ctx{.call = call, .stream = {}, .waits = true};
    detail::require_may_wait(ctx);
    if (size() > 0) enqueue(ctx);
    detail::wait_and_throw(ctx);
  }

  void wait() const {
    transfer([](const context& /*ctx*/) {});
  }

  void copy(void* to, const void* from) const {
    transfer([&](const context& ctx) { detail::copy_bytes(ctx, to, from, bytes()); });
  }

  coords<Rank> shape_{};
  std::unique_ptr<T, free_memory> data_;
};

/// The type and the rank follow from the values and the extents.
template <detail::host_range Values, std::integral... Extents>
tensor(const Values&, Extents...)
    -> tensor<std::ranges::range_value_t<const Values>, sizeof...(Extents)>;

/// With no extents, the rank is 1.
template <detail::host_range Values>
tensor(const Values&) -> tensor<std::ranges::range_value_t<const Values>, 1>;

/// A braced list needs its extents, or it could be taken for a shape.
template <class T, std::integral... Extents>
tensor(std::initializer_list<T>, Extents...) -> tensor<T, sizeof...(Extents)>;

}  // namespace cb
