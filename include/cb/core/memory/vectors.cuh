// Two containers that Thrust's own don't cover.
#pragma once

#include <cb/core/runtime/backend.cuh>

#include <thrust/copy.h>
#include <thrust/device_ptr.h>
#include <thrust/universal_vector.h>

#include <algorithm>
#include <utility>

namespace cb {

namespace detail {

/// Thrust's own pinned allocator is missing from CCCL 2.8, and ends the program if its vector
/// outlives CUDA. The base supplies only the types.
template <class T>
struct pinned_allocator : thrust::universal_allocator<T> {
  using pointer = typename thrust::universal_allocator<T>::pointer;
  template <class U>
  struct rebind {
    using other = pinned_allocator<U>;
  };

  pointer allocate(std::size_t count) const {
    return pointer(static_cast<T*>(
        allocate_pinned("pinned_vector", checked_bytes<T>("pinned_vector", count))));
  }
  void deallocate(pointer data, std::size_t /*count*/) const noexcept { free_pinned(data.get()); }
};

}  // namespace detail

/// Host memory that is locked in place, so kernels can reach it and copies of it can overlap them.
///
/// ```cpp
/// const cb::pinned_vector<float> staged(n, 2.0F);
/// assert(cb::sum(staged) == 2 * n);
/// ```
template <class T>
using pinned_vector = thrust::universal_vector<T, detail::pinned_allocator<T>>;

/// Device memory for a result: unlike `thrust::device_vector`, it runs no kernel to fill itself. As
/// in a standard container, there are `value_type`, `iterator`, `const_iterator`, `size`, `empty`,
/// `data`, `begin`, `end` and `swap`.
/// \throws cuda_error if the memory can't be had.
///
/// ```cpp
/// cb::uninitialized_vector<float> total(n);
/// cb::add(x, y, total);
/// assert(total[0] == 4);
/// ```
template <class T>
  requires std::is_trivially_copyable_v<T>
class uninitialized_vector {
 public:
  using value_type = T;
  using iterator = thrust::device_ptr<T>;
  using const_iterator = thrust::device_ptr<const T>;

  uninitialized_vector() = default;
  explicit uninitialized_vector(std::size_t count) : size_(count) {
    const char* const call = "uninitialized_vector";
    if (count > 0)
      data_ = iterator(
          static_cast<T*>(detail::allocate_device(call, detail::checked_bytes<T>(call, count))));
  }
  uninitialized_vector(const uninitialized_vector& other) : uninitialized_vector(other.size_) {
    thrust::copy(other.begin(), other.end(), begin());
  }
  uninitialized_vector(uninitialized_vector&& other) noexcept { swap(other); }
  uninitialized_vector& operator=(uninitialized_vector other) noexcept {
    swap(other);
    return *this;
  }
  ~uninitialized_vector() {
    if (size_ > 0) detail::free_device(data_.get());
  }

  /// Keeps the elements that there were. New ones are uninitialised.
  void resize(std::size_t count) {
    if (count == size_) return;
    uninitialized_vector resized(count);
    thrust::copy_n(begin(), std::min(count, size_), resized.begin());
    swap(resized);
  }

  void swap(uninitialized_vector& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
  }

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  iterator data() { return data_; }
  const_iterator data() const { return data_; }
  iterator begin() { return data(); }
  const_iterator begin() const { return data(); }
  iterator end() { return data() + size_; }
  const_iterator end() const { return data() + size_; }
  decltype(auto) operator[](std::size_t i) { return data()[i]; }
  decltype(auto) operator[](std::size_t i) const { return data()[i]; }

 private:
  thrust::device_ptr<T> data_;
  std::size_t size_ = 0;
};

}  // namespace cb
