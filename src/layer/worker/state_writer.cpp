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
  BlobId& blob = layouts_[&layout];
  return blob != 0 ? blob : blob = blobs_.add(layout.record);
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

BlobId StateWriter::node(const DescriptorNode& from, uint32_t height, uint32_t index) {
  const StaleNodes& nodes = catalog_.stale_nodes();
  if (!nodes.is_stale(height, index, std::exchange(from.stored_at, nodes.now()))) return from.blob;
  if (height > 0) {
    trace::DescriptorNode branch;
    uint32_t below = index * trace::DescriptorNode::kFanOut;
    for (const auto& child : from.children) {
      branch.children.push_back(child ? node(*child, height - 1, below) : 0);
      ++below;
    }
    return from.blob = blobs_.add(branch);
  }
  leaf_.descriptors.clear();
  for (const Descriptor& descriptor : from.descriptors) leaf_.descriptors.push_back(stored(descriptor, index));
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
  constexpr size_t kWords = 3;
  trace::DescriptorBufferBinding binding{.buffer_index = set.buffer, .offset = set.buffer_offset};
  if (set.buffer < bound.descriptor_buffers().size() / kWords) {
    const auto words = bound.descriptor_buffers().subspan(set.buffer * kWords);
    binding.address = uint64_t{words[1]} << 32 | words[0];
    binding.usage = words[2];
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
  if (set.missing == Unavailable::descriptor_buffer) {
    out.missing = set.missing;
    if (set.buffer != trace::kNone) out.descriptor_buffer = descriptor_buffer(bound, set);
    return;
  }
  // A snapshot also keeps the next push from changing a node whose blob is remembered.
  uint64_t copied_bytes = 0;
  const SetSnapshot pushed = set.pushed ? set.pushed->snapshot(copied_bytes) : SetSnapshot{};
  const SetSnapshot& contents = set.pushed ? pushed : work.sets[set.handle];
  out.missing = contents.missing;
  if (contents.missing != Unavailable::none) return;
  if (contents.layout != &expected || contents.descriptors != expected.descriptors) {
    out.layout = layout(*contents.layout, contents.descriptors);
  }
  out.root = contents.root ? node(*contents.root, contents.height, 0) : 0;
  out.height = contents.height;
  out.pushed = set.pushed.has_value();
  const std::span<const uint32_t> offsets = bound.log().words_of(set.dynamic_offsets);
  out.dynamic_offsets.assign(offsets.begin(), offsets.end());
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

  const PipelineLayout* layout = work.pipeline.layout;
  state_.no_sets = state_.no_push_constants = layout == nullptr ? work.pipeline.no_layout : Unavailable::none;
  if (layout != nullptr) {
    add_push_constants(bound, *layout);
    for (uint32_t index = 0; index < layout->sets.size(); ++index) {
      if (layout->sets[index] != nullptr && layout->sets[index]->descriptors > 0) add_set(bound, work, index);
    }
  }
  return blobs_.add(state_);
}

bool StateWriter::lost_some() const {
  return is_loss(state_.no_sets) || std::ranges::any_of(state_.sets, is_loss, &trace::BoundSet::missing);
}

BlobId StateWriter::pass(const op::EnterPass& op, const CommandLog& log) {
  const auto attachments = std::span(log.attachments).subspan(op.attachments.first, op.attachments.count);
  trace::Pass pass{op.dynamic_rendering, op.area, op.subpass, op.view_mask, {attachments.begin(), attachments.end()}};
  for (trace::Attachment& attachment : pass.attachments) attachment.view = known(attachment.view);
  return blobs_.add(pass);
}

}  // namespace wr::layer
