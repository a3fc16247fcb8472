// Work that a thread starts, and waits for later. PTX gathers it into groups, and a wait names how
// many of the latest groups may go on.
#pragma once

#include <functional>
#include <utility>
#include <vector>

namespace cb::detail {

/// Nothing is done until a wait demands it, which is as late as a GPU might do it.
class async_groups {
 public:
  void start(std::function<void()> finish) { jobs_.push_back({committed_, std::move(finish)}); }
  void commit() { ++committed_; }

  bool has_jobs() const { return !jobs_.empty(); }
  bool has_jobs_before(int latest_groups) const {
    return has_jobs() && jobs_.front().group < committed_ - latest_groups;
  }

  void finish_all_but(int latest_groups) {
    auto next = jobs_.begin();
    for (; next != jobs_.end() && next->group < committed_ - latest_groups; ++next) next->finish();
    jobs_.erase(jobs_.begin(), next);
  }

  void clear() { jobs_.clear(); }

 private:
  struct job {
    int group;
    std::function<void()> finish;
  };

  std::vector<job> jobs_;
  int committed_ = 0;
};

}  // namespace cb::detail
