// Checks several ways to do one job, then times them side by side.
#pragma once

#include <cb/compare/inspect.cuh>
#include <cb/compare/result.cuh>
#include <cb/compare/snapshot.cuh>
#include <cb/compare/stopwatch.cuh>
#include <cb/strategy.cuh>

#include <cmath>
#include <deque>
#include <functional>

namespace cb {

/// How a `race` times its contenders.
struct race_options {
  bool cold_cache = true;   ///< whether the GPU's L2 cache is emptied before each timing
  bool wall_clock = false;  ///< whether the host's clock is used, for work that ends there
  double noise = 0.002;     ///< timing stops once each median is known to this share of itself
  double seconds = 0.2;     ///< or once a contender has used this much, and has 3 timings
  std::function<bool(const std::string& name)>
      admits{};  ///< picks contenders; the baseline always runs
};

/// One way to do the job: its `name`, and the function to `run`. `race::add` returns it, for you to
/// change.
struct contender {
  std::string name;
  std::function<void(stream_view)> run;
  bool emulated =
      false;  ///< if true, it is checked but not timed; the race also sees this for itself
  std::string excuse{};  ///< if not empty, it is skipped, with this note
  double yardstick_work =
      0;  ///< if not 0, it does another job of this size, such as a copy, and isn't checked
  std::optional<speed_target> target{};  ///< which the table shows as met or missed
};

namespace detail {

/// The timings of one contender.
struct timing {
  const contender* who;
  std::size_t row;
  double head_start = 0, spent = 0;
  std::vector<double> samples{};  // sorted

  void add(double seconds) {
    samples.insert(std::ranges::upper_bound(samples, seconds), seconds);
    spent += seconds;
  }
  double quantile(double q) const {
    return samples[static_cast<std::size_t>(std::lround(q * double(samples.size() - 1)))];
  }
  double spread() const { return (quantile(0.75) - quantile(0.25)) / quantile(0.5); }

  /// The standard error of a median is about its quartiles' distance over the root of the count.
  bool is_settled(double noise) const {
    return samples.size() >= 15 && spread() <= noise * std::sqrt(double(samples.size()));
  }
  bool is_spent(double seconds) const {
    return samples.size() >= 300 ||
           (spent > seconds && (samples.size() >= 3 || spent > 5 * seconds));
  }
};

}  // namespace detail

/// Checks several ways to do one job, and then times them side by side.
///
/// ```cpp
/// cb::race race(cb::workload{.name = "add", .bytes = 3.0 * n * sizeof(float)},
///               cb::race_options{.seconds = 0.01});
/// race.expect(z, cb::view(x) + cb::view(y));
/// race.add("mine", [&](cb::stream_view stream) { cb::add(cb::on(stream), x, y, z); });
/// const cb::race_result result = race.run();
/// assert(result.passed() && result.contenders[0].status == cb::outcome::timed);
/// ```
class race {
 public:
  explicit race(workload job, race_options options = {})
      : job_(std::move(job)), options_(std::move(options)) {}

  /// Adds a contender. `run(stream)` enqueues its work on that stream.
  /// \throws argument_error if another has that name.
  contender& add(std::string name, std::function<void(stream_view)> run) {
    detail::require(std::ranges::count(contenders_, name, &contender::name) == 0, "race",
                    "two contenders are named ", name);
    return contenders_.emplace_back(contender{std::move(name), std::move(run)});
  }

  /// A kernel for `cb::launch`.
  template <class... Params, class... Args>
  contender& add(std::string name, const config& shape, void (*kernel)(Params...),
                 const Args&... args) {
    std::function<void(stream_view)> run;
    // Converted now, so that what is kept of a tensor is a view, and not a copy.
    if constexpr (detail::check_kernel_arguments<decltype(kernel), Args...>())
      run = [shape, kernel, ... kept = static_cast<Params>(args)](stream_view stream) {
        detail::enqueue<Params...>({.call = "race", .stream = stream}, {"your kernel"}, shape,
                                   kernel, kept...);
      };
    contender& added = add(std::move(name), std::move(run));
    added.emulated = !on_gpu;
    return added;
  }

  /// A tensor among the arguments goes as a view, through which the kernel may write.
  template <class... Params, class... Args>
    requires(detail::is_writable_tensor<Args> || ...)
  contender& add(std::string name, const config& shape, void (*kernel)(Params...), Args&&... args) {
    return add(std::move(name), shape, kernel, detail::view_if_tensor(args)...);
  }

