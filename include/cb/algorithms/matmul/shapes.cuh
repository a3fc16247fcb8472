// What shapes a product takes, and how its operands become (batches, rows, columns).
#pragma once

#include <cb/core/operand/folded.cuh>
#include <cb/core/operand/map.cuh>

namespace cb::detail {

/// The operands of a product of `Rank`, counting both axes of its matrices even if one is a
/// vector's.
template <int Rank, class A, class B>
class factors {
 public:
  factors(const char* call, const A& a, const B& b)
      : call_(call),
        a_(detail::with_rank<greater(A::rank, 2)>(a, 0)),
        b_(detail::with_rank<greater(B::rank, 2)>(b, 1)) {
    bool fit = a_.extent(a_.rank - 1) == b_.extent(b_.rank - 2);
    for (int axis = 0; axis < Rank - 2; ++axis) {
      const index_t of_a = batch_extent(a_, axis), of_b = batch_extent(b_, axis);
      fit = fit && (of_a == of_b || of_a == 1 || of_b == 1);
      shape_[axis] = of_a == 1 ? of_b : of_a;
    }
    require(fit, call, "a is ", a.shape(), " but b is ", b.shape());
    shape_[Rank - 2] = a_.extent(a_.rank - 2);
    shape_[Rank - 1] = b_.extent(b_.rank - 1);
  }

  const coords<Rank>& shape() const { return shape_; }

  /// Whether the product has that shape, once it is repeated along batch axes of extent 1.
  bool fills(const coords<Rank>& out) const {
    bool fit = true;
    for (int axis = 0; axis < Rank; ++axis)
      fit = fit && (out[axis] == shape_[axis] || (axis < Rank - 2 && shape_[axis] == 1));
    return fit;
  }

  /// (batches, m, k) and (batches, k, n), for an output of that shape.
  auto left(const coords<Rank>& out) const {
    require<unsupported_error>(
        Rank <= 3 || out.with(Rank - 2, 1).with(Rank - 1, 1).product() <= INT32_MAX, call_,
        "several batch axes may have under 2^31 matrices, but the product is ", out);
    return detail::with_one_batch_axis(detail::broadcast(call_, a_, out.with(Rank - 1, k())));
  }
  auto right(const coords<Rank>& out) const {
    return detail::with_one_batch_axis(detail::broadcast(call_, b_, out.with(Rank - 2, k())));
  }

 private:
  template <class X>
  using as_matrices = decltype(detail::with_rank<greater(X::rank, 2)>(std::declval<X>(), 0));

  index_t k() const { return a_.extent(a_.rank - 1); }

  template <class X>
  static index_t batch_extent(const X& x, int axis) {
    return axis < Rank - X::rank ? 1 : x.extent(axis - (Rank - X::rank));
  }

  const char* call_;
  as_matrices<A> a_;
  as_matrices<B> b_;
  coords<Rank> shape_{};
};

}  // namespace cb::detail
