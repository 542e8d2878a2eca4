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

void StaleNodes::Leaves::add(uint32_t leaf, Budget& budget) {
  constexpr uint64_t kBytesPerLeaf = 64;
  if (std::ranges::count(std::span(first_).first(count_), leaf) > 0) return;
  if (count_ < first_.size()) return void(first_[count_++] = leaf);
  if (!more_) more_ = std::make_unique<More>(More{{}, Charge::lasting(budget, sizeof(More))});
  if (more_->leaves.contains(leaf)) return;
  if (more_->charge.try_add(Need::objects, kBytesPerLeaf)) {
    more_->leaves.insert(leaf);
  } else {
    overflowed_ = true;
  }
}

void StaleNodes::invalidate(const Leaves& leaves) {
  if (leaves.count_ == 0) return;
  ++now_;
  if (leaves.overflowed_) all_changed_at_ = now_;
  const auto mark = [this](uint64_t leaf) {
    for (uint32_t height = 0; height <= kMostHeight; ++height)
      changed_at_[position(height, static_cast<uint32_t>(leaf >> (kBitsPerLevel * height)))] = now_;
  };
  std::ranges::for_each(std::span(leaves.first_).first(leaves.count_), mark);
  if (leaves.more_) std::for_each(leaves.more_->leaves.begin(), leaves.more_->leaves.end(), mark);
}

uint64_t StaleNodes::changed_at(uint32_t height, uint32_t index) const {
  const auto found = changed_at_.find(position(height, index));
  return found == changed_at_.end() ? 0 : found->second;
}

}  // namespace wr::layer
