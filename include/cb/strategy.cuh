// Strategies say how a call is computed. `rung<Algorithm, Tag>` is where each one plugs in.
#pragma once

#include <cb/core/runtime/hide_macros.cuh>

#include <cb/core/runtime/launch.cuh>
#include <cb/core/runtime/misuse.cuh>
#include <cb/core/runtime/scratch.cuh>

#include <concepts>
#include <tuple>

namespace cb {

/// What a strategy's tag derives from, to say what sort it is.
namespace kind {
/// A kernel of cb's or yours. With no GPU it runs on the emulator.
struct kernel {};
/// A kernel that works at any block size, and so takes `.threads(n)`. `__launch_bounds__(1024)`
/// keeps its registers few enough for the largest.
struct textbook : kernel {};
/// Code that is native to either back end.
struct native {};
/// Code that only a GPU can run.
struct gpu_only {};
}  // namespace kind

/// What a call takes as its optional first argument.
///
/// ```cpp
/// static_assert(cb::strategy_like<cb::strategy<cb::tag::naive>>);
/// ```
template <class S>
concept strategy_like = requires(const S& s) {
  { S::tag::name } -> std::convertible_to<const char*>;
  { s.make_context("call") } -> std::same_as<context>;
  { s.waits() } -> std::convertible_to<bool>;
};

namespace detail {

/// A graph's strategy, which decides what becomes of each call: see `graph/captured.cuh`.
template <class S>
concept captures_calls = requires { requires S::captures_calls; };

}  // namespace detail

/// Says how a call is computed: by the rung of its `tag`, whose `name` it has, and on which stream.
/// cb's own are in `via`. An algorithm asks it whether the call `waits`, and has it `make_context`
/// for the rung.
///
/// ```cpp
/// cb::stream stream;
/// assert(cb::sum(cb::via::shared_tree.threads(64).on(stream), x) == n);
/// ```
template <class Tag>
class strategy {
 public:
  using tag = Tag;
  static constexpr const char* name = Tag::name;

  /// The same strategy, but only enqueuing on `stream`.
  [[nodiscard]] constexpr strategy on(stream_view stream) const {
    strategy bound = *this;
    bound.stream_ = stream;
    bound.waits_ = false;
    return bound;
  }
  /// The same, for the default stream.
  [[nodiscard]] constexpr strategy on(std::nullptr_t /*default_stream*/) const {
    return on(stream_view());
  }
  /// The same, for the calls of a graph, given its `graph::strategy`.
  template <detail::captures_calls Graph>
  [[nodiscard]] auto on(const Graph& graph) const {
    return graph.with(*this);
  }

  /// The same strategy with `count` threads in a block.
  /// \throws argument_error if that is outside 1 to 1024.
  [[nodiscard]] strategy threads(int count) const
    requires std::derived_from<Tag, kind::textbook>
  {
    detail::require(count >= 1 && count <= detail::max_block_threads, "via", name, ".threads(",
                    count, ") is outside 1 to ", detail::max_block_threads);
    strategy sized = *this;
    sized.threads_ = count;
    return sized;
  }

  /// The same strategy, with its scratch from `resource`, which must outlive the calls: anything
  /// with `allocate(stream, bytes, alignment)` and `deallocate(stream, pointer, bytes, alignment)`.
  template <class Resource>
  [[nodiscard]] strategy scratch_from(Resource& resource) const {
    static_assert(detail::scratch_resource<Resource>,
                  "cb: scratch comes from a resource, with allocate and deallocate: make a "
                  "cb::arena over the memory");
    strategy supplied = *this;
    if constexpr (detail::scratch_resource<Resource>)
      supplied.scratch_source_ = detail::resource_ref(resource);
    return supplied;
  }

  constexpr bool waits() const { return waits_; }
  context make_context(const char* call) const {
    return {.call = call,
            .stream = stream_,
            .threads = threads_,
            .scratch_source = scratch_source_,
            .strategy = name,
            .waits = waits_};
  }

