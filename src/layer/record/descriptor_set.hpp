#pragma once

// The contents of one descriptor set, as a tree whose nodes remember the blobs that they were last stored as. So a
// bindless set costs in proportion to its changes. One thread at a time may use it. It owns its nodes.

#include <memory>

#include "layer/events/descriptor_writes.hpp"

namespace wr::layer {

struct DescriptorNode {
  std::vector<Descriptor> descriptors;
  std::vector<std::unique_ptr<DescriptorNode>> children;

  trace::BlobId blob = 0;
  uint64_t stored_at = 0;  ///< On the clock of StaleNodes. 0 once it has been written to since.
  bool has_lost = false;   ///< Whether that blob holds a descriptor that the budget had no room for.
};

class DescriptorSet {
 public:
  DescriptorSet(std::shared_ptr<const SetLayout> layout, uint32_t variable_count, Budget& budget);

  const SetLayout& layout() const { return *layout_; }
  /// Fewer than the layout's, with a variable count.
  uint32_t descriptors() const { return descriptors_; }
  uint32_t height() const { return height_; }
  DescriptorNode* root() { return root_.get(); }
  /// What the descriptors of an absent node are missing for.
  Unavailable absent() const { return absent_; }

  Descriptor at(uint32_t place) const;
  /// Returns false if the budget had no room for it.
  bool write(uint32_t place, const Descriptor& descriptor);
  /// Each descriptor is unavailable until it is written again.
  void lose_contents();

 private:
  void write_immutable_samplers();
  bool add_node(std::unique_ptr<DescriptorNode>& node, uint32_t height);

  std::shared_ptr<const SetLayout> layout_;
  uint32_t descriptors_;
  uint32_t height_ = 0;
  Unavailable absent_ = Unavailable::not_set;
  std::unique_ptr<DescriptorNode> root_;
  Charge charge_;
};

}  // namespace wr::layer
