#pragma once

// What the program has bound for dispatches, or for draws, so that the layer can give a rewritten shader its record and
// then put back whatever that disturbed. It belongs to the thread that records the command buffer, and owns copies of
// the bindings.

#include "layer/instruments/clock/clock_records.hpp"
#include "layer/instruments/clock/timed_shaders.hpp"
#include "layer/record/command_context.hpp"

namespace wr::layer {

class ComputeBindings {
 public:
  explicit ComputeBindings(VkPipelineBindPoint point = VK_PIPELINE_BIND_POINT_COMPUTE) : point_(point) {}

  void note(const SetBinding& binding);
  void note(const PushedConstants& pushed);
  /// Binding descriptor buffers undoes the offsets into the earlier ones.
  void forget_buffer_offsets();
  void forget_all();

  /// False if it would disturb pushed descriptors, which the layer can't push again.
  bool has_room(const TimedLayout& layout) const;
  void bind_record(const CommandContext& context, const TimedLayout& layout, const RecordBlock& block,
                   uint32_t page) const;
  void bind_record(const CommandContext& context, const TimedLayout& layout, VkDescriptorSet record,
                   VkDeviceAddress address) const;
  void restore(const CommandContext& context, const TimedLayout& layout) const;

 private:
  struct Set {
    SetBinding binding;  ///< Its layout is null if nothing is bound.
    std::vector<uint32_t> dynamic_offsets;
  };
  struct Word {
    VkPipelineLayout layout = VK_NULL_HANDLE;
    VkShaderStageFlags stages = 0;
  };

  static bool is_disturbed(const SetBinding& binding, const TimedLayout& by);
  void bind_again(const CommandContext& context, const Set& set, VkPipelineLayout layout) const;

  VkPipelineBindPoint point_;
  std::vector<Set> sets_;
  std::vector<Word> pushed_with_;
  std::vector<uint32_t> pushed_;
};

}  // namespace wr::layer
