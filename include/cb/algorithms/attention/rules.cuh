// The rules that attention's options add up to: which keys a query sees, and what their scores are.
#pragma once

#include <cb/algorithms/attention/options.cuh>

#include <cmath>

namespace cb {
namespace detail {

struct no_mask {
  CB_HOST_DEVICE bool operator()(const auto&... /*indices*/) const { return true; }
};

template <class Earlier, class F>
struct joined_mask {
  Earlier earlier;
  F f;

  template <class... Indices>
  CB_HOST_DEVICE bool operator()(const Indices&... indices) const {
    static_assert(takes_elements<F, Indices...>,
                  "cb::mask: f takes an index for each batch axis, and then i and j");
    return earlier(indices...) && detail::convert<bool>(detail::call_functor(f, indices...));
  }
};

struct plain_scores {};

template <class F>
struct user_scores {
  F f;

  template <class Real, class... Indices>
  CB_HOST_DEVICE Real operator()(const Real& score, const Indices&... indices) const {
    static_assert(takes_elements<F, Real, Indices...>,
                  "cb::scores: f takes the score, an index for each batch axis, and then i and j");
    return detail::convert<Real>(detail::call_functor(f, score, indices...));
  }
};

/// The lesser of a user's length and an earlier one. A bad length is reported, and changes nothing.
struct shorter_length {
  static constexpr bool inspects = true;
  index_t n;

  template <class Length>
  CB_HOST_DEVICE index_t operator()(const Length& length, index_t earlier) const {
    return detail::is_index_below(length, earlier) ? static_cast<index_t>(length) : earlier;
  }
  template <class Length>
  CB_HOST_DEVICE bad_value inspect(const Length& length) const {
    return detail::bad_value_if(!detail::is_index_below(length, n + 1), defect::length, length, n);
  }
};

/// Query i of a batch. The band and the length leave it the keys from `first` to `last`. The
/// batch's last two coordinates are 0.
template <int Rank, class I = index_t>
struct query {
  coords<Rank> batch;
  I i, first, last;
  I asked;  // i, or if it has no keys, the first query that has one

  CB_HOST_DEVICE bool may_see(I j) const { return first <= j && j < last; }
  /// The nearest key that query `asked` may see. A kernel may ask the user's functors about that
  /// one and drop the answer, which is quicker than a branch.
  CB_HOST_DEVICE I nearest(I j) const { return clamped(j, first, greater(last, 1) - 1); }
  /// Of the element in that row and column of the batch's matrix.
  CB_HOST_DEVICE coords<Rank> place(index_t row, index_t column) const {
    return batch.with(Rank - 2, row).with(Rank - 1, column);
  }
};

/// `Axes` is how many batch axes the user's functors take. `lengths` has the shape of the batch,
/// and then two axes of extent 1.
template <class Real, int Axes, class Lengths, class Mask = no_mask, class Scores = plain_scores>
struct attention_rules {
  static constexpr int rank = Lengths::rank;
  static constexpr bool has_lengths = has_children<Lengths>,
                        has_mask = !std::same_as<Mask, no_mask>,
                        has_functor = !std::same_as<Scores, plain_scores>;

  index_t m, n;
  Real scale;
  band_option band;  // no more than n before, and m after
  Lengths lengths;
  Mask mask{};
  Scores scores{};

  /// In a batch that has `length` keys.
  template <class I>
  CB_HOST_DEVICE query<rank, I> query_at(const coords<rank>& batch, I i, I length) const {
    const I own_key = i + length - static_cast<I>(m);
    return {batch, i, clamped(own_key - static_cast<I>(band.before), 0, length),
            clamped(own_key + static_cast<I>(band.after) + 1, 0, length),
            greater(i, static_cast<I>(m - band.after) - length)};
  }

  /// The query whose results lie in the row of `at`.
  CB_HOST_DEVICE query<rank> query_at(const coords<rank>& at) const {
    const coords<rank> batch = at.with(rank - 2, 0).with(rank - 1, 0);
    return query_at<index_t>(batch, at[rank - 2], lengths[batch]);
  }

  /// The user's functors are called only for a key that the query `may_see`.
  template <class I>
  CB_HOST_DEVICE bool passes_mask(const query<rank, I>& of, I j) const {
    return call(mask, of, j, std::make_integer_sequence<int, Axes>{});
  }

  /// From the dot product of the query and the key. It is -inf if the mask hides that.
  template <class I>
  CB_HOST_DEVICE Real score(const query<rank, I>& of, I j, Real dot) const {
    return unscaled_score(of, j, has_functor ? dot : dot * scale);
  }

  /// The same, still to be multiplied by `pending_scale`. A kernel may do that for nothing, along
  /// with a later step.
  template <class I>
  CB_HOST_DEVICE Real unscaled_score(const query<rank, I>& of, I j, Real dot) const {
    if (!passes_mask(of, j)) return -INFINITY;
    if constexpr (has_functor) {
      return call(scores, of, j, std::make_integer_sequence<int, Axes>{}, dot * scale);
    } else {
      return dot;
    }
  }
  CB_HOST_DEVICE Real pending_scale() const { return has_functor ? 1 : scale; }

  template <class NewLengths, class NewMask, class NewScores>
  attention_rules<Real, Axes, NewLengths, NewMask, NewScores> with(
      const NewLengths& new_lengths, const NewMask& new_mask, const NewScores& new_scores) const {
    return {m, n, scale, band, new_lengths, new_mask, new_scores};
  }

  // Each option makes new rules.

  attention_rules operator+(const scale_option& option) const {
    return {m, n, static_cast<Real>(option.scale), band, lengths, mask, scores};
  }
  attention_rules operator+(const band_option& option) const {
    const band_option both{lesser(band.before, option.before), lesser(band.after, option.after)};
    return {m, n, scale, both, lengths, mask, scores};
  }
  template <class Given>
  auto operator+(const lengths_option<Given>& option) const {
    coords<rank - 2> batches{};
    std::copy_n(lengths.shape().values, rank - 2, batches.values);
    const auto each = detail::broadcast("attention", option.lengths, batches);
    const auto given =
        detail::with_rank<rank>(detail::with_rank<rank - 1>(each, rank - 2), rank - 1);
    return with(detail::apply_lazily(shorter_length{n}, given, lengths), mask, scores);
  }
  template <class F>
  auto operator+(const mask_option<F>& option) const {
    return with(lengths, joined_mask<Mask, F>{mask, option.f}, scores);
  }
  template <class F>
  auto operator+(const scores_option<F>& option) const {
    static_assert(!has_functor, "cb::attention: it takes one cb::scores: join the two functors");
    return with(lengths, mask, user_scores<F>{option.f});
  }

 private:
  template <class F, class I, int... Axis, class... Score>
  CB_HOST_DEVICE static auto call(const F& f, const query<rank, I>& of, I j,
                                  std::integer_sequence<int, Axis...> /*batch_axes*/,
                                  const Score&... score) {
    // Neither is negative, so to widen them takes no instruction.
    using positive = std::make_unsigned_t<I>;
    return f(score..., of.batch[Axis]..., static_cast<index_t>(static_cast<positive>(of.asked)),
             static_cast<index_t>(static_cast<positive>(j)));
  }
};

}  // namespace detail
}  // namespace cb
