#include "layer/instruments/validation.hpp"

#include <cinttypes>
#include <cstdio>

#include "layer/instruments/validation_text.hpp"
#include "trace/hash.hpp"

namespace wr::layer {

uint64_t place_key(uint64_t command_buffer, trace::WorkKind kind, uint64_t index) {
  const std::array place{command_buffer, static_cast<uint64_t>(kind), index};
  return checksum({reinterpret_cast<const char*>(place.data()), sizeof place});
}

void WorkTags::open(trace::WorkKind kind, CommandLog& log) {
  // A pass may hold nothing but secondary command buffers, so a label could not end in it.
  if (kind == trace::WorkKind::pass) return;
  const uint64_t key = place_key(reinterpret_cast<uint64_t>(commands_), kind, counts_[static_cast<size_t>(kind)]++);
  log.add(op::Message{key});
  label_is_open_ = as_labels_ && driver_.CmdBeginDebugUtilsLabelEXT != nullptr;
  if (!label_is_open_) return;
  std::array<char, kTagLead.size() + 17> name{};
  std::snprintf(name.data() + kTagLead.copy(name.data(), kTagLead.size()), 17, "%016" PRIx64, key);
  const VkDebugUtilsLabelEXT label{VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, nullptr, name.data()};
  driver_.CmdBeginDebugUtilsLabelEXT(commands_, &label);
}

void WorkTags::close() {
  if (std::exchange(label_is_open_, false)) driver_.CmdEndDebugUtilsLabelEXT(commands_);
}

}  // namespace wr::layer
