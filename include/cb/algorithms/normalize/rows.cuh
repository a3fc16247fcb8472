// For rows of some length, whose output can be stored in packs. A team (see `teams.cuh`) brings its
// row into shared memory, reduces it there, and stores the results.
#pragma once

#include <cb/algorithms/normalize/keep.cuh>
#include <cb/algorithms/normalize/shifted_copies.cuh>
#include <cb/algorithms/normalize/teams.cuh>
#include <cb/tile/thread_reduce.cuh>

namespace CB_LOCAL cb {
namespace detail {

inline constexpr int packs_in_line = cache_line_bytes / word_bytes;

template <int Width, int Rank>
struct row_plan {
  team_plan teams;
  unravel<Rank> row_at;
  index_t rows;
  pack_phase<Width, Rank> phase;  // where whole packs start in the output's rows
  pack_phase<packs_in_line * Width, Rank> line_phase;  // the same for cache lines
  bool x_in_packs, others_in_packs;
  bool prefetches;  // whether all blocks start at once, and latency is all that counts
};

/// One thread's part in a piece of a row. The piece is a head, whole packs and a tail, and lies in
/// shared memory just as far into a pack as in the output.
template <int Width, class Job>
class kept_piece {
  using element = typename Job::element;
  using other = typename Job::other;

 public:
  __device__ kept_piece(const Job& job, const row_plan<Width, Job::rank>& plan, index_t block,
                        int piece)
      : job_(job), members_(plan.teams.members.value()) {
    const auto [team, member] = plan.teams.members.split(thread_x());
    const index_t row = block * plan.teams.teams_in_block() + team;
    const auto start = plan.row_at(lesser(row, plan.rows - 1));
    phase_ = static_cast<int>(plan.phase.of_row(start) % Width);
    const int room = plan.teams.piece_length, origin = piece * room - phase_;
    const int skipped = greater(-origin, 0), length = static_cast<int>(job.length());
    first_ = lesser(origin + skipped, length);
    at_ = start.with(Job::last, first_);
    size_ = row < plan.rows ? lesser(origin + room, length) - first_ : 0;
    head_ = lesser(-skipped & (Width - 1), size_);
    packs_ = (size_ - head_) / Width;
    // Members count from the first pack, but it is better that warps start on a cache line.
    const auto into_line =
        static_cast<int>((plan.line_phase.of_row(start) + first_ + head_) / Width % packs_in_line);
    member_ = Job::keeps_order || members_ < packs_in_line
                  ? member
                  : member - into_line + (member < into_line ? members_ : 0);
    own_packs_ = plan.teams.members.divide(packs_ + members_ - 1 - member_);
    kept_ = detail::opaque_shared(dynamic_shared<element>() + team * room + skipped);
  }

  __device__ void prefetch_others() const {
    for (int k = 0; k < own_packs_; ++k)
      detail::prefetch_element(job_.others, at_.with(Job::last, first_ + own_pack(k)));
  }

  __device__ void load(bool in_packs) const {
    const auto x = job_.x.line(at_, 1);
    const auto keep = [&](int i, const element& value) {
      ::new (static_cast<void*>(kept_ + i)) element(value);
    };
    if (!in_packs)
      return detail::visit_elements<8>(row_of<decltype(x)>{x, {}}, member_, size_, members_, keep);

    const auto packed = job_.x.template line<true>(at_, 1);
    detail::start_keeping<Width>(packed, kept_, own_pack(0), head_ + packs_ * Width,
                                 members_ * Width);
    for_each_outside([&](int i) { keep(i, packed(i)); });
    wait_for_words();
  }

  __device__ running<typename Job::state> reduce() const {
    const auto& reducer = job_.reducer;
    running<typename Job::state> total;
    if constexpr (Job::keeps_order) {
      // Neighbours, and an odd number of them, which spreads the threads over the banks.
      const int share = ceil_div(size_, members_) | 1, begin = member_ * share;
      for (int i = begin; i < lesser(begin + share, size_); ++i)
        total.add_element(reducer, kept_[i], first_ + i);
    } else {
      detail::in_batches<4>(own_packs_, [&](int done, auto count) {
        const thread_tile<Width, count.value, index_t, int> tile{first_, own_pack(done),
                                                                 members_ * Width};
        const auto packs = detail::make_pack<pack<element, Width>, count.value>(
            [&](int k) { return detail::load_pack<Width>(kept_ + tile.offset + k * tile.step); });
        total.add(reducer, detail::reduce_tile(reducer, tile, packs));
      });
      for_each_outside([&](int i) { total.add_element(reducer, kept_[i], first_ + i); });
    }
    return total;
  }

