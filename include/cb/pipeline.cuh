// Transforms and reductions of host memory of any size, in chunks whose uploads, kernels and
// downloads overlap.
//
//   std::vector<float> samples = ...;
//   float total = cb::pipelined_reduce(samples, cb::sum);
#pragma once

#include <cb/core/runtime/hide_macros.cuh>

#include <cb/algorithms/common/reduction/parts.cuh>
#include <cb/algorithms/pipeline/worker.cuh>
#include <cb/algorithms/pipeline/worker_pool.cuh>
#include <cb/reduce.cuh>
#include <cb/transform.cuh>

namespace CB_LOCAL cb {

/// Contiguous elements that the host can reach: a `std::vector`, a span, a `pinned_vector`.
///
/// ```cpp
/// static_assert(cb::host_array_like<std::vector<float>>);
/// ```
template <class T>
concept host_array_like = requires(T& x) {
  { x.data() } -> detail::bare_storage;
  x.size();
};

namespace detail {

template <host_array_like Array>
auto host_view(const char* call, Array& array) {
  const auto all =
      detail::row_major(detail::address(array.data()),
                        checked_shape(call, coords<1>{static_cast<index_t>(array.size())}));
  require(all.size() == 0 || kind_of(call, all.data()) != memory_kind::device, call, "these ",
          all.size(), " elements are in device memory, not the host's");
  return all;
}

/// Workers don't wait for the default stream by themselves, as other calls with no stream do.
inline void follow_default_stream(const char* call) {
  const context ctx{.call = call, .stream = {}};
  require_may_wait(ctx);
  wait_and_throw(ctx);
}

inline index_t chunk_for(const char* call, const pipeline_options& options, index_t total,
                         std::size_t element_bytes) {
  require(options.chunk_bytes > 0 && options.lanes >= 0, call, "chunk_bytes is ",
          options.chunk_bytes, " and lanes is ", options.lanes);
  return static_cast<index_t>(clamped<std::size_t>(options.chunk_bytes / element_bytes, 1,
                                                   static_cast<std::size_t>(greater(total, 1))));
}

/// One thread can't copy pageable memory as fast as the bus takes it. With no GPU, each chunk has
/// all the cores.
template <class... Views>
int workers_for(const char* call, const pipeline_options& options, const Views&... arrays) {
  if (options.lanes > 0) return options.lanes;
  const bool staged =
      ((arrays.size() > 0 && kind_of(call, arrays.data()) == memory_kind::pageable) || ...);
  return !on_gpu ? 1 : staged ? 8 : 4;
}

}  // namespace detail

/// Stores `f(in[i])` in `out[i]`, for host memory of any size, which passes through the GPU in
/// chunks. The output may be the input. After an error, some of it may have been written.
/// \throws argument_error if the sizes differ, or the arrays overlap in part.
///
/// ```cpp
/// std::vector<float> samples(1000, 3);
/// cb::pipelined_transform(samples, samples, cb::square{}, cb::pipeline_options{.lanes = 2});
/// assert(samples[999] == 9);
/// ```
template <host_array_like In, host_array_like Out, class F>
void pipelined_transform(const In& host_in, Out&& host_out, F f,
                         const pipeline_options& options = {}) {
  using namespace detail;
  const char* const call = "pipelined_transform";
  const traced_call traced(call);
  const auto in = detail::as_input(detail::host_view(call, host_in));
  const auto out = detail::host_view(call, host_out);
  using from = value_t<decltype(in)>;
  using to = value_t<decltype(out)>;
  static_assert(out.writable, "cb::pipelined_transform: the output is const");
  require(in.size() == out.size(), call, "in has ", in.size(), " elements but out has ",
          out.size());
  detail::check_overlap(call, in_place::allowed, out, in);

  const index_t chunk = chunk_for(call, options, in.size(), greater(sizeof(from), sizeof(to)));
  follow_default_stream(call);
  worker_pool threads(in.size(), chunk);
  threads.run(call, detail::workers_for(call, options, in, out), options, [&] {
    const worker mine(call);
    transfer_buffer<const from> up(mine, in.data(), chunk);
    transfer_buffer<to> down(mine, out.data(), chunk);
    threads.take_chunks([&](index_t first, index_t count) {
      up.upload(first, count);
      detail::copy_operand(mine.ctx(),
                           detail::apply_lazily(storing<to, F>{f}, up.on_device(first, count)),
                           down.on_device(first, count));
      down.download(first, count);
    });
  });
}

/// `cb::reduce(in, reducer)` for host memory. Chunks combine in order.
/// \throws argument_error if there are no elements and the reducer has no result for that.
///
/// ```cpp
/// assert(cb::pipelined_reduce(std::vector<float>(1000, 3), cb::sum) == 3000);
/// ```
template <host_array_like In, class Reducer>
auto pipelined_reduce(const In& host_in, const Reducer& reducer,
                      const pipeline_options& options = {}) {
  using namespace detail;
  const char* const call = "pipelined_reduce";
  const traced_call traced(call);
  const auto in = detail::as_input(detail::host_view(call, host_in));
  using from = value_t<decltype(in)>;
  static_assert(reducer_like<Reducer, from>,
                "cb::pipelined_reduce: the reducer isn't reducer_like for these elements");
  const index_t chunk = chunk_for(call, options, in.size(), sizeof(from));
  if (in.size() == 0) return detail::result_of_nothing<from>(call, reducer);

  follow_default_stream(call);
  const worker last(call);
  const scratch<reducer_state_t<Reducer, from>> partials(last.ctx(), ceil_div(in.size(), chunk));
  wait(last.ctx());  // before other streams use it
  worker_pool threads(in.size(), chunk);
  threads.run(call, detail::workers_for(call, options, in), options, [&] {
    const worker mine(call);
    transfer_buffer<const from> up(mine, in.data(), chunk);
    threads.take_chunks([&](index_t first, index_t count) {
      up.upload(first, count);
      detail::run_as<algorithm::reduce, tag::best>(
          mine.ctx(), up.on_device(first, count), detail::reducer_of_part(reducer, first),
          detail::row_major(partials.data() + first / chunk, coords<1>{1}));
      wait(mine.ctx());
    });
  });
  return detail::reduce_to_value(
      cb::on(last.ctx().stream), call,
      detail::row_major(partials.data(), coords<1>{ceil_div(in.size(), chunk)}),
      detail::resume(reducer));
}

}  // namespace cb

#include <cb/core/runtime/restore_macros.cuh>
