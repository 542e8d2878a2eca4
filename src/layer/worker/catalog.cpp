#include "layer/worker/catalog.hpp"

#include <algorithm>

namespace wr::layer {
namespace {

void note_leaked_name(std::vector<std::string>& names, const std::string& name) {
  constexpr size_t kMostNames = 8;
  if (names.size() < kMostNames && std::ranges::find(names, name) == names.end()) names.push_back(name);
}

}  // namespace

void Catalog::apply(event::DeviceCreated& event) {
  devices_[event.id] = {writer_.add_device(*event.device), DeviceClock(event.device->timestamp_period),
                        std::make_unique<DeviceObjects>(budget_)};
  memory_.add_device(event.id, devices_[event.id].index);
}

void Catalog::apply(event::DeviceDestroyed& event) {
  devices_.at(event.id).objects.reset();
  memory_.remove_device(event);
}

void Catalog::apply(event::DeviceLost& event) {
  event.loss->device = devices_.at(event.id).index;
  writer_.add_device_loss(*event.loss);
}

void Catalog::apply(event::QueueCreated& event) {
  Device& device = devices_.at(event.device);
  event.queue.device = device.index;
  queues_[event.id] = {event.queue, &device};
}

Catalog::DeviceObjects* Catalog::objects_of(DeviceId device) {
  const auto found = devices_.find(device);
  return found == devices_.end() ? nullptr : found->second.objects.get();
}

ObjectId Catalog::DeviceObjects::pipeline(VkObjectType type, uint64_t handle) const {
  const ObjectId id = (type == VK_OBJECT_TYPE_PIPELINE ? pipelines : shaders).find(handle);
  return id != 0 || handle == 0 ? id : kUntracked;
}

size_t Catalog::lose_descriptors(const event::DescriptorsLost& lost) {
  size_t sets = 0;
  for (auto& [id, device] : devices_) sets += device.objects ? device.objects->sets.lose(lost) : 0;
  return sets;
}

void Catalog::apply(event::SetLayoutChanged& event) {
  objects_of(event.handle.device)->sets.set_layout(event.handle.bits, std::move(event.layout));
}

void Catalog::apply(event::PipelineCreated& event) {
  pipelines_[event.id] = {.info = std::move(event.info), .handle = event.handle, .compile = std::move(event.compile)};
  objects_of(event.handle.device)->pipelines_of(event.handle.type).exchange(event.handle.bits, event.id);
  if (in_ring_) created_[1].push_back(event.id);
}

void Catalog::apply(event::ResourceCreated& event) {
  const ObjectId id = event.resource->object;
  resources_[id] = {.record = std::move(*event.resource), .handle = event.handle, .charge = std::move(event.charge)};
  objects_of(event.handle.device)->resources.exchange(event.handle.type, event.handle.bits, id);
}

void Catalog::apply(event::AddressKnown& event) {
  const auto found = resources_.find(event.buffer);
  if (found != resources_.end()) addresses_[found->second.address = event.address] = event.buffer;
}

void Catalog::apply(event::MemoryBound& event) {
  const auto resource = resources_.find(event.resource);
  const std::optional<uint64_t> allocation = memory_.allocation_of(event.device, event.handle);
  if (resource == resources_.end() || !allocation) return;
  resource->second.allocation = allocation;
  memory_.bind(*allocation, resource->second.record);
}

void Catalog::apply(event::Named& event) {
  if (const auto resource = resources_.find(event.id); resource != resources_.end()) {
    if (resource->second.record.name == event.name) return;
    resource->second.record.name = std::move(event.name);
    resource->second.name_charge = std::move(event.charge);
    resource->second.blob = 0;
    if (resource->second.allocation) memory_.bind(*resource->second.allocation, resource->second.record);
    stale_nodes_.invalidate(resource->second.leaves);
  } else if (const auto pipeline = pipelines_.find(event.id); pipeline != pipelines_.end()) {
    pipeline->second.name = std::move(event.name);
    pipeline->second.index = trace::kNone;
    if (!pipeline->second.info->runs_alone) forget_combinations(event.id);
  } else if (const auto queue = queues_.find(event.id); queue != queues_.end()) {
    queue->second.record.name = std::move(event.name);
  }
}

void Catalog::apply(event::Destroyed& event) {
  if (const auto resource = resources_.extract(event.id)) {
    const event::Handle& handle = resource.mapped().handle;
    objects_of(handle.device)->resources.exchange(handle.type, handle.bits, 0);
    stale_nodes_.invalidate(resource.mapped().leaves);
    if (resource.mapped().allocation) memory_.unbind(*resource.mapped().allocation, event.id);
    const auto address = addresses_.find(resource.mapped().address);
    if (address != addresses_.end() && address->second == event.id) addresses_.erase(address);
  } else if (auto pipeline = pipelines_.extract(event.id)) {
    const event::Handle& handle = pipeline.mapped().handle;
    objects_of(handle.device)->pipelines_of(handle.type).exchange(handle.bits, 0);
    pipeline.mapped().info->runs_alone ? define(pipeline.mapped()) : forget_combinations(event.id);
    write_compile(pipeline.mapped());
  }
}

void Catalog::apply(event::LabelsChanged& event) {
  queues_.at(event.queue).labels = std::move(event.open);
  for (const Label& label : event.leaked) {
    writer_.add_leaked_label(label.serial);
    note_leaked_name(leaked_names_, label.name);
    ++leaked_labels_;
  }
}

void Catalog::report_labels(trace::Labels& labels) const {
  labels.leaked_names = leaked_names_;
  labels.open_serials.clear();
  for (const auto& [id, queue] : queues_) {
    for (const LabelStack* stack : {&queue.labels.queue, &queue.labels.commands}) {
      for (const Label* label : stack->labels()) {
        labels.open_serials.push_back(label->serial);
        note_leaked_name(labels.leaked_names, label->name);
      }
    }
  }
  labels.leaked = leaked_labels_ + labels.open_serials.size();
}

void Catalog::finish() {
  std::map<ObjectId, Pipeline*> in_order;
  for (auto& [id, pipeline] : pipelines_) in_order[id] = &pipeline;
  for (const auto& [id, pipeline] : in_order) pipeline->info->runs_alone ? define(*pipeline) : write_compile(*pipeline);
}

void Catalog::forget_blobs() {
  writer_.blobs().forget();
  stale_nodes_.invalidate_all();
}

void Catalog::begin_segment(const std::function<void(ContentId)>& keep_shader) {
  stale_nodes_.invalidate_all();
  combinations_.clear();
  for (auto& [id, pipeline] : pipelines_) {
    pipeline.index = trace::kNone;
    for (const trace::Stage& stage : pipeline.info->record.stages) keep_shader(stage.shader);
  }
  memory_.restate();
}

void Catalog::write_waiting_compiles() {
  for (const ObjectId id : std::exchange(created_[0], std::exchange(created_[1], {}))) {
    const auto found = pipelines_.find(id);
    if (found == pipelines_.end() || !found->second.compile) continue;
    found->second.info->runs_alone ? define(found->second) : write_compile(found->second);
  }
}

Catalog::Queue& Catalog::queue(ObjectId id) {
  Queue& queue = queues_.at(id);
  if (queue.index == trace::kNone) queue.index = writer_.add_queue(queue.record);
  return queue;
}

void Catalog::define(Pipeline& pipeline) {
  if (pipeline.index != trace::kNone) return;
  const trace::Pipeline record = pipeline.info->named(pipeline.name);
  pipeline.index = writer_.add_pipeline(record);
  pipeline.matches = matcher_.pipeline(record);
  write_compile(pipeline);
}

/// Not at its creation, since the program names a pipeline afterwards.
void Catalog::write_compile(Pipeline& pipeline) {
  const std::unique_ptr<trace::Compile> compile = std::move(pipeline.compile);
  if (!compile) return;
  compile->pipeline = pipeline.index;
  if (pipeline.index == trace::kNone) compile->name = pipeline.info->named(pipeline.name).name();
  writer_.add_record(*compile, compile->begin_ns);
}

const Catalog::Pipeline* Catalog::pipeline(ObjectId id) {
  const auto found = pipelines_.find(id);
  if (found == pipelines_.end()) return nullptr;
  define(found->second);
  return &found->second;
}

const Catalog::Pipeline* Catalog::pipeline(const GraphicsShaders<ObjectId>& shaders) {
  if (const auto found = combinations_.find(shaders); found != combinations_.end()) return &found->second;
  auto info = std::make_shared<PipelineInfo>();
  std::vector<trace::Pipeline> parts;
  for (const ObjectId id : shaders) {
    if (id == 0) continue;
    const auto shader = pipelines_.find(id);
    if (shader == pipelines_.end()) return nullptr;
    parts.push_back(shader->second.info->named(shader->second.name));
    write_compile(shader->second);
    info->layout = shader->second.info->layout;
    info->no_layout = shader->second.info->no_layout;
  }
  if (parts.empty()) return nullptr;
  info->record = combine_shaders(parts);
  for (size_t key = 0; key < trace::kGraphicsKeys; ++key)
    info->graphics.push_back({static_cast<trace::GraphicsKey>(key), true});
  Pipeline& combined = combinations_[shaders] = {info, info->record.debug_name};
  define(combined);
  return &combined;
}

void Catalog::forget_combinations(ObjectId shader) {
  std::erase_if(combinations_, [shader](const auto& entry) { return std::ranges::count(entry.first, shader) > 0; });
}

Measured<trace::BlobId> Catalog::resource(ObjectId id, std::optional<uint32_t> leaf) {
  if (id == 0) return trace::BlobId{0};
  if (id == kUntracked) return Unavailable::untracked;
  const auto found = resources_.find(id);
  if (found == resources_.end()) return Unavailable::destroyed;
  Resource& entry = found->second;
  if (leaf) entry.leaves.add(*leaf, budget_);
  const Measured<trace::BlobId> parent = resource(entry.record.parent, leaf);
  if (parent == Measured<trace::BlobId>(Unavailable::destroyed)) return parent;
  const trace::BlobId parent_blob = parent.index() == 0 ? std::get<0>(parent) : 0;
  if (!writer_.blobs().is_in_use(entry.blob) || entry.parent_blob != parent_blob) {
    trace::Resource stored = entry.record;
    stored.parent = entry.parent_blob = parent_blob;
    entry.blob = writer_.blobs().add(stored);
  }
  return entry.blob;
}

ObjectId Catalog::buffer_at(uint64_t address) const {
  auto after = addresses_.upper_bound(address);
  if (after == addresses_.begin()) return 0;
  const Resource& entry = resources_.at((--after)->second);
  return address - entry.address < std::get<trace::Buffer>(entry.record.what).size ? after->second : 0;
}

}  // namespace wr::layer
