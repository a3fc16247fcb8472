// The iterator through which Thrust and CUB read views and expressions.
#pragma once

#include <cb/core/operand/flat.cuh>

#include <thrust/iterator/iterator_traits.h>

#include <cuda/std/utility>

#include <iterator>
#include <utility>

namespace cb::detail {

/// A random-access iterator over anything with `operator[]`.
template <class Indexable>
class index_iterator {
 public:
  using value_type = typename Indexable::value_type;
  using reference = decltype(cuda::std::declval<const Indexable&>()[0]);
  using pointer = void;
  using difference_type = std::ptrdiff_t;
  using iterator_category = std::random_access_iterator_tag;

  index_iterator() = default;
  CB_HOST_DEVICE index_iterator(const Indexable& values, difference_type position)
      : position_(position) {
    values_.set(0, values);
  }
  index_iterator(const index_iterator&) = default;
  ~index_iterator() = default;

  // Iterators must be assignable, though the lambdas in them are not.
  CB_HOST_DEVICE index_iterator& operator=(const index_iterator& other) {
    if (this != &other) values_.set(0, other.values_[0]);
    position_ = other.position_;
    return *this;
  }

  const Indexable& values() const { return values_[0]; }
  difference_type position() const { return position_; }

  CB_HOST_DEVICE reference operator*() const { return values_[0][position_]; }
  CB_HOST_DEVICE reference operator[](difference_type n) const { return values_[0][position_ + n]; }

  CB_HOST_DEVICE index_iterator& operator+=(difference_type n) {
    position_ += n;
    return *this;
  }
  CB_HOST_DEVICE index_iterator& operator-=(difference_type n) { return *this += -n; }
  CB_HOST_DEVICE index_iterator& operator++() { return *this += 1; }
  CB_HOST_DEVICE index_iterator& operator--() { return *this -= 1; }
  CB_HOST_DEVICE index_iterator operator++(int) { return ++*this - 1; }
  CB_HOST_DEVICE index_iterator operator--(int) { return --*this + 1; }
  CB_HOST_DEVICE index_iterator operator+(difference_type n) const {
    return {values_[0], position_ + n};
  }
  CB_HOST_DEVICE index_iterator operator-(difference_type n) const { return *this + -n; }
  CB_HOST_DEVICE friend index_iterator operator+(difference_type n, const index_iterator& it) {
    return it + n;
  }

  CB_HOST_DEVICE difference_type operator-(const index_iterator& other) const {
    return position_ - other.position_;
  }
  CB_HOST_DEVICE bool operator==(const index_iterator& other) const { return *this - other == 0; }
  CB_HOST_DEVICE bool operator<(const index_iterator& other) const { return *this - other < 0; }
  CB_HOST_DEVICE bool operator>(const index_iterator& other) const { return other < *this; }
  CB_HOST_DEVICE bool operator<=(const index_iterator& other) const { return !(other < *this); }
  CB_HOST_DEVICE bool operator>=(const index_iterator& other) const { return !(*this < other); }

 private:
  register_array<Indexable, 1> values_;
  difference_type position_ = 0;
};

template <class Node>
index_iterator<flat<Node>> iterator_at(const Node& node, index_t position) {
  return {flat(node), position};
}

}  // namespace cb::detail

// Only the device may read through one.
template <class Indexable>
struct thrust::iterator_system<cb::detail::index_iterator<Indexable>> {
  using type = thrust::device_system_tag;
};
