// Carries out a contraction's plan: any copies of the inputs, one batch of products, and any copy
// of the result.
#pragma once

#include <cb/algorithms/common/copy.cuh>
#include <cb/algorithms/einsum/plan.cuh>
#include <cb/algorithms/matmul/output.cuh>
#include <cb/algorithms/matmul/split_k.cuh>
#include <cb/algorithms/matmul/tensor_core/support.cuh>
#include <cb/core/operand/checked.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// x has an axis for each of its `own` letters.
template <class X>
contraction_operand operand_of_contraction(const X& x, const letters& own) {
  const leaf<counter, X::rank> leading({}, x.shape(), detail::leading_strides(x));
  contraction_operand found{own, detail::strides_by_letter(leading, own), sizeof(value_t<X>),
                            is_view<X>, false};
  if constexpr (is_view<X>)
    found.starts_aligned = reinterpret_cast<std::uintptr_t>(x.data()) % widest_access == 0;
  return found;
}

/// Where the product finds an operand: in its own memory, or in scratch that lasts as long as this
/// does.
template <class X>
class placed_operand {
  using T = value_t<X>;

 public:
  placed_operand(const context& ctx, const X& x, const contraction& job,
                 const contraction_plan& plan, int which)
      : job_(job), own_(job.of[which].own), strides_(job.of[which].strides) {
    if (plan.is_copied[which]) {
      const auto [strides, size] = contraction_planner(job).layout_of_copy(plan, which);
      strides_ = strides;
      data_ = memory_.emplace(ctx, size).data();
    } else if constexpr (is_view<X>) {
      data_ = const_cast<T*>(x.data());
    }
  }

  /// With the axes of x.
  tensor_view<T, X::rank> as_given() const {
    return {data_, job_.extents.shape<X::rank>(own_), strides_.shape<X::rank>(own_)};
  }

  /// As (batches, down, across), where a batch that it lacks repeats it.
  template <int Rank, class Element>
  auto as_matrices(const contraction_plan& plan, const letters& down, const letters& across) const {
    coords<Rank> shape = unit_box<Rank>(), strides{};
    const auto set = [&](int axis, const letters& run) {
      shape[axis] = job_.extents.product(run);
      strides[axis] = run.size > 0 ? strides_[run.of[run.size - 1]] : 0;
    };
    for (int axis = 0; axis < std::ssize(plan.batches); ++axis) set(axis, plan.batches[axis]);
    set(Rank - 2, down);
    set(Rank - 1, across);
    return detail::with_one_batch_axis(tensor_view<Element, Rank>(data_, shape, strides));
  }

 private:
  const contraction& job_;
  letters own_;
  by_letter strides_;
  std::optional<scratch<T>> memory_;
  T* data_ = nullptr;
};

/// Each operand has an axis for each of its letters, which another has too. None is empty. The
/// product has `Rank`, and the strategy is its.
template <int Rank, class A, class B, class C, class Semiring>
void contract(const strategy_like auto& via, const context& ctx, const A& a, const B& b, const C& c,
              const std::array<letters, contraction::operands>& own, const by_letter& extents,
              const Semiring& semiring) {
  using of_a = value_t<A>;
  using of_b = value_t<B>;
  const contraction job{
      .of = {detail::operand_of_contraction(a, own[0]), detail::operand_of_contraction(b, own[1]),
             detail::operand_of_contraction(c, own[2])},
      .extents = extents,
      .most_batch_axes = Rank - 2,
      .keeps_order = !adds_in_any_order<Semiring, accumulator_t<Semiring, of_a, of_b, value_t<C>>>,
      .has_tensor_cores =
          on_gpu && std::same_as<Semiring, plus_times> && tensor_core_types<of_a, of_b>};
  const contraction_plan plan = contraction_planner(job).cheapest();
  ctx.supports(Rank == 3 || c.size() / extents.product(plan.rows) / extents.product(plan.columns) <=
                                INT32_MAX,
               "it would take 2^31 products or more");

  const placed_operand<A> left(ctx, a, job, plan, contraction::a);
  const placed_operand<B> right(ctx, b, job, plan, contraction::b);
  const placed_operand<C> result(ctx, c, job, plan, contraction::c);
  if (plan.is_copied[contraction::a]) {
    record_hint(
        "einsum copied a first: it is an expression, or its axes lie so that a product of a copy "
        "is quicker");
    detail::copy_operand(ctx, detail::checked(ctx, a), left.as_given());
  }
  if (plan.is_copied[contraction::b]) {
    record_hint(
        "einsum copied b first: it is an expression, or its axes lie so that a product of a copy "
        "is quicker");
    detail::copy_operand(ctx, detail::checked(ctx, b), right.as_given());
  }
  const auto p = detail::make_product(
      left.template as_matrices<Rank, const of_a>(plan, plan.rows, plan.depth),
      right.template as_matrices<Rank, const of_b>(plan, plan.depth, plan.columns), semiring,
      detail::make_output<Semiring, of_a, of_b, Rank - 2>(
          result.template as_matrices<Rank, value_t<C>>(plan, plan.rows, plan.columns),
          no_epilogue{}));
  detail::run_rung<algorithm::matmul>(via, ctx, detail::along_rows(p));
  if (plan.is_copied[contraction::c]) {
    record_hint(
        "einsum copied its result to out: the axes of that lie so that a product in scratch is "
        "quicker");
    detail::copy_operand(ctx, detail::as_input(result.as_given()), c);
  }
}

}  // namespace detail
}  // namespace cb
