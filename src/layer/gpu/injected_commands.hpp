#pragma once

// The commands that the layer puts around the program's, as values that can be compared.

#include <variant>

#include "layer/base/driver.hpp"

namespace wr::layer {

struct QueryRange {
  VkQueryPool pool = VK_NULL_HANDLE;
  uint32_t first = 0;
  uint32_t count = 0;
  bool operator==(const QueryRange&) const = default;
};

namespace step {

struct Place {
  VkBuffer buffer;
  VkDeviceSize offset;
  bool operator==(const Place&) const = default;
};
struct Reset {
  QueryRange queries;
  bool operator==(const Reset&) const = default;
};
struct Stamp {
  QueryRange query;
  bool operator==(const Stamp&) const = default;
};
/// Transfers wait for all that came before. It makes no memory visible.
struct Drain {
  bool operator==(const Drain&) const = default;
};
struct CopyResults {
  QueryRange queries;
  Place to;
  VkDeviceSize stride;
  VkQueryResultFlags wait;
  bool operator==(const CopyResults&) const = default;
};
struct CopyBytes {
  Place from;
  Place to;
  VkDeviceSize size;
  bool operator==(const CopyBytes&) const = default;
};
/// After a transfer has written the range. It names no other memory, so it mends none of the program's own hazards.
struct Publish {
  Place start;
  VkDeviceSize size;
  VkPipelineStageFlags to;
  VkAccessFlags used;
  bool operator==(const Publish&) const = default;
};
struct SetMarker {
  Place marker;
  bool operator==(const SetMarker&) const = default;
};

}  // namespace step

using Step = std::variant<step::Reset, step::Stamp, step::Drain, step::CopyResults, step::CopyBytes, step::Publish,
                          step::SetMarker>;
using InjectedCommands = std::vector<Step>;

void play(const InjectedCommands& script, const Driver& driver, VkCommandBuffer commands);

}  // namespace wr::layer
