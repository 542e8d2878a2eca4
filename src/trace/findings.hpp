#pragma once

// What the optional instruments brought back: readbacks, dumps and messages.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "trace/fields.hpp"
#include "trace/measured.hpp"

namespace wr::trace {

/// For one work item, from --statistics and --indirect. Work that has no record and did not finish has neither.
struct Readback {
  uint64_t work = 0;
  Unavailable no_statistics = Unavailable::not_requested;
  uint32_t statistic_flags = 0;      ///< VkQueryPipelineStatisticFlags.
  std::vector<uint64_t> statistics;  ///< One for each flag, lowest first.
  Unavailable no_arguments = Unavailable::indirect;
  uint32_t argument_words = 0;      ///< In one VkDispatchIndirectCommand, VkDrawIndirectCommand and so on.
  std::vector<uint32_t> arguments;  ///< Of every launch that ran, in turn.
  WR_FIELDS(work, no_statistics, statistic_flags, statistics, no_arguments, argument_words, arguments)
};

/// One storage buffer or image, before or after a dispatch.
struct Dump {
  /// In place of a set, for a buffer that the shader reaches by its address. `binding` then only numbers those.
  static constexpr uint32_t kByAddress = UINT32_MAX;

  uint64_t work = 0;
  uint32_t set = 0;
  uint32_t binding = 0;
  uint32_t element = 0;
  bool after = false;
  Unavailable missing = Unavailable::none;
  bool is_image = false;
  uint32_t format = 0;               ///< Of an image's view or a texel buffer.
  std::array<uint32_t, 3> extent{};  ///< Of the view's first mip, with layers counted as depth.
  uint64_t size = 0;                 ///< Of the bound range or the packed texels, also when they were not kept.
  uint64_t content = 0;              ///< For Capture::dump_bytes.
  uint64_t address = 0;              ///< For kByAddress, if it is known.
  WR_FIELDS(work, set, binding, element, after, missing, is_image, format, extent, size, content, address)
};

/// A gap is no finding: it says what went unchecked.
enum class MessageSource : uint32_t { validation, printf, gap };
enum class Severity : uint32_t { info, warning, error };

struct Message {
  uint64_t serial = 0;  ///< A later record with the same serial replaces this one.
  MessageSource source = MessageSource::validation;
  Severity severity = Severity::error;
  std::string id;
  std::string text;  ///< This and what follows are of the first occurrence.
  uint64_t count = 1;
  uint64_t frame = 0;
  std::optional<uint64_t> work;
  std::optional<uint32_t> pipeline;
  std::vector<std::string> scope;  ///< The labels that its command buffer had open, if it came during recording.
  /// The validation layer's whole message. If it is set, `text` is empty, and readers derive the text from this one.
  /// They also decide whether it is a finding, a gap or about the set-up: the layer stores every warning and error, and
  /// the greeting as an `info`, with the source `validation`, and what a shader printed with the source `printf`.
  std::string raw;
  WR_FIELDS(serial, source, severity, id, text, count, frame, work, pipeline, scope, raw)
};

}  // namespace wr::trace
