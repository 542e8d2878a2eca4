#include "spirv/clock.hpp"

#include <spirv/unified1/spirv.hpp>

#include "spirv/record_buffer.hpp"

namespace wr::spirv {
namespace {

enum SlotMember : uint32_t { kEndMember, kStartMember };

class ClockPass {
 public:
  ClockPass(EntryWrapper& wrapper, RecordBuffer record)
      : wrapper_(wrapper), editor_(wrapper.editor()), code_(wrapper.code()), record_(record) {}

  void run() {
    editor_.require_capability(spv::CapabilityShaderClockKHR);
    editor_.require_extension("SPV_KHR_shader_clock");
    declare_record();
    const uint32_t group = linear_group_index();
    store_start(group);
    wrapper_.call_original();
    const uint32_t end = read_clock();
    store_time(code_.value(spv::OpUMod, uint_, {group, editor_.uint_constant(kClockEndSlots)}), kEndMember, end);
    wrapper_.finish();
  }

 private:
  void declare_record() {
    const uint32_t slot = editor_.new_type(spv::OpTypeStruct, {time_, time_});
    editor_.decorate_member(slot, kEndMember, {spv::DecorationOffset, kClockEndOffset});
    editor_.decorate_member(slot, kStartMember, {spv::DecorationOffset, kClockStartOffset});
    record_.declare(slot, kClockSlotBytes);
  }

  /// x + width * (y + height * z)
  uint32_t linear_group_index() {
    const uint32_t id = wrapper_.load_built_in(spv::BuiltInWorkgroupId, 3);
    const uint32_t count = wrapper_.load_built_in(spv::BuiltInNumWorkgroups, 3);
    const auto part = [&](uint32_t vector, uint32_t axis) {
      return code_.value(spv::OpCompositeExtract, uint_, {vector, axis});
    };
    uint32_t index = part(id, 2);
    for (const uint32_t axis : {1, 0}) {
      const uint32_t scaled = code_.value(spv::OpIMul, uint_, {index, part(count, axis)});
      index = code_.value(spv::OpIAdd, uint_, {scaled, part(id, axis)});
    }
    return index;
  }

  void store_start(uint32_t group) {
    const uint32_t boolean = editor_.type(spv::OpTypeBool, {});
    const uint32_t invocation = wrapper_.load_built_in(spv::BuiltInLocalInvocationIndex, 1);
    const uint32_t is_first = code_.value(spv::OpIEqual, boolean, {invocation, editor_.uint_constant(0)});
    const uint32_t has_slot = code_.value(spv::OpULessThan, boolean, {group, editor_.uint_constant(kClockEndSlots)});
    const uint32_t stores = code_.value(spv::OpLogicalAnd, boolean, {is_first, has_slot});
    const uint32_t storing = editor_.new_id();
    const uint32_t merge = editor_.new_id();
    code_.statement(spv::OpSelectionMerge, {merge, spv::SelectionControlMaskNone});
    code_.statement(spv::OpBranchConditional, {stores, storing, merge});
    code_.statement(spv::OpLabel, {storing});
    store_time(group, kStartMember, read_clock());
    code_.statement(spv::OpBranch, {merge});
    code_.statement(spv::OpLabel, {merge});
  }

  /// No memory barrier goes with it. One would wait for the stores before it, which takes 0.3 µs on NVIDIA's GPUs.
  uint32_t read_clock() { return code_.value(spv::OpReadClockKHR, time_, {editor_.uint_constant(spv::ScopeDevice)}); }

  void store_time(uint32_t slot, SlotMember member, uint32_t time) { record_.store(slot, member, time_, time, 8); }

  EntryWrapper& wrapper_;
  Editor& editor_;
  Code& code_;
  RecordBuffer record_;
  uint32_t uint_ = editor_.uint_type();
  uint32_t time_ = editor_.type(spv::OpTypeVector, {uint_, 2});
};

}  // namespace

std::variant<std::vector<uint32_t>, Refusal> add_clock(std::span<const uint32_t> words, std::string_view entry_point,
                                                       std::variant<ClockBinding, ClockAddress> record) {
  try {
    const ModuleIndex module(words);
    Editor editor(module);
    EntryWrapper wrapper(editor, entry_point);
    const auto* binding = std::get_if<ClockBinding>(&record);
    ClockPass(wrapper, binding != nullptr
                           ? RecordBuffer::at_binding(wrapper, binding->set)
                           : RecordBuffer::at_address(wrapper, std::get<ClockAddress>(record).push_offset))
        .run();
    return editor.finish();
  } catch (const Refused& refused) {
    return refused.reason;
  }
}

}  // namespace wr::spirv
