// A transpose over ranks is an all-to-all. A rank's rows cross every rank's columns, so it cuts
// them into a block for each, and sends each block transposed.
#pragma once

#include <cb/algorithms/distributed/door.cuh>
#include <cb/transpose.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Blocks travel in pieces, so that the buffers stay small beside the shares.
class block_pieces {
 public:
  explicit block_pieces(index_t largest_bytes)
      : count_(largest_bytes <= (64 << 10) ? 1 : greater(ceil_div(largest_bytes, 256 << 20), 4)) {}

  index_t count() const { return count_; }

  /// Of a block of that shape, or of any smaller one.
  index_t most_elements(index_t rows, index_t columns) const {
    return ceil_div(greater(rows, columns), count_) * lesser(rows, columns);
  }

  /// The cut goes across the longer axis.
  template <node_like Block>
  Block of(const Block& block, index_t which) const {
    const int axis = block.extent(0) >= block.extent(1) ? 0 : 1;
    return detail::part_along(block, axis, interval{0, block.extent(axis)}.piece(which, count_));
  }

 private:
  index_t count_;
};

/// `rows` says how `in` is cut among the ranks, and `columns` how `out` is.
template <class In, class Out>
void transpose_blocks(const strategy_like auto& via, collective& ranks, const In& in,
                      const Out& out, const shares& rows, const shares& columns) {
  using T = value_t<In>;
  const context& ctx = ranks.ctx();
  const auto block_for = [&](int rank) { return detail::part_along(in, 1, columns.of(rank)); };
  const auto block_from = [&](int rank) { return detail::part_along(out, 1, rows.of(rank)); };
  const block_pieces pieces(rows.largest() * columns.largest() * index_t{sizeof(T)});
  const scratch<T> sent(ctx, pieces.most_elements(in.extent(0), columns.largest())),
      received(ctx, pieces.most_elements(out.extent(0), rows.largest()));

  ranks.exchange([&](const communicator& library) {
    for (int step = 1; step < ranks.size(); ++step) {
      const int to = ranks.rank_after(step), from = ranks.rank_after(-step);
      for (index_t p = 0; p < pieces.count(); ++p) {
        const In leaving = cb::transposed(pieces.of(cb::transposed(block_for(to)), p));
        const Out place = pieces.of(block_from(from), p);
        const auto packed = detail::row_major(sent.data(), cb::transposed(leaving).shape());
        const auto arrived = detail::row_major(received.data(), place.shape());
        ranks.attempt([&] { transpose_call::run(via, leaving, packed); });
        library.send_receive(ctx, {packed.data(), packed.size() * sizeof(T), to},
                             {arrived.data(), arrived.size() * sizeof(T), from}, [] {});
        ranks.attempt([&] { detail::copy_node(as_step<>{ctx}, ctx.call, arrived, place); });
      }
    }
  });
  const In own = block_for(ranks.rank());
  const Out place = block_from(ranks.rank());
  transpose_call::run(via, own, place);
}

struct distributed_transpose {
  static constexpr auto name = "distributed::transpose";
  CB_USAGE(
      "cb::distributed::transpose: write transpose(group, [via,] in, out), where out isn't const")

  static void run(const strategy_like auto& via, collective& ranks, operand_like auto& input,
                  writable_operand auto& output) {
    const auto in = detail::as_input(input);
    const auto out = detail::as_node(output);
    const auto turned = cb::transposed(in).shape();
    detail::check_overlap(name, in_place::forbidden, out, in);
    if constexpr (in.rank == 3 && out.rank == 3)
      require(out.shape() == turned, name, "in is ", in.shape(), ", so out must be ", turned,
              ", but it is ", out.shape());
    const auto [rows, columns] =
        ranks.agree(detail::concatenate(detail::describe_share("in", in), " to ",
                                        detail::describe_share("out", out)),
                    in.extent(0), out.extent(0));

    if constexpr (in.rank == 2 && out.rank == 2) {
      const auto all_in = checked_shape(name, in.shape().with(0, rows.total())),
                 all_out = out.shape().with(0, columns.total());
      require(all_out == coords<2>{all_in[1], all_in[0]}, name, "over all ranks, in is ", all_in,
              " but out is ", all_out);
      if (ranks.size() > 1) return detail::transpose_blocks(via, ranks, in, out, rows, columns);
    }
    transpose_call::run(via, in, out);  // each of the rank's matrices is whole
  }
};

}  // namespace detail

namespace distributed {

/// `transpose(group, [via,] in, out)` transposes a matrix that is cut by rows. `out` is cut by its
/// own rows, in any way. With rank 3 the batch is what is cut, the same way in both.
/// \throws argument_error if the whole shapes don't fit, or if the output overlaps the input.
///
/// ```cpp distributed
/// // Each rank has one row of a square matrix, which is filled with the rank's number.
/// const int ranks = group.size();
/// thrust::device_vector<int> row(ranks, group.rank()), column(ranks);
/// cb::distributed::transpose(group, cb::view(row, 1, ranks), cb::view(column, 1, ranks));
/// assert(column.back() == ranks - 1);
/// ```
inline constexpr detail::distributed_door<detail::distributed_transpose> transpose;

}  // namespace distributed
}  // namespace cb
