// How attention is cut into tasks. A task is a tile of a group's queries, with the keys that any of
// them sees. It takes those a step at a time.
//
// Steps are laid out backwards from the last such key. So none reaches past a batch's length, where
// there may be NaN, and a causal mask's edge crosses as few as can be. The first may start before
// key 0, where loads give zeros:
//
//     keys    . . 0 1 2 3 4 5 6 7 8 9 | padding
//     steps  |       |       |       |
#pragma once

#include <cb/algorithms/attention/heads.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// A tile's queries, and the keys of a step.
struct attention_tile {
  int rows, keys;
};

/// A whole number of steps.
template <class I>
struct key_range {
  I first, last;
};

template <int Rank, class I>
struct query_tile {
  coords<Rank - 2, I> batch;  // of the group's first head
  I number, top;
};

template <int Rank, class I>
struct attention_task : query_tile<Rank, I> {
  I length;                      // the batch's n
  key_range<I> tile_keys, keys;  // the tile's, and this task's part of those
  int slot;                      // for that part's results, or -1 if it is the whole
};

/// With an `I` of `int`, a task is ready in half the time.
template <class Rules, class I>
class attention_schedule {
 public:
  static constexpr int rank = Rules::rank;
  using rules_type = Rules;
  using index_type = I;
  using task_type = attention_task<rank, I>;

  Rules rules;
  head_groups<rank, I> groups;

  /// For so many `workers`, which are blocks or host threads.
  attention_schedule(const Rules& given, const head_groups<rank, I>& of_heads, attention_tile tile,
                     index_t workers)
      : rules(given),
        groups(of_heads),
        tile_rows_(tile.rows),
        tiles_(ceil_div(groups.rows(), tile.rows)),
        step_(tile.keys),
        last_groups_(
            has_growing_tiles()
                ? lesser(ceil_div(3 * static_cast<I>(workers), 2 * tiles_.value()), groups.count())
                : 1),
        first_groups_(groups.count() - last_groups_.value()),
        count_(groups.count() * tiles_.value()) {}

  /// Of the tiles.
  CB_HOST_DEVICE I count() const { return count_; }
  CB_HOST_DEVICE int tile_rows() const { return tile_rows_; }
  CB_HOST_DEVICE int step_keys() const { return static_cast<int>(step_.value()); }
  CB_HOST_DEVICE I steps_in(key_range<I> keys) const {
    return step_.divide(keys.last - keys.first + step_.value() - 1);
  }

  /// Whether some tiles may take much longer than others.
  bool is_uneven() const { return Rules::has_lengths || Rules::has_mask || has_growing_tiles(); }

  /// A group's tiles run together, so that its keys stay in the cache. But at the end long tiles
  /// must start first, so that short ones can fill the gaps. So the last few groups go side by
  /// side. Either way a group's last tile, which is its longest, comes first.
  CB_HOST_DEVICE query_tile<rank, I> tile_at(I number) const {
    const I of_last_groups = number - first_groups_ * tiles_.value();
    const auto in_turn = tiles_.split(number),
               side_by_side = last_groups_.split(greater(of_last_groups, 0));
    const I group = of_last_groups < 0 ? in_turn.quotient : first_groups_ + side_by_side.remainder,
            from_last = of_last_groups < 0 ? in_turn.remainder : side_by_side.quotient;
    return {groups.batch_of(group), number, (tiles_.value() - 1 - from_last) * tile_rows_};
  }

  /// The whole of that tile.
  CB_HOST_DEVICE task_type task(I number) const {
    const query_tile<rank, I> tile = tile_at(number);
    const auto [batch, first_i] = groups.locate(tile.batch, tile.top);
    const auto length = static_cast<I>(rules.lengths[batch]), m = static_cast<I>(rules.m);
    const I last_i = first_i + lesser(groups.rows() - tile.top, tile_rows_) - 1;
    const bool in_one_head = last_i < m;
    key_range<I> keys{rules.query_at(batch, in_one_head ? first_i : 0, length).first,
                      rules.query_at(batch, in_one_head ? last_i : m - 1, length).last};
    keys.first = keys.last - steps_in(keys) * step_.value();
    return {tile, length, keys, keys, -1};
  }

  /// In that row of the task's tile. The group's last query also stands for the rows past it.
  CB_HOST_DEVICE query<rank, I> query_at(const task_type& of, int row) const {
    const auto [batch, i] = groups.locate(of.batch, lesser(of.top + row, groups.rows() - 1));
    return rules.query_at(batch, i, of.length);
  }

  /// Where the results of a tile's row start in the output. If there is no such query, that is in
  /// column `e`, past the end.
  CB_HOST_DEVICE coords<rank> results_of(const query_tile<rank, I>& tile, int row,
                                         index_t e) const {
    const auto [batch, i] = groups.locate(tile.batch, tile.top + row);
    return batch.with(rank - 2, i).with(rank - 1, tile.top + row < groups.rows() ? 0 : e);
  }

 private:
  /// As under a causal mask, where later queries see more keys.
  bool has_growing_tiles() const { return tiles_.value() > 1 && rules.band.after < rules.m; }

  int tile_rows_;
  divisor<I> tiles_, step_, last_groups_;
  I first_groups_, count_;
};

}  // namespace detail
}  // namespace cb
