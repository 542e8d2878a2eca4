#pragma once

// What is bound at one point of a CommandLog, by Vulkan's rules for what disturbs what. It belongs to the thread that
// reads the log, points into that log, and owns the sets that were pushed.

#include <optional>

#include "layer/events/command_log.hpp"
#include "layer/events/pipelines.hpp"
#include "layer/record/descriptor_set.hpp"

namespace wr::layer {

class BoundState {
 public:
  struct Set {
    Unavailable missing = Unavailable::not_set;
    const PipelineLayout* layout = nullptr;
    uint64_t handle = 0;
    std::span<const uint32_t> dynamic_offsets;
    std::optional<DescriptorSet> pushed;
    uint32_t buffer = 0;  ///< These two are for `descriptor_buffer`.
    uint64_t buffer_offset = 0;
  };

  struct Point {
    ObjectId pipeline = 0;
    GraphicsShaders<ObjectId> shaders{};
    std::vector<Set> sets;
  };

  /// Words that may be set in any order.
  struct PartlySet {
    std::vector<uint32_t> words;
    std::vector<uint8_t> known;

    void put(uint32_t first, std::span<const uint32_t> values);
    bool has(size_t word) const { return word < known.size() && known[word] != 0; }
    void clear();
  };

  BoundState(const ResourceIds& resources, Budget& budget) : resources_(resources), budget_(budget) {}

  void bind_pipeline(trace::PipelineKind kind, ObjectId pipeline);
  void bind_shader(uint32_t stage, ObjectId shader);
  void apply(const op::BindSets& op);
  void apply(const op::PushDescriptors& op);
  void apply(const op::BindDescriptorBuffers& op);
  void apply(const op::BindBufferSet& op);
  void apply(const op::PushConstants& op);
  void apply(const op::SetGraphics& op);
  void apply(const op::LoseTrack& op);
  void apply(const op::DropDetails& op) { no_details_ = op.why; }
  /// Everything is undefined after secondaries have run.
  void apply(const op::Execute& op);
  /// Binding a pipeline overwrites the dynamic state that it has as static.
  void overwrite_dynamic_state(const PipelineInfo& pipeline);

  Unavailable no_details() const { return no_details_; }
  Point& point(trace::PipelineKind kind) { return points_[static_cast<size_t>(kind)]; }
  /// The set as a pipeline of this layout sees it, or the reason why it sees none.
  Measured<Set*> set(trace::PipelineKind kind, const PipelineLayout& layout, uint32_t index);
  /// Null unless this word was last pushed with ranges like the layout's.
  const uint32_t* push_constant(const PipelineLayout& layout, uint32_t word) const {
    if (word >= push_constants_.size()) return nullptr;
    const PushedWord& pushed = push_constants_[word];
    return pushed.with != nullptr && pushed.with->push_ranges == layout.push_ranges ? &pushed.value : nullptr;
  }
  /// `none` if the layout sees a word, or if there is no more to say than that none was set.
  Unavailable why_no_push_constants(const PipelineLayout& layout) const;
  const PartlySet& dynamic_state(trace::GraphicsKey key) const { return graphics_[static_cast<size_t>(key)]; }
  std::span<const op::DescriptorBuffer> descriptor_buffers() const { return descriptor_buffers_; }

 private:
  struct PushedWord {
    const PipelineLayout* with = nullptr;
    uint32_t value = 0;
  };

  template <class Bind>
  void bind(const op::SetTarget& target, const Bind& fill);

  const ResourceIds& resources_;
  Budget& budget_;
  Unavailable no_details_ = Unavailable::none;
  bool lost_track_ = false;
  bool has_generated_constants_ = false;
  std::array<Point, 3> points_;
  std::vector<PushedWord> push_constants_;
  std::array<PartlySet, trace::kGraphicsKeys> graphics_;
  std::span<const op::DescriptorBuffer> descriptor_buffers_;
};

}  // namespace wr::layer
