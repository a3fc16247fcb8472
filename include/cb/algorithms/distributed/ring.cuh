// A product whose b is cut along k. A rank's rows of c need all of b, so the shares of b go round a
// ring. At each step a rank multiplies the one that it holds by the matching columns of its a, and
// passes it on at the same time.
//
// The ring turns once for each of a few panels of b's columns. So even with two ranks, neither ever
// holds the whole of b, and sums that are wider than c's elements need room for only one panel.
#pragma once

#include <cb/algorithms/distributed/door.cuh>
#include <cb/matmul.cuh>
#include <cb/transform.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Adds a product to the sums that its output holds, if it holds any yet.
template <class Semiring, class Sums>
struct adding_epilogue {
  static constexpr bool never_shrinks = true;
  Semiring semiring;
  bool reads_sums;
  Sums sums;

  CB_HOST_DEVICE value_t<Sums> operator()(const value_t<Sums>& sum, index_t batch, index_t i,
                                          index_t j) const {
    return reads_sums ? semiring.add(value_t<Sums>(sums(batch, i, j)), sum) : sum;
  }
};

template <class A, class B, class Sums, class Semiring>
void add_product(const strategy_like auto& via, const A& a, const B& b, const Sums& sums,
                 const Semiring& semiring, bool reads_sums) {
  if constexpr (std::same_as<Semiring, plus_times> && real_or_complex<value_t<Sums>> &&
                !std::integral<value_t<Sums>>) {
    gemm_call::run(via, 1.0F, a, b, reads_sums ? 1.0F : 0.0F, sums);  // which cuBLAS can run too
  } else {
    detail::multiply(via, via.ctx.call, a, b, sums, semiring, [&](const auto& /*shape*/) {
      const auto matrices = detail::with_one_batch_axis(sums);
      return adding_epilogue<Semiring, std::decay_t<decltype(matrices)>>{semiring, reads_sums,
                                                                         matrices};
    });
  }
}

/// A rank's place in the ring, for a share of b of type B.
template <class B>
class ring {
 public:
  ring(collective& ranks, const B& b, const shares& rows)
      : ranks_(ranks),
        b_(b),
        rows_(rows),
        width_(width_for(b.extent(1))),
        slices_(b.extent(1) < pieces ? pieces : 1),
        first_(ranks.ctx(), ceil_div(rows.largest(), slices_) * width_),
        second_(ranks.ctx(), ceil_div(rows.largest(), slices_) * width_) {}

  /// Of a panel.
  index_t width() const { return width_; }

  /// Calls `use(rows, part)` with each part of those columns of b, and says which rows it has.
  /// Each rank starts with its own.
  template <class Use>
  void turn(const communicator& library, const interval& columns, Use use) const {
    for (int slice = 0; slice < slices_; ++slice) {
      const auto part_at = [&](int step) {
        return part_of(ranks_.rank_after(-step), slice, columns, step % 2 == 0 ? first_ : second_);
      };
      pack_own(slice, columns, part_at(0));
      for (int step = 0; step < ranks_.size(); ++step) {
        const bool is_last = step + 1 == ranks_.size();
        const part held = part_at(step), none{};
        pass_on(library, is_last ? none : held, is_last ? none : part_at(step + 1), held, use);
      }
    }
  }

  /// The same, but all ranks meet the parts in the order of k. Only one part travels at a time, so
  /// ranks wait for each other more.
  template <class Use>
  void turn_in_order(const communicator& library, const interval& columns, Use use) const {
    for (int owner = 0; owner < ranks_.size(); ++owner) {
      for (int slice = 0; slice < slices_; ++slice) {
        const part held = part_of(owner, slice, columns, first_), none{};
        if (owner == ranks_.rank()) {
          pack_own(slice, columns, held);
        } else {
          library.send_receive(ranks_.ctx(), none.with(owner), held.with(ranks_.rank_after(-1)),
                               [] {});
        }
        pass_on(library, ranks_.rank_after(1) == owner ? none : held, none, held, use);
      }
    }
  }

 private:
  using T = value_t<B>;
  static constexpr int pieces = 4;

  /// Some rows of a panel of b, in one of the two buffers.
  struct part {
    interval rows;
    tensor_view<T, 2> values;

    transfer with(int peer) const { return {values.data(), values.size() * sizeof(T), peer}; }
  };

  part part_of(int owner, int slice, const interval& columns, const scratch<T>& buffer) const {
    const interval rows = rows_.of(owner).piece(slice, slices_);
    return {rows, detail::row_major(buffer.data(), coords<2>{rows.size(), columns.size()})};
  }

  void pack_own(int slice, const interval& columns, const part& to) const {
    ranks_.attempt([&] {
      const B panel = detail::part_along(b_, 1, columns);
      const B own = detail::part_along(panel, 0, interval{0, b_.extent(0)}.piece(slice, slices_));
      detail::copy_node(as_step<>{ranks_.ctx()}, ranks_.ctx().call, own, to.values);
    });
  }

  /// Uses `held`, while `out` goes to the next rank and `in` comes from the one before.
  template <class Use>
  void pass_on(const communicator& library, const part& out, const part& in, const part& held,
               Use& use) const {
    library.send_receive(
        ranks_.ctx(), out.with(ranks_.rank_after(1)), in.with(ranks_.rank_after(-1)),
        [&] { ranks_.attempt([&] { use(held.rows, detail::as_input(held.values)); }); });
  }

  /// A wide panel is a whole number of the kernels' tiles.
  static index_t width_for(index_t n) {
    const index_t quarter = ceil_div(n, pieces);
    return round_up(quarter, quarter >= 1024 ? 256 : quarter >= 64 ? 16 : 1);
  }

  collective& ranks_;
  B b_;
  const shares& rows_;
  index_t width_;
  int slices_;  // a b too narrow for panels is cut along k too
  scratch<T> first_, second_;
};

}  // namespace detail
}  // namespace cb
