// For a small k, one read is enough. A block keeps a shortlist of its row, and once that has k
// entries, nearly all that follows is worse than they are, and costs one comparison.
//
// If the rows are too few to fill the device, they are cut into slices. The slices' winners make
// shorter rows, which go through the same kernel.
#pragma once

#include <cb/algorithms/top_k/shortlist.cuh>
#include <cb/tile/dependent_launch.cuh>
#include <cb/tile/patch.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class T>
struct threshold_tuning {
  static constexpr int items = sizeof(T) <= 4 ? 16 : 8, most_threads = 256;

  int threads;
  int sorted;  // how many entries may be left for the last sort
  int room;    // how long the shortlist may grow; shared memory also holds one more tile

  threshold_tuning(index_t rows, index_t length, int k) {
    const auto whole = static_cast<int>(power_of_two_above(k));
    // Small blocks wait least at barriers. Large ones are for a long sort, or for few rows.
    const index_t wanted =
        lesser(greater<index_t>(whole / 4, resident_threads() / 2 / rows), length / items);
    threads = static_cast<int>(
        clamped(power_of_two_above(greater<index_t>(wanted, whole / 8)), warp_size, most_threads));
    room = greater(2 * whole, tile() / 2);
    // Pruning to exactly k takes many passes, and a long sort costs little more for a few extra.
    sorted = k > most_for_bitonic ? clamped(k + k / 4, whole, 8 * threads) : whole;
  }

  CB_HOST_DEVICE int tile() const { return threads * items; }
  std::size_t shared_bytes() const { return (room + tile()) * sizeof(entry_t<T>); }
};

template <class T>
bool suits_threshold(index_t k) {
  constexpr index_t most = 2048, static_bytes = 2048;
  return k <= most &&
         threshold_tuning<T>(1, INT32_MAX, static_cast<int>(k)).shared_bytes() + static_bytes <=
             device_info().shared_bytes_per_block;
}

/// Slice s of a row has `length` elements, and one more if s is under `longer`.
template <class T>
struct row_slices {
  divisor<index_t> count;
  index_t length, longer;
  const index_t* origins;  // each element's index in the caller's row, unless x is that row
  T* values;               // the slices' winners, unless there is one slice
  index_t* indices;

  __device__ index_t start_of(index_t slice) const {
    return slice * length + lesser(slice, longer);
  }
  __device__ void keep(index_t place, const indexed<T>& winner) const {
    values[place] = winner.value;
    indices[place] = winner.index;
  }
};

template <class X, class Out>
static __global__ void __launch_bounds__(threshold_tuning<value_t<X>>::most_threads, 4)
    top_k_threshold(top_k_rows<X, Out> rows, ranking order, threshold_tuning<value_t<X>> tuning,
                    row_slices<value_t<X>> slices) {
  using T = value_t<X>;
  constexpr int items = threshold_tuning<T>::items;
  wait_for_previous_kernel();
  let_next_kernel_start();
  const auto division = slices.count.split(block_x());
  const index_t r = division.quotient, slice = division.remainder;
  const index_t start = slices.start_of(slice);
  const int length = static_cast<int>(slices.length) + (slice < slices.longer ? 1 : 0),
            k = static_cast<int>(rows.k());
  const auto row = rows[r];

  shortlist<entry_t<T>> best;
  // Tiles come from both ends in turn, so that a sorted row shows its best early.
  for (int front = 0, back = length, turn = 0; front < back; ++turn) {
    const int size = lesser(back - front, tuning.tile());
    const int top = turn % 2 == 0 ? front : back - size;
    (turn % 2 == 0 ? front : back) += turn % 2 == 0 ? size : -size;
    const int first = top + (thread_x() - lane()) * items + lane(),
              count = ceil_div(top + size - first, warp_size);
    auto keys = detail::zero_bits<register_array<ranking::key_t<T>, items>>();
    const auto load_keys = [&](const auto& line, int most) {
      const auto values = detail::load_patch<1, items, 0>(
          line, [&](int e) { return coords<1>{lesser<unsigned>(e, most - 1)}; });
      CB_UNROLL
      for (int e = 0; e < items; ++e) keys[e] = order.key_of(values[e][0]);
    };
    const auto at = row.at.with(X::rank - 1, start + first);
    if (count >= items && rows.x.has_unit_stride()) {
      load_keys(rows.x.template line<true>(at, warp_size),
                items);  // here every offset is a constant
    } else if (count > 0) {
      load_keys(rows.x.line(at, warp_size), count);
    }
    if (turn == 0 && size == tuning.tile()) best.start_from(keys, k);
    best.template offer<items>(count, [&](int e) {
      return ranking::entry_of<entry_t<T>>(keys[e], first + e * warp_size);
    });
    const bool is_done = front == back;
    const bool is_full =
        best.size() + lesser(back - front, tuning.tile()) > tuning.room + tuning.tile();
    if (is_done ? best.size() > tuning.sorted : is_full)
      best.prune(k, is_done ? tuning.sorted : k + (tuning.room - k) / 4);
  }
  best.sort();

  for (int place = thread_x(); place < k; place += tuning.threads) {
    const index_t i = start + ranking::index_in(best[place]);
    const indexed<T> winner{order.value_in(best[place], row, i),
                            slices.origins != nullptr ? slices.origins[r * row.size() + i] : i};
    if (slices.values == nullptr) {
      rows.store(row, place, winner);
    } else {
      slices.keep(index_t{block_x()} * k + place, winner);
    }
  }
}

