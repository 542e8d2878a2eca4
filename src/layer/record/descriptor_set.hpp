#pragma once

#include "layer/events/descriptor_writes.hpp"

namespace wr::layer {

struct DescriptorNode {
  uint64_t generation = 0;
  std::vector<Descriptor> descriptors;
  std::vector<std::shared_ptr<DescriptorNode>> children;
  // For the writing thread alone.
  mutable trace::BlobId blob = 0;
  mutable uint64_t stored_at = 0;  ///< On the clock of StaleNodes.
};

/// A set's contents at one moment.
struct SetSnapshot {
  Unavailable missing = Unavailable::untracked;
  const SetLayout* layout = nullptr;
  uint32_t descriptors = 0;  ///< Fewer than the layout's, with a variable count.
  uint32_t height = 0;
  std::shared_ptr<const DescriptorNode> root;

  Descriptor at(uint32_t place) const;
};

/// A snapshot shares the set's tree, and a later write copies only its own path. So a bindless set costs in proportion
/// to its changes, and one that is rewritten with what it held costs nothing.
class DescriptorSet {
 public:
  DescriptorSet(const SetLayout& layout, uint32_t variable_count, Budget& budget);

  const SetLayout& layout() const { return *now_.layout; }
  void write(uint32_t place, const Descriptor& descriptor);
  /// For good, as when the budget has run out.
  void drop();
  bool dropped() const { return now_.missing != Unavailable::none; }
  const SetSnapshot& contents() const { return now_; }
  /// Adds to `copied_bytes` what was copied since the last snapshot, which earlier ones may be keeping alive.
  SetSnapshot snapshot(uint64_t& copied_bytes);

 private:
  void store(uint32_t place, const Descriptor& descriptor);
  bool make_writable(std::shared_ptr<DescriptorNode>& node, uint32_t height);

  const Descriptor* only_leaf_ = nullptr;  ///< Of a small set. Going through its node would cost a cache miss.
  SetSnapshot now_;
  std::shared_ptr<DescriptorNode> root_;
  uint64_t generation_ = 0;
  uint64_t copied_bytes_ = 0;
  Charge charge_;
};

/// Different descriptors of an update-after-bind set may be written at once, and during a submission.
struct SharedSet {
  SharedSet(const SetLayout& layout, uint32_t variable_count, Budget& budget)
      : layout(layout), set(layout, variable_count, budget) {}

  const SetLayout& layout;  ///< Needs no lock.
  std::mutex mutex;
  DescriptorSet set;
};

}  // namespace wr::layer
