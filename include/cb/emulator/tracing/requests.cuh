// A warp's lanes run one by one here, but together on a GPU. The n-th access that each makes at a
// site, since they last converged, is taken for one request. This counts what requests cost.
#pragma once

#include <cb/core/runtime/arithmetic.cuh>
#include <cb/core/runtime/profile_result.cuh>
#include <cb/emulator/observer.cuh>

#include <algorithm>
#include <bit>
#include <vector>

namespace cb::detail {

struct warp_request {
  static constexpr int sector_bytes = 32, banks = 32, bank_bytes = 4;

  int bytes;  // of each lane
  bool is_atomic;
  unsigned global_lanes = 0, shared_lanes = 0;
  std::uintptr_t addresses[warp_size];

  /// Global memory moves whole sectors.
  int sectors() const {
    std::uintptr_t touched[2 * warp_size];
    std::uintptr_t* end = touched;
    for (int lane = 0; lane < warp_size; ++lane) {
      if ((global_lanes >> lane & 1U) == 0) continue;
      *end++ = addresses[lane] / sector_bytes;
      if (addresses[lane] % sector_bytes + bytes > sector_bytes)
        *end++ = addresses[lane] / sector_bytes + 1;
    }
    std::sort(touched, end);
    return static_cast<int>(std::unique(touched, end) - touched);
  }

  /// How many they would be, if the bytes that the lanes want lay side by side.
  int fewest_sectors() const {
    std::uintptr_t wanted[warp_size];
    std::uintptr_t* end = wanted;
    for (int lane = 0; lane < warp_size; ++lane)
      if ((global_lanes >> lane & 1U) != 0) *end++ = addresses[lane];
    std::sort(wanted, end);
    return ceil_div(static_cast<int>(std::unique(wanted, end) - wanted) * bytes, sector_bytes);
  }

  /// A bank serves one word at a time, to all the lanes that want it, unless they update it. The
  /// banks are 128 bytes wide, so a warp's wider accesses go in halves or quarters.
  double ways() const {
    const int words = ceil_div(bytes, bank_bytes), lanes_at_once = banks / words;
    int steps = 0, parts = 0;
    for (int first = 0; first < warp_size; first += lanes_at_once) {
      std::uintptr_t wanted[warp_size];
      std::uintptr_t* end = wanted;
      for (int lane = first; lane < first + lanes_at_once; ++lane)
        if ((shared_lanes >> lane & 1U) != 0) *end++ = addresses[lane] / bank_bytes;
      if (end == wanted) continue;
      std::sort(wanted, end);
      if (!is_atomic) end = std::unique(wanted, end);
      int queue[banks] = {};
      for (const std::uintptr_t* word = wanted; word != end; ++word) ++queue[*word % banks];
      steps += std::ranges::max(queue);
      ++parts;
    }
    return 1.0 * steps / parts;
  }
};

/// What some requests cost, in all.
struct request_totals {
  index_t global_requests = 0, shared_requests = 0;
  double sectors = 0, fewest_sectors = 0, ways = 0, lanes = 0;

  void add(const warp_request& request) {
    lanes += std::popcount(request.global_lanes | request.shared_lanes);
    if (request.global_lanes != 0) {
      ++global_requests;
      sectors += request.sectors();
      fewest_sectors += request.fewest_sectors();
    }
    if (request.shared_lanes != 0) {
      ++shared_requests;
      ways += request.ways();
    }
  }

  void add(const request_totals& more) {
    global_requests += more.global_requests;
    shared_requests += more.shared_requests;
    sectors += more.sectors;
    fewest_sectors += more.fewest_sectors;
    ways += more.ways;
    lanes += more.lanes;
  }

  access_counts means() const {
    const auto mean = [](double total, index_t count) {
      return count > 0 ? total / double(count) : 0;
    };
    return {global_requests, shared_requests, mean(sectors, global_requests),
            mean(ways, shared_requests), mean(lanes, global_requests + shared_requests)};
  }
};

class request_counter {
 public:
  struct site_requests {
    access_kind kind = access_kind::read;
    request_totals totals;
    std::vector<warp_request> open;  // which lanes may still join
    std::size_t made_by[warp_size] = {};
  };

  void add(int site, int lane, std::uintptr_t address, int bytes, bool is_shared,
           access_kind kind) {
    if (site >= std::ssize(sites_)) sites_.resize(site + 1);
    site_requests& here = sites_[site];
    here.kind = kind;
    if (here.open.empty()) open_sites_.push_back(site);
    const std::size_t nth = here.made_by[lane]++;
    if (nth == here.open.size())
      here.open.push_back({bytes, kind == access_kind::atomic_write, 0, 0, {}});
    warp_request& request = here.open[nth];
    (is_shared ? request.shared_lanes : request.global_lanes) |= 1U << lane;
    request.addresses[lane] = address;
  }

  /// No lane can join the requests so far.
  void close_requests() {
    for (const int site : open_sites_) {
      site_requests& here = sites_[site];
      for (const warp_request& request : here.open) here.totals.add(request);
      here.open.clear();
      std::ranges::fill(here.made_by, 0);
    }
    open_sites_.clear();
  }

  const std::vector<site_requests>& by_site() const { return sites_; }

  access_counts means() const {
    request_totals all;
    for (const site_requests& site : sites_) all.add(site.totals);
    return all.means();
  }

 private:
  std::vector<site_requests> sites_;
  std::vector<int> open_sites_;
};

}  // namespace cb::detail
