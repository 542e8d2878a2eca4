#include "analysis/compare/untimed.hpp"

#include <algorithm>

namespace wr::analysis {
namespace {

template <class Count>
uint64_t sum_over(const RowSide& side, Count count) {
  uint64_t sum = 0;
  for (const Group* group : side.groups) sum += count(*group);
  return sum;
}

double rate_of(uint64_t count, const RowSide& side, Per per) {
  return static_cast<double>(count) / static_cast<double>(side.range.settled(per));
}

uint64_t frames_with_work(const RowSide& side) {
  return sum_over(side, [](const Group& group) { return group.whole_content().frames; });
}

/// A shared interval gives no time for one call, so what these cost in the sampled-out frames is not known.
uint64_t sampled_out_calls_in_batches(const RowSide& side) {
  return sum_over(side, [](const Group& group) {
    return group.sampled_out && group.sampled_out->in_batches ? group.whole_content().calls : 0;
  });
}

}  // namespace

uint64_t missed_calls(const RowSide& side) {
  return sum_over(side, [](const Group& group) { return group.sampled_out ? group.sampled_out->missed_calls : 0; });
}

uint64_t untimeable_calls(const RowSide& side) {
  return sum_over(side, [](const Group& group) {
    const auto unselected = group.untimed.find(Unavailable::not_selected);
    const uint64_t own = group.content.untimed_calls;
    return own - (unselected == group.untimed.end() ? 0 : std::min(own, unselected->second)) +
           (group.sampled_out ? group.sampled_out->content.untimed_calls : 0);
  });
}

bool hides_more(const RowSide& side, const RowSide& other, Per per, double tolerance, bool differs) {
  const auto grew = [&](uint64_t (*count)(const RowSide&)) {
    const uint64_t own = count(side);
    const uint64_t others = count(other);
    if (own == 0) return false;
    if (differs && rate_of(own, side, per) >= rate_of(others, other, per)) return true;
    // Work that belongs to start-up comes equally often however long the run is.
    const auto same_per_run = [&](uint64_t a, uint64_t b) {
      return rate_of(a, side, Per::run) == rate_of(b, other, Per::run);
    };
    if (same_per_run(own, others) && same_per_run(frames_with_work(side), frames_with_work(other))) return false;
    return rate_of(own, side, per) > rate_of(others, other, per) * (1 + tolerance);
  };
  return grew(untimeable_calls) || grew(sampled_out_calls_in_batches);
}

}  // namespace wr::analysis
