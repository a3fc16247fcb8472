// The tensor-core kernel for sm_80 and later. It is `register_tiled` with a warp where that has a
// thread: `cp.async` fills a ring of stages some steps ahead, `ldmatrix` deals a slice out to the
// lanes, and `mma.sync` multiplies 16 by 8 tiles.
#pragma once

#include <cb/matmul/tensor_core/tuning.cuh>
#include <cb/simt/ptx/mma.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Starts copying `Span` of m or n, from `first`, by one step of k, from `first_k`.
template <int Span, int Threads, bool Turned, class T>
__device__ void fetch_panels(unsigned to, const tensor_view<const T, 3>& x, index_t batch,
                             index_t first, index_t first_k) {
  constexpr int chunk = widest_access / sizeof(T), rows_at_once = Threads / 8;
  static_assert(rows_at_once <= step_depth<T>);
  const int row = thread_x() / 8, column = thread_x() % 8 * chunk;
  const index_t top = (Turned ? first_k : first) + row, left = (Turned ? first : first_k) + column;
  const int rows_left = static_cast<int>(x.extent(1) - top),
            columns_left = static_cast<int>(x.extent(2) - left);
  const T* const corner =
      x.data() + (x.extent(0) > 1 ? batch : 0) * x.stride(0) + top * x.stride(1) + left;
  to += swizzled(row, column * int{sizeof(T)});

  // The usual case, well inside the factor, costs one addition for each copy.
  constexpr int rows = Turned ? step_depth<T> : Span, columns = Turned ? Span : step_depth<T>;
  if (rows_left + row >= rows && columns_left + column >= columns) {
    const T* from = corner;
    CB_UNROLL
    for (int down = 0; down < rows; down += rows_at_once, from += rows_at_once * x.stride(1)) {
      CB_UNROLL
      for (int across = 0; across < columns; across += step_depth<T>)
        ptx::copy_async(to + (down + across) * panel_row_bytes, from + across);
    }
    return;
  }
  CB_UNROLL_BY(1)
  for (int r = 0; r < Span; r += rows_at_once) {
    const int down = Turned ? r % step_depth<T> : r, across = Turned ? r - down : 0;
    const int elements = down < rows_left ? clamp(columns_left - across, 0, chunk) : 0;
    ptx::copy_async(to + r * panel_row_bytes,
                    elements > 0 ? corner + down * x.stride(1) + across : x.data(),
                    elements * int{sizeof(T)});
  }
}

/// Slice s of the 16 rows of a, or columns of b, from `first`. It has four quarters: see
/// `ptx::fragment`.
template <class T, bool Turned, bool OfB>
__device__ ptx::fragment<T> read_fragment(const unsigned char* panels, int first, int s) {
  const int lane = thread_x() % warp_size;
  const auto rows_on = [](int quarter) { return 8 * (OfB ? quarter / 2 : quarter % 2); };
  const auto half_of_k = [](int quarter) { return OfB ? quarter % 2 : quarter / 2; };
  if constexpr (std::same_as<T, double>) {
    // Any elements of k make a slice, if a and b agree. These meet no bank conflict, turned or not.
    ptx::fragment<T> f;
    CB_UNROLL
    for (int quarter = 0; quarter < 4; ++quarter) {
      const int t = lane % 4, i = lane / 4 + rows_on(quarter);
      const int l = t % 2 + t / 2 * 8 + 2 * ((2 * s + half_of_k(quarter)) ^ t);
      f.values[quarter] = *reinterpret_cast<const double*>(
          panels + first * panel_row_bytes + (Turned ? swizzled(l, 8 * i) : swizzled(i, 8 * l)));
    }
    return f;
  } else if constexpr (Turned) {
    const int rows_down = 16 * s + 8 * half_of_k(lane / 8);
    const int byte = (first % panel_rows + rows_on(lane / 8)) * int{sizeof(T)};
    return ptx::load_matrices<T, true>(shared_address(panels) + first / panel_rows * panel_bytes +
                                       rows_down * panel_row_bytes + swizzled(lane % 8, byte));
  } else {
    const int byte = s * slice_bytes + 16 * half_of_k(lane / 8);
    return ptx::load_matrices<T, false>(shared_address(panels) +
                                        (first + rows_on(lane / 8)) * panel_row_bytes +
                                        swizzled(lane % 8, byte));
  }
}

template <class Tuning>
struct warp_tile {
  using T = typename Tuning::element;
  static constexpr int down = Tuning::warp_rows / strip_rows, across = Tuning::warp_columns / 16;
  strip<tensor_sum_t<T>, Tuning::warp_columns> strips[down];

  __device__ static int top() {
    return thread_x() / warp_size / Tuning::warps_across * Tuning::warp_rows;
  }
  __device__ static int left() {
    return thread_x() / warp_size % Tuning::warps_across * Tuning::warp_columns;
  }

