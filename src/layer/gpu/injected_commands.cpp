#include "layer/gpu/injected_commands.hpp"

namespace wr::layer {
namespace {

struct Player {
  const Driver& driver;
  VkCommandBuffer commands;

  void operator()(const step::Reset& reset) const {
    driver.CmdResetQueryPool(commands, reset.queries.pool, reset.queries.first, reset.queries.count);
  }
  void operator()(const step::Stamp& stamp) const {
    driver.CmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, stamp.query.pool, stamp.query.first);
  }
  void operator()(step::Drain) const {
    driver.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0,
                              nullptr, 0, nullptr, 0, nullptr);
  }
  void operator()(const step::CopyResults& copy) const {
    driver.CmdCopyQueryPoolResults(commands, copy.queries.pool, copy.queries.first, copy.queries.count, copy.to.buffer,
                                   copy.to.offset, copy.stride, VK_QUERY_RESULT_64_BIT | copy.wait);
  }
  void operator()(const step::CopyBytes& copy) const {
    const VkBufferCopy region{copy.from.offset, copy.to.offset, copy.size};
    driver.CmdCopyBuffer(commands, copy.from.buffer, copy.to.buffer, 1, &region);
  }
  void operator()(const step::Publish& range) const {
    const VkBufferMemoryBarrier barrier{.sType = VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER,
                                        .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                                        .dstAccessMask = range.used,
                                        .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                        .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                        .buffer = range.start.buffer,
                                        .offset = range.start.offset,
                                        .size = range.size};
    driver.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, range.to, 0, 0, nullptr, 1, &barrier, 0,
                              nullptr);
  }
  void operator()(const step::SetMarker& set) const {
    driver.CmdFillBuffer(commands, set.marker.buffer, set.marker.offset, sizeof(uint32_t), 1);
  }
};

}  // namespace

void play(const InjectedCommands& script, const Driver& driver, VkCommandBuffer commands) {
  for (const Step& step : script) std::visit(Player{driver, commands}, step);
}

}  // namespace wr::layer
