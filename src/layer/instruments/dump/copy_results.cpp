#include "layer/instruments/dump/copy_results.hpp"

#include <algorithm>
#include <cstring>

#include "trace/format_traits.hpp"
#include "trace/writer.hpp"

namespace wr::layer {

using Role = Source::Role;

CopyResults::CopyResults(const CopyPlan& plan, uint64_t work, Unavailable missing, std::span<const uint64_t> words,
                         std::span<const trace::ExtractAddress> late, trace::Writer& writer)
    : plan_(plan),
      sources_(plan.inputs.sources),
      work_(work),
      missing_(missing),
      words_(words),
      writer_(writer),
      reached_(sources_.size()),
      contents_(plan.regions.size()) {
  find_reached(late);
}

std::string_view CopyResults::bytes(size_t region, bool after) const {
  const CopyPlan::Region& copied = plan_.regions[region];
  const uint64_t word = copied.copies[after && copied.is_storage ? 1 : 0].first_word;
  return {reinterpret_cast<const char*>(&words_[word]), copied.record.size};
}

uint64_t CopyResults::content(size_t region, bool after) {
  const bool changed = after && bytes(region, true) != bytes(region, false);
  uint64_t& stored = contents_[region][changed ? 1 : 0];
  if (stored == 0) stored = writer_.add_content(bytes(region, changed));
  return stored;
}

/// Follows addresses from the constants and the bindings, so that no unrelated buffer gets into the file.
void CopyResults::find_reached(std::span<const trace::ExtractAddress> late) {
  std::vector<trace::ExtractAddress> ranges;
  std::vector<size_t> source_of;
  std::vector<size_t> open;
  const auto reach = [&](size_t source) {
    if (!reached_[source]) open.push_back(source);
    reached_[source] = true;
  };
  const auto scan = [&](std::string_view bytes, size_t first, size_t step) {
    trace::find_addresses(bytes, first, step, ranges, [&](size_t, size_t buffer) { reach(source_of[buffer]); });
    trace::find_addresses(bytes, first, step, late, [this](size_t, size_t) { reaches_late_buffer_ = true; });
  };
  const auto is_here = [this](const Source& source) { return missing_ == Unavailable::none && source.can_copy(); };
  const auto part = [this](const Source& source, bool after) {
    return bytes(source.descriptor.region, after).substr(source.descriptor.offset, source.descriptor.size);
  };
  for (size_t index = 0; index < sources_.size(); ++index) {
    const Source& source = sources_[index];
    if (source.role != Role::address || (is_here(source) && part(source, false) != part(source, true))) reach(index);
    if (source.role != Role::address) continue;
    ranges.push_back({source.address, source.descriptor.size});
    source_of.push_back(index);
  }
  scan(plan_.inputs.extract.push_constants, 0, sizeof(uint32_t));
  scan(plan_.inputs.specialization, 0, sizeof(uint64_t));
  while (plan_.inputs.extract.addresses_in_memory && !open.empty()) {
    const Source& source = sources_[open.back()];
    open.pop_back();
    // An address that is stored as two words may lie at any word.
    scan(source.inline_bytes, 0, sizeof(uint32_t));
    if (is_here(source) && !source.is_image())
      scan(part(source, false), (0 - source.start) % sizeof(uint32_t), sizeof(uint32_t));
  }
}

void CopyResults::write_dumps() {
  uint32_t addressed = 0;
  const auto write_missing = [this](trace::Dump dump) {
    for (const bool after : {false, true}) {
      dump.after = after;
      writer_.add_dump(dump, "");
    }
  };
  for (size_t index = 0; index < sources_.size(); ++index) {
    const Source& source = sources_[index];
    if (!source.is_storage() || !reached_[index]) continue;
    const trace::ExtractDescriptor& descriptor = source.descriptor;
    const bool by_address = source.role == Role::address;
    const bool may_be_set_now = source.missing == Unavailable::not_set && missing_ != Unavailable::none;
    trace::Dump dump{.work = work_,
                     .set = by_address ? trace::Dump::kByAddress : source.set,
                     .binding = by_address ? addressed++ : source.binding,
                     .element = descriptor.element,
                     .missing = source.missing == Unavailable::none || may_be_set_now ? missing_ : source.missing,
                     .is_image = descriptor.type == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE,
                     .format = descriptor.view.format,
                     .size = descriptor.size,
                     .address = source.address};
    if (source.is_image()) {
      dump.extent = trace::mip_extent(source.shape.shape.extent, descriptor.view.base_mip);
      if (descriptor.view.type != VK_IMAGE_VIEW_TYPE_3D) dump.extent[2] = descriptor.view.layer_count;
    }
    if (dump.missing != Unavailable::none) {
      write_missing(dump);
      continue;
    }
    for (const bool after : {false, true}) {
      const std::string_view whole = bytes(descriptor.region, after);
      dump.after = after;
      dump.content = whole.size() == dump.size ? content(descriptor.region, after) : 0;
      writer_.add_dump(dump, whole.substr(descriptor.offset, dump.size));
    }
  }
  // The shader goes through addresses that the layer could not place, and may have changed anything there.
  if (reaches_late_buffer_ || (plan_.inputs.uses_addresses && addressed == 0 && !sources_.empty()))
    write_missing(
        {.work = work_, .set = trace::Dump::kByAddress, .binding = addressed, .missing = Unavailable::untracked});
}

void CopyResults::add_source(const Source& source, std::span<const uint32_t> new_regions, trace::Extract& extract) {
  if (source.missing == Unavailable::not_set) return;
  trace::ExtractDescriptor descriptor = source.descriptor;
  if (source.role == Role::arguments)
    return void(std::memcpy(extract.groups.data(), bytes(descriptor.region, false).data(), sizeof extract.groups));
  if (descriptor.region != trace::kNone) descriptor.region = new_regions[descriptor.region];
  if (source.role == Role::address)
    return extract.addresses.push_back({source.address, descriptor.size, descriptor.region, descriptor.offset});
  if (!source.inline_bytes.empty()) {
    const uint64_t stored = writer_.add_content(source.inline_bytes);
    descriptor.region = static_cast<uint32_t>(extract.regions.size());
    descriptor.size = source.inline_bytes.size();
    extract.regions.push_back({descriptor.size, stored, stored});
  }
  for (trace::ExtractBinding& binding : extract.bindings) {
    if (binding.set == source.set && binding.binding == source.binding) binding.descriptors.push_back(descriptor);
  }
}

void CopyResults::write_extract(const trace::Extract& facts) {
  trace::Extract extract = plan_.inputs.extract;
  extract.work = work_;
  extract.pattern = facts.pattern;
  extract.ordinal = facts.ordinal;
  extract.extensions = facts.extensions;
  extract.features = facts.features;
  if (missing_ == Unavailable::update_after_bind) {
    extract.problems.emplace_back("the program changed its descriptors after recording it");
  } else if (missing_ != Unavailable::none) {
    extract.problems.push_back("its copies did not come back (" + std::string(name_of(missing_)) + ")");
  } else if (reaches_late_buffer_) {
    extract.problems.emplace_back("it has the address of a buffer that the program made after recording it");
  }
  for (size_t index = 0; index < sources_.size() && extract.problems.empty(); ++index) {
    if (reached_[index] && !sources_[index].obstacle.empty())
      extract.problems.push_back("it has the address of " + sources_[index].obstacle);
  }
  if (!extract.problems.empty()) return writer_.add_record(extract, work_);

  std::vector<uint32_t> new_regions(plan_.regions.size(), trace::kNone);
  for (size_t index = 0; index < plan_.regions.size(); ++index) {
    const auto is_needed = [this](size_t source) {
      return reached_[source] && sources_[source].role != Role::arguments;
    };
    if (std::ranges::none_of(plan_.regions[index].sources, is_needed)) continue;
    new_regions[index] = static_cast<uint32_t>(extract.regions.size());
    trace::ExtractRegion& region = extract.regions.emplace_back(plan_.regions[index].record);
    region.before = content(index, false);
    region.after = content(index, true);
  }
  for (size_t index = 0; index < sources_.size(); ++index) {
    if (reached_[index]) add_source(sources_[index], new_regions, extract);
  }
  writer_.add_record(extract, work_);
}

}  // namespace wr::layer
