// What the workloads' races have in common.
#pragma once

#include <chrono>
#include <ctime>
#include <thread>

#include "data.cuh"

namespace bench {

/// Of an operand. Managed memory stays small, and the CPU's races short.
inline index_t usual_bytes(const settings& s) {
  if (!cb::on_gpu) return index_t{32} << 20;
  return s.placement == memory::device ? index_t{1} << 30 : index_t{16} << 20;
}

/// A race of the ladders' own sizes on device memory is held to its targets.
inline bool has_targets(const settings& s) {
  return cb::on_gpu && s.shapes.empty() && s.placement == memory::device;
}

inline std::string text_of(const shape& extents) {
  std::string text;
  for (const index_t extent : extents)
    text.append(text.empty() ? "" : "x").append(std::to_string(extent));
  return text;
}

/// Refuses a job before anything is allocated: more managed memory than is free can hang a GPU.
inline void require_room(const settings& s, const cb::workload& job, double other_bytes = 0) {
  constexpr double mebibyte = 1 << 20;
  const auto room = static_cast<double>(cb::detail::free_device_bytes());
  if (job.bytes + other_bytes <= 0.9 * room) return;
  const bool managed = s.placement == memory::unified || s.placement == memory::prefetched;
  throw std::runtime_error(cb::detail::title_of(job) + " needs " +
                           cb::detail::fixed((job.bytes + other_bytes) / mebibyte, 0) +
                           (managed ? " MiB of managed memory" : " MiB") + ", but " +
                           cb::detail::fixed(0.9 * room / mebibyte, 0) + " MiB can be had");
}

/// Tracing would slow the rungs that are timed, so the emulated ones are in a build of their own.
/// Neither build compiles the other's.
template <cb::strategy_like S>
constexpr bool is_in_this_build() {
#ifdef CB_TRACING
  return cb::emulated(S{});
#elif defined(CB_HAS_TRACED_LADDERS)
  return !cb::emulated(S{});
#else
  return true;
#endif
}

class heat : public cb::race {
 public:
  heat(const request& s, const cb::workload& job, cb::race_options options = {})
      : cb::race(named(s, job), chosen(s, std::move(options))), request_(s) {}

  /// Every rung of a ladder, with an excuse for each that can't run here.
  template <class... Strategies, class Call>
  void add_ladder(const std::tuple<Strategies...>& strategies, Call call) {
    cb::for_each_strategy(strategies, [&]<class S>(S via) {
      if (!cb::on_gpu && !cb::available(via)) {
        add(via.name, nullptr).excuse = needs_gpu;
      } else if constexpr (is_in_this_build<S>()) {
        add(std::tuple{via}, call);
      } else {
        add(via.name, nullptr).excuse = left_to_traced_build;
      }
    });
  }

  /// For a contender with threads of its own. Idle threads spin for a while, and would take cores
  /// from whoever came next, so it has all its turns after the others'.
  void time_apart(const std::string& name) { apart_ = name; }

  /// A yardstick: a copy between two arrays that the race has.
  template <class T, class U>
  void add_copy(const array<T>& from, const array<U>& to) {
    const std::size_t bytes = std::min(from.bytes(), to.bytes());
    add("copy", [=](cb::stream_view stream) {
      copy_bytes(to.all.data(), from.all.data(), bytes, stream);
    }).yardstick_work = 2.0 * double(bytes);
  }

  template <class... Arrays>
  void place(const Arrays&... arrays) {
    before_each([=](cb::stream_view stream) { (arrays.place(stream), ...); });
  }

  /// The emulator runs some millions of threads a second.
  template <class... Strategies>
  void spare_emulator(const std::tuple<Strategies...>& strategies, bool too_large) {
    cb::for_each_strategy(strategies, [&](auto via) {
      if (too_large && cb::emulated(via) && cb::available(via))
        (*this)[via.name].excuse = "too large for the emulator";
    });
  }

  void hold(const char* name, double floor, const char* against) {
    if (has_targets(request_) && floor > 0) (*this)[name].target = {floor, against};
  }

  void finish(const std::vector<std::string>& baselines) {
    request_.record(apart_.empty() ? run(baselines) : run_in_two_parts(baselines));
  }

 private:
  /// Until this process uses next to no processor time. Some OpenMP settings spin for ever.
  static void let_threads_sleep() {
    constexpr int most_naps = 100;
    for (int nap = 0; nap < most_naps; ++nap) {
      const std::clock_t before = std::clock();
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
      if (std::clock() - before < CLOCKS_PER_SEC / 1000) return;
    }
  }

  cb::race_result run_in_two_parts(const std::vector<std::string>& baselines) {
    const std::string excuse = std::exchange((*this)[apart_].excuse, "it runs later");
    let_threads_sleep();
    cb::race_result all = run(baselines);
    for (const cb::contender_result& row : all.contenders) (*this)[row.name].excuse = "it has run";
    (*this)[apart_].excuse = excuse;
    let_threads_sleep();
    const cb::race_result alone = run(baselines);
    for (cb::contender_result& row : all.contenders)
      if (row.name == apart_) row = *alone.find(apart_);
    if (all.baseline.empty()) all.baseline = alone.baseline;
    return all;
  }

  static cb::workload named(const settings& s, cb::workload job) {
    constexpr const char* suffixes[] = {"", " (unified)", " (prefetched)", " (pinned)"};
    job.name += suffixes[static_cast<int>(s.placement)];
    return job;
  }

  static cb::race_options chosen(const settings& s, cb::race_options options) {
    options.seconds *= s.seconds / settings{}.seconds;
    if (!s.strategies.empty())
      options.admits = [&s](const std::string& name) {
        return std::ranges::count(s.strategies, name) > 0;
      };
    return options;
  }

  const request& request_;
  std::string apart_;
};

/// Calls `f(T{})` for each of the types that the user named, or else that is `usual`.
template <class... Types, class F>
void for_each_type(const settings& s, const std::vector<std::string>& usual, F f) {
  ((std::ranges::count(s.types.empty() ? usual : s.types, type_name<Types>()) > 0 ? f(Types{})
                                                                                  : void()),
   ...);
}

inline std::vector<shape> shapes_or(const settings& s, const std::vector<shape>& usual) {
  return s.shapes.empty() ? usual : s.shapes;
}

/// With no GPU, a small size that the emulator can check comes before the one that is timed.
inline constexpr index_t most_emulated = index_t{1} << 17;

inline std::vector<shape> lengths(const settings& s, index_t element_bytes) {
  if (!cb::on_gpu) return shapes_or(s, {{100003}, {usual_bytes(s) / element_bytes}});
  return shapes_or(s, {{usual_bytes(s) / element_bytes}});
}

}  // namespace bench

#if CB_CUDA
#define CB_AND_HALF , __half
#else
#define CB_AND_HALF
#endif

#ifdef CB_HAS_FLOAT16
#define CB_AND_BF16 , __nv_bfloat16
#else
#define CB_AND_BF16
#endif
