#include "layer/worker/state_writer.hpp"

#include <algorithm>

namespace wr::layer {

using trace::BlobId;

BlobId StateWriter::known(ObjectId resource) {
  const Measured<BlobId> blob = catalog_.resource(resource);
  return blob.index() == 0 ? std::get<0>(blob) : 0;
}

BlobId StateWriter::layout(const SetLayout& layout, uint32_t descriptors) {
  if (descriptors != layout.descriptors) {
    trace::SetLayout allocated = layout.record;
    allocated.bindings.back().count = descriptors - allocated.bindings.back().first;
    return blobs_.add(allocated);
  }
  return blobs_.is_in_use(layout.blob) ? layout.blob : layout.blob = blobs_.add(layout.record);
}

Descriptor StateWriter::stored(Descriptor descriptor, uint32_t leaf) {
  const Measured<BlobId> resource = catalog_.resource(descriptor.resource, leaf);
  const Measured<BlobId> sampler = catalog_.resource(descriptor.sampler, leaf);
  if (const auto* why = std::get_if<Unavailable>(&resource)) return {*why, descriptor.type};
  if (sampler == Measured<BlobId>(Unavailable::destroyed)) return {Unavailable::destroyed, descriptor.type};
  descriptor.resource = std::get<BlobId>(resource);
  descriptor.sampler = sampler.index() == 0 ? std::get<BlobId>(sampler) : 0;
  return descriptor;
}

/// A node that is absent from the file was never written, so one that the budget had no room for must be stored.
BlobId StateWriter::lost_node(uint32_t height) {
  constexpr size_t kFanOut = trace::DescriptorNode::kFanOut;
  if (!lost_nodes_.empty() && !blobs_.is_in_use(lost_nodes_.front())) lost_nodes_.clear();
  while (lost_nodes_.size() <= height) {
    trace::DescriptorNode lost;
    lost_nodes_.empty() ? lost.descriptors.assign(kFanOut, {Unavailable::budget})
                        : lost.children.assign(kFanOut, lost_nodes_.back());
    lost_nodes_.push_back(blobs_.add(lost));
  }
  return lost_nodes_[height];
}

BlobId StateWriter::node(DescriptorNode& from, const DescriptorSet& set, uint32_t height, uint32_t index) {
  const StaleNodes& nodes = catalog_.stale_nodes();
  if (!nodes.is_stale(height, index, std::exchange(from.stored_at, nodes.now()))) return from.blob;
  // The last nodes of a set reach past its end.
  const auto is_in_set = [&](size_t entry) {
    return (uint64_t{index} * trace::DescriptorNode::kFanOut + entry) << (trace::DescriptorNode::kFanOutBits * height) <
           set.descriptors();
  };
  from.has_lost = false;
  if (height > 0) {
    trace::DescriptorNode branch;
    for (uint32_t entry = 0; entry < from.children.size(); ++entry) {
      DescriptorNode* child = from.children[entry].get();
      const bool is_lost = child == nullptr && set.absent() == Unavailable::budget && is_in_set(entry);
      branch.children.push_back(child != nullptr
                                    ? node(*child, set, height - 1, index * trace::DescriptorNode::kFanOut + entry)
                                : is_lost ? lost_node(height - 1)
                                          : 0);
      from.has_lost |= is_lost || (child != nullptr && child->has_lost);
    }
    return from.blob = blobs_.add(branch);
  }
  leaf_.descriptors.clear();
  for (const Descriptor& descriptor : from.descriptors) {
    from.has_lost |= is_loss(descriptor.missing) && is_in_set(leaf_.descriptors.size());
    leaf_.descriptors.push_back(stored(descriptor, index));
  }
  return from.blob = blobs_.add(leaf_);
}

BlobId StateWriter::graphics(const BoundState& bound, const PipelineInfo& pipeline) {
  graphics_.values = pipeline.graphics;
  for (trace::GraphicsValue& value : graphics_.values) {
    if (!value.dynamic) continue;
    const BoundState::PartlySet& set = bound.dynamic_state(value.key);
    const size_t length = value.words.empty() ? set.words.size() : value.words.size();
    value.words.clear();
    for (size_t word = 0; word < length && set.has(word); ++word) value.words.push_back(set.words[word]);
    if (value.words.size() < length) value.words.clear();
  }
  return blobs_.add(graphics_);
}

void StateWriter::add_push_constants(const BoundState& bound, const PipelineLayout& layout) {
  if (layout.push_bytes == 0) return;
  state_.no_push_constants = bound.why_no_push_constants(layout);
  if (state_.no_push_constants != Unavailable::none) return;
  state_.push_constants.resize(layout.push_bytes);
  for (uint32_t word = 0; word < layout.push_bytes / sizeof word; ++word) {
    if (const uint32_t* value = bound.push_constant(layout, word)) {
      std::memcpy(&state_.push_constants[word * sizeof word], value, sizeof word);
    } else {
      state_.unknown_words.push_back(word);
    }
  }
}

trace::DescriptorBufferBinding StateWriter::descriptor_buffer(const BoundState& bound, const BoundState::Set& set) {
  trace::DescriptorBufferBinding binding{.buffer_index = set.buffer, .offset = set.buffer_offset};
  if (set.buffer < bound.descriptor_buffers().size()) {
    binding.address = bound.descriptor_buffers()[set.buffer].address;
    binding.usage = bound.descriptor_buffers()[set.buffer].usage;
    binding.buffer = known(catalog_.buffer_at(*binding.address));
  }
  return binding;
}

void StateWriter::add_set(BoundState& bound, const Work& work, uint32_t index) {
  const SetLayout& expected = *work.pipeline.layout->set(index);
  trace::BoundSet& out =
      state_.sets.emplace_back(trace::BoundSet{.set = index, .layout = layout(expected, expected.descriptors)});
  const Measured<BoundState::Set*> found = bound.set(work.point, *work.pipeline.layout, index);
  if (const auto* why = std::get_if<Unavailable>(&found)) {
    out.missing = *why;
    return;
  }
  BoundState::Set& set = *std::get<BoundState::Set*>(found);
  DescriptorSet* contents = set.pushed ? &*set.pushed : work.sets.find(set.handle);
  if (set.missing == Unavailable::descriptor_buffer) {
    if (set.buffer != trace::kNone) out.descriptor_buffer = descriptor_buffer(bound, set);
    const Measured<DescriptorSet*> read = find_buffer_set(work.buffer_sets, bound.descriptor_buffers(),
                                                          {{set.layout, index}, set.buffer, set.buffer_offset});
    if (const auto* why = std::get_if<Unavailable>(&read)) {
      out.missing = *why;
      return;
    }
    contents = std::get<DescriptorSet*>(read);
  }
  if (contents == nullptr || (contents->root() == nullptr && contents->absent() == Unavailable::budget)) {
    out.missing = Unavailable::budget;
    lost_some_ = true;
    return;
  }
  if (&contents->layout() != &expected || contents->descriptors() != expected.descriptors) {
    out.layout = layout(contents->layout(), contents->descriptors());
  }
  if (DescriptorNode* root = contents->root()) {
    out.root = node(*root, *contents, contents->height(), 0);
    lost_some_ |= root->has_lost;
  }
  out.height = contents->height();
  out.pushed = set.pushed.has_value();
  out.dynamic_offsets.assign(set.dynamic_offsets.begin(), set.dynamic_offsets.end());
}

BlobId StateWriter::work(BoundState& bound, const Work& work) {
  state_.base = work.base;
  state_.pass = work.pass;
  state_.graphics = work.point == trace::PipelineKind::graphics ? graphics(bound, work.pipeline) : 0;
  state_.indirect = work.indirect;
  if (state_.indirect) state_.indirect->buffer = known(state_.indirect->buffer);
  state_.push_constants.clear();
  state_.unknown_words.clear();
  state_.sets.clear();

  const PipelineLayout* layout = work.pipeline.layout.get();
  state_.no_sets = state_.no_push_constants = layout == nullptr ? work.pipeline.no_layout : Unavailable::none;
  lost_some_ = is_loss(state_.no_sets);
  if (layout != nullptr) {
    add_push_constants(bound, *layout);
    for (uint32_t index = 0; index < layout->sets.size(); ++index) {
      if (layout->sets[index] != nullptr && layout->sets[index]->descriptors > 0) add_set(bound, work, index);
    }
  }
  return blobs_.add(state_);
}

BlobId StateWriter::pass(const op::EnterPass& op) {
  const std::span<const trace::Attachment> attachments = op.attachments();
  trace::Pass pass{op.dynamic_rendering, op.area, op.subpass, op.view_mask, {attachments.begin(), attachments.end()}};
  for (trace::Attachment& attachment : pass.attachments) attachment.view = known(attachment.view);
  return blobs_.add(pass);
}

}  // namespace wr::layer