  __device__ void store(const typename Job::result& result, bool others_in_packs,
                        const shifted_copies<other>& copies) const {
    const auto out = job_.out.template line<true>(at_, 1);
    const auto others = job_.others.line(at_, 1);
    // A few at a time, so that their loads overlap.
    const auto store_packs = [&](const auto& load_others) {
      detail::in_batches<others.arrays * Width <= 8 ? 4 : 2>(own_packs_, [&](int done, auto count) {
        const thread_tile<Width, count.value, int> tile{0, detail::opaque(own_pack(done)),
                                                        members_ * Width};
        const auto with = detail::make_pack<pack<other, Width>, count.value>(
            [&](int k) { return load_others(tile.at(k)); });
        CB_UNROLL
        for (int k = 0; k < count.value; ++k) {
          const auto values = detail::load_pack<Width>(kept_ + tile.at(k));
          out.store(coords<1, int>{tile.at(k)},
                    detail::make_pack<value_t<decltype(out)>, Width>(
                        [&](int e) { return job_.f(values[e], result, with[k][e]); }));
        }
      });
    };

    if (others.arrays == 0 || others_in_packs) {
      const auto packed = job_.others.template line<true>(at_, 1);
      store_packs([&](int i) { return packed.template load<Width>(coords<1, int>{i}); });
    } else if (copies.data != nullptr) {
      const other* const copy = copies.shifted_by(phase_) + first_;
      store_packs([&](int i) { return detail::load_pack<Width>(copy + i); });
    } else {
      store_packs([&](int i) {
        return detail::make_pack<other, Width>([&](int e) -> other { return others(i + e); });
      });
    }
    for_each_outside(
        [&](int i) { out.store(coords<1, int>{i}, job_.f(kept_[i], result, other(others(i)))); });
  }

 private:
  /// Where this thread's k-th pack starts.
  __device__ int own_pack(int k) const { return head_ + (member_ + k * members_) * Width; }

  /// Calls `f(i)` for this thread's share of the head and the tail.
  template <class F>
  __device__ void for_each_outside(const F& f) const {
    CB_UNROLL_BY(1)
    for (int e = member_; e < size_ - packs_ * Width; e += members_)
      f(e < head_ ? e : e + packs_ * Width);
  }

  const Job& job_;
  coords<Job::rank> at_;
  element* kept_;
  int members_, member_, own_packs_;
  int phase_, first_, size_, head_, packs_;
};

template <int Width, class Job>
static __global__ void __launch_bounds__(most_team_threads,
                                         sizeof(typename Job::state) <= 16 ? 4 : 1)
    reduce_transform_rows(Job job, row_plan<Width, Job::rank> plan,
                          shifted_copies<typename Job::other> copies) {
  const auto [block, piece] = plan.teams.pieces.split(block_x());
  if (plan.teams.pieces.value() > 1) arrive_in_cluster(/*publishes=*/false);
  const kept_piece<Width, Job> mine(job, plan, block, piece);
  if (plan.prefetches) mine.prefetch_others();
  wait_for_previous_kernel();
  let_next_kernel_start();

  mine.load(plan.x_in_packs);
  if (plan.teams.members.value() > warp_size) {
    __syncthreads();
  } else {
    __syncwarp();
  }
  const auto total = detail::total_of_team(job.reducer, mine.reduce(), plan.teams, piece);
  mine.store(job.reducer.finish(total), plan.others_in_packs, copies);
}

/// Returns false if the rows don't fit on chip, or the output's can't be stored in packs.
template <class Job>
bool reduce_transform_by_teams(const context& ctx, const Job& job) {
  constexpr int width = row_width<Job>, pack_bytes = width * sizeof(typename Job::element);
  const auto kernel = reduce_transform_rows<width, Job>;
  const auto phase = detail::common_phase<width>(job.out);
  if (!phase || job.length() * pack_bytes / width > 4 << 20) return false;

  const index_t rows = job.lines().product();
  const int longest_skip = *phase == pack_phase<width, Job::rank>{} ? 0 : width - 1;
  const int packs = ceil_div(static_cast<int>(job.length()) + longest_skip, width);
  const std::size_t room = device_info().shared_bytes_per_block / 2;
  team_plan teams = plan_teams(rows, packs, width, pack_bytes, most_blocks_in_cluster);
  if (teams.pieces.value() > 1) {
    const int allowed = detail::largest_cluster(ctx.call, kernel, most_team_threads, room);
    teams = plan_teams(rows, packs, width, pack_bytes, lesser(allowed, most_blocks_in_cluster));
  }
  const std::size_t bytes =
      std::size_t{pack_bytes} / width * teams.piece_length * teams.teams_in_block();
  if (bytes > room) return false;

  const auto shares_phase = [&](const auto& node) {
    return detail::common_phase<width>(detail::all_of(node, job.out)).has_value();
  };
  const row_plan<width, Job::rank> plan{
      teams,
      unravel(job.lines()),
      rows,
      *phase,
      detail::common_phase<packs_in_line * width>(job.out).value_or(
          pack_phase<packs_in_line * width, Job::rank>{}),
      shares_phase(job.x),
      shares_phase(job.others),
      rows <= device_info().multiprocessors};
  const auto start = [&](shifted_copies<typename Job::other> copies) {
    detail::enqueue(ctx,
                    {.name = "reduce_transform_rows",
                     .tile = {teams.teams_in_block(), teams.piece_length},
                     .slices = teams.pieces.value(),
                     .cluster_size = teams.pieces.value(),
                     .dependent_launch = true},
                    {ceil_div<index_t>(rows, teams.teams_in_block()) * teams.pieces.value(),
                     teams.threads, bytes},
                    kernel, job, plan, copies);
  };
  if (plan.others_in_packs || !detail::with_shifted_copies<width>(ctx, job.others, start))
    start({});
  return true;
}

}  // namespace detail
}  // namespace cb
