// The main loop of the Hopper kernel: a warpgroup multiplies its 64 rows of each stage, and hands
// the stage back.
#pragma once

#include <cb/matmul/tensor_core/hopper_pipeline.cuh>
#include <cb/simt/ptx/wgmma.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Tuning>
class consumer {
  using T = typename Tuning::element;

 public:
  using tile = accumulator_fragment<tensor_accumulator_t<T>, fragment_rows, Tuning::most_columns>;

  __device__ consumer(const hopper_shared& shared, int number, int cluster_size)
      : shared_(shared), number_(number), cluster_size_(cluster_size) {
    if (takes_turns && number == 1) ptx::give_turn_to(0);
  }

  __device__ __forceinline__ void multiply(tile& total, ptx::wgmma_form form, int steps) {
    if constexpr (Tuning::planes > 1) total = {};
    with_form(form, [&]<ptx::wgmma_form Form>() { add_up<Form>(total, steps); });
  }

 private:
  /// Ping-pong. In split precision a consumer stops after each step to add it up. Two in lockstep
  /// would leave the tensor cores idle then, so they take turns.
  static constexpr bool takes_turns = Tuning::planes > 1 && Tuning::consumers == 2;

  /// `wgmma` takes its width and its layouts as constants, so each form has a loop of its own.
  template <class F>
  __device__ __forceinline__ static void with_form(ptx::wgmma_form form, const F& f) {
    detail::with_layouts<T>(
        !form.a_mn_major, !form.b_mn_major, [&]<class A, class B>(A /*a*/, B /*b*/) {
          constexpr int step = Tuning::width_step(!A::value, !B::value);
          detail::with_constant<round_up(Tuning::least_columns, step), Tuning::most_columns, step>(
              form.columns, [&]<class Columns>(Columns /*columns*/) {
                f.template operator()<ptx::wgmma_form{Columns::value, A::value, B::value}>();
              });
        });
  }

  /// One step's instructions are queued before the last step's are waited for, so the tensor cores
  /// never idle.
  template <ptx::wgmma_form Form>
    requires(Tuning::planes == 1)
  __device__ __forceinline__ void add_up(tile& total, int steps) {
    int previous = 0, step = 0;
    CB_UNROLL_BY(1)
    do {
      const std::uint64_t a = a_tile(state_.stage), b = b_tile(state_.stage);
      const int stage = acquire();
      ptx::begin_wgmma();
      ptx::wgmma<T, Form>(total.values, a, b, step > 0);
      ptx::commit_wgmma();
      ptx::wait_for_wgmma<1>();
      if (step > 0) release(previous);
      previous = stage;
    } while (++step < steps);
    ptx::wait_for_wgmma<0>();
    release(previous);
    ptx::pin<Form.columns / 2>(total.values);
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
  __device__ std::uint64_t b_tile(int stage) const {
    return ptx::matrix_descriptor(shared_.tiles(stage) + Tuning::rows * shared_row_bytes,
                                  shared_tile_bytes);
  }

  const hopper_shared& shared_;
  int number_, cluster_size_;
  pipeline_state state_;
};

}  // namespace detail
}  // namespace cb
