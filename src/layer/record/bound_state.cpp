#include "layer/record/bound_state.hpp"

#include <algorithm>

namespace wr::layer {

using trace::PipelineKind;

void BoundState::PartlySet::put(uint32_t first, std::span<const uint32_t> values) {
  if (words.size() < first + values.size()) {
    words.resize(first + values.size());
    known.resize(words.size());
  }
  std::ranges::copy(values, words.begin() + first);
  std::fill_n(known.begin() + first, values.size(), 1);
}

void BoundState::PartlySet::clear() {
  words.clear();
  known.clear();
}

void BoundState::bind_pipeline(PipelineKind kind, ObjectId pipeline) {
  point(kind).pipeline = pipeline;
  point(kind).shaders = {};
}

void BoundState::bind_shader(uint32_t stage, ObjectId shader) {
  if (stage == VK_SHADER_STAGE_COMPUTE_BIT) return bind_pipeline(PipelineKind::compute, shader);
  point(PipelineKind::graphics).pipeline = 0;
  point(PipelineKind::graphics).shaders[stage_slot(stage)] = shader;
}

template <class Bind>
void BoundState::bind(const op::SetTarget& target, const Bind& fill) {
  const auto disturb = [](Set& set) {
    if (set.layout != nullptr) set = {.missing = Unavailable::disturbed};
  };
  for (size_t kind = 0; kind < points_.size(); ++kind) {
    if ((target.points >> kind) % 2 == 0) continue;
    std::vector<Set>& sets = points_[kind].sets;
    if (sets.size() <= target.set) sets.resize(target.set + 1);
    for (uint32_t below = 0; below < target.set; ++below) {
      if (sets[below].layout != nullptr && !sets[below].layout->compatible(*target.layout, below)) disturb(sets[below]);
    }
    Set& set = sets[target.set];
    if (set.layout != nullptr && !set.layout->compatible(*target.layout, target.set)) {
      std::for_each(sets.begin() + target.set, sets.end(), disturb);
    }
    set.missing = Unavailable::none;
    set.layout = target.layout;
    fill(set);
  }
}

void BoundState::apply(const op::BindSets& op) {
  op::SetTarget target = op.first;
  std::span<const uint32_t> offsets = op.dynamic_offsets();
  for (const uint64_t handle : op.sets()) {
    if (const SetLayout* layout = target.layout->set(target.set); layout != nullptr && handle != 0) {
      const size_t own = std::min<size_t>(layout->dynamic_offsets, offsets.size());
      bind(target, [&](Set& set) {
        set.handle = handle;
        set.dynamic_offsets = offsets.first(own);
        set.pushed.reset();
      });
      offsets = offsets.subspan(own);
    }
    ++target.set;
  }
}

void BoundState::apply(const op::PushDescriptors& op) {
  const std::shared_ptr<const SetLayout>& layout = op.target.layout->sets[op.target.set];
  bind(op.target, [&](Set& set) {
    // Pushes add up for as long as the layout stays compatible.
    if (!set.pushed || set.pushed->layout().shape != layout->shape) set.pushed.emplace(layout, 0, budget_);
    set.dynamic_offsets = {};
    for_each_written(op.update, *layout, resources_,
                     [&set](uint32_t place, const Descriptor& descriptor) { set.pushed->write(place, descriptor); });
  });
}

void BoundState::apply(const op::BindDescriptorBuffers& op) {
  descriptor_buffers_ = op.buffers();
  // Every buffer is now replaced or unbound, and the offsets into it go with it.
  for (Point& point : points_) {
    for (Set& set : point.sets) {
      if (set.missing == Unavailable::descriptor_buffer && set.buffer != trace::kNone)
        set = {.missing = Unavailable::disturbed};
    }
  }
}

void BoundState::apply(const op::BindBufferSet& op) {
  bind(op.target, [&op](Set& set) {
    set = {.missing = Unavailable::descriptor_buffer,
           .layout = set.layout,
           .buffer = op.buffer,
           .buffer_offset = op.offset};
  });
}

void BoundState::apply(const op::PushConstants& op) {
  if (op.layout == nullptr) {
    has_generated_constants_ = true;
    const size_t end = std::min(push_constants_.size(), size_t{op.first_word} + op.count);
    for (size_t word = op.first_word; word < end; ++word) push_constants_[word] = {};
    return;
  }
  if (op.first_word > op.layout->push_bytes / sizeof(uint32_t)) return;
  push_constants_.resize(std::max<size_t>(push_constants_.size(), op.first_word + op.count));
  size_t word = op.first_word;
  for (const uint32_t value : op.words()) push_constants_[word++] = {op.layout, value};
}

void BoundState::apply(const op::SetGraphics& op) {
  PartlySet& value = graphics_[static_cast<size_t>(op.key)];
  if (op.with_count) value.clear();
  value.put(op.first_word, op.words());
}

void BoundState::apply(const op::LoseTrack&) {
  lost_track_ = true;
  for (Point& point : points_) point.sets.clear();
  push_constants_.clear();
}

void BoundState::apply(const op::Execute&) {
  points_ = {};
  push_constants_.clear();
  for (PartlySet& value : graphics_) value.clear();
  descriptor_buffers_ = {};
}

void BoundState::overwrite_dynamic_state(const PipelineInfo& pipeline) {
  for (const trace::GraphicsValue& value : pipeline.graphics) {
    if (!value.dynamic) graphics_[static_cast<size_t>(value.key)].clear();
  }
}

Measured<BoundState::Set*> BoundState::set(PipelineKind kind, const PipelineLayout& layout, uint32_t index) {
  std::vector<Set>& sets = point(kind).sets;
  if (index >= sets.size() || sets[index].missing == Unavailable::not_set) {
    return lost_track_ ? Unavailable::untracked : Unavailable::not_set;
  }
  Set& found = sets[index];
  if (found.layout == nullptr || !found.layout->compatible(layout, index)) return Unavailable::disturbed;
  return &found;
}

Unavailable BoundState::why_no_push_constants(const PipelineLayout& layout) const {
  Unavailable why = has_generated_constants_ ? Unavailable::indirect : Unavailable::none;
  if (lost_track_) why = Unavailable::untracked;
  for (uint32_t word = 0; word < std::min(layout.push_bytes / sizeof word, push_constants_.size()); ++word) {
    if (push_constant(layout, word) != nullptr) return Unavailable::none;
    if (push_constants_[word].with != nullptr) why = Unavailable::disturbed;
  }
  return why;
}

}  // namespace wr::layer
