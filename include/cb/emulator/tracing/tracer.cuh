// The observer behind `cb::profile`. It sorts each access by its kind of memory, and hands it to
// the counter of requests and to the finder of races.
#pragma once

#include <cb/emulator/emulator.cuh>
#include <cb/emulator/tracing/requests.cuh>
#include <cb/emulator/tracing/shadow.cuh>
#include <cb/emulator/tracing/sites.cuh>

#include <map>

namespace cb::detail {

inline const char* action_of(access_kind kind) {
  constexpr const char* actions[] = {"read", "write", "atomic read", "atomic update"};
  return actions[static_cast<int>(kind)];
}

/// Unless there is one between the same two lines already.
inline void add_race(std::vector<profile_result::race>& races, const profile_result::race& race) {
  const auto lines = [](const auto& r) { return std::minmax(r.first.line, r.second.line); };
  if (std::ranges::count(races, lines(race), lines) == 0) races.push_back(race);
}

/// All that is known of one launch.
class kernel_trace {
 public:
  kernel_trace(const emulated_launch& launch, const shared_memory& shared)
      : order(launch.shape.block.count()), launch_(launch), shared_(shared) {}

  void record(int thread, const call_stack& stack, const void* code, const void* address, int bytes,
              access_kind kind) {
    const bool is_shared =
        contains(shared_.dynamic(), address) || shared_.variables().at(address) != nullptr;
    const int site = sites_.site_of(stack, code);
    const auto first = reinterpret_cast<std::uintptr_t>(address), end = first + bytes;
    // On the host, an atomic sum of floats is a read and then an update. On a GPU it is one
    // request.
    if (kind != access_kind::atomic_read)
      requests.add(site, thread % warp_size, first, bytes, is_shared, kind);

    if (kind == access_kind::partly_unused_read) return;

    constexpr std::uintptr_t word = shadow_memory::word_bytes;
    for (std::uintptr_t at = first, next = 0; at < end; at = next) {
      next = lesser(end, at / word * word + word);
      const past_access now{order.now(), unsigned(lesser(site, past_access::last_site)),
                            unsigned(thread), ((1U << (next - at)) - 1) << at % word,
                            static_cast<unsigned>(kind)};
      shadow_.record(at / word, now, is_shared, order, [&](const past_access& earlier) {
        if (races_.size() < most_races)
          races_.try_emplace(std::minmax({int(earlier.site), int(now.site)}), earlier, now,
                             address);
      });
    }
    if (kind >= access_kind::atomic_read) order.acquire(thread);
  }

  profile_result::kernel result() const {
    profile_result::kernel kernel{
        requests.means(), launch_.kernel_name(), launch_.shape.grid, launch_.shape.block, {}};
    for (const auto& [sites, found] : races_)
      add_race(kernel.races,
               {memory_at(found.address), describe(found.first), describe(found.second)});
    return kernel;
  }

  const site_table& sites() const { return sites_; }

  request_counter requests;
  ordering order;

 private:
  static constexpr std::size_t most_races = 16;  // each takes a while to describe

  struct found_race {
    past_access first, second;
    const void* address;
  };

  std::string memory_at(const void* address) const {
    if (const auto* const variable = shared_.variables().at(address))
      return "__shared__ " + short_name(variable->mangled_name);
    return contains(shared_.dynamic(), address) ? "dynamic shared memory" : "global memory";
  }

  profile_result::race::access describe(const past_access& access) const {
    return {action_of(static_cast<access_kind>(access.kind)),
            line_to_blame(launch_.kernel, sites_.calls_of(access.site)),
            concatenate("thread ", text_of_index(index_in(blockDim, access.thread)), " of block ",
                        text_of_index(order.block_at(access.when)))};
  }

  emulated_launch launch_;
  const shared_memory& shared_;

  site_table sites_;
  shadow_memory shadow_;
  std::map<std::pair<int, int>, found_race> races_;  // by their sites
};

/// While it lives, it watches this thread's launches.
class tracer final : public observer {
 public:
  tracer() = default;
  tracer(const tracer&) = delete;
  tracer& operator=(const tracer&) = delete;
  ~tracer() override { launch_observer = outer_; }

  profile_result take() { return std::move(result_); }
  const kernel_trace& last_kernel() const { return *kernel_; }

  void begin_kernel(const emulated_launch& launch, const shared_memory& shared) override {
    require<unsupported_error>(!shared.variables().is_stripped(), "profile",
                               "it needs the symbols that were stripped from this program");
    constants_.find_beside(launch.kernel);
    kernel_ = std::make_unique<kernel_trace>(launch, shared);
    threads_in_block_ = launch.shape.block.count();
    stacks_.assign(threads_in_block_ * (launch.is_cooperative ? launch.shape.grid.count() : 1), {});
    arguments_ = launch.arguments;
  }
  void begin_block(int rank) override {
    first_of_block_ = rank * threads_in_block_;
    kernel_->order.begin_block(blockIdx);
  }
  void switch_to(int thread, byte_span stack) override {
    thread_ = thread;
    calls_ = &stacks_[first_of_block_ + thread];
    locals_ = stack;
  }
  void fence() override { kernel_->order.release(thread_); }
  void lanes_met(int first_of_warp, unsigned lanes) override {
    kernel_->order.meet(first_of_warp, lanes);
  }
  void warp_converged() override { kernel_->requests.close_requests(); }
  void barrier_opened() override { kernel_->order.open_barrier(); }
  void grid_barrier_opened() override { kernel_->order.open_grid_barrier(); }
  void end_kernel() override { result_.kernels.push_back(kernel_->result()); }

  /// Most accesses are to what a GPU keeps in registers, and must be passed over quickly.
  CB_UNTRACED void access(const void* address, std::size_t bytes, access_kind kind,
                          const void* code) override {
    if (locals_.has(address) || arguments_.has(address) || is_part_of(threadIdx, address) ||
        is_part_of(blockIdx, address) || is_part_of(blockDim, address) ||
        is_part_of(gridDim, address))
      return;
    const unobserved quiet;
    if (constants_.at(address) == nullptr)
      kernel_->record(thread_, *calls_, code, address, static_cast<int>(bytes), kind);
  }

  CB_UNTRACED call_stack& calls() { return *calls_; }

 private:
  /// Unlike a span, it can be asked with no traced call.
  struct address_range {
    const void *begin = nullptr, *end = nullptr;

    address_range() = default;
    address_range(const auto& bytes) : begin(bytes.data()), end(bytes.data() + bytes.size()) {}
    CB_UNTRACED bool has(const void* address) const { return address >= begin && address < end; }
  };

  CB_UNTRACED static bool is_part_of(const auto& object, const void* address) {
    return address >= &object && address < &object + 1;
  }

  observer* outer_ = std::exchange(launch_observer, this);
  profile_result result_;
  tagged_variables constants_{"cb_constant"};
  std::unique_ptr<kernel_trace> kernel_;
  std::vector<call_stack> stacks_;
  index_t threads_in_block_ = 0, first_of_block_ = 0;  // among those
  address_range arguments_;

  // Of the running thread.
  int thread_ = 0;
  call_stack* calls_ = nullptr;
  address_range locals_;
};

}  // namespace cb::detail
