// A convolution's output and weights, as a product's kernels take them.
#pragma once

#include <cb/algorithms/common/each_index.cuh>
#include <cb/algorithms/conv/patches.cuh>

#include <optional>

namespace CB_LOCAL cb {
namespace detail {

/// The output as (groups, images, spatial axes, outputs of a group). As many pixels as lie evenly
/// in memory join the last spatial axis, to be a matrix's rows. Usually that is all of them, or an
/// image's if channels come first. The other axes are the batch's.
template <class Job>
class output_matrices {
  static constexpr int rank = Job::rank + 1, rows_axis = rank - 2;

 public:
  static constexpr int batch_axes = rank - 2;

  explicit output_matrices(const Job& job) : job_(job) {
    const auto& shape = job.shape;
    for (int axis = 1; axis < rank; ++axis) {
      split_.shape[axis] = job.to.extent(axis - 1);
      split_.walks[axis] = axis - 1;
    }
    split_.shape[0] = shape.groups;
    split_.walks[0] = Job::rank - 1;
    split_.steps[0] = split_.shape[rank - 1] = shape.outputs;

    index_t& rows = split_.shape[rows_axis];
    for (int axis = rows_axis - 1; axis >= 1; --axis) {
      if (rows == 1) split_.walks[rows_axis] = axis - 1;
      bool joins = true;
      job.to.for_each_leaf([&](const auto& leaf) {
        joins = joins && leaf.stride(axis - 1) == rows * leaf.stride(split_.walks[rows_axis]);
      });
      if (!joins && split_.shape[axis] > 1) break;
      rows *= std::exchange(split_.shape[axis], 1);
    }
  }

  pixel_matrices layout() const {
    const index_t rows = split_.shape[rows_axis];
    return {divisor<index_t>(job_.shape.pixels().product() / rows), rows, job_.shape.outputs};
  }

  /// With the epilogue and its operands.
  auto output() const {
    return [&]<std::size_t... K>(std::index_sequence<K...> /*all*/) {
      return job_.template output<batch_axes>(
          layout(),
          detail::with_one_batch_axis(cuda::std::get<K>(job_.to.children()).through(split_))...);
    }(std::make_index_sequence<
               cuda::std::tuple_size_v<std::decay_t<decltype(job_.to.children())>>>{});
  }

  /// From `stored_kernel`'s view, each matrix's second operand: (batches, taps times channels,
  /// outputs of a group).
  template <class T>
  folded<const T*, batch_axes> weights(const tensor_view<const T, 3>& w) const {
    const index_t k = w.extent(0) * w.extent(1);
    coords<rank> strides{w.stride(2) * job_.shape.outputs};
    strides[rows_axis] = w.stride(w.extent(1) > 1 ? 1 : 0);
    strides[rank - 1] = w.stride(2);
    return detail::fold_leaf(
        tensor_view<const T, rank>(w.data(), split_.shape.with(rows_axis, k), strides));
  }

 private:
  const Job& job_;
  reindexing<rank> split_;
};

/// Copies one weight. Channels past the last are zeros.
template <class W>
struct weight_copier {
  W w;
  value_t<W>* to;
  unravel<W::rank> place;  // over outputs, taps and channels

  CB_HOST_DEVICE void operator()(index_t i) const {
    const coords<W::rank> at = place(i);
    if (at[W::rank - 1] < w.extent(W::rank - 1)) {
      ::new (static_cast<void*>(to + i)) value_t<W>(w[at]);
    } else {
      memset(static_cast<void*>(to + i), 0, sizeof(value_t<W>));
    }
  }
};

/// w as a view of (taps, channels, outputs), whose first two axes lie in memory as one. It is w
/// itself if that `suits`, and else a copy that lasts as long as this does. A copy has each
/// output's weights together, and so many `channels`.
template <class T>
class stored_kernel {
 public:
  template <class W, class Suits>
  stored_kernel(const context& ctx, const W& w, index_t channels, const Suits& suits) {
    constexpr int last = W::rank - 1;
    const auto by_output = detail::move_axis(w, last, 0);
    const index_t outputs = w.extent(last), taps = w.size() / outputs / w.extent(last - 1);
    if constexpr (is_view<W>) {
      const auto terms =
          cb::select(w, last, 0).through(detail::plan_row_major(cb::select(w, last, 0)));
      const index_t stride = terms.size() > 1 ? terms.stride(last - 1) : 1;
      view_ = {w.data(), {taps, channels, outputs}, {channels * stride, stride, w.stride(last)}};
      if (terms.extent(last - 1) == taps * channels && suits(view_)) return;
    }
    const coords<W::rank> shape = by_output.shape().with(last, channels);
    T* const copy = storage_.emplace(ctx, shape.product()).data();
    detail::each_index(ctx, "copy_weights", shape.product(),
                       weight_copier<W>{by_output, copy, unravel(shape)});
    view_ = {copy, {taps, channels, outputs}, {channels, 1, taps * channels}};
  }

  const tensor_view<const T, 3>& get() const { return view_; }

 private:
  std::optional<scratch<T>> storage_;
  tensor_view<const T, 3> view_;
};

template <class Job>
bool may_be_product(const Job& job) {
  return job.x.size() > 0 && job.shape.has_small_indices();
}

template <class Job>
void require_product(const context& ctx, const Job& job) {
  ctx.supports(detail::may_be_product(job), "via::", ctx.strategy,
               " needs an x that isn't empty, and at most 2^29 pixels and terms, but x is ",
               job.x.shape());
}

/// Calls `f(product)`, for kernels that read any operand.
template <class Job, class F>
void with_product(const context& ctx, const Job& job, const F& f) {
  const output_matrices<Job> matrices(job);
  const stored_kernel<typename Job::w_element> w(ctx, job.w, job.shape.channels,
                                                 [](const auto& /*any*/) { return true; });
  const auto out = matrices.output();
  bool rows_are_lines = true;
  job.x.for_each_leaf([&](const auto& leaf) {
    rows_are_lines &= leaf.stride(Job::axes) * job.shape.dilation[Job::axes - 1] ==
                      leaf.stride(Job::axes + 1) * job.shape.channels;
  });
  const patch_reader<decltype(job.x)> patches{
      job.x,
      detail::padding_for<typename Job::x_element>(job.semiring),
      {job.shape, matrices.layout()},
      divisor<int>(static_cast<int>(job.shape.channels)),
      static_cast<int>(rows_are_lines ? job.shape.kernel[Job::axes - 1] : 1)};
  f(detail::make_product(
      detail::of_coordinates(
          patches, coords<3>{out.batches(), out.m(), job.shape.taps() * job.shape.channels}),
      matrices.weights(w.get()), job.semiring, out));
}

}  // namespace detail
}  // namespace cb
