#pragma once

// The objects that are alive at the point that the worker has reached, which it owns. Each goes into the file when work
// first uses it, under the name that it has by then. Only the worker uses it.

#include <map>
#include <unordered_map>

#include "layer/events/events.hpp"
#include "layer/record/descriptor_tables.hpp"
#include "layer/worker/device_clock.hpp"
#include "layer/worker/memory_table.hpp"
#include "layer/worker/stale_nodes.hpp"
#include "trace/writer.hpp"

namespace wr::layer {

class Catalog {
 public:
  struct Pipeline {
    std::shared_ptr<const PipelineInfo> info;
    std::string name;
    uint32_t index = trace::kNone;
    Matches matches;
    event::Handle handle{};
    std::unique_ptr<trace::Compile> compile;  ///< Until it is written.
  };

  /// What a live device's handles stand for.
  struct DeviceObjects {
    explicit DeviceObjects(Budget& budget) : sets(resources, budget) {}
    /// 0 for a null handle, and kUntracked for an unknown one.
    ObjectId pipeline(VkObjectType type, uint64_t handle) const;
    HandleMap& pipelines_of(VkObjectType type) { return type == VK_OBJECT_TYPE_PIPELINE ? pipelines : shaders; }

    ResourceIds resources;
    DescriptorTables sets;
    HandleMap pipelines;
    HandleMap shaders;
  };
  struct Device {
    uint32_t index = 0;
    DeviceClock clock;
    std::unique_ptr<DeviceObjects> objects;  ///< Null once it is destroyed.
  };
  struct Queue {
    trace::Queue record;
    Device* device = nullptr;
    uint32_t index = trace::kNone;
    uint64_t busy_until_ns = 0;
    std::optional<TickRange> last_ticks;
    OpenLabels labels;
  };

  Catalog(trace::Writer& writer, const Matcher& matcher, Budget& budget, bool in_ring)
      : writer_(writer), matcher_(matcher), budget_(budget), in_ring_(in_ring), memory_(writer, budget, in_ring) {}

  void apply(event::DeviceCreated& event);
  void apply(event::DeviceDestroyed& event);
  void apply(event::SetLayoutChanged& event);
  void apply(event::DeviceLost& event);
  void apply(event::QueueCreated& event);
  void apply(event::ResourceCreated& event);
  void apply(event::AddressKnown& event);
  void apply(event::PipelineCreated& event);
  void apply(event::Named& event);
  void apply(event::Destroyed& event);
  void apply(event::LabelsChanged& event);
  void apply(event::MemoryAllocated& event) { memory_.apply(event); }
  void apply(event::MemoryFreed& event) { memory_.apply(event); }
  void apply(event::MemoryNamed& event) { memory_.apply(event); }
  void apply(event::HeapBudget& event) { memory_.apply(event); }
  void apply(event::MemoryBound& event);
  /// Lists the pipelines that never ran, too.
  void finish();
  /// Whatever work uses from now on is stored again.
  void forget_blobs();
  /// Follows Writer::begin_segment. It names the shaders of all pipelines that are alive.
  void begin_segment(const std::function<void(ContentId)>& keep_shader);
  /// In a ring, a compile can't wait for its pipeline's first use. It waits from one call to the next, for the name.
  void write_waiting_compiles();

  /// Returns how many sets it concerns.
  size_t lose_descriptors(const event::DescriptorsLost& lost);

  DeviceObjects* objects_of(DeviceId device);
  Queue& queue(ObjectId id);
  /// Null if it is unknown.
  const Pipeline* pipeline(ObjectId id);
  const Pipeline* pipeline(const GraphicsShaders<ObjectId>& shaders);
  /// Give the `leaf` of a descriptor tree that is about to remember the answer.
  Measured<trace::BlobId> resource(ObjectId id, std::optional<uint32_t> leaf = std::nullopt);
  /// Null unless it is alive, and a T.
  template <class T>
  const T* description(ObjectId id) const {
    const auto found = resources_.find(id);
    return found == resources_.end() ? nullptr : std::get_if<T>(&found->second.record.what);
  }
  uint64_t lost_allocations() const { return memory_.lost(); }
  ObjectId buffer_at(uint64_t address) const;
  const StaleNodes& stale_nodes() const { return stale_nodes_; }
  void report_labels(trace::Labels& labels) const;

 private:
  struct Resource {
    trace::Resource record;
    event::Handle handle{};
    trace::BlobId blob = 0;
    trace::BlobId parent_blob = 0;
    uint64_t address = 0;
    std::optional<uint64_t> allocation;  ///< The last that it was bound to.
    StaleNodes::Leaves leaves;
    Charge charge;
    Charge name_charge;
  };

  void define(Pipeline& pipeline);
  void write_compile(Pipeline& pipeline);
  void forget_combinations(ObjectId shader);

  trace::Writer& writer_;
  const Matcher& matcher_;
  Budget& budget_;
  const bool in_ring_;
  MemoryTable memory_;
  std::array<std::vector<ObjectId>, 2> created_;  ///< Pipelines, before the last of those calls and after it.
  std::map<DeviceId, Device> devices_;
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