/// The winners of a slice are in order, so ties among them still go to the lower index.
template <class X, class Out>
void select_by_threshold(const context& ctx, const top_k_rows<X, Out>& rows, ranking order,
                         bool may_slice, const index_t* origins = nullptr) {
  using T = value_t<X>;
  const index_t k = rows.k(), length = rows.length();
  const threshold_tuning<T> tuning(rows.count(), length, static_cast<int>(k));
  const index_t resident =
      detail::resident_blocks(top_k_threshold<X, Out>, tuning.threads, tuning.shared_bytes());
  // One wave of blocks, unless that would leave many places empty.
  const index_t wanted =
      resident >= 4 * rows.count() ? resident / rows.count() : ceil_div(2 * resident, rows.count());
  // The first slices are long, so that their winners take little scratch.
  const index_t shortest = greater((origins == nullptr ? 128 : 16) * k, 2 * tuning.tile()),
                longest = 1 << 30;
  const index_t slices =
      greater(may_slice ? lesser(wanted, length / shortest) : 1, ceil_div(length, longest));

  const index_t winners = slices > 1 ? rows.count() * slices * k : 0;
  const scratch<T> values(ctx, winners);
  const scratch<index_t> indices(ctx, winners);
  detail::enqueue(ctx,
                  {.name = "top_k_threshold",
                   .tile = {tuning.tile()},
                   .slices = static_cast<int>(slices),
                   .dependent_launch = true},
                  {rows.count() * slices, tuning.threads, tuning.shared_bytes()},
                  top_k_threshold<X, Out>, rows, order, tuning,
                  row_slices<T>{divisor<index_t>(slices), length / slices, length % slices, origins,
                                values.data(), indices.data()});
  if (slices == 1) return;
  const tensor_view<const T, X::rank> shorter =
      detail::row_major(values.data(), rows.x.shape().with(X::rank - 1, slices * k));
  detail::select_by_threshold(ctx,
                              top_k_rows<tensor_view<const T, X::rank>, Out>{shorter, rows.out},
                              order, may_slice, indices.data());
}

}  // namespace detail

template <>
struct rung<algorithm::top_k, tag::threshold> {
  template <class X, class Out>
  static void run(const context& ctx, const detail::top_k_rows<X, Out>& rows,
                  detail::ranking order) {
    ctx.supports(detail::suits_threshold<detail::value_t<X>>(rows.k()),
                 "via::threshold has no room in shared memory for k = ", rows.k());
    if (!detail::had_scratch(
            [&] { detail::select_by_threshold(ctx, rows, order, /*may_slice=*/true); }))
      detail::select_by_threshold(ctx, rows, order, /*may_slice=*/false);
  }
};

}  // namespace cb
