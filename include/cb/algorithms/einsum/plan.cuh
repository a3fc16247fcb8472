// A contraction is a batch of matrix products, once its letters are grouped. Those of a and the
// result make the rows, those of b and the result the columns, and those of a and b the depth.
// Letters can join in one axis only if they lie together in memory. The others of the rows and
// columns become batch axes, or else an operand is copied so that all do join. This weighs the two
// ways.
#pragma once

#include <cb/algorithms/einsum/lettered.cuh>

#include <cmath>
#include <optional>
#include <vector>

namespace cb::detail {

struct contraction_operand {
  letters own;  // each once
  by_letter strides;
  int element_bytes;
  bool is_view;
  bool starts_aligned;  // to 16 bytes
};

/// Its operands are a, b and the result.
struct contraction {
  static constexpr int a = 0, b = 1, c = 2, operands = 3;
  std::array<contraction_operand, operands> of;
  by_letter extents;
  int most_batch_axes;
  bool keeps_order;       // of the terms
  bool has_tensor_cores;  // for these types
};

/// Each axis of the product is some letters, from the slowest to the fastest.
struct contraction_plan {
  std::array<bool, contraction::operands> is_copied{};
  std::vector<letters> batches{};
  letters rows{}, columns{}, depth{};
};

/// Times are counted in the bytes that memory could move meanwhile, and are rough: they only have
/// to rank plans.
class contraction_planner {
  static constexpr int a = contraction::a, b = contraction::b, c = contraction::c;

 public:
  explicit contraction_planner(const contraction& job) : job_(job) {}

  contraction_plan cheapest() const {
    contraction_plan best;
    double least = HUGE_VAL;
    const letters &in_a = job_.of[a].own, &in_b = job_.of[b].own, &in_c = job_.of[c].own;
    for (int copies = 0; copies < 1 << contraction::operands; ++copies) {
      contraction_plan plan{.is_copied = {copies % 2 != 0, copies / 2 % 2 != 0, copies / 4 != 0}};
      const std::vector<letters> depths = runs(plan, in_a.without(in_c), job_.keeps_order);
      if (depths.size() > 1 || !may_stay(plan)) continue;
      plan.depth = depths.front();
      const std::vector<letters> shared = runs(plan, in_c.shared_with(in_a).shared_with(in_b)),
                                 down = runs(plan, in_c.without(in_b)),
                                 across = runs(plan, in_c.without(in_a));
      for (const letters& rows : down) {
        for (const letters& columns : across) {
          plan.rows = rows;
          plan.columns = columns;
          plan.batches.clear();
          for (const auto* const group : {&shared, &down, &across})
            for (const letters& run : *group)
              if (run.size > 0 && &run != &rows && &run != &columns) plan.batches.push_back(run);
          const double time =
              std::ssize(plan.batches) <= job_.most_batch_axes ? time_of(plan) : HUGE_VAL;
          if (time < least) best = plan;
          least = lesser(least, time);
        }
      }
    }
    return best;
  }

  /// The strides of an operand's copy, and its size. Its rows are padded to 16 bytes.
  std::pair<by_letter, index_t> layout_of_copy(const contraction_plan& plan, int which) const {
    const contraction_operand& x = job_.of[which];
    auto [slow, fast] = sides_of(plan, which);
    // It is quickest to make, or to read, if its fastest letter is the original's. Tensor cores
    // take bytes only with the depth last.
    const bool may_turn =
        which == c || (x.element_bytes > 1 && job_.extents.product(slow) >= shortest_turned_side);
    if (may_turn && (slow.has(fastest_of(x)) || job_.extents.product(fast) == 1))
      std::swap(slow, fast);
    by_letter strides;
    index_t size = 1;
    const auto add = [&](const letters& axis) {
      for (int i = axis.size - 1; i >= 0; --i) {
        if (!x.own.has(axis.of[i])) continue;
        strides[axis.of[i]] = size;
        size *= job_.extents[axis.of[i]];
      }
    };
    add(fast);
    if (size > 1) size = round_up<index_t>(size, items_within(widest_access, x.element_bytes));
    add(slow);
    for (std::size_t i = plan.batches.size(); i > 0; --i) add(plan.batches[i - 1]);
    return {strides, size};
  }

 private:
  static constexpr index_t shortest_turned_side = 64;
  static constexpr double launch = on_gpu ? 1e7 : 1e4, for_each_tile = on_gpu ? 1.2e4 : 1e3;

  bool may_stay(const contraction_plan& plan) const {
    return std::ranges::all_of(std::array{a, b, c}, [&](int which) {
      return plan.is_copied[which] || job_.of[which].is_view;
    });
  }

  static std::pair<letters, letters> sides_of(const contraction_plan& plan, int which) {
    return {which == b ? plan.columns : plan.rows, which == c ? plan.columns : plan.depth};
  }

  letters long_letters(const letters& some) const {
    return some.where([&](char letter) { return job_.extents[letter] > 1; });
  }

