#pragma once

#include <map>
#include <unordered_map>

#include "layer/events/events.hpp"
#include "layer/worker/stale_nodes.hpp"
#include "trace/writer.hpp"

namespace wr::layer {

/// The objects that are alive at the point that the writing thread has reached. Each goes into the file when work
/// first uses it, under the name that it has by then.
class Catalog {
 public:
  struct Pipeline {
    std::shared_ptr<const PipelineInfo> info;
    std::string name;
    uint32_t index = trace::kNone;
    Matches matches;
  };

  struct Clock {
    uint32_t device = 0;
    double period = 1;
    std::optional<Calibration> anchor;
  };

  struct Queue {
    trace::Queue record;
    Clock* clock = nullptr;
    uint32_t index = trace::kNone;
    uint64_t busy_until_ns = 0;
    OpenLabels labels;
  };

  Catalog(trace::Writer& writer, const Matcher& matcher) : writer_(writer), matcher_(matcher) {}

  void apply(event::DeviceCreated& event);
  void apply(event::DeviceLost& event);
  void apply(event::QueueCreated& event);
  void apply(event::ResourceCreated& event);
  void apply(event::AddressKnown& event);
  void apply(event::ShaderCreated& event) { writer_.add_shader(event.id, event.code); }
  void apply(event::PipelineCreated& event) { pipelines_[event.id] = {std::move(event.info)}; }
  void apply(event::Named& event);
  void apply(event::Destroyed& event);
  void apply(event::LabelsChanged& event);
  /// Lists the pipelines that never ran, too.
  void finish();

  Queue& queue(ObjectId id);
  /// Null if it is unknown.
  const Pipeline* pipeline(ObjectId id);
  const Pipeline* pipeline(const GraphicsShaders<ObjectId>& shaders);
  /// Give the `leaf` of a descriptor tree that is about to remember the answer.
  Measured<trace::BlobId> resource(ObjectId id, std::optional<uint32_t> leaf = std::nullopt);
  ObjectId buffer_at(uint64_t address) const;
  const StaleNodes& stale_nodes() const { return stale_nodes_; }
  void report_labels(trace::Labels& labels) const;

 private:
  struct Resource {
    trace::Resource record;
    trace::BlobId blob = 0;
    trace::BlobId parent_blob = 0;
    uint64_t address = 0;
    StaleNodes::Leaves leaves;
    Charge charge;
    Charge name_charge;
  };

  void define(Pipeline& pipeline);
  void forget_combinations(ObjectId shader);

  trace::Writer& writer_;
  const Matcher& matcher_;
  std::map<ObjectId, Clock> clocks_;
  std::map<ObjectId, Queue> queues_;
  std::unordered_map<ObjectId, Pipeline> pipelines_;
  std::map<GraphicsShaders<ObjectId>, Pipeline> combinations_;
  std::unordered_map<ObjectId, Resource> resources_;
  std::map<uint64_t, ObjectId> addresses_;
  StaleNodes stale_nodes_;
  uint64_t leaked_labels_ = 0;
  std::vector<std::string> leaked_names_;
};

}  // namespace wr::layer
