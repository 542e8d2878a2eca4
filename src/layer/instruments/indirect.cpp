#include "layer/instruments/indirect.hpp"

#include "layer/hooks/device.hpp"

namespace wr::layer {
namespace {

constexpr VkDeviceSize kMaxArgumentBytes = VkDeviceSize{4} << 20;

Unavailable prepare_copy(Device& device, const IndirectArguments& given, Recording& recording) {
  if (given.launch_words == 0) return Unavailable::unsupported;
  const ResourceIds& ids = device.objects.resources;
  const auto source = given.buffer != VK_NULL_HANDLE ? device.readable.find(ids.of(given.buffer))
                                                     : device.readable.buffer_at(given.offset);
  if (!source || (given.count_buffer != VK_NULL_HANDLE && !device.readable.find(ids.of(given.count_buffer))))
    return Unavailable::untracked;

  auto copy = std::make_unique<ArgumentCopy>(
      ArgumentCopy{.source = reinterpret_cast<VkBuffer>(source->handle),
                   .offset = given.offset + given.skip - (given.buffer != VK_NULL_HANDLE ? 0 : source->address),
                   .count_source = given.count_buffer,
                   .count_offset = given.count_offset,
                   .launches = given.launches,
                   .stride = given.stride,
                   .launch_words = given.launch_words,
                   .first_word = recording.argument_words});
  if (copy->bytes() > kMaxArgumentBytes) return Unavailable::too_large;
  if (!recording.charge.try_add(Need::details, sizeof(ArgumentCopy) + 2 * copy->bytes())) return Unavailable::budget;
  copy->scratch = device.host_memory->take(copy->bytes());
  if (!copy->scratch) return Unavailable::allocation_failed;
  // One more, so that there is a word to point at even with no launches.
  recording.argument_words += static_cast<uint32_t>(copy->bytes() / sizeof(uint64_t)) + 1;
  recording.arguments_waiting.push_back(recording.arguments.emplace_back(std::move(copy)).get());
  return Unavailable::none;
}

}  // namespace

void add_indirect(Device& device, const IndirectArguments& arguments, Unavailable obstacle, Recording& recording) {
  CommandLog& log = recording.log;
  if (log.keeps(Need::details)) {
    log.add(op::Indirect{
        {device.objects.resources.of(arguments.buffer), arguments.offset, arguments.launches, arguments.stride}});
  }
  if (!device.profiler.settings.indirect) return;
  const auto index = static_cast<uint32_t>(recording.arguments.size());
  log.add(op::Arguments{obstacle == Unavailable::none ? prepare_copy(device, arguments, recording) : obstacle, index});
}

void copy_waiting_arguments(const Driver& driver, VkCommandBuffer commands, Recording& recording) {
  const OwnCalls own;
  // These chain onto the program's own barriers, which know only of the read at the indirect stage.
  driver.memory_barrier(commands, VK_PIPELINE_STAGE_DRAW_INDIRECT_BIT, 0, VK_PIPELINE_STAGE_TRANSFER_BIT,
                        VK_ACCESS_TRANSFER_READ_BIT);
  for (const ArgumentCopy* copy : std::exchange(recording.arguments_waiting, {})) {
    const Slice& scratch = *copy->scratch;
    const VkBufferCopy count{copy->count_offset, scratch.offset, sizeof(uint32_t)};
    const VkBufferCopy launches{copy->offset, scratch.offset + sizeof(uint64_t), copy->launch_bytes()};
    if (copy->count_source != VK_NULL_HANDLE)
      driver.CmdCopyBuffer(commands, copy->count_source, scratch.buffer, 1, &count);
    if (launches.size > 0) driver.CmdCopyBuffer(commands, copy->source, scratch.buffer, 1, &launches);
  }
  driver.memory_barrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, VK_PIPELINE_STAGE_DRAW_INDIRECT_BIT, 0);
  recording.barriers_added += 2;
}

}  // namespace wr::layer
