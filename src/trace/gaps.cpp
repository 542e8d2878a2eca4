#include "trace/gaps.hpp"

#include <algorithm>

namespace wr::trace {

Measured<int64_t> Gaps::before(const WorkBlock& block, size_t item) {
  if (!block.has_span(item)) return block.span(item);
  if (first_work_ == block.first_work) return gaps_[item];
  first_work_.reset();
  gaps_.assign(block.site_of.size(), int64_t{0});
  for (auto part = block.parts.begin(); part != block.parts.end();) {
    const auto next =
        std::find_if(part, block.parts.end(), [&](const BlockPart& at) { return at.submission != part->submission; });
    measure_submission(block, part->first_item, next == block.parts.end() ? gaps_.size() : next->first_item,
                       part == block.parts.begin() ? in_previous_block(block) : Earlier{});
    part = next;
  }
  first_work_ = block.first_work;
  return gaps_[item];
}

Gaps::Earlier Gaps::in_previous_block(const WorkBlock& block) const {
  const std::optional<size_t> index = block.first_work > 0 ? capture_.block_of(block.first_work - 1) : std::nullopt;
  if (!index) return {};
  WorkBlock previous;
  capture_.read_block(*index, previous);
  size_t last = previous.site_of.size() - 1;
  if (previous.part_of(last).submission != block.parts.front().submission) return {};
  while (previous.site(last).in_batch) --last;
  if (previous.duration_ns[last] == WorkBlock::kNoTime) return {{}, std::get<Unavailable>(previous.duration(last))};
  return {previous.start_ns[last] + previous.duration_ns[last]};
}

void Gaps::measure_submission(const WorkBlock& block, size_t first, size_t end, Earlier earlier) {
  struct Busy {
    TimeExtent extent;
    size_t item;
    Unavailable untimed_before;
  };
  std::vector<Busy> busy;
  for (size_t item = first; item < end; ++item) {
    if (block.site(item).in_batch) continue;
    if (block.duration_ns[item] == WorkBlock::kNoTime) {
      earlier.untimed = std::get<Unavailable>(block.duration(item));
      continue;
    }
    if (!earlier.end_ns) earlier.end_ns = block.start_ns[item];
    busy.push_back({block.extent(item), item, earlier.untimed});
    earlier.untimed = Unavailable::none;
  }
  // Work may begin before work that was submitted earlier, and the idle time then belongs to whichever began first.
  std::ranges::stable_sort(busy, {}, [](const Busy& one) { return one.extent.begin_ns; });
  int64_t busy_until = earlier.end_ns.value_or(0);
  for (const Busy& one : busy) {
    if (one.extent.begin_ns >= busy_until) {
      gaps_[one.item] = one.extent.begin_ns - busy_until;
      // Work with no time may have filled the gap.
      if (one.untimed_before != Unavailable::none) gaps_[one.item] = one.untimed_before;
    }
    busy_until = std::max(busy_until, one.extent.end_ns);
  }
}

}  // namespace wr::trace
