// `best` is a merge sort within a block, where the lines fit there. Longer ones take several
// passes, and a very long line of numbers goes to CUB's radix sort. With no GPU, host threads sort.
#pragma once

#include <cb/algorithms/common/copy.cuh>
#include <cb/algorithms/sort/radix.cuh>
#include <cb/algorithms/sort/ragged.cuh>

#if !CB_CUDA
#include <cb/algorithms/sort/host.cuh>
#endif

namespace CB_LOCAL cb {
namespace detail {

/// A block has too few columns of more bytes than this to fill its sectors. They are made rows
/// first.
inline constexpr index_t most_bytes_in_column = 8192;

template <class X, class Out, class Order>
void radix_sort_rows(const context& ctx, const rows_to_sort<X, Out>& rows, const Order& /*order*/) {
  using stored = value_t<typename rows_to_sort<X, Out>::indices_type>;
  const coords<1> shape{rows.longest()};
  const auto indices = [&] {
    if constexpr (std::same_as<stored, ignored>) {
      return detail::as_output(discard, shape);
    } else {
      using index =
          std::conditional_t<std::integral<stored> && sizeof(stored) >= 4, stored, sort_index>;
      return detail::apply_lazily(cast<index>{}, detail::coordinate(shape, 0));
    }
  }();
  for (index_t r = 0; r < rows.count(); ++r) {
    reindexing<1> row{.shape = shape, .walks = {X::rank - 1}};
    std::copy_n(rows.row_at(r).values, X::rank, row.origin.values);
    detail::radix_sort<Order::is_descending>(ctx, rows.x.through(row), indices,
                                             cuda::std::get<0>(rows.out.children()).through(row),
                                             cuda::std::get<1>(rows.out.children()).through(row));
  }
}

/// Returns false, and does nothing, if short rows are too far apart.
template <class X, class Out, class Order>
bool sort_where_they_lie(const context& ctx, const rows_to_sort<X, Out>& rows, const Order& order) {
  if (rows.longest() <= long_line_sorter<rows_to_sort<X, Out>, Order>::longest_left_out())
    return detail::sort_short_rows(ctx, rows, order);
  if constexpr (has_radix_sort<Order, value_t<X>>) {
    if (suits_radix_sort(rows.count(), rows.longest())) {
      detail::radix_sort_rows(ctx, rows, order);
      return true;
    }
  }
  detail::sort_long_rows(ctx, rows, order);
  return true;
}

/// Row-major scratch that stands in for an output, unless that is `discard`.
template <class Out>
class dense_stand_in {
  static constexpr bool is_kept = !std::same_as<value_t<Out>, ignored>;

 public:
  dense_stand_in(const context& ctx, const Out& out)
      : out_(out), memory_(ctx, is_kept ? out.size() : 0) {}

  auto view() const {
    if constexpr (is_kept) {
      return detail::row_major(memory_.data(), out_.shape());
    } else {
      return out_;
    }
  }

  void store([[maybe_unused]] const context& ctx) const {
    if constexpr (is_kept) detail::copy_operand(ctx, detail::as_input(view()), out_);
  }

 private:
  Out out_;
  scratch<value_t<Out>> memory_;
};

template <class X, class Out, class Order>
void sort_as_dense_rows(const context& ctx, const rows_to_sort<X, Out>& rows, const Order& order) {
  const scratch<value_t<X>> memory(ctx, rows.elements());
  const auto x = detail::row_major(memory.data(), rows.x.shape());
  const dense_stand_in values(ctx, cuda::std::get<0>(rows.out.children()));
  const dense_stand_in indices(ctx, cuda::std::get<1>(rows.out.children()));
  const auto out = Out::with_children(values.view(), indices.view());
  detail::copy_operand(ctx, rows.x, x);
  detail::sort_where_they_lie(
      ctx,
      rows_to_sort<tensor_view<const value_t<X>, X::rank>, std::remove_const_t<decltype(out)>>{
          {x, out}},
      order);
  values.store(ctx);
  indices.store(ctx);
}

template <class X, class Out>
rows_to_sort<X, Out> in_memory_order(const rows_to_sort<X, Out>& rows) {
  const axis_plan<X, Out> plan(rows.x, rows.out);
  return {{plan.input(rows.x), plan.output(rows.out, rows.longest())}};
}

}  // namespace detail

template <>
struct rung<algorithm::sort, detail::best_on_gpu> {
  template <class X, class Out, class Order>
  static void run(const context& ctx, const detail::rows_to_sort<X, Out>& given,
                  const Order& order) {
    using namespace detail;
    const auto rows = detail::in_memory_order(given);
    const bool are_long_columns =
        detail::fastest_axis(rows.x) != X::rank - 1 &&
        rows.longest() >
            lesser<index_t>(most_bytes_in_column / sizeof(value_t<X>),
                            long_line_sorter<rows_to_sort<X, Out>, Order>::longest_left_out());
    if (are_long_columns || !detail::sort_where_they_lie(ctx, rows, order))
      detail::sort_as_dense_rows(ctx, rows, order);
  }

  template <class X, class Out, class Offsets, class Order>
  static void run(const context& ctx, const detail::segments_to_sort<X, Out, Offsets>& segments,
                  const Order& order) {
    detail::sort_ragged(ctx, segments, order);
  }
};

#if !CB_CUDA
template <>
struct rung<algorithm::sort, detail::best_on_cpu> {
  template <class X, class Out, class Order>
  static void run(const context& /*ctx*/, const detail::rows_to_sort<X, Out>& rows,
                  const Order& order) {
    detail::sort_on_host(detail::in_memory_order(rows), order);
  }

  template <class X, class Out, class Offsets, class Order>
  static void run(const context& /*ctx*/, const detail::segments_to_sort<X, Out, Offsets>& segments,
                  const Order& order) {
    detail::sort_on_host(segments, order);
  }
};
#endif

}  // namespace cb
