// Attention of 16-bit floats on tensor cores. This picks the tiles and launches the kernel, which
// is in `tensor_core/kernel.cuh`.
#pragma once

#include <cb/algorithms/attention/merge.cuh>
#include <cb/algorithms/attention/planner.cuh>
#include <cb/algorithms/attention/tensor_core/kernel.cuh>
#include <cb/algorithms/common/product/tensor_cores.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Job>
using key_element_t = value_t<decltype(Job::k)>;

template <class Job>
concept attention_of_16_bits =
    float16<key_element_t<Job>> && std::same_as<value_t<decltype(Job::q)>, key_element_t<Job>> &&
    std::same_as<value_t<decltype(Job::v)>, key_element_t<Job>>;

/// Null if tensor cores take the job.
template <class Job>
const char* what_tensor_cores_need([[maybe_unused]] const Job& job) {
  if constexpr (attention_of_16_bits<Job>) {
    if (!has_tensor_cores_for<key_element_t<Job>>(tensor_generation()))
      return "a GPU and a build from sm_80 on, for this type";
    if (lesser(job.d(), job.e()) < 1 || greater(job.d(), job.e()) > widest_head)
      return "heads of width 1 to 256";
    // The kernel counts in 32 bits along each axis.
    if (job.rules.n < 1 || greater(job.rules.n, job.out.size() / job.e()) > index_t{1} << 29)
      return "1 to 2^29 keys, and up to as many queries in all";
    if (!(job.rules.pending_scale() >= 0x1p-64F && job.rules.pending_scale() <= 0x1p64F))
      return "a scale from 2^-64 to 2^64";
    return nullptr;
  } else {
    return "q, k and v to be all __half, or all __nv_bfloat16";
  }
}

template <class Tiling, class Job>
attention_plan plan_for_tiling(const Job& job, const head_groups<Job::rank, int>& groups) {
  const attention_pace pace{{Tiling::rows, Tiling::keys},
                            device_info().multiprocessors * Tiling::blocks,
                            Tiling::step_microseconds};
  return attention_planner(job, groups, pace).best();
}

template <class Tiling, class Job>
void attend_with_tiling(const context& ctx, const Job& job,
                        const head_groups<Job::rank, int>& groups, const attention_plan& plan) {
  using T = key_element_t<Job>;
  using arguments = attention_arguments<Tiling, T, decltype(job.out), typename Job::rules_type>;
  constexpr bool has_mask = Job::rules_type::has_mask;

  const attention_schedule schedule(job.rules, groups, {Tiling::rows, Tiling::keys}, plan.blocks);
  const aligned_operand<T, Job::rank> q(ctx, job.q, groups, attention_operand::queries),
      k(ctx, job.k, groups, attention_operand::keys_or_values),
      v(ctx, job.v, groups, attention_operand::keys_or_values);

  group_matrices<typename arguments::stored, Job::rank> out;
  if constexpr (arguments::has_writer) {
    if (groups.lies_stacked(job.out)) out = decltype(out)(groups.stacked(job.out));
    if (!detail::suits_tma(out.all)) out = {};
  }

  const scratch<std::uint64_t> seen(ctx, has_mask ? schedule.count() : 0);
  if constexpr (has_mask)
    detail::enqueue(
        ctx, {.name = "find_seen_stretches", .dependent_launch = true},
        {{schedule.count(), stretches_in_tile / stretches_in_byte}, stretches_in_byte * warp_size},
        find_seen_stretches, schedule, seen.data());

  const auto start = [&](const work_division<float>& division) {
    detail::enqueue(ctx,
                    {.name = "attention_tensor_core",
                     .tile = {Tiling::rows, Tiling::keys, Tiling::width},
                     .slices = plan.slices_of(schedule.count()),
                     .dependent_launch = true,
                     .is_optional = true},
                    {plan.blocks, Tiling::roles::threads, arguments::shared_bytes},
                    attention_tensor_core,
                    arguments{q->all, k->all, v->all, out.all, q->numbers, k->numbers, v->numbers,
                              out.numbers, job.out, schedule, division, seen.data()});
  };
  if (plan.takes_shares) return detail::attend_in_shares(ctx, job, schedule, plan, start);
  if (!schedule.is_uneven() || schedule.count() <= plan.blocks) return start({});
  start({.counter = cleared_words(ctx, words_in_line).take(words_in_line)});
}

template <int Width, class Job>
void attend_at_width(const context& ctx, const Job& job) {
  const head_groups<Job::rank, int> groups(job, [](int /*axis*/) { return true; });
  const auto run = [&]<class Tiling>(Tiling /*tiling*/) {
    detail::attend_with_tiling<Tiling>(ctx, job, groups,
                                       detail::plan_for_tiling<Tiling>(job, groups));
  };
  if (tensor_generation() == generation::turing) return run(turing_queries<Width>{});
  if (tensor_generation() == generation::ampere) return run(ampere_queries<Width>{});
  using few = few_queries<Width>;
  using many = many_queries<Width, Job::rules_type::has_functor || Job::rules_type::has_mask>;
  const bool are_few =
      groups.rows() <= few::rows || detail::plan_for_tiling<few>(job, groups).microseconds <
                                        detail::plan_for_tiling<many>(job, groups).microseconds;
  are_few ? run(few{}) : run(many{});
}

}  // namespace detail

template <>
struct rung<algorithm::attention, tag::tensor_core> {
  template <class Job>
  static void run(const context& ctx, const Job& job) {
    const char* const need = detail::what_tensor_cores_need(job);
    ctx.supports(need == nullptr, "via::tensor_core needs ", need != nullptr ? need : "");
    if constexpr (detail::attention_of_16_bits<Job>) {
      detail::hint_at_build<detail::key_element_t<Job>>();
      const index_t width = detail::greater(job.d(), job.e());
      if (width <= 64) return detail::attend_at_width<64>(ctx, job);
      if (width <= 128) return detail::attend_at_width<128>(ctx, job);
      detail::attend_at_width<256>(ctx, job);
    }
  }
};

}  // namespace cb
