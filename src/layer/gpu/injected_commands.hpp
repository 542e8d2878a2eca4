#pragma once

// The commands that the layer puts around the program's, as values that can be compared, merged and put off.
// They belong to the submitting thread, and own no Vulkan object.

#include <variant>

#include "layer/base/driver.hpp"

namespace wr::layer {

struct QueryRange {
  VkQueryPool pool = VK_NULL_HANDLE;
  uint32_t first = 0;
  uint32_t count = 0;
  uint64_t pool_serial = 0;  ///< A destroyed pool's handle may come again.
  bool operator==(const QueryRange&) const = default;
};

namespace step {

struct Place {
  VkBuffer buffer;
  VkDeviceSize offset;
  uint64_t buffer_serial = 0;  ///< For a buffer that may be destroyed, since its handle may come again.
  bool operator==(const Place&) const = default;
};
struct Access {
  VkPipelineStageFlags stages;
  VkAccessFlags kinds;
  bool operator==(const Access&) const = default;
  constexpr Access operator|(const Access& other) const { return {stages | other.stages, kinds | other.kinds}; }
};
inline constexpr Access kHostRead{VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT};
inline constexpr Access kShaderRead{VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_ACCESS_SHADER_READ_BIT};
inline constexpr Access kShaderWrite{VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_ACCESS_SHADER_WRITE_BIT};
inline constexpr Access kTransferRead{VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_READ_BIT};
inline constexpr Access kTransferWrite{VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_WRITE_BIT};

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
/// It names one range of the layer's and no other memory, so it mends none of the program's own hazards.
struct Barrier {
  Place start;
  VkDeviceSize size;
  Access from;
  Access to;
  bool operator==(const Barrier&) const = default;
};
struct Fill {
  Place start;
  VkDeviceSize size;
  uint32_t value;
  bool operator==(const Fill&) const = default;
};
/// Of one of the layer's own shaders.
struct Dispatch {
  VkPipeline pipeline;
  VkPipelineLayout layout;
  VkDescriptorSet set;
  uint32_t constant;
  uint32_t groups;
  bool operator==(const Dispatch&) const = default;
};

}  // namespace step

/// Steps run in this order, whoever added them and when, so that all the barriers of one phase become one command.
enum class Phase : uint8_t {
  reset_own_stamps,
  closing_stamp,
  before_dispatches,
  dispatches,
  before_copies,
  copies,
  after_copies,
  resets,
  after_resets,
  opening_stamp,
  before_marker,
  marker,
  after_marker,
};

class InjectedCommands {
 public:
  using Step = std::variant<step::Reset, step::Stamp, step::Drain, step::CopyResults, step::CopyBytes, step::Barrier,
                            step::Fill, step::Dispatch>;

  void add(Phase phase, const Step& step);
  void append(const InjectedCommands& later);
  template <class Predicate>
  void remove_if(const Predicate& predicate) {
    std::erase_if(steps_, [&predicate](const std::pair<Phase, Step>& entry) { return predicate(entry.second); });
  }
  bool empty() const { return steps_.empty(); }
  bool operator==(const InjectedCommands&) const = default;
  /// Tells most of them apart, so that a search need not read them.
  uint64_t digest() const;

  void record(const Driver& driver, VkCommandBuffer commands) const;

 private:
  std::vector<std::pair<Phase, Step>> steps_;
};

}  // namespace wr::layer
