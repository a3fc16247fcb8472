// A mixture-of-experts layer. A router picks a few experts for each token. The tokens are then
// grouped by expert, so that each expert's weights are read once. Only the device learns how many
// tokens each expert has, so the whole layer can be one graph.
#pragma once

#include <cb/matmul.cuh>
#include <cb/normalize.cuh>
#include <cb/scatter.cuh>
#include <cb/search.cuh>
#include <cb/segments.cuh>
#include <cb/sort.cuh>
#include <cb/tensor.cuh>
#include <cb/top_k.cuh>

namespace experts {

using cb::index_t;

template <class T>
struct weights {
  cb::tensor_view<const T, 2> router;    // (width, experts)
  cb::tensor_view<const T, 3> up, down;  // (experts, width, hidden) and (experts, hidden, width)
};

struct activation {
  __host__ __device__ float operator()(float sum, index_t /*expert*/, index_t /*row*/,
                                       index_t /*column*/) const {
    return cb::gelu{}(sum);
  }
};

/// For so many tokens, each of which makes so many `picks`.
template <class T>
class layer {
 public:
  layer(const weights<T>& w, index_t tokens, index_t picks)
      : w_(w),
        scores_(tokens, w.router.extent(1)),
        gates_(tokens, picks),
        picked_(tokens, picks),
        sorted_(tokens * picks),
        order_(tokens * picks),
        rows_(tokens * picks),
        offsets_(w.router.extent(1) + 1),
        hidden_(tokens * picks, w.up.extent(2)),
        answers_(tokens * picks, w.down.extent(2)) {}

  /// x and out are (tokens, width).
  void operator()(const cb::strategy_like auto& on, cb::tensor_view<const T, 2> x,
                  cb::tensor_view<T, 2> out) {
    const index_t picks = picked_.extent(1), all = picked_.size();

    cb::matmul(on, x, w_.router, scores_);
    cb::top_k(on, scores_, 1, gates_, picked_);
    cb::softmax(on, gates_, 1, gates_);

    // Row r of the products is for the pick `order[r]`, and pick p is in the row `rows[p]`.
    cb::sort(on, cb::reshaped(picked_, all), 0, sorted_, order_);
    cb::lower_bound(on, sorted_, cb::iota(offsets_.size()), offsets_);
    cb::scatter(on, cb::iota(all), order_, rows_);

    cb::matmul_segments(on, cb::take(x, 0, order_ / static_cast<int>(picks)), offsets_, w_.up,
                        hidden_, cb::epilogue(activation{}));
    cb::matmul_segments(on, hidden_, offsets_, w_.down, answers_);

    const auto weighted = cb::take(answers_, 0, rows_) * cb::reshaped(gates_, all, 1);
    cb::reduce_segments(on, weighted, cb::iota(x.extent(0) + 1) * picks, out, cb::sum);
  }

 private:
  weights<T> w_;
  cb::tensor<float, 2> scores_, gates_;
  cb::tensor<std::int16_t, 2> picked_;  // narrow keys sort in fewer passes
  cb::tensor<std::int16_t, 1> sorted_;
  cb::tensor<int, 1> order_, rows_, offsets_;
  cb::tensor<T, 2> hidden_, answers_;
};

}  // namespace experts
