#pragma once

// What the program's threads tell the worker. Each event owns what it carries, and is handed over whole.

#include <variant>

#include "layer/events/pipelines.hpp"
#include "layer/events/submission.hpp"
#include "trace/findings.hpp"
#include "trace/host_records.hpp"

namespace wr::layer::event {

/// One of the program's objects. Hooks log these as they are, and the worker finds what they stood for at that point.
struct Handle {
  DeviceId device;
  VkObjectType type;
  uint64_t bits;
};

struct DeviceCreated {
  DeviceId id;
  std::unique_ptr<trace::Device> device;
};
struct DeviceDestroyed {
  DeviceId id;
  uint64_t host_ns = 0;
};

struct DeviceLost {
  DeviceId id;
  std::unique_ptr<trace::DeviceLoss> loss;
};
struct QueueCreated {
  ObjectId id;
  DeviceId device;
  trace::Queue queue;
};
struct ResourceCreated {
  Handle handle;
  std::unique_ptr<trace::Resource> resource;  ///< Its parent is an object id.
  Charge charge;
};
struct AddressKnown {
  ObjectId buffer;
  uint64_t address;
};
struct ShaderCreated {
  ContentId id;
  std::string code;
  Charge charge;
  std::weak_ptr<const void> module;  ///< Expires with the module and the pipelines that were made from it.
};
/// A null layout says that the handle was destroyed.
struct SetLayoutChanged {
  Handle handle;
  std::shared_ptr<const SetLayout> layout;
};

/// The budget had no room for some writes to descriptor sets, or even for their allocations and frees.
struct DescriptorsLost {
  bool lifetimes;
};

struct PipelineCreated {
  Handle handle;
  ObjectId id;
  std::shared_ptr<const PipelineInfo> info;
  std::unique_ptr<trace::Compile> compile;
};

struct MemoryAllocated {
  DeviceId device;
  uint64_t handle;  ///< 0 if the driver refused.
  uint64_t host_ns;
  uint64_t frame;
  uint64_t bytes;
  uint32_t memory_type;
  uint32_t heap;
  bool is_layers;
  bool imported;
};
struct MemoryFreed {
  DeviceId device;
  uint64_t handle;
  uint64_t host_ns;
  uint64_t frame;
};
struct MemoryBound {
  DeviceId device;
  uint64_t handle;
  ObjectId resource;
};
struct MemoryNamed {
  DeviceId device;
  uint64_t handle;
  std::string name;
  Charge charge;
};
struct HeapBudget {
  DeviceId device;
  uint32_t heap;
  uint64_t host_ns;
  uint64_t used_bytes;
  uint64_t budget_bytes;
};

struct Named {
  ObjectId id;
  std::string name;
  Charge charge;
};
struct Destroyed {
  ObjectId id;
};
struct Submitted {
  std::unique_ptr<Submission> submission;
};
/// Submissions and frames that the budget had no room for.
struct Gap {
  FrameRange frames;
  uint64_t submissions = 0;
  trace::WorkCounts work{};
};
/// By wr-control.
struct RecordingStarted {
  uint64_t first_frame;
  uint64_t asked_in_frame;
};
/// A queue's open labels have changed.
struct LabelsChanged {
  ObjectId queue;
  OpenLabels open;
  std::vector<Label> leaked;
};
struct Message {
  uint64_t key = 0;  ///< Equal for repeats.
  trace::Message record;
  ObjectId pipeline = 0;
  std::optional<uint64_t> place;  ///< Of its work, for one that came after that was recorded.
  bool before_submission = false;
  Charge charge;
};

using Event = std::variant<Submitted, trace::FrameEnd, trace::HostSpan, DeviceCreated, DeviceLost, QueueCreated,
                           ResourceCreated, AddressKnown, ShaderCreated, PipelineCreated, Named, Destroyed, Gap,
                           LabelsChanged, SetLayoutChanged, DescriptorsLost, DeviceDestroyed, std::unique_ptr<Message>,
                           MemoryAllocated, MemoryFreed, MemoryBound, MemoryNamed, HeapBudget, RecordingStarted>;

}  // namespace wr::layer::event
