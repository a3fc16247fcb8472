// GPT-2, in cb's public calls. Activations have a row for each token, position by position, so the
// rows of any stretch of positions lie together, and a product can write them straight to the
// cache.
#pragma once

#include <cb/attention.cuh>
#include <cb/matmul.cuh>
#include <cb/normalize.cuh>
#include <cb/top_k.cuh>

#include "weights.cuh"

template <class Then>
struct add_bias {
  const real* bias;
  __host__ __device__ float operator()(float sum, index_t /*i*/, index_t j) const {
    return Then{}(sum + float(bias[j]));
  }
};

struct add_bias_and_residual {
  __host__ __device__ float operator()(float sum, real bias, real residual) const {
    return sum + float(bias) + float(residual);
  }
};

/// Continues `batch` texts at once. Its calls only enqueue, so they can be captured.
class gpt2 {
 public:
  /// `most_new` is the most positions that one call of `logits_after` will take.
  gpt2(const checkpoint& from, index_t batch, index_t most_new)
      : n_(from.n), w_(n_, from.data.data()), batch_(batch), most_new_(most_new) {}

  /// Takes the tokens, positions by texts, from position `first` on. The cache must have those
  /// before. Returns each text's logits for the next token.
  cb::tensor_view<float, 2> logits_after(auto via, cb::tensor_view<const int, 2> tokens,
                                         index_t first) {
    const index_t count = tokens.extent(0), last = first + count, rows = count * batch_,
                  d = n_.width;
    const auto x = cb::slice(residual_, 0, 0, rows), y = cb::slice(branch_, 0, 0, rows),
               hidden = cb::slice(hidden_, 0, 0, rows);
    const auto normalize = [&](const auto& in, const auto& norm, const auto& out) {
      cb::layer_norm(via, in, norm.scale, norm.shift, out, 1e-5);
    };
    const auto add_to_x = [&](const auto& in, const auto& linear) {
      cb::matmul(via, in, linear.weight, x, cb::epilogue(add_bias_and_residual{}, linear.bias, x));
    };

    cb::add(via, cb::take(w_.of_token, 0, tokens),
            cb::reshaped(cb::slice(w_.of_position, 0, first, last), count, 1, d),
            cb::reshaped(x, count, batch_, d));
    for (index_t l = 0; l < n_.layers; ++l) {
      const auto& layer = w_.layers[l];
      const auto cache = cb::select(cache_, 0, l);
      normalize(x, layer.before_attention, y);
      cb::matmul(via, y, layer.query_key_value.weight,
                 cb::reshaped(cb::slice(cache, 0, first, last), rows, -1),
                 cb::epilogue(add_bias<cb::identity>{layer.query_key_value.bias.data()}));
      attend(via, cache, first, last, y);
      add_to_x(y, layer.after_attention);

      normalize(x, layer.before_mlp, y);
      cb::matmul(via, y, layer.up.weight, hidden,
                 cb::epilogue(add_bias<cb::gelu>{layer.up.bias.data()}));
      add_to_x(hidden, layer.down);
    }

    const auto newest = cb::slice(y, 0, 0, batch_);
    const auto logits = cb::slice(logits_, 1, 0, n_.vocabulary);
    normalize(cb::slice(x, 0, -batch_, rows), w_.last_norm, newest);
    cb::matmul(via, newest, cb::transposed(w_.of_token), logits);
    return logits;
  }

 private:
  /// Products are fastest on rows that start on 16 bytes.
  static index_t aligned(index_t length) { return (length + 7) / 8 * 8; }

  void attend(auto via, cb::tensor_view<real, 3> cache, index_t first, index_t last,
              cb::tensor_view<real, 2> out) {
    const index_t depth = n_.width / n_.heads;
    // As texts by heads by positions by depth.
    const auto by_head = [&](const auto& rows, index_t positions) {
      return cb::permuted(cb::reshaped(rows, positions, batch_, n_.heads, depth), {1, 2, 0, 3});
    };
    const auto cached = [&](index_t part, index_t from) {
      return by_head(
          cb::slice(cb::slice(cache, 2, part * n_.width, (part + 1) * n_.width), 0, from, last),
          last - from);
    };
    cb::attention(via, cached(0, first), cached(1, 0), cached(2, 0), by_head(out, last - first),
                  cb::causal);
  }

  sizes n_;
  weights<const real> w_;
  index_t batch_, most_new_;
  cb::tensor<real, 2> residual_{most_new_ * batch_, n_.width}, branch_{residual_.shape()},
      hidden_{most_new_ * batch_, 4 * n_.width};
  cb::tensor<real, 4> cache_{n_.layers, n_.context, batch_, 3 * n_.width};
  cb::tensor<float, 2> logits_{batch_, aligned(n_.vocabulary)};
};

/// Draws each text's next token from the k likeliest. With a k of 1, that is greedy.
class sampler {
 public:
  sampler(index_t batch, index_t k, float temperature, std::uint64_t seed)
      : temperature_(temperature),
        seed_(seed),
        best_(batch, k),
        candidates_(batch, k),
        picks_(batch, 1) {}

  void operator()(auto via, cb::tensor_view<float, 2> logits, index_t position,
                  cb::tensor_view<int, 1> next) {
    const index_t batch = best_.extent(0), k = best_.extent(1);
    cb::top_k(via, logits, 1, best_, candidates_);

    // With Gumbel's noise added, each logit is the greatest as often as its softmax says.
    const auto uniform =
        cb::select(cb::random_uniform<float>(seed_, position + 1, batch, k), 0, -1);
    const auto noise = -cb::map(cb::log{}, -cb::map(cb::log{}, uniform));
    cb::top_k(via, best_ / temperature_ + noise, 1, cb::discard, picks_);
    const auto places = cb::iota(batch) * k + cb::select(picks_, 1, 0);
    cb::copy(via, cb::take(cb::reshaped(candidates_, -1), 0, places), next);
  }

 private:
  float temperature_;
  std::uint64_t seed_;
  cb::tensor<float, 2> best_;
  cb::tensor<int, 2> candidates_, picks_;
};
