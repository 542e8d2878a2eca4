#pragma once

// The commands of one command buffer, as raw facts. What they mean is worked out after each submission, on the worker.
// The thread that records the command buffer appends; afterwards any thread may read. It owns one block of memory.

#include <cstring>
#include <memory>
#include <new>
#include <span>

#include "layer/events/descriptor_writes.hpp"
#include "layer/events/labels.hpp"
#include "trace/running_totals.hpp"

namespace wr::layer {

namespace op {

/// A bit for each trace::PipelineKind.
using BindPoints = uint8_t;

constexpr BindPoints bit(trace::PipelineKind kind) {
  return static_cast<BindPoints>(1U << static_cast<uint32_t>(kind));
}

struct SetTarget {
  const PipelineLayout* layout;  ///< The recording keeps it alive.
  uint32_t set;
  BindPoints points;
};

/// The array that follows an op in the log, `skip` bytes after its end.
template <class T, class Op>
std::span<const T> tail_of(const Op& op, size_t count, size_t skip = 0) {
  return {reinterpret_cast<const T*>(reinterpret_cast<const std::byte*>(&op + 1) + skip), count};
}

// What decides the identity of work. Pipelines and shaders are handles, which stay valid until the work has run.
struct BindPipeline {
  uint64_t pipeline;
  trace::PipelineKind point;
};
struct BindShader {
  uint64_t shader;
  uint32_t stage;
};
struct OpenLabel {
  uint32_t length;
  std::string_view text() const { return {tail_of<char>(*this, length).data(), length}; }
};
struct CloseLabel {};
/// The scope that opens here is the one that --frame-boundary names.
struct FrameScope {};

// Details.
struct BindSets {
  SetTarget first;
  uint32_t count;
  uint32_t offset_count;
  std::span<const uint64_t> sets() const { return tail_of<uint64_t>(*this, count); }
  std::span<const uint32_t> dynamic_offsets() const {
    return tail_of<uint32_t>(*this, offset_count, sets().size_bytes());
  }
};
struct PushDescriptors {
  SetTarget target;
  PackedUpdate update;  ///< Last, since its descriptors follow it.
};
struct DescriptorBuffer {
  uint64_t address;
  uint64_t usage;
};
struct BindDescriptorBuffers {
  uint64_t count;
  std::span<const DescriptorBuffer> buffers() const { return tail_of<DescriptorBuffer>(*this, count); }
};
struct BindBufferSet {
  SetTarget target;
  uint32_t buffer;  ///< trace::kNone for embedded samplers.
  uint64_t offset;
};
struct PushConstants {
  const PipelineLayout* layout;  ///< Null, with no words, where generated commands push them from a buffer.
  uint32_t first_word;
  uint32_t count;
  std::span<const uint32_t> words() const { return tail_of<uint32_t>(*this, count); }
};
struct SetGraphics {
  trace::GraphicsKey key;
  uint32_t first_word;
  uint32_t count;
  bool with_count;
  std::span<const uint32_t> words() const { return tail_of<uint32_t>(*this, count); }
};
struct EnterPass {
  std::array<uint32_t, 4> area;
  uint32_t view_mask;
  uint16_t subpass;
  bool dynamic_rendering;
  uint64_t count;
  /// Their views are object ids.
  std::span<const trace::Attachment> attachments() const { return tail_of<trace::Attachment>(*this, count); }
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
/// The dispatch times itself. Its start and end are two words of the results of this measurement: the pair of this
/// index, counting from the word that the reservation's tag names.
struct Span {
  uint32_t index;
  uint16_t measurement;
  bool opens_interval;     ///< There is no earlier point for its interval to begin at.
  bool is_between_stamps;  ///< The clock is narrow, so timestamps on both sides say how often it has wrapped.
};
// What a transfer writes is the sum of these. Buffers and images are handles.
struct TransferBytes {
  uint64_t bytes;
};
struct TransferToEnd {
  uint64_t buffer;
  uint64_t offset;
};
struct TransferTexels {
  static constexpr std::array<uint32_t, 3> kWholeLevel{UINT32_MAX, UINT32_MAX, UINT32_MAX};