  /// `meanwhile()` runs once the tensor cores have something to get on with.
  template <bool ATurned, bool BTurned, class F>
  __device__ void multiply(const unsigned char* stage, F meanwhile) {
    constexpr int slices = step_depth<T> / ptx::fragment<T>::depth;
    ptx::fragment<T> a[2][down], b[2][across];  // one slice is read while the other is multiplied
    const auto read = [&](int s) {
      CB_UNROLL
      for (int i = 0; i < down; ++i)
        a[s % 2][i] = read_fragment<T, ATurned, false>(stage, top() + 16 * i, s);
      CB_UNROLL
      for (int j = 0; j < across; ++j)
        b[s % 2][j] = read_fragment<T, BTurned, true>(stage + Tuning::rows * panel_row_bytes,
                                                      left() + 16 * j, s);
    };
    // Fragments of doubles are so large that there are registers for only one slice.
    constexpr int ahead = sizeof(T) == 8 ? 0 : 1;
    if (ahead > 0) read(0);
    CB_UNROLL
    for (int s = 0; s < slices; ++s) {
      if (s + ahead < slices) read(s + ahead);
      CB_UNROLL
      for (int e = 0; e < down * 2 * across; ++e) {
        const int i = e / (2 * across), j = e % (2 * across);
        ptx::mma(strips[i].sums + 4 * j, a[s % 2][i], b[s % 2][j / 2], j % 2);
      }
      if (s == 0) meanwhile();
    }
  }

  __device__ void drain_into(warp_tile& total) {
    CB_UNROLL
    for (int i = 0; i < down; ++i) total.strips[i].take_from(strips[i]);
  }
};

/// With split factors, a step is six passes over pairs of planes: those that matter least come
/// first.
__device__ inline int plane_in_pass(int pass, bool of_a) {
  constexpr int low = low_plane, middle = middle_plane, high = high_plane;
  const int other = pass < 2 ? low : pass < 5 ? middle : high;
  return pass == 2 || (pass % 2 == 0) == of_a ? other : high;
}

template <class Tuning, bool ATurned, bool BTurned, class T>
__device__ void ampere_main_loop(warp_tile<Tuning>& total, const tensor_view<const T, 3>& a,
                                 const tensor_view<const T, 3>& b, const tile_task& task) {
  constexpr int passes_per_step = Tuning::planes == 1 ? 1 : 6, stages = Tuning::stages;
  const int passes = static_cast<int>(task.last_step - task.first_step) * passes_per_step;
  const auto stage = [](int pass) {
    return dynamic_shared<unsigned char>() + pass % stages * Tuning::stage_bytes;
  };
  const auto fetch = [&](int pass) {
    const auto first_k = [&](bool of_a) {
      const int plane = Tuning::planes == 1 ? 0 : plane_in_pass(pass % passes_per_step, of_a);
      return ((task.first_step + pass / passes_per_step) * Tuning::planes + plane) * step_depth<T>;
    };
    if (pass < passes) {
      const unsigned to = shared_address(stage(pass));
      fetch_panels<Tuning::rows, Tuning::threads, ATurned>(to, a, task.batch, task.top,
                                                           first_k(true));
      fetch_panels<Tuning::columns, Tuning::threads, BTurned>(
          to + Tuning::rows * panel_row_bytes, b, task.batch, task.left, first_k(false));
    }
    ptx::commit_copies();
  };

  [[maybe_unused]] warp_tile<Tuning> of_step;
  for (int pass = 0; pass < stages - 1; ++pass) fetch(pass);
  for (int pass = 0; pass < passes; ++pass) {
    ptx::wait_for_copies<stages - 2>();
    __syncthreads();  // this pass's stage is full, and the last pass's is free

    (Tuning::planes == 1 ? total : of_step).template multiply<ATurned, BTurned>(stage(pass), [&] {
      fetch(pass + stages - 1);
    });
    if (Tuning::planes > 1 && pass % passes_per_step == passes_per_step - 1)
      of_step.drain_into(total);
  }
}

template <class Tuning, class T, class Destination>
static __global__ void __launch_bounds__(Tuning::threads, Tuning::blocks_per_multiprocessor)
    matmul_ampere([[maybe_unused]] tensor_factor<T> a, [[maybe_unused]] tensor_factor<T> b,
                  [[maybe_unused]] Destination to, [[maybe_unused]] tile_schedule schedule,
                  [[maybe_unused]] gate only_if) {
  // Where `wgmma` exists, it serves every type but `double`.
  if constexpr (this_pass == generation::ampere ||
                (this_pass == generation::hopper && std::same_as<T, double>)) {
    if (!only_if.is_open()) return;
    const tile_task task = schedule.task(block_x());
    warp_tile<Tuning> mine;
    with_layouts<T>(a.k_is_last, b.k_is_last, [&](auto a_turned, auto b_turned) {
      ampere_main_loop<Tuning, a_turned.value, b_turned.value>(mine, a.node, b.node, task);
    });
    to.deliver(task, [&](const auto& out, index_t batch) {
      CB_UNROLL
      for (int i = 0; i < mine.down; ++i)
        mine.strips[i].store(out, batch, task.top + mine.top() + i * strip_rows,
                             task.left + mine.left(), to.takes_packs());
    });
  }
}

template <class... Tunings, class T, class Output>
void multiply_on_ampere(const context& ctx, const tensor_product<T, Output>& p) {
  with_best_tuning<Tunings...>(p.size, sizeof(tensor_sum_t<T>), [&]<class Tuning>(int parts) {
    const tile_schedule schedule(p.size, Tuning::shape, parts);
    with_destination<tensor_sum_t<T>, 2>(
        ctx, schedule, plus_times{}, p.out, p.only_if, [&]<class To>(const To& to) {
          enqueue(ctx, {schedule.tasks(), Tuning::threads, Tuning::stages * Tuning::stage_bytes},
                  matmul_ampere<Tuning, T, To>, p.a, p.b, to, schedule, p.only_if);
        });
  });
}

}  // namespace detail
}  // namespace cb