 private:
  stream_view stream_;
  bool waits_ = true;
  int threads_ = 0;
  detail::resource_ref scratch_source_;
};

// clang-format off
/// A type for each strategy in `via`, of the same name, by which a `rung` is picked.
namespace tag {
struct best           : kind::native   { static constexpr auto name = "best"; };
struct single_thread  : kind::kernel   { static constexpr auto name = "single_thread"; };
struct naive          : kind::textbook { static constexpr auto name = "naive"; };
struct grid_stride    : kind::textbook { static constexpr auto name = "grid_stride"; };
struct atomic         : kind::textbook { static constexpr auto name = "atomic"; };
struct system_atomic  : kind::textbook { static constexpr auto name = "system_atomic"; };
struct shared_atomic  : kind::textbook { static constexpr auto name = "shared_atomic"; };
struct divergent_tree : kind::textbook { static constexpr auto name = "divergent_tree"; };
struct shared_tree    : kind::textbook { static constexpr auto name = "shared_tree"; };
struct warp_shuffle   : kind::textbook { static constexpr auto name = "warp_shuffle"; };
struct tiled          : kind::textbook { static constexpr auto name = "tiled"; };
struct padded         : kind::textbook { static constexpr auto name = "padded"; };
struct vectorized     : kind::kernel   { static constexpr auto name = "vectorized"; };
struct lookback       : kind::kernel   { static constexpr auto name = "lookback"; };
struct merge_path     : kind::kernel   { static constexpr auto name = "merge_path"; };
struct reproducible   : kind::kernel   { static constexpr auto name = "reproducible"; };
struct thread_tiled   : kind::kernel   { static constexpr auto name = "thread_tiled"; };
struct register_tiled : kind::kernel   { static constexpr auto name = "register_tiled"; };
struct cub_block      : kind::gpu_only { static constexpr auto name = "cub_block"; };
struct thrust         : kind::native   { static constexpr auto name = "thrust"; };
struct cub            : kind::gpu_only { static constexpr auto name = "cub"; };
struct cublas         : kind::gpu_only { static constexpr auto name = "cublas"; };
}  // namespace tag

namespace detail {
// The two halves of `best`. Tests run the GPU's half on the emulator too.
struct best_on_gpu    : kind::kernel   { static constexpr auto name = "best_on_gpu"; };
struct best_on_cpu    : kind::native   { static constexpr auto name = "best_on_cpu"; };
}  // namespace detail
// clang-format on

/// The strategies. Each algorithm lists those that it takes, as in `reduce_strategies`.
namespace via {
/// The default, which picks by type, shape and device.
inline constexpr strategy<tag::best> best;
/// One thread does it all.
inline constexpr strategy<tag::single_thread> single_thread;
/// The simplest kernel: mostly a thread for each result.
inline constexpr strategy<tag::naive> naive;
/// A grid that fills the GPU, and loops.
inline constexpr strategy<tag::grid_stride> grid_stride;
/// Each thread updates the result atomically.
inline constexpr strategy<tag::atomic> atomic;
/// The same, with atomics that the host sees too.
inline constexpr strategy<tag::system_atomic> system_atomic;
/// Each block has bins of its own, in shared memory.
inline constexpr strategy<tag::shared_atomic> shared_atomic;
/// A tree of neighbours, whose warps diverge.
inline constexpr strategy<tag::divergent_tree> divergent_tree;
/// A tree whose working threads stay side by side.
inline constexpr strategy<tag::shared_tree> shared_tree;
/// Lanes read each other's registers.
inline constexpr strategy<tag::warp_shuffle> warp_shuffle;
/// Tiles pass through shared memory.
inline constexpr strategy<tag::tiled> tiled;
/// The same, with no bank conflicts.
inline constexpr strategy<tag::padded> padded;
/// Each access moves 16 bytes.
inline constexpr strategy<tag::vectorized> vectorized;
/// One pass, in which blocks read the totals of earlier ones.
inline constexpr strategy<tag::lookback> lookback;
/// Threads get equal shares of a merge: of two sorted lists, or of elements and offsets.
inline constexpr strategy<tag::merge_path> merge_path;
/// A fixed order, whose sums have the same bits in every run.
inline constexpr strategy<tag::reproducible> reproducible;
/// Each thread keeps a tile of sums in registers.
inline constexpr strategy<tag::thread_tiled> thread_tiled;
/// The same, larger, and fetching a step ahead.
inline constexpr strategy<tag::register_tiled> register_tiled;
/// A kernel on CUB's `BlockReduce`.
inline constexpr strategy<tag::cub_block> cub_block;
/// Thrust's own algorithm.
inline constexpr strategy<tag::thrust> thrust;
/// CUB's own algorithm.
inline constexpr strategy<tag::cub> cub;
/// cuBLAS, which needs `<cb/cublas.cuh>` and `-lcublas`.
inline constexpr strategy<tag::cublas> cublas;
}  // namespace via

/// Short for `via::best.on(stream)`: the call only enqueues its work there.
constexpr strategy<tag::best> on(stream_view stream) { return via::best.on(stream); }
/// The same, for the default stream.
constexpr strategy<tag::best> on(std::nullptr_t default_stream) {
  return via::best.on(default_stream);
}

/// Calls `f(strategy)` for each of a list, such as `cb::reduce_strategies`.
///
/// ```cpp
/// cb::for_each_strategy(cb::transform_strategies, [&](auto via) {
///   if (cb::available(via)) cb::add(via, x, y, z);
/// });
/// assert(z[0] == 4);
/// ```
template <strategy_like... Strategies, class F>
void for_each_strategy(const std::tuple<Strategies...>& list, F f) {
  (f(std::get<Strategies>(list)), ...);
}

/// Whether the strategy runs on the emulator here, so that its speed means nothing.
///
/// ```cpp
/// assert(cb::emulated(cb::via::naive) == !cb::on_gpu);
/// ```
template <strategy_like S>
constexpr bool emulated(const S& /*via*/) {
  return !on_gpu && std::derived_from<typename S::tag, kind::kernel>;
}

}  // namespace cb

