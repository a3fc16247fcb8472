// GPT-2 in plain loops on the host, to check the model against.
#pragma once

#include <cmath>
#include <numbers>
#include <numeric>

#include "weights.cuh"

/// Reads one text, a token at a time.
class gpt2_by_hand {
 public:
  using row = std::vector<double>;

  gpt2_by_hand(const sizes& n, const real* on_host) : n_(n), w_(n, on_host), cache_(n.layers) {}

  row logits_after(int token) {
    row x(n_.width), logits(n_.vocabulary);
    for (index_t i = 0; i < n_.width; ++i)
      x[i] = float(w_.of_token(token, i)) + float(w_.of_position(cache_[0].size(), i));
    const auto add_to_x = [&](const row& y) {
      std::ranges::transform(x, y, x.begin(), std::plus{});
    };
    for (index_t l = 0; l < n_.layers; ++l) {
      const auto& layer = w_.layers[l];
      cache_[l].push_back(times(normalized(x, layer.before_attention), layer.query_key_value));
      add_to_x(times(attention(cache_[l]), layer.after_attention));
      row hidden = times(normalized(x, layer.before_mlp), layer.up);
      for (double& h : hidden)
        h *= (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (h + 0.044715 * h * h * h))) / 2;
      add_to_x(times(hidden, layer.down));
    }
    x = normalized(x, w_.last_norm);
    for (index_t t = 0; t < n_.vocabulary; ++t)
      for (index_t i = 0; i < n_.width; ++i) logits[t] += x[i] * float(w_.of_token(t, i));
    return logits;
  }

 private:
  static row normalized(row x, const weights<const real>::norm& by) {
    const double mean = std::accumulate(x.begin(), x.end(), 0.0) / double(x.size());
    for (double& value : x) value -= mean;
    const double variance =
        std::inner_product(x.begin(), x.end(), x.begin(), 0.0) / double(x.size());
    for (index_t i = 0; i < std::ssize(x); ++i)
      x[i] = x[i] / std::sqrt(variance + 1e-5) * float(by.scale(i)) + float(by.shift(i));
    return x;
  }

  static row times(const row& x, const weights<const real>::linear& by) {
    row y(by.bias.size());
    for (index_t j = 0; j < std::ssize(y); ++j) {
      y[j] = float(by.bias(j));
      for (index_t i = 0; i < std::ssize(x); ++i) y[j] += x[i] * float(by.weight(i, j));
    }
    return y;
  }

  /// Of the last position. Each has its queries, keys and values.
  row attention(const std::vector<row>& positions) const {
    const index_t d = n_.width, depth = d / n_.heads;
    row y(d);
    for (index_t head = 0; head < d; head += depth) {
      double total = 0;
      for (const row& other : positions) {
        const double* const query = &positions.back()[head];
        const double weight =
            std::exp(std::inner_product(query, query + depth, &other[d + head], 0.0) /
                     std::sqrt(double(depth)));
        for (index_t i = head; i < head + depth; ++i) y[i] += weight * other[2 * d + i];
        total += weight;
      }
      for (index_t i = head; i < head + depth; ++i) y[i] /= total;
    }
    return y;
  }

  sizes n_;
  weights<const real> w_;
  std::vector<std::vector<row>> cache_;
};
