// An expected result is often an expression over the contender's own inputs. A kernel that wiped
// those would then be judged against what it had left, so the race looks beforehand.
#pragma once

#include <cb/compare/check.cuh>
#include <cb/core/operand/overlap.cuh>

#include <deque>

namespace CB_LOCAL cb {
namespace detail {

template <class Node>
struct evaluate_into {
  flat<Node> from;
  value_t<Node>* to;

  __device__ void operator()(index_t /*share*/, stepping indices) const {
    for (const index_t i : indices) ::new (static_cast<void*>(to + i)) value_t<Node>(from[i]);
  }
};

/// An operand's values as they are now, and a copy of the arrays that they come from.
template <node_like Node>
class snapshot {
 public:
  explicit snapshot(const Node& x) : shape_(x.shape()), values_(ctx_, x.size()) {
    detail::for_each_stretch(x, [&](const void* first, std::size_t bytes) {
      copy_bytes(ctx_, arrays_.emplace_back(ctx_, first, bytes).copy.data(), first, bytes);
    });
    detail::for_each_share(ctx_, x.size(), evaluate_into<Node>{flat(x), values_.data()});
  }

  auto values() const { return detail::row_major(values_.data(), shape_); }

  /// Puts back the arrays that have changed, for the contenders to come.
  void restore() const {
    for (const saved_array& array : arrays_) {
      const coords<1> bytes{static_cast<index_t>(array.bytes)};
      if (cb::max_error(detail::row_major(array.place, bytes),
                        detail::row_major(array.copy.data(), bytes)) != 0)
        copy_bytes(ctx_, const_cast<char*>(array.place), array.copy.data(), array.bytes);
    }
    wait(ctx_);
  }

 private:
  struct saved_array {
    const char* place;
    std::size_t bytes;
    scratch<char> copy;

    saved_array(const context& ctx, const void* first, std::size_t size)
        : place(static_cast<const char*>(first)),
          bytes(size),
          copy(ctx, static_cast<index_t>(size)) {}
  };

  context ctx_{.call = "race", .stream = {}};
  coords<Node::rank> shape_;
  scratch<value_t<Node>> values_;
  std::deque<saved_array> arrays_;
};

}  // namespace detail
}  // namespace cb