namespace CB_LOCAL cb {

/// Whether this build and device can run the strategy.
///
/// ```cpp
/// assert(cb::available(cb::via::cub) == cb::on_gpu);
/// ```
template <strategy_like S>
bool available(const S& /*via*/) {
  using tag = typename S::tag;
  if constexpr (!on_gpu && std::derived_from<tag, kind::gpu_only>) {
    return false;
  } else if constexpr (requires { tag::available(); }) {
    return tag::available();
  } else {
    return true;
  }
}

/// One way to compute one algorithm: specialise it with a `static void run(const context&, ...)`
/// that enqueues the work. Each algorithm's tag, in `cb::algorithm`, says what `run` is given. The
/// primary template has only `missing`. `docs/kernels.md` has a whole example.
template <class Algorithm, class Tag>
struct rung {
  using missing = void;
};

template <class Algorithm>
struct rung<Algorithm, tag::best>
    : rung<Algorithm, std::conditional_t<on_gpu, detail::best_on_gpu, detail::best_on_cpu>> {};

namespace detail {

template <class Algorithm, class Tag>
concept has_rung = !requires { typename rung<Algorithm, Tag>::missing; };

/// Runs a rung under its own name, so that `cb::explain` shows what `best` picked.
template <class Algorithm, class Tag, class... Args>
void run_as(context ctx, const Args&... args) {
  ctx.strategy = Tag::name;
  rung<Algorithm, Tag>::run(ctx, args...);
  if constexpr (!on_gpu && std::same_as<Tag, tag::best>) record_host_work(ctx);
}

/// Hands checked arguments to the strategy's rung.
template <class Algorithm, strategy_like S, class... Args>
void run_rung(const S& via, const context& ctx, const Args&... args) {
  using tag = typename S::tag;
  static_assert(has_rung<Algorithm, tag>,
                "cb: this algorithm has no such strategy (via::cublas needs <cb/cublas.cuh>)");
  ctx.supports(cb::available(via), "via::", tag::name, " can't run on this device with this build");
  if constexpr (has_rung<Algorithm, tag> && (on_gpu || !std::derived_from<tag, kind::gpu_only>))
    detail::run_as<Algorithm, tag>(ctx, args...);
}

/// Runs `work(context)`, then waits unless the strategy is bound to a stream.
template <strategy_like S, class Work>
void perform(const S& via, const char* call, Work work) {
  const traced_call traced(call);
  const context ctx = via.make_context(call);
  if (via.waits()) require_may_wait(ctx);
  if (!on_gpu && is_capturing(ctx)) return;  // the graph makes this call again at each launch
  work(ctx);
  if (via.waits()) wait_and_throw(ctx);
}

/// `best`, for one step of a call whose strategy is another step's. It keeps to the GPU's half if
/// that is what was named.
template <strategy_like S>
using best_beside =
    strategy<std::conditional_t<!on_gpu && std::same_as<typename S::tag, best_on_gpu>, best_on_gpu,
                                tag::best>>;

/// For calls with no rungs: `cb::on(stream)`, or a graph's strategy.
template <class S>
concept names_only_a_stream = strategy_like<S> && std::same_as<typename S::tag, tag::best>;

template <class Call, class S, class... Args>
concept takes_arguments = requires(const S& via, Args&... args) { Call::run(via, args...); };

/// Makes `Call::run(via, args...)` a function object whose strategy may be left out. As an object,
/// it is safe from the argument-dependent lookup that would find `thrust::copy` or `std::reduce`.
template <class Call>
struct front_door {
  template <strategy_like S, class... Args>
  auto operator()(const S& via, Args&&... args) const {
    if constexpr (captures_calls<S>) {
      return via.capture(*this, std::forward<Args>(args)...);
    } else if constexpr (detail::check_lambdas<Args...>()) {
      if constexpr (takes_arguments<Call, S, Args...>) {
        return Call::run(via, args...);
      } else if constexpr (detail::check_habits<Args...>()) {
        Call::template misused<Args...>();
      }
    }
  }

  template <class First, class... Args>
    requires(!strategy_like<std::remove_cvref_t<First>>)
  auto operator()(First&& first, Args&&... args) const {
    return (*this)(via::best, first, args...);
  }
};

}  // namespace detail
}  // namespace cb

#include <cb/core/runtime/restore_macros.cuh>
