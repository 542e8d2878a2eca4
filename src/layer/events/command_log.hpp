#pragma once

// Recording only appends to a log. What it means is worked out after each submission, on the writing thread.

#include <span>
#include <variant>

#include "layer/events/descriptor_writes.hpp"
#include "layer/events/labels.hpp"
#include "trace/ledger.hpp"

namespace wr::layer {

/// Of one of the log's side arrays.
struct Span {
  uint32_t first = 0;
  uint32_t count = 0;
};

namespace op {

/// A bit for each trace::PipelineKind.
using BindPoints = uint8_t;

constexpr BindPoints bit(trace::PipelineKind kind) {
  return static_cast<BindPoints>(1U << static_cast<uint32_t>(kind));
}

struct SetTarget {
  const PipelineLayout* layout;
  uint32_t set;
  BindPoints points;
};

// What decides the identity of work.
struct BindPipeline {
  trace::PipelineKind point;
  ObjectId pipeline;
};
struct BindShader {
  uint32_t stage;
  ObjectId shader;
};
struct OpenLabel {
  Span text;
};
struct CloseLabel {};
/// The scope that opens here is the one that --frame-boundary names.
struct FrameScope {};

// Details.
struct BindSet {
  SetTarget target;
  uint32_t handle;  ///< Into the log's sets.
  Span dynamic_offsets;
};
struct PushSet {
  SetTarget target;
  Span writes;
};
struct BindDescriptorBuffers {
  Span words;  ///< The two halves of an address, and a usage, for each.
};
struct BindBufferSet {
  SetTarget target;
  uint32_t buffer;  ///< trace::kNone for embedded samplers.
  uint64_t offset;
};
struct PushConstants {
  const PipelineLayout* layout;
  uint32_t first_word;
  Span words;
};
struct SetGraphics {
  trace::GraphicsKey key;
  uint32_t first_word;
  Span words;
  bool with_count;
};
struct EnterPass {
  std::array<uint32_t, 4> area;
  Span attachments;
  uint32_t view_mask;
  uint16_t subpass;
  bool dynamic_rendering;
};
/// Sets and push constants are from here on bound in a way that the layer does not follow.
struct LoseTrack {};
struct DropDetails {
  Unavailable why;
};

// These belong to the Work that follows.
struct Base {
  std::array<uint32_t, 3> values;
};
struct Indirect {
  trace::IndirectSource source;  ///< Its buffer is an object id.
};
struct Statistics {
  Unavailable missing;
  bool graphics;
  uint32_t first_query;
  uint32_t views;
};
struct Arguments {
  Unavailable missing;
  uint32_t copy;
};
struct Dumps {
  Span copies;
  uint64_t patterns;
};
struct Message {
  uint64_t key;
};

struct Work {
  const char* command;
  std::array<uint32_t, 3> size;
  GeneratedScope generated;
  trace::WorkKind kind : 4;
  trace::Launch launch : 4;
  Unavailable unstamped : 8;  ///< Why it has no stamps of its own.
  bool indirect : 1;
  bool conditional : 1;
  bool own_pipeline : 1;  ///< It may not run what is bound, as with generated commands.
};
struct Stamp {};
struct Execute {
  GeneratedScope generated;  ///< For a secondary that continues a pass.
};
/// The log ends here, and later work is only counted.
struct Overflow {};

}  // namespace op

using Op = std::variant<op::Work, op::Stamp, op::BindPipeline, op::BindShader, op::OpenLabel, op::CloseLabel,
                        op::FrameScope, op::BindSet, op::PushSet, op::BindDescriptorBuffers, op::BindBufferSet,
                        op::PushConstants, op::SetGraphics, op::EnterPass, op::LoseTrack, op::DropDetails, op::Base,
                        op::Indirect, op::Statistics, op::Arguments, op::Dumps, op::Message, op::Execute, op::Overflow>;
static_assert(sizeof(Op) <= 40);

struct PushedDescriptor {
  uint32_t place;
  Descriptor descriptor;
};

/// It keeps less as the budget fills, and never more again.
class CommandLog {
 public:
  /// It starts as large as the last log of its command buffer, so that recording does not allocate.
  struct Sizes {
    size_t ops = 0;
    size_t words = 0;
    size_t text = 0;
    size_t sets = 0;
    size_t pushed = 0;
    size_t attachments = 0;
  };

  CommandLog(Budget& budget, const Sizes& expected);

  bool keeps(Need need) const { return need >= least_need_; }
  void drop_details(Unavailable why);
  /// Call it before each command, so that the log never changes what it keeps within one.
  void check_budget() {
    if (bytes() > charge_.bytes()) recharge();
  }

  template <class T>
  void add(const T& op) {
    if (!keeps(Need::work_list)) return;
    // This memory was last read by the writing thread, on another core.
    __builtin_prefetch(reinterpret_cast<const void*>(handle_bits(ops.data() + ops.size()) + 256), 1);
    ops.emplace_back(op);
  }
  Span add_words(const void* data, size_t count);
  Span add_text(std::string_view name);
  uint32_t add_set(VkDescriptorSet set);

  std::span<const uint32_t> words_of(Span span) const { return std::span(words).subspan(span.first, span.count); }
  std::string_view text_of(Span span) const { return std::string_view(text).substr(span.first, span.count); }
  Sizes sizes() const {
    return {ops.size(), words.size(), text.size(), sets.size(), pushed.size(), attachments.size()};
  }

  std::vector<Op> ops;
  std::vector<uint32_t> words;
  std::string text;
  std::vector<VkDescriptorSet> sets;
  std::vector<PushedDescriptor> pushed;
  std::vector<trace::Attachment> attachments;  ///< Their views are object ids.
  trace::WorkCounts unlisted{};

 private:
  size_t bytes() const {
    return ops.capacity() * sizeof(Op) + words.capacity() * sizeof(uint32_t) + text.capacity() +
           sets.capacity() * sizeof(uint64_t) + pushed.capacity() * sizeof(PushedDescriptor) +
           attachments.capacity() * sizeof(trace::Attachment);
  }
  void recharge();

  Need least_need_ = Need::details;
  Charge charge_;
};

}  // namespace wr::layer
