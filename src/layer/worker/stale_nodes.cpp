#include "layer/worker/stale_nodes.hpp"

#include <algorithm>
#include <span>

#include "trace/state.hpp"

namespace wr::layer {
namespace {

constexpr uint32_t kBitsPerLevel = trace::DescriptorNode::kFanOutBits;
constexpr uint32_t kMostHeight = 32 / kBitsPerLevel;

uint64_t position(uint32_t height, uint32_t index) { return uint64_t{height} << 32 | index; }

}  // namespace

void StaleNodes::Leaves::add(uint32_t leaf) {
  if (std::ranges::count(std::span(known_).first(count_), leaf) > 0) return;
  if (count_ == known_.size()) {
    overflowed_ = true;
  } else {
    known_[count_++] = leaf;
  }
}

void StaleNodes::invalidate(const Leaves& leaves) {
  if (leaves.count_ == 0) return;
  ++now_;
  if (leaves.overflowed_) all_changed_at_ = now_;
  for (const uint32_t leaf : std::span(leaves.known_).first(leaves.count_)) {
    for (uint32_t height = 0; height <= kMostHeight; ++height) {
      changed_at_[position(height, leaf >> (kBitsPerLevel * height))] = now_;
    }
  }
}

uint64_t StaleNodes::changed_at(uint32_t height, uint32_t index) const {
  const auto found = changed_at_.find(position(height, index));
  return found == changed_at_.end() ? 0 : found->second;
}

}  // namespace wr::layer
