#include "layer/instruments/dump.hpp"

#include "layer/hooks/device.hpp"
#include "layer/instruments/texel_layout.hpp"
#include "layer/record/bound_state.hpp"

namespace wr::layer {
namespace {

/// For one dispatch. A bindless set could otherwise ask for all of the device's memory.
constexpr uint64_t kLimitsPerDispatch = 8;
constexpr uint32_t kMaxElements = 64;

template <class Change>
void apply_if_state(BoundState& bound, const Change& change) {
  if constexpr (requires { bound.apply(change); }) bound.apply(change);
}

bool is_storage(uint32_t type) {
  return type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER || type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC ||
         type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER || type == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE;
}

VkBufferImageCopy first_mip_of(const trace::ImageView& view, const trace::Image& image) {
  const bool is_plane = view.aspect >= VK_IMAGE_ASPECT_PLANE_0_BIT && view.aspect <= VK_IMAGE_ASPECT_PLANE_2_BIT;
  const auto divisors =
      is_plane ? plane_divisors(image.format,
                                static_cast<uint32_t>(std::countr_zero(view.aspect / VK_IMAGE_ASPECT_PLANE_0_BIT)))
               : std::array<uint32_t, 2>{1, 1};
  const auto side = [&](size_t axis, uint32_t divisor) {
    return std::max(1U, (image.extent[axis] >> view.base_mip) / divisor);
  };
  VkBufferImageCopy region{.imageSubresource = {view.aspect, view.base_mip, view.base_layer, view.layer_count},
                           .imageExtent = {side(0, divisors[0]), side(1, divisors[1]), side(2, 1)}};
  if (image.type == VK_IMAGE_TYPE_3D) {
    region.imageSubresource = {view.aspect, view.base_mip, 0, 1};
    if (view.type != VK_IMAGE_VIEW_TYPE_3D) {
      region.imageOffset.z = static_cast<int32_t>(view.base_layer);
      region.imageExtent.depth = 1;
    }
  } else if (view.layer_count == VK_REMAINING_ARRAY_LAYERS) {
    region.imageSubresource.layerCount = image.array_layers - view.base_layer;
  }
  return region;
}

}  // namespace

uint64_t Dumper::claim(uint64_t patterns, Recording& recording) const {
  DumpClaims& claims = device_.profiler.dump_claims;
  patterns &= ~claims.taken & ~recording.dump_patterns;
  // One that is recorded before the chosen frames may never run in them, so it keeps no other from its turn.
  if (recording.begun_in_frame >= device_.profiler.settings.frames.first)
    patterns &= ~claims.recorded.fetch_or(patterns);
  recording.dump_patterns |= patterns;
  recording.dump_claims = &claims;
  return patterns;
}

bool Dumper::before(uint64_t patterns, const PipelineLayout* layout, Recording& recording) {
  if (layout == nullptr || !recording.log.keeps(Need::details)) return false;
  patterns = claim(patterns, recording);
  if (patterns == 0) return false;

  BoundState bound(recording.log, device_.profiler.budget);
  for (const Op& op : recording.log.ops) {
    std::visit([&bound](const auto& held) { apply_if_state(bound, held); }, op);
  }
  const auto first = static_cast<uint32_t>(recording.dumps.size());
  kept_bytes_ = 0;
  for (uint32_t index = 0; index < layout->sets.size(); ++index) {
    const Measured<BoundState::Set*> found = bound.set(trace::PipelineKind::compute, *layout, index);
    const BoundState::Set* set = found.index() == 0 ? std::get<0>(found) : nullptr;
    if (set == nullptr || layout->sets[index] == nullptr) continue;
    uint64_t copied_bytes = 0;
    const SetSnapshot contents = set->missing != Unavailable::none ? SetSnapshot{set->missing, layout->sets[index]}
                                 : set->pushed
                                     ? set->pushed->contents()
                                     : device_.objects.snapshot(recording.log.sets[set->handle], copied_bytes);
    if (contents.layout != nullptr) add_set(index, contents, recording.log.words_of(set->dynamic_offsets), recording);
  }
  recording.log.add(op::Dumps{{first, static_cast<uint32_t>(recording.dumps.size()) - first}, patterns});
  return !sources_.empty() && copy(false, recording);
}

void Dumper::add_set(uint32_t index, const SetSnapshot& set, std::span<const uint32_t> dynamic_offsets,
                     Recording& recording) {
  size_t next_offset = 0;
  for (const trace::Binding& binding : set.layout->record.bindings) {
    const size_t first_offset =
        std::exchange(next_offset, next_offset + (is_dynamic(binding.type) ? binding.count : 0));
    if (!is_storage(binding.type)) continue;
    for (uint32_t element = 0; element < std::min(binding.count, kMaxElements); ++element) {
      Descriptor descriptor = set.at(binding.first + element);
      if (descriptor.missing == Unavailable::not_set) continue;
      // The copy is recorded now, but such a binding may be another by the time that it runs.
      if ((binding.flags & VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT) != 0)
        descriptor.missing = Unavailable::update_after_bind;
      Source source;
      if (is_dynamic(binding.type) && first_offset + element < dynamic_offsets.size())
        source.offset = dynamic_offsets[first_offset + element];
      trace::Dump dump{.set = index,
                       .binding = binding.binding,
                       .element = element,
                       .is_image = binding.type == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE};
      dump.missing = descriptor.missing != Unavailable::none ? descriptor.missing : locate(descriptor, dump, source);
      add(dump, source, recording);
    }
  }
}

Unavailable Dumper::locate(const Descriptor& descriptor, trace::Dump& dump, Source& source) const {
  const std::optional<ReadableResources::Entry> bound = device_.readable.find(descriptor.resource);
  const auto whole = bound && bound->resource.parent != 0 ? device_.readable.find(bound->resource.parent) : bound;
  if (!whole) return Unavailable::untracked;

  if (const auto* view = std::get_if<trace::ImageView>(&bound->resource.what)) {
    source.image = reinterpret_cast<VkImage>(whole->handle);
    source.layout = static_cast<VkImageLayout>(descriptor.image_layout);
    source.region = first_mip_of(*view, std::get<trace::Image>(whole->resource.what));
    const VkExtent3D& extent = source.region.imageExtent;
    dump.format = view->format;
    dump.extent = {extent.width, extent.height, extent.depth * source.region.imageSubresource.layerCount};
    dump.size = uint64_t{texel_bytes(view->format)} * dump.extent[0] * dump.extent[1] * dump.extent[2];
    return std::has_single_bit(texel_bytes(view->format)) ? Unavailable::none : Unavailable::unsupported;
  }
  const auto* texels = std::get_if<trace::BufferView>(&bound->resource.what);
  const uint64_t offset = texels != nullptr ? texels->offset : descriptor.offset;
  const uint64_t range = texels != nullptr ? texels->range : descriptor.range;
  const uint64_t size = std::get<trace::Buffer>(whole->resource.what).size;
  source.buffer = reinterpret_cast<VkBuffer>(whole->handle);
  source.offset += offset;
  dump.format = texels != nullptr ? texels->format : 0;
  dump.size = std::min(range, size - std::min(size, source.offset));
  return dump.size > 0 ? Unavailable::none : Unavailable::not_applicable;
}

void Dumper::add(trace::Dump dump, Source source, Recording& recording) {
  const uint64_t limit = device_.profiler.settings.dump_limit;
  if (dump.missing == Unavailable::none &&
      (dump.size > limit || kept_bytes_ + dump.size > kLimitsPerDispatch * limit)) {
    dump.missing = Unavailable::too_large;
  }
  std::array<HostMemory::Lease, 2> scratch;
  if (dump.missing == Unavailable::none) {
    scratch = {device_.host_memory->take(dump.size), device_.host_memory->take(dump.size)};
    if (scratch[0] && scratch[1]) {
      kept_bytes_ += dump.size;
      source.before = recording.dumps.size();
      sources_.push_back(source);
    } else {
      dump.missing = Unavailable::allocation_failed;
      scratch = {};
    }
  }
  for (HostMemory::Lease& lease : scratch) {
    const uint64_t words = lease ? (dump.size + sizeof(uint64_t) - 1) / sizeof(uint64_t) : 0;
    recording.dumps.push_back(
        {dump, std::move(lease), std::exchange(recording.dump_words, recording.dump_words + words)});
    dump.after = true;
  }
}

bool Dumper::copy(bool after, Recording& recording) {
  const OwnCalls own;
  const Driver& driver = device_.driver;
  driver.full_barrier(commands_);
  for (Source& source : sources_) {
    const DumpCopy& dump = recording.dumps[source.before + (after ? 1 : 0)];
    const Slice& scratch = *dump.scratch;
    if (source.image != VK_NULL_HANDLE) {
      source.region.bufferOffset = scratch.offset;
      driver.CmdCopyImageToBuffer(commands_, source.image, source.layout, scratch.buffer, 1, &source.region);
    } else {
      const VkBufferCopy region{source.offset, scratch.offset, dump.record.size};
      driver.CmdCopyBuffer(commands_, source.buffer, scratch.buffer, 1, &region);
    }
  }
  driver.full_barrier(commands_);
  recording.barriers_added += 2;
  if (after) sources_.clear();
  return true;
}

}  // namespace wr::layer
