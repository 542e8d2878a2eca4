#include "layer/submit/submit_plan.hpp"

#include <unordered_set>
#include <utility>

namespace wr::layer {
namespace {

class SubmitPlanner {
 public:
  SubmitPlanner(std::span<const PrimaryFacts> primaries, bool times_whole_infos, std::pmr::memory_resource* memory)
      : plan{std::pmr::vector<InjectionPoint>(memory), std::pmr::vector<size_t>(memory)},
        primaries_(primaries),
        times_whole_infos_(times_whole_infos) {
    plan.points.reserve(2);
  }

  void add_info(uint32_t info, const SubmitInfoFacts& facts, Primaries own) {
    // An interval goes on into the next VkSubmitInfo, unless that would make it hold a wait for a semaphore.
    if (facts.waits) joinable_.reset();
    if (own.first == own.end) return;
    const std::optional<size_t> joined = std::exchange(joinable_, std::nullopt);
    if (facts.room == Room::nowhere) return plan.cuts.push_back(own.first);

    const size_t first_point = point_at(info, 0);
    const bool timed = add_primaries(info, facts, own) && times_whole_infos_;
    if (!timed || !joined) plan.cuts.push_back(own.first);
    if (!timed) return;
    if (joined) {
      plan.points[*joined].closes.reset();
    } else {
      plan.points[first_point].opens = own.first;
    }
    plan.points.back().closes = own.end - 1;
    joinable_ = plan.points.size() - 1;
  }

  SubmitPlan plan;

 private:
  size_t point_at(uint32_t info, uint32_t position) {
    if (plan.points.empty() || plan.points.back().info != info || plan.points.back().position != position)
      plan.points.push_back({info, position});
    return plan.points.size() - 1;
  }

  /// Returns whether they have work that is to be timed.
  bool add_primaries(uint32_t info, const SubmitInfoFacts& facts, Primaries own) {
    // A segment is a run of primaries in which no query slot is written twice.
    size_t segment = own.first;
    size_t segment_point = plan.points.size() - 1;
    const auto end_segment = [&](size_t end, uint32_t position) {
      const size_t point = point_at(info, position);
      plan.points[point].copies = plan.points[segment_point].resets = {segment, end};
      segment = end;
      segment_point = point;
    };
    std::unordered_set<const void*> written;
    bool suspended = false;
    bool timed = false;
    for (size_t index = own.first; index < own.end; ++index) {
      const PrimaryFacts& primary = primaries_[index];
      if (primary.slots != nullptr && !written.insert(primary.slots).second) {
        end_segment(index, primary.position);
        written = {primary.slots};
      }
      // Nothing may come between the parts of a suspended pass.
      const bool enclosed = !times_whole_infos_ && primary.needs_enclosing;
      if (enclosed && !suspended) plan.points[point_at(info, primary.position)].opens = index;
      suspended = primary.leaves_suspended.value_or(suspended);
      if (enclosed && !suspended) plan.points[point_at(info, primary.position + 1)].closes = index;
      timed |= primary.has_timed_work || primary.needs_enclosing;
    }
    end_segment(own.end, facts.command_buffers);
    return timed;
  }

  std::span<const PrimaryFacts> primaries_;
  bool times_whole_infos_;
  /// Where the last interval's end timestamp goes. Dropped if the next VkSubmitInfo continues that interval.
  std::optional<size_t> joinable_;
};

}  // namespace

SubmitPlan plan_submit(std::span<const SubmitInfoFacts> infos, std::span<const PrimaryFacts> primaries,
                       bool times_whole_infos, std::pmr::memory_resource* memory) {
  SubmitPlanner planner(primaries, times_whole_infos, memory);
  Primaries own;
  for (uint32_t info = 0; info < infos.size(); ++info) {
    own.first = own.end;
    while (own.end < primaries.size() && primaries[own.end].info == info) ++own.end;
    planner.add_info(info, infos[info], own);
  }
  return std::move(planner.plan);
}

}  // namespace wr::layer
