#pragma once

// What the program's threads tell the writing thread.

#include <variant>

#include "layer/events/pipelines.hpp"
#include "layer/events/submission.hpp"

namespace wr::layer::event {

struct DeviceCreated {
  ObjectId id;
  std::unique_ptr<trace::Device> device;
};
struct DeviceLost {
  ObjectId id;
  std::unique_ptr<trace::DeviceLoss> loss;
};
struct QueueCreated {
  ObjectId id;
  ObjectId device;
  trace::Queue queue;
};
struct ResourceCreated {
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
};
struct PipelineCreated {
  ObjectId id;
  std::shared_ptr<const PipelineInfo> info;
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
                           LabelsChanged, std::unique_ptr<Message>>;

}  // namespace wr::layer::event