  char fastest_of(const contraction_operand& x) const {
    const letters own = long_letters(x.own);
    return own.size == 0 ? 'A' : std::ranges::min(own, {}, [&](char letter) {
      return std::abs(x.strides[letter]);
    });
  }

  /// Cuts letters, which all have the same operands, into runs that lie as one axis in each of
  /// those that isn't copied. There is one run at least, which may be empty.
  std::vector<letters> runs(const contraction_plan& plan, const letters& group,
                            bool keeps_order = false) const {
    letters all = long_letters(group);
    if (all.size == 0) return {all};
    std::vector<const contraction_operand*> staying;
    const contraction_operand* leader = nullptr;
    for (const int which : {c, a, b}) {
      if (!job_.of[which].own.has(all.of[0])) continue;
      if (!plan.is_copied[which]) staying.push_back(&job_.of[which]);
      if (leader == nullptr) leader = &job_.of[which];
    }
    if (!staying.empty()) leader = staying.front();
    if (!keeps_order)
      std::ranges::stable_sort(all.of, all.of + all.size, std::greater{},
                               [&](char letter) { return std::abs(leader->strides[letter]); });

    std::vector<letters> found;
    for (int i = 0; i < all.size; ++i) {
      const auto joins = [&](const contraction_operand* x) {
        return x->strides[all.of[i - 1]] == x->strides[all.of[i]] * job_.extents[all.of[i]];
      };
      if (i == 0 || !std::ranges::all_of(staying, joins)) found.emplace_back();
      found.back().add(all.of[i]);
    }
    return found;
  }

  double bytes_of(int which) const {
    return double(job_.extents.product(job_.of[which].own)) * job_.of[which].element_bytes;
  }

  /// How many times its bytes it costs the product to read or write an operand where it lies.
  double penalty_of(const contraction_plan& plan, int which) const {
    const contraction_operand& x = job_.of[which];
    const auto [slow, fast] = sides_of(plan, which);
    index_t contiguous = job_.extents.product(x.own) == 1 ? cache_line : 1;
    bool is_aligned = x.starts_aligned;
    const auto look_at = [&](const letters& axis, bool is_side) {
      if (axis.size == 0) return;
      const index_t stride = x.strides[axis.of[axis.size - 1]];
      if (is_side && stride == 1) {
        contiguous = job_.extents.product(axis);
      } else {
        is_aligned = is_aligned && stride * x.element_bytes % widest_access == 0;
      }
    };
    look_at(slow, true);
    look_at(fast, true);
    for (const letters& axis : plan.batches) look_at(axis, false);

    constexpr double scattered = 10;
    if (contiguous == 1) return scattered;
    // Tensor cores would take a slow copy of an input, and lanes would store the results singly.
    const double misaligned = is_aligned                                     ? 1
                              : job_.has_tensor_cores && x.element_bytes < 8 ? 5
                                                                             : 1.3;
    return greater(misaligned, lesser(double(cache_line) / 2 / double(contiguous * x.element_bytes),
                                      scattered));
  }

  double time_of(const contraction_plan& plan) const {
    const auto m = double(job_.extents.product(plan.rows)),
               n = double(job_.extents.product(plan.columns)),
               k = double(job_.extents.product(plan.depth)),
               batches = double(job_.extents.product(job_.of[c].own)) / (m * n);
    const auto padded = [](double length, double step) { return std::ceil(length / step) * step; };
    const double bytes = job_.of[a].element_bytes, longer = greater(m, n), shorter = lesser(m, n);
    const double terms_for_byte = !on_gpu                              ? 2
                                  : job_.has_tensor_cores && bytes < 4 ? 160 / bytes
                                  : bytes == 4                         ? 8
                                                                       : 6;
    const double tiles = batches * std::ceil(longer / tile_side) * std::ceil(shorter / tile_side),
                 arithmetic = batches * padded(longer, 64) * padded(shorter, 16) *
                              padded(k, job_.has_tensor_cores ? 128 / bytes : 8) / terms_for_byte;

    double copies = 0, memory = 0, from_cache = 0;
    for (const int which : {a, b, c}) {
      constexpr double of_copy = 2.3, cache_speed = 2;
      const double penalty = plan.is_copied[which] ? 1 : penalty_of(plan, which);
      copies += plan.is_copied[which] ? launch + of_copy * bytes_of(which) : 0;
      memory += penalty * bytes_of(which);
      if (which != c)
        from_cache += penalty * batches * (which == a ? m : n) * k * bytes *
                      std::ceil((which == a ? n : m) / (2 * tile_side)) / cache_speed;
    }
    const double longest = std::max({arithmetic, memory, from_cache});
    constexpr double exposed = 0.25;  // of the times that overlap with that one
    return copies + longest + exposed * (arithmetic + memory + from_cache - longest) +
           tiles * for_each_tile;
  }

  static constexpr index_t cache_line = 128;
  static constexpr double tile_side = 128;
  const contraction& job_;
};

}  // namespace cb::detail