  /// A contender for each strategy, which does `call(via)`.
  template <strategy_like... Strategies, class Call>
  void add(const std::tuple<Strategies...>& strategies, Call call) {
    cb::for_each_strategy(strategies, [&](auto via) {
      add(via.name, [=](stream_view stream) { call(via.on(stream)); }).emulated = cb::emulated(via);
    });
  }

  /// The contender of that name.
  /// \throws argument_error if there is none.
  contender& operator[](const std::string& name) {
    const auto found = std::ranges::find(contenders_, name, &contender::name);
    detail::require(found != contenders_.end(), "race", "no contender is named ", name);
    return *found;
  }

  /// `output` is poisoned before each contender's first run. After it, `max_error` compares that
  /// with what `expected` was when the run began. A contender that changes `expected` fails, unless
  /// there is a `before_each` to undo that.
  template <detail::writable_operand Output, operand_like Expected>
  void expect(Output&& output, Expected&& expected, double tolerance = 0, double scale = 1) {
    const auto out = detail::as_node(std::forward<Output>(output));
    const auto right = detail::as_input(std::forward<Expected>(expected));
    poison_ = [=] { detail::poison(out); };
    tolerance_ = tolerance;
    judge_ = [=](const std::function<void()>& run, bool may_change_inputs) {
      const detail::snapshot before(right);
      run();
      const context ctx{.call = "race", .stream = {}};
      const auto actual = detail::as_input(out);
      const auto wanted = detail::as_input(before.values());
      const detail::mismatch off = detail::compare_elements(ctx, actual, wanted, scale, tolerance);
      verdict found{.error = off.worst};
      if (off.count > 0) found.details = detail::describe(ctx, off, actual, wanted);
      found.changed_inputs = !may_change_inputs && detail::is_within(found.error, tolerance) &&
                             !detail::is_within(cb::max_error(out, right, scale), tolerance);
      if (found.changed_inputs || !detail::is_within(found.error, tolerance)) before.restore();
      return found;
    };
  }

  /// The same, with `error()` as the judge.
  template <detail::writable_operand Output>
  void expect_error(Output&& output, std::function<double()> error, double tolerance) {
    poison_ = [out = detail::as_node(std::forward<Output>(output))] { detail::poison(out); };
    expect_error(std::move(error), tolerance);
  }

  /// For a result that isn't in device memory.
  void expect_error(std::function<double()> error, double tolerance) {
    detail::require(error != nullptr, "race", "expect_error needs a function to call");
    judge_ = [error = std::move(error)](const std::function<void()>& run,
                                        bool /*may_change_inputs*/) {
      run();
      return verdict{.error = error()};
    };
    tolerance_ = tolerance;
  }

  /// Runs untimed before every run, after any poison: for kernels that accumulate, or work in
  /// place.
  void before_each(std::function<void(stream_view)> reset) { reset_ = std::move(reset); }

  /// Checks each contender, and times those that were right. Speeds are given as multiples of the
  /// first of `baselines` that runs here: by default "cub", "cublas" or "thrust". The result lists
  /// the names that you gave in vain.
  /// \throws argument_error if nothing was said of what to expect.
  CB_LOCAL race_result run(const std::vector<std::string>& baselines = vendors()) const;

 private:
  static std::vector<std::string> vendors() { return {"cub", "cublas", "thrust"}; }

  struct verdict {
    double error = 0;
    bool changed_inputs = false;
    std::string details{};
  };
  void reset() const {
    if (reset_) reset_({});
  }
  CB_LOCAL contender_result check(const contender& c) const;
  CB_LOCAL void time_in_turn(std::vector<detail::timing>& timings) const;

