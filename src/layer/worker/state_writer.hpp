#pragma once

// Stores what a work item ran with, as blobs. Only the worker uses it, and it owns only scratch memory.

#include "layer/record/bound_state.hpp"
#include "layer/record/descriptor_buffer_sets.hpp"
#include "layer/worker/catalog.hpp"

namespace wr::layer {

class StateWriter {
 public:
  StateWriter(trace::BlobStore& blobs, Catalog& catalog) : blobs_(blobs), catalog_(catalog) {}

  struct Work {
    trace::PipelineKind point;
    const PipelineInfo& pipeline;
    const DescriptorTables& sets;
    trace::BlobId pass;
    std::array<uint32_t, 3> base;
    std::optional<trace::IndirectSource> indirect;
    DescriptorBufferSets* buffer_sets;
  };

  trace::BlobId work(BoundState& bound, const Work& work);
  /// Whether the last work's state lacks something that the budget had no room for.
  bool lost_some() const { return lost_some_; }
  trace::BlobId pass(const op::EnterPass& op);
  trace::BlobId pass_work(trace::BlobId pass) { return blobs_.add(trace::WorkState{.pass = pass}); }
  trace::BlobId missing(Unavailable why) { return blobs_.add(trace::WorkState{.missing = why}); }

 private:
  trace::BlobId known(ObjectId resource);
  trace::BlobId layout(const SetLayout& layout, uint32_t descriptors);
  Descriptor stored(Descriptor descriptor, uint32_t leaf);
  trace::BlobId node(DescriptorNode& from, const DescriptorSet& set, uint32_t height, uint32_t index);
  trace::BlobId lost_node(uint32_t height);
  trace::BlobId graphics(const BoundState& bound, const PipelineInfo& pipeline);
  void add_push_constants(const BoundState& bound, const PipelineLayout& layout);
  void add_set(BoundState& bound, const Work& work, uint32_t index);
  trace::DescriptorBufferBinding descriptor_buffer(const BoundState& bound, const BoundState::Set& set);

  trace::BlobStore& blobs_;
  Catalog& catalog_;
  std::vector<trace::BlobId> lost_nodes_;  ///< By height.
  bool lost_some_ = false;
  // Kept for their memory.
  trace::WorkState state_;
  trace::DescriptorNode leaf_;
  trace::GraphicsState graphics_;
};

}  // namespace wr::layer
