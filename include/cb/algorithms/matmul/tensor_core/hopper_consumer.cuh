// The main loop of the Hopper kernel: a warpgroup multiplies its 64 rows of each stage, and hands
// the stage back.
#pragma once

#include <cb/algorithms/matmul/tensor_core/hopper_tasks.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Tuning>
class consumer {
  using T = typename Tuning::element;
  using B = typename Tuning::b_element;

 public:
  using sums = product_sums<tensor_accumulator_t<T>, warpgroup_rows, Tuning::most_columns,
                            warps_in_warpgroup>;

  __device__ consumer(stage_ring& ring, int number) : ring_(ring), number_(number) {
    if (takes_turns && number == 1) ptx::give_turn_to(0);
  }

  __device__ __forceinline__ void multiply(sums& total, ptx::wgmma_form form, int steps) {
    if constexpr (Tuning::planes > 1 || float8<T>) total = {};
    with_form(form, [&]<ptx::wgmma_form Form>() { add_up<Form>(total, steps); });
    detail::pin(total);
  }

 private:
  /// Ping-pong. A consumer stops after each step of split precision to add it up, and for long
  /// after each tile whose rows are reduced. Two in lockstep would leave the tensor cores idle
  /// then, so they take turns.
  static constexpr bool takes_turns =
      Tuning::consumers == 2 && (Tuning::planes > 1 || (Tuning::reduces_rows && !float8<T>));

  /// `wgmma` takes its width and its layouts as constants, so each form has a loop of its own.
  template <class F>
  __device__ __forceinline__ static void with_form(ptx::wgmma_form form, const F& f) {
    detail::with_layouts<T, B>(
        !form.a_mn_major, !form.b_mn_major, [&]<class OfA, class OfB>(OfA /*a*/, OfB /*b*/) {
          constexpr int step = Tuning::width_step(!OfA::value, !OfB::value);
          detail::with_constant<round_up(Tuning::least_columns, step), Tuning::most_columns, step>(
              form.columns, [&]<class Columns>(Columns /*columns*/) {
                f.template operator()<ptx::wgmma_form{Columns::value, OfA::value, OfB::value}>();
              });
        });
  }

  /// One step's instructions are queued before the last step's are waited for, so the tensor cores
  /// never idle.
  template <ptx::wgmma_form Form>
    requires(Tuning::planes == 1 && !float8<T>)
  __device__ __forceinline__ void add_up(sums& total, int steps) {
    int step = 0;
    if constexpr (takes_turns) ptx::wait_for_turn(number_);
    CB_UNROLL_BY(1)
    do {
      const auto a = a_tile<Form>(ring_.next());
      const auto b = b_tile<Form>(ring_.next());
      ring_.wait();
      detail::start_wgmma(total, a, b, /*adds=*/step > 0);
      if (takes_turns && step == lesser(steps, 2) - 1) ptx::give_turn_to(1 - number_);
      tile::wait_for_mma<1>();
      ring_.release(/*wanted=*/step > 0);
    } while (++step < steps);
    tile::wait_for_mma();
    ring_.release();
  }

  /// With 8-bit floats the tensor core keeps only some 14 bits of a sum, so each step's is added up
  /// outside it. A wide tile leaves registers for only half of a step's sums at once.
  template <ptx::wgmma_form Form>
    requires float8<T>
  __device__ __forceinline__ void add_up(sums& total, int steps) {
    constexpr int parts = 2 * Form.columns > Tuning::most_columns ? 2 : 1,
                  columns = Form.columns / parts;
    tile::warpgroup_accumulator<float, warpgroup_rows, columns> of_step;
    CB_UNROLL_BY(1)
    do {
      const unsigned stage = ring_.wait();
      CB_UNROLL
      for (int part = 0; part < parts; ++part) {
        detail::pin(of_step);
        detail::start_wgmma(
            of_step, a_tile<Form>(stage),
            b_tile<Form>(stage).template part<step_depth<B>, columns>(0, part * columns),
            /*adds=*/false);
        tile::wait_for_mma(of_step);
        if (part == parts - 1) ring_.release();
        CB_UNROLL
        for (int e = 0; e < columns / 2; ++e)
          total.values[part * columns / 2 + e] += of_step.values[e];
      }
    } while (--steps > 0);
  }

  /// The six products that matter, least first. The tensor core truncates as it adds, which over a
  /// long k would drift; so it only ever adds up one step.
  template <ptx::wgmma_form Form>
    requires(Tuning::planes == split_planes)
  __device__ __forceinline__ void add_up(sums& total, int steps) {
    tile::warpgroup_accumulator<float, warpgroup_rows, Form.columns> of_step;
    const auto product = [&](unsigned a, unsigned b) {
      detail::start_wgmma(of_step, a_tile<Form>(a), b_tile<Form>(b), /*adds=*/true);
    };
    for (int step = 0; step < steps; ++step) {
      const unsigned low = ring_.wait(), middle = ring_.wait(), high = ring_.wait();
      if constexpr (takes_turns) ptx::wait_for_turn(number_);
      detail::pin(of_step);
      product(low, high);
      product(high, low);
      product(middle, middle);
      tile::wait_for_mma<1>();
      ring_.release();  // low
      product(middle, high);
      product(high, middle);
      if constexpr (takes_turns) ptx::give_turn_to(1 - number_);
      product(high, high);
      tile::wait_for_mma<1>();
      ring_.release();  // middle
      tile::wait_for_mma(of_step);
      ring_.release();
      total.take_from(of_step);
    }
  }

  template <ptx::wgmma_form Form>
  __device__ auto a_tile(unsigned stage) const {
    using own_rows = operand_tile<T, warpgroup_rows, Form.a_mn_major>;
    return own_rows(stage + number_ * own_rows::bytes);
  }
  template <ptx::wgmma_form Form>
  __device__ static auto b_tile(unsigned stage) {
    return operand_tile<B, Form.columns, Form.b_mn_major>(stage + Tuning::rows * step_bytes)
        .transposed();
  }

  stage_ring& ring_;
  int number_;
};

}  // namespace detail
}  // namespace cb