  uint64_t image;
  uint32_t aspects;
  std::array<uint32_t, 3> extent;
  uint32_t base_level;
  uint32_t levels;  ///< These two counts may be VK_REMAINING_*.
  uint32_t base_layer;
  uint32_t layers;
};
struct Unclocked {
  Unavailable why;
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
/// A timestamp, which is this word of the results of the recording's measurement of this number.
struct Stamp {
  uint32_t measurement;
  uint32_t word;
};
struct Execute {
  GeneratedScope generated;  ///< For a secondary that continues a pass.
};
/// The log ends here, and later work is only counted.
struct Overflow {};

template <class... Ops>
struct List {
  template <class Op>
  static constexpr uint32_t index_of() {
    static_assert((std::is_same_v<Op, Ops> || ...));
    uint32_t index = 0;
    static_cast<void>(((std::is_same_v<Op, Ops> || (++index, false)) || ...));
    return index;
  }
  template <class Visitor>
  static void visit(uint32_t index, const std::byte* op, const Visitor& visitor) {
    static_cast<void>(((index == index_of<Ops>() && (visitor(*reinterpret_cast<const Ops*>(op)), true)) || ...));
  }
};
using All =
    List<Work, Stamp, Span, Unclocked, BindPipeline, BindShader, OpenLabel, CloseLabel, FrameScope, BindSets,
         PushDescriptors, BindDescriptorBuffers, BindBufferSet, PushConstants, SetGraphics, EnterPass, LoseTrack,
         DropDetails, Base, Indirect, Message, Execute, Overflow, TransferBytes, TransferToEnd, TransferTexels>;

}  // namespace op

/// It keeps less as the budget fills, and keeps all again from its next restart.
class CommandLog {
 public:
  explicit CommandLog(Budget& budget) : charge_(budget) {}

  /// Empties it, with room for `expected_bytes` if the budget allows, so that recording does not allocate.
  void restart(size_t expected_bytes);

  bool keeps(Need need) const { return need >= least_need_; }
  void drop_details(Unavailable why);

  /// Returns room for `tail_bytes` after the op, or null if the log no longer keeps what is of this need.
  template <class Op>
  std::byte* add(Need need, const Op& op, size_t tail_bytes = 0) {
    const size_t size = sizeof(Header) + (sizeof op + tail_bytes + 7) / 8 * 8;
    if (!keeps(need) || (size + kSpareBytes > capacity_ - size_ && !grow(need, size))) return nullptr;
    return put(op, size);
  }
  template <class Op>
  bool add(const Op& op) {
    return add(Need::work_list, op) != nullptr;
  }
  template <class Op>
  void add_detail(const Op& op, const void* tail = nullptr, size_t tail_bytes = 0) {
    std::byte* room = add(Need::details, op, tail_bytes);
    if (room != nullptr && tail_bytes > 0) std::memcpy(room, tail, tail_bytes);
  }

  template <class Visitor>
  void for_each(const Visitor& visitor) const {
    for (size_t at = 0; at < size_;) {
      const auto& header = *reinterpret_cast<const Header*>(&bytes_[at]);
      op::All::visit(header.type, &bytes_[at + sizeof header], visitor);
      at += header.size;
    }
  }
  size_t size() const { return size_; }
  size_t capacity() const { return capacity_; }

  trace::WorkCounts unlisted{};

 private:
  struct Header {
    uint32_t type;
    uint32_t size;
  };
  /// Always left free, for the two ops that say what was dropped.
  static constexpr size_t kMarkerBytes = 16;
  static constexpr size_t kSpareBytes = 2 * kMarkerBytes;

  template <class Op>
  std::byte* put(const Op& op, size_t size) {
    static_assert(std::is_trivially_copyable_v<Op>);
    std::byte* const at = &bytes_[std::exchange(size_, size_ + size)];
    // This memory was last read by the worker, on another core.
    __builtin_prefetch(reinterpret_cast<const void*>(handle_bits(at) + 384), 1);
    new (at) Header{op::All::index_of<Op>(), static_cast<uint32_t>(size)};
    return reinterpret_cast<std::byte*>(new (at + sizeof(Header)) Op(op) + 1);
  }
  bool grow(Need need, size_t more);
  void reallocate(size_t capacity);

  std::unique_ptr<std::byte[]> bytes_;
  size_t size_ = 0;
  size_t capacity_ = 0;
  Need least_need_ = Need::details;
  Charge charge_;
};

}  // namespace wr::layer
