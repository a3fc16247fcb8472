// A scatter with no atomic update of any value, for any operator and any keys. Once the values are
// grouped by key, a thread reduces each chunk. The chunks of a long group then climb a tree, so no
// serial sum is longer than a chunk, and each total meets the output once.
#pragma once

#include <cb/algorithms/histogram/grouping.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// What both steps need.
template <class T, class Op>
struct group_totals {
  grouping groups;
  T* partials;  // a row for each chunk of a long group
  tensor_view<T, 2> out;
  Op op;

  CB_HOST_DEVICE T combine(const T& a, const T& b) const { return detail::combined(op, a, b); }
  CB_HOST_DEVICE T* partial(index_t chunk, index_t column) const {
    return partials + chunk * out.extent(1) + column;
  }
};

/// A few threads share each chunk, and each takes `width` of its columns.
template <class Values, class T, class Op>
struct reduce_chunks : group_totals<T, Op> {
  static constexpr int width = lesser(4, items_within(32, sizeof(T)));
  Values values;
  divisor<index_t> sharers;

  CB_HOST_DEVICE void operator()(index_t task) const {
    const grouping& groups = this->groups;
    const auto [number, sharer] = sharers.split(task);
    const bool is_long = number < groups.long_room;
    if (number >=
        (is_long ? groups.used->long_chunks : groups.long_room + groups.used->short_chunks))
      return;
    const group_chunk chunk = groups.chunks[number];

    // On the GPU, neighbouring threads take neighbouring columns.
    const index_t first = on_gpu ? sharer : sharer * width, step = on_gpu ? sharers.value() : 1;
    const auto exists = [&](int c) { return first + c * step < values.extent(1); };
    const auto column = [&](int c) { return exists(c) ? first + c * step : first; };
    const auto row = [&](unsigned rank) {
      const index_t i = groups.order[chunk.first + rank];
      return detail::load_together<width>(values,
                                          [&](const auto& x, int c) { return x(i, column(c)); });
    };
    // Read early, since that takes as long as the rest. Only this thread will write it.
    const auto target = [&, key = groups.slots.key_of(chunk.slot)](int c) -> T& {
      return this->out(key, column(c));
    };
    const auto before = detail::make_array<T, width>(target);

    const unsigned begin = chunk.part * chunk_length,
                   end = lesser(begin + chunk_length, chunk.count);
    auto totals = row(begin);
    for (unsigned rank = begin + 1; rank < end; ++rank) {
      const auto next = row(rank);
      CB_UNROLL
      for (int c = 0; c < width; ++c) totals.set(c, this->combine(totals[c], next[c]));
    }
    CB_UNROLL
    for (int c = 0; c < width; ++c) {
      if (!exists(c)) break;
      ::new (static_cast<void*>(is_long ? this->partial(number, column(c)) : &target(c)))
          T(is_long ? totals[c] : this->combine(before[c], totals[c]));
    }
  }
};

/// One level of the tree: it combines up to `chunk_length` partials that lie `stride` apart.
template <class T, class Op>
struct reduce_partials_of_groups : group_totals<T, Op> {
  divisor<index_t> columns;
  unsigned stride;

  CB_HOST_DEVICE void operator()(index_t task) const {
    const auto [number, column] = columns.split(task);
    if (number >= this->groups.used->long_chunks) return;
    const group_chunk chunk = this->groups.chunks[number];
    const unsigned parts = ceil_div(chunk.count, chunk_length), span = stride * chunk_length;
    if (chunk.part % span != 0 || parts <= stride) return;
    register_array<T, 1> total;
    total.set(0, *this->partial(number, column));
    CB_UNROLL_BY(4)
    for (unsigned next = stride; next < lesser(span, parts - chunk.part); next += stride)
      total.set(0, this->combine(total[0], *this->partial(number + next, column)));
    if (parts > span) {
      *this->partial(number, column) = total[0];
    } else {
      T& place = this->out(this->groups.slots.key_of(chunk.slot), column);
      place = this->combine(place, total[0]);
    }
  }
};

/// So many rows are grouped at a time, which bounds the scratch, and keeps most of it in the cache.
inline constexpr index_t rows_grouped_at_once = index_t{1} << 21;

template <bool ByKernels, class Values, class Keys, class T, class Op>
void scatter_by_groups(const context& ctx, const Values& values, const Keys& keys,
                       const tensor_view<T, 2>& out, const Op& op) {
  using first_step = reduce_chunks<Values, T, Op>;
  const index_t columns = out.extent(1), sharers = ceil_div<index_t>(columns, first_step::width);
  const grouping_memory memory(ctx, out.extent(0), lesser(values.extent(0), rows_grouped_at_once));
  const scratch<T> partials(ctx, memory.long_room() * columns);

  for (index_t first = 0; first < values.extent(0); first += rows_grouped_at_once) {
    const index_t n = lesser(values.extent(0) - first, rows_grouped_at_once);
    const group_totals<T, Op> job{memory.cleared(ctx), partials.data(), out, op};
    detail::group_keys<ByKernels>(ctx, cb::slice(keys, 0, first, first + n), out.extent(0),
                                  job.groups);
    const index_t most_chunks = memory.long_room() + lesser(n, job.groups.slots.count);
    detail::each_index(
        ctx, "reduce_chunks", most_chunks * sharers,
        first_step{job, cb::slice(values, 0, first, first + n), divisor<index_t>(sharers)});
    for (unsigned stride = 1; index_t{stride} * chunk_length < n; stride *= chunk_length)
      detail::each_index(ctx, "reduce_partials_of_groups", memory.long_room() * columns,
                         reduce_partials_of_groups<T, Op>{job, divisor<index_t>(columns), stride});
  }
}

}  // namespace detail
}  // namespace cb
