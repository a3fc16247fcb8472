// The main loop of the Hopper kernel: a warpgroup multiplies its 64 rows of each stage, and hands
// the stage back.
#pragma once

#include <cb/algorithms/matmul/tensor_core/hopper_pipeline.cuh>
#include <cb/tile/ptx/wgmma.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Tuning>
class consumer {
  using T = typename Tuning::element;
  using B = typename Tuning::b_element;

 public:
  using tile = accumulator_fragment<tensor_accumulator_t<T>, fragment_rows, Tuning::most_columns>;

  __device__ consumer(const hopper_shared& shared, int number, int cluster_size)
      : shared_(shared), number_(number), cluster_size_(cluster_size) {
    if (takes_turns && number == 1) ptx::give_turn_to(0);
  }

  __device__ __forceinline__ void multiply(tile& total, ptx::wgmma_form form, int steps) {
    if constexpr (Tuning::planes > 1 || float8<T>) total = {};
    with_form(form, [&]<ptx::wgmma_form Form>() { add_up<Form>(total, steps); });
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
  __device__ __forceinline__ void add_up(tile& total, int steps) {
    int previous = 0, step = 0;
    if constexpr (takes_turns) ptx::wait_for_turn(number_);
    CB_UNROLL_BY(1)
    do {
      const std::uint64_t a = a_tile(state_.stage), b = b_tile(state_.stage);
      const int stage = acquire();
      ptx::begin_wgmma();
      ptx::wgmma<T, Form>(total.values, a, b, step > 0);
      ptx::commit_wgmma();
      if (takes_turns && step == lesser(steps, 2) - 1) ptx::give_turn_to(1 - number_);
      ptx::wait_for_wgmma<1>();
      if (step > 0) release(previous);
      previous = stage;
    } while (++step < steps);
    ptx::wait_for_wgmma<0>();
    release(previous);
    ptx::pin<Form.columns / 2>(total.values);
  }

  /// With 8-bit floats the tensor core keeps only some 14 bits of a sum, so each step's is added up
  /// outside it. A wide tile leaves registers for only half of a step's sums at once.
  template <ptx::wgmma_form Form>
    requires float8<T>
  __device__ __forceinline__ void add_up(tile& total, int steps) {
    constexpr int parts = 2 * Form.columns > Tuning::most_columns ? 2 : 1,
                  columns = Form.columns / parts;
    float of_step[columns / 2] = {};
    CB_UNROLL_BY(1)
    do {
      const int stage = acquire();
      CB_UNROLL
      for (int part = 0; part < parts; ++part) {
        ptx::pin<columns / 2>(of_step);
        ptx::begin_wgmma();
        ptx::wgmma<T, ptx::wgmma_form{columns, false, false}, B>(
            of_step, a_tile(stage), b_tile(stage, part * columns), false);
        ptx::commit_wgmma();
        ptx::wait_for_wgmma<0>();
        if (part == parts - 1) release(stage);
        ptx::pin<columns / 2>(of_step);
        CB_UNROLL
        for (int e = 0; e < columns / 2; ++e) total.values[part * columns / 2 + e] += of_step[e];
      }
    } while (--steps > 0);
  }

  /// The six products that matter, least first. The tensor core truncates as it adds, which over a
  /// long k would drift; so it only ever adds up one step.
  template <ptx::wgmma_form Form>
    requires(Tuning::planes == split_planes)
  __device__ __forceinline__ void add_up(tile& total, int steps) {
    constexpr int in_use = Form.columns / 2;
    tile of_step;
    const auto product = [&](int a, int b) {
      ptx::wgmma<T, Form>(of_step.values, a_tile(a), b_tile(b), true);
    };
    for (int step = 0; step < steps; ++step) {
      const int low = acquire(), middle = acquire(), high = acquire();
      if constexpr (takes_turns) ptx::wait_for_turn(number_);
      ptx::pin<in_use>(of_step.values);
      ptx::begin_wgmma();
      product(low, high);
      product(high, low);
      ptx::commit_wgmma();
      product(middle, middle);
      ptx::commit_wgmma();
      ptx::wait_for_wgmma<1>();
      release(low);
      product(middle, high);
      product(high, middle);
      ptx::commit_wgmma();
      if constexpr (takes_turns) ptx::give_turn_to(1 - number_);
      product(high, high);
      ptx::commit_wgmma();
      ptx::wait_for_wgmma<1>();
      release(middle);
      ptx::wait_for_wgmma<0>();
      release(high);
      ptx::pin<in_use>(of_step.values);
      total.template take_from<in_use>(of_step);
    }
  }

  __device__ int acquire() {
    const int stage = state_.stage;
    shared_.barriers(stage).full.wait(state_.phase);
    state_.advance(shared_.stages);
    return stage;
  }

  /// Either block of a cluster writes to both, so both must hear.
  __device__ void release(int stage) {
    const int lane = thread_x() % warp_size;
    if (lane < cluster_size_) shared_.barriers(stage).empty.arrive_in(lane);
  }

  __device__ std::uint64_t a_tile(int stage) const {
    return ptx::matrix_descriptor(shared_.tiles(stage) + number_ * shared_tile_bytes,
                                  shared_tile_bytes);
  }
  __device__ std::uint64_t b_tile(int stage, int first_column = 0) const {
    return ptx::matrix_descriptor(
        shared_.tiles(stage) + (Tuning::rows + first_column) * shared_row_bytes, shared_tile_bytes);
  }

  const hopper_shared& shared_;
  int number_, cluster_size_;
  pipeline_state state_;
};

}  // namespace detail
}  // namespace cb