  workload job_;
  race_options options_;
  std::deque<contender> contenders_;
  std::function<void()> poison_ = [] {};
  std::function<void(stream_view)> reset_;
  std::function<verdict(const std::function<void()>& run, bool may_change_inputs)> judge_;
  double tolerance_ = 0;
};

namespace detail {

/// Runs some work, and returns whether any of it went to the emulator. In a build that traces, this
/// also counts the accesses, and throws if there is a data race.
inline bool run_and_watch(const std::function<void()>& work,
                          [[maybe_unused]] contender_result& result) {
#ifdef CB_TRACING
  const auto requests = [](const access_counts& k) {
    return k.global_requests + k.shared_requests;
  };
  for (const auto& kernel : cb::profile(work).kernels) {
    if (!kernel.races.empty()) throw error(kernel.races.front().text());
    if (!result.accesses || requests(kernel) > requests(*result.accesses)) result.accesses = kernel;
  }
  return result.accesses.has_value();
#else
  const auto is_kernel = [](const explanation::kernel& k) { return k.grid.count() > 0; };
  return std::ranges::any_of(cb::explain(work).kernels, is_kernel) && !on_gpu;
#endif
}

inline std::string complaint(double error, double tolerance, const std::string& details) {
  if (is_nan(error))
    return "a NaN, or an element left unwritten" + (details.empty() ? "" : ": " + details);
  // As floats, they have few enough digits to take in.
  return concatenate("a wrong result: ", details, details.empty() ? "" : ", ", "an error of ",
                     static_cast<float>(error), " where the tolerance is ",
                     static_cast<float>(tolerance));
}

}  // namespace detail

inline contender_result race::check(const contender& c) const {
  contender_result result{.name = c.name, .note = c.excuse, .target = c.target};
  if (!c.excuse.empty()) return result;
  try {
    bool emulated = false;
    const auto run = [&] {
      detail::forget_last_error();
      emulated = detail::run_and_watch([&] { c.run({}); }, result) || c.emulated;
      detail::check_own_launches();
      detail::wait_and_throw({.call = "race", .stream = {}});
    };
    if (c.yardstick_work == 0) poison_();
    reset();
    verdict found{};
    if (c.yardstick_work == 0) {
      found = judge_(run, reset_ != nullptr);
    } else {
      run();
    }
    result.error = found.error;
    if (found.changed_inputs) {
      result.note = "it changed its input";
    } else if (!detail::is_within(found.error, tolerance_)) {
      result.note = detail::complaint(found.error, tolerance_, found.details);
    }
    result.status = !result.note.empty() ? outcome::failed
                    : emulated           ? outcome::checked
                                         : outcome::timed;
  } catch (const unsupported_error& refusal) {
    result.note = refusal.what();
  } catch (const std::exception& failure) {
    result.status = outcome::failed;
    result.note = failure.what();
  }
  return result;
}

/// Taking turns, all contenders meet the same clocks and temperatures.
inline void race::time_in_turn(std::vector<detail::timing>& timings) const {
  detail::stopwatch watch(options_.cold_cache);
  for (detail::timing& t :
       timings) {  // a warm-up, which also shows how long the host takes to enqueue
    reset();
    const auto start = detail::host_clock::now();
    t.who->run({});
    t.head_start = std::min(2 * detail::seconds_since(start) + 20e-6, 1e-3);
    detail::wait({.call = "race", .stream = {}});
  }
  const auto is_done = [&](const detail::timing& t) {
    return t.is_spent(options_.seconds) || t.is_settled(options_.noise);
  };
  for (std::size_t round = 0; !std::ranges::all_of(timings, is_done); ++round) {
    for (std::size_t turn = 0; turn < timings.size(); ++turn) {
      detail::timing& t = timings[round % 2 == 0 ? turn : timings.size() - 1 - turn];
      if (t.is_spent(options_.seconds)) continue;
      reset();
      t.add(options_.wall_clock ? watch.on_host(t.who->run)
                                : watch.on_device(t.who->run, t.head_start));
    }
  }
}

inline race_result race::run(const std::vector<std::string>& baselines) const {
  detail::require(judge_ != nullptr, "race", job_.name,
                  " has nothing to check results against: call expect first");
  race_result result{job_, {}, {}};
  std::vector<detail::timing> timings;
  for (const contender& c : contenders_) {
    if (options_.admits && !options_.admits(c.name) && std::ranges::count(baselines, c.name) == 0)
      continue;
    if (result.contenders.emplace_back(check(c)).status == outcome::timed)
      timings.push_back({&c, result.contenders.size() - 1});
  }
  time_in_turn(timings);

  for (const detail::timing& t : timings) {
    contender_result& row = result.contenders[t.row];
    row.seconds = t.quantile(0.5);
    row.spread = t.spread();
    row.samples = static_cast<int>(t.samples.size());
    row.rate = (t.who->yardstick_work > 0 ? t.who->yardstick_work
                : job_.flops > 0          ? job_.flops
                                          : job_.bytes) /
               row.seconds;
    if (job_.flops + job_.bytes == 0) row.rate = 1 / row.seconds;
    if (!options_.wall_clock) row.kernel = detail::inspect(t.who->run);
  }
  for (const std::string& name : baselines) {
    const contender_result* const row = result.find(name);
    if (result.baseline.empty() && row != nullptr && row->status == outcome::timed)
      result.baseline = name;
    if (row == nullptr && baselines != vendors()) result.unknown_baselines.push_back(name);
  }
  return result;
}

}  // namespace cb
