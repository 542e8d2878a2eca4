#include "layer/hooks/messages.hpp"

#include <link.h>

#include "layer/hooks/hook.hpp"
#include "layer/instruments/message_place.hpp"
#include "layer/instruments/validation.hpp"
#include "trace/message_text.hpp"

namespace wr::layer {
namespace {

using trace::MessageSource;
using trace::Severity;

constexpr size_t kMaxTextBytes = size_t{16} << 10;

std::atomic<bool> greeted = false;
std::array<std::atomic<bool>, 1021> errors_seen{};  ///< By key.

/// A message says nothing of its device.
template <class Table, class Handle>
auto find_on_any_device(const Table& table_of, Handle handle)
    -> decltype(table_of(std::declval<Device&>()).find(handle)) {
  for (const DeviceLink* link : device_links().all()) {
    if (!link->device) continue;
    if (const auto found = table_of(*link->device).find(handle)) return found;
  }
  return nullptr;
}

ObjectId pipeline_with(uint64_t handle) {
  const auto* pipeline = find_on_any_device(
      [](Device & device) -> auto& { return device.objects.pipelines; }, reinterpret_cast<VkPipeline>(handle));
  return pipeline != nullptr ? pipeline->id : 0;
}

const CommandBufferTracker* tracker_with(uint64_t handle) {
  return find_on_any_device(
      [](Device & device) -> auto& { return device.trackers; }, reinterpret_cast<VkCommandBuffer>(handle));
}

/// The one that a barrier, a bind or another command that is no work was given to. The calling thread owns it.
const CommandBufferTracker* tracker_complained_of(const VkDebugUtilsMessengerCallbackDataEXT& data, std::string_view id,
                                                  std::string_view text) {
  if (!text.starts_with("vkCmd") && text.find("| vkCmd") == text.npos && id.find("-vkCmd") == id.npos) return nullptr;
  const auto objects = array_of(data.pObjects, data.objectCount);
  const auto found =
      std::ranges::find(objects, VK_OBJECT_TYPE_COMMAND_BUFFER, &VkDebugUtilsObjectNameInfoEXT::objectType);
  const CommandBufferTracker* tracker = found != objects.end() ? tracker_with(found->objectHandle) : nullptr;
  return tracker != nullptr && tracker->is_open() ? tracker : nullptr;
}

std::vector<std::string> labels_of(const CommandBufferTracker* tracker) {
  std::vector<std::string> names;
  for (size_t at = 0; tracker != nullptr && at < tracker->path().entries().size(); ++at)
    names.emplace_back(tracker->path().name(at));
  return names;
}

/// Among the work of its kind in its command buffer.
std::optional<uint64_t> index_of(const MessagePlace& read, trace::WorkKind kind) {
  if (read.index && !read.index_counts_all_kinds) return read.index;
  const CommandBufferTracker* tracker = tracker_with(read.command_buffer);
  const Recording* recording = tracker != nullptr ? tracker->recording().get() : nullptr;
  if (recording == nullptr) return std::nullopt;
  const auto count = [recording](trace::WorkKind of) { return recording->work[static_cast<size_t>(of)]; };
  if (!read.index) return recording->secondaries.empty() && count(kind) == 1 ? std::optional(0) : std::nullopt;
  const uint64_t shaders =
      count(trace::WorkKind::dispatch) + count(trace::WorkKind::draw) + count(trace::WorkKind::trace);
  return count(kind) == shaders ? read.index : std::nullopt;
}

/// For a message that does not come while its work is being recorded.
void locate(const VkDebugUtilsMessengerCallbackDataEXT& data, const MessagePlace& read, event::Message& message) {
  uint64_t pipeline = read.pipeline;
  for (const VkDebugUtilsObjectNameInfoEXT& object : array_of(data.pObjects, data.objectCount)) {
    if (object.objectType == VK_OBJECT_TYPE_PIPELINE && pipeline == 0) pipeline = object.objectHandle;
  }
  if (pipeline != 0) message.pipeline = pipeline_with(pipeline);
  message.before_submission = read.before_submission;
  message.place = read.tag;
  if (message.place || !read.kind) return;
  if (const auto index = index_of(read, *read.kind)) message.place = place_key(read.command_buffer, *read.kind, *index);
}

/// Null, and counted as lost, if the budget has no room.
std::unique_ptr<event::Message> make_message(Profiler& profiler, trace::Message record) {
  auto message = std::make_unique<event::Message>();
  message->charge = Charge(profiler.budget);
  size_t bytes = sizeof(event::Message) + record.id.size() + record.raw.size();
  for (const std::string& label : record.scope) bytes += sizeof(std::string) + label.size();
  if (!message->charge.try_add(Need::work_times, bytes)) {
    ++profiler.counters.lost_messages;
    return nullptr;
  }
  record.frame = profiler.frames.frame();
  message->record = std::move(record);
  return message;
}

void record(Profiler& profiler, VkDebugUtilsMessageSeverityFlagBitsEXT level,
            const VkDebugUtilsMessengerCallbackDataEXT& data) {
  if (RepeatedCalls::active()) return;
  const std::string_view id = name_text(data.pMessageIdName);
  const bool note = level < VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT;
  const bool error = level >= VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT;
  const std::string_view given(data.pMessage, strnlen(data.pMessage, kMaxTextBytes));
  const bool printed = note && id.ends_with("DEBUG-PRINTF") && !id.starts_with("INFO");
  const bool is_greeting = note && !printed && given.find("Khronos Validation Layer Active") != std::string_view::npos;
  if (is_greeting) greeted = true;
  // Other notes are chatter, and advice about the layer's own calls is not for the program.
  const bool is_about_printf = id.find("PRINTF") != std::string_view::npos;
  if (!is_greeting && !is_about_printf && (note || (OwnCalls::active() && !error))) return;

  const std::string_view own_text = printed ? trace::printed_part(given).value_or(given) : std::string_view();
  std::string report(given);
  if (printed && own_text.size() < given.size())
    report.erase(static_cast<size_t>(own_text.data() - given.data()), own_text.size());

  CommandBufferTracker* const tracker = CommandBufferTracker::at_work();
  auto message =
      make_message(profiler, {.source = printed ? MessageSource::printf : MessageSource::validation,
                              .severity = note    ? Severity::info
                                          : error ? Severity::error
                                                  : Severity::warning,
                              .id = std::string(id),

                              .scope = labels_of(tracker != nullptr ? tracker : tracker_complained_of(data, id, given)),
                              .raw = std::string(given)});
  if (!message) return;
  message->key = checksum(std::string(id) + (printed ? std::string(own_text) : trace::without_numbers(given)));
  if (tracker != nullptr) {
    message->pipeline = tracker->pipeline_at_work();
  } else {
    locate(data, MessagePlace(report), *message);
    // Its work is not listed, and what last ran at its place is other work.
    if (!profiler.window.contains(message->record.frame)) message->place.reset();
  }
  message->key += message->pipeline << 32;
  if (tracker != nullptr) tracker->log().add(op::Message{message->key});
  const bool is_new_error = error && !errors_seen[message->key % errors_seen.size()].exchange(true);
  profiler.events.post(std::move(message));
  // The faulty call has yet to reach the driver, which may crash on it.
  if (is_new_error) profiler.save_now();
}

VkBool32 on_message(VkDebugUtilsMessageSeverityFlagBitsEXT severity, VkDebugUtilsMessageTypeFlagsEXT,
                    const VkDebugUtilsMessengerCallbackDataEXT* data, void* owner) {
  auto& profiler = *static_cast<Profiler*>(owner);
  if (data->pMessage != nullptr && !profiler.inherited) profiler.guarded([&] { record(profiler, severity, *data); });
  return VK_FALSE;
}

bool validation_is_loaded() {
  const auto is_validation = [](dl_phdr_info* library, size_t, void*) {
    return std::strstr(library->dlpi_name, "khronos_validation") != nullptr ? 1 : 0;
  };
  return dl_iterate_phdr(is_validation, nullptr) != 0;
}

}  // namespace

VkDebugUtilsMessengerCreateInfoEXT messenger_info(Profiler& profiler) {
  return {.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
          .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_INFO_BIT_EXT |
                             VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                             VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
          .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_GENERAL_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT |
                         VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
          .pfnUserCallback = on_message,
          .pUserData = &profiler};
}

std::vector<std::string> validation_gaps(bool has_messenger) {
  if (greeted && has_messenger) return {};
  // The loader drops a layer that fails to load without a word.
  if (!validation_is_loaded()) {
    return {
        "the validation layer did not load, so nothing was checked: run with VK_LOADER_DEBUG=error,warn to see why"};
  }
  return {
      "the validation layer's messages do not reach Wayrender: put it after Wayrender in VK_INSTANCE_LAYERS and "
      "VK_LAYER_PATH, and filter out none of its messages"};
}

}  // namespace wr::layer
