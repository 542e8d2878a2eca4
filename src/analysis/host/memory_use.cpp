#include "analysis/host/memory_use.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <unordered_map>
#include <utility>

#include "trace/records.hpp"

namespace wr::analysis {
namespace {

using trace::MemoryEvent;
using trace::require;
using Change = MemoryEvent::Kind;

/// No device has a thousandth of it, and sums of such sizes can be checked without overflow.
constexpr uint64_t kMaxMemoryBytes = uint64_t{1} << 60;

bool releases(const MemoryEvent& event) { return event.kind == Change::freed || event.kind == Change::leaked; }
bool has_heap(const MemoryEvent& event) { return event.kind <= Change::refused || event.kind == Change::budget; }

void apply_change(uint64_t& bytes, const MemoryEvent& event) {
  if (releases(event)) require(event.bytes <= bytes, "more memory is freed than was allocated");
  bytes = releases(event) ? bytes - event.bytes : bytes + event.bytes;
  require(bytes <= kMaxMemoryBytes, "the allocations are past the limit of 1 EiB");
}

class MemorySums {
 public:
  MemorySums(const trace::Capture& capture, trace::TimeExtent extent, size_t points)
      : capture_(capture), totals_{.extent = extent}, points_(points) {
    for (const trace::Queue& queue : capture.queues()) add_device(queue.device);
  }

  void add(const MemoryEvent& event) {
    const auto ns = static_cast<int64_t>(event.host_ns);
    if (!has_begun_ && ns >= totals_.extent.begin_ns) begin(event.frame);
    ++events_;
    if (!has_heap(event)) return;
    add_device(event.device);
    HeapUse& heap = heaps_[{event.device, event.heap}];
    const bool counts = has_begun_ && ns <= totals_.extent.end_ns;
    if (counts) extend_course(heap, ns);
    if (event.kind == Change::budget) {
      if (ns > totals_.extent.end_ns || (counts && event.bytes < heap.driver_peak_bytes)) return;
      heap.driver_peak_bytes = event.bytes;
      heap.budget_bytes = event.budget_bytes;
    } else if (event.kind == Change::refused) {
      heap.refused += counts ? 1 : 0;
      if (counts) heap.largest_refused_bytes = std::max(heap.largest_refused_bytes, event.bytes);
    } else {
      change(heap, event);
      totals_.allocations += counts && event.kind == Change::allocated && !event.is_layers ? 1 : 0;
      if (counts) note_peaks(heap, event.host_ns, event.frame);
    }
    frame_ = event.frame;
  }

  MemoryTotals finish() {
    if (!has_begun_) begin(frame_);
    for (auto& [key, heap] : heaps_) {
      if (heap.course.size() < points_) heap.course.resize(points_, level_in_extent_[key]);
      totals_.never_freed_bytes += heap.never_freed_bytes;
      totals_.heaps.push_back(std::move(heap));
    }
    return std::move(totals_);
  }

 private:
  using Key = std::pair<uint32_t, uint32_t>;

  void add_device(uint32_t device) {
    if (heaps_.contains({device, 0})) return;
    for (uint32_t heap = 0; heap < capture_.devices()[device].heaps.size(); ++heap)
      heaps_[{device, heap}] = {device, heap};
  }

  /// What is allocated when the extent begins counts toward its peaks.
  void begin(uint64_t frame) {
    has_begun_ = true;
    totals_.peak_ns = static_cast<uint64_t>(totals_.extent.begin_ns);
    totals_.events_before_peak = events_;
    for (auto& [key, heap] : heaps_) note_peaks(heap, totals_.peak_ns, frame);
  }

  void change(HeapUse& heap, const MemoryEvent& event) {
    apply_change(event.is_layers ? heap.layer_bytes : heap.live_bytes, event);
    apply_change(event.is_layers ? layer_bytes_ : live_bytes_, event);
    if (event.is_layers) return;
    live_ += releases(event) ? -1 : 1;
    totals_.on_living_devices = live_;
    if (event.kind == Change::leaked) return;
    apply_change(heap.never_freed_bytes, event);
    totals_.never_freed += releases(event) ? -1 : 1;
  }

  void extend_course(HeapUse& heap, int64_t ns) {
    if (points_ == 0) return;
    const double share = static_cast<double>(ns - totals_.extent.begin_ns) /
                         static_cast<double>(totals_.extent.end_ns - totals_.extent.begin_ns + 1);
    const size_t reached = std::min(static_cast<size_t>(share * static_cast<double>(points_)) + 1, points_);
    if (heap.course.size() < reached) heap.course.resize(reached, heap.live_bytes);
  }

  void note_peaks(HeapUse& heap, uint64_t ns, uint64_t frame) {
    level_in_extent_[{heap.device, heap.heap}] = heap.live_bytes;
    if (!heap.course.empty()) heap.course.back() = std::max(heap.course.back(), heap.live_bytes);
    heap.peak_bytes = std::max(heap.peak_bytes, heap.live_bytes);
    heap.layer_peak_bytes = std::max(heap.layer_peak_bytes, heap.layer_bytes);
    totals_.layer_peak_bytes = std::max(totals_.layer_peak_bytes, layer_bytes_);
    if (live_bytes_ <= totals_.peak_bytes) return;
    totals_.peak_bytes = live_bytes_;
    totals_.peak_ns = ns;
    totals_.peak_frame = frame;
    totals_.events_before_peak = events_;
    totals_.live_at_peak = live_;
  }

  const trace::Capture& capture_;
  MemoryTotals totals_;
  size_t points_;
  std::map<Key, HeapUse> heaps_;
  std::map<Key, uint64_t> level_in_extent_;
  uint64_t live_bytes_ = 0;
  uint64_t layer_bytes_ = 0;
  uint64_t live_ = 0;
  uint64_t events_ = 0;
  uint64_t frame_ = 0;
  bool has_begun_ = false;
};

bool is_larger(const Allocation& a, const Allocation& b) {
  return std::pair(a.made.bytes, b.made.allocation) > std::pair(b.made.bytes, a.made.allocation);
}

void keep_if_large(std::vector<Allocation>& heap, size_t most, const MemoryEvent& made, bool freed) {
  if (heap.size() == most && (most == 0 || made.bytes <= heap.front().made.bytes)) return;
  heap.push_back({made, freed});
  std::ranges::push_heap(heap, is_larger);
  if (heap.size() <= most) return;
  std::ranges::pop_heap(heap, is_larger);
  heap.pop_back();
}

void add_resource(Allocation& allocation, const MemoryEvent& event) {
  auto& resources = allocation.resources;
  resources[event.object] = {event.name, event.is_image, event.bytes};
  if (resources.size() <= Allocation::kMostResources) return;
  // An image's size is unknown, so the oldest of the smallest buffers goes first, and those without a name before it.
  resources.erase(std::ranges::min_element(resources, {}, [](const auto& entry) {
    return std::tuple(!entry.second.name.empty(), entry.second.is_image, entry.second.bytes);
  }));
  allocation.has_more_resources = true;
}

}  // namespace

void for_each_memory_event(const trace::Capture& capture, const std::function<void(const MemoryEvent&)>& visit) {
  uint64_t allocations = 0;
  uint64_t now_ns = 0;
  trace::for_each_record<MemoryEvent>(capture, trace::kAllKeys, [&](const MemoryEvent& event) {
    if (event.kind > Change::budget) return;
    require(event.host_ns >= std::exchange(now_ns, event.host_ns) && now_ns <= trace::kMaxHostNs,
            "a change to memory is out of order");
    require(!has_heap(event) ||
                (event.device < capture.devices().size() && event.heap < capture.devices()[event.device].heaps.size()),
            "a memory heap is missing");
    if (event.kind == Change::allocated) require(event.allocation == allocations++, "an allocation is out of order");
    if (event.kind != Change::refused && event.kind != Change::budget)
      require(event.allocation < allocations && event.bytes <= kMaxMemoryBytes, "an allocation is missing");
    visit(event);
  });
}

void for_each_heap_level(const trace::Capture& capture, const std::function<void(int64_t, const HeapUse&)>& visit) {
  std::map<std::pair<uint32_t, uint32_t>, HeapUse> heaps;
  for_each_memory_event(capture, [&](const MemoryEvent& event) {
    if (event.is_layers || (event.kind != Change::allocated && !releases(event))) return;
    HeapUse& heap = heaps.try_emplace({event.device, event.heap}, HeapUse{event.device, event.heap}).first->second;
    apply_change(heap.live_bytes, event);
    visit(static_cast<int64_t>(event.host_ns), heap);
  });
}

std::string heap_name(const trace::Capture& capture, uint32_t device, uint32_t heap) {
  // Programs make devices that they never use, so a number among all would differ from run to run.
  const std::vector<const trace::Device*> used = capture.used_devices();
  const auto position = std::ranges::find(used, &capture.devices()[device]);
  const bool is_local = (capture.devices()[device].heaps[heap].flags & 1U) != 0;
  const std::string name = fmt::format("heap {} ({})", heap, is_local ? "device" : "host");
  if (position == used.end()) return name + " of an unused device";
  return used.size() == 1 ? name : fmt::format("{} of device {}", name, position - used.begin());
}

MemoryTotals sum_memory(const trace::Capture& capture, const std::optional<trace::TimeExtent>& within,
                        size_t course_points) {
  const auto end_ns = static_cast<int64_t>(std::min<uint64_t>(capture.totals().host_ns, trace::kMaxHostNs));
  MemorySums sums(capture, within.value_or(trace::TimeExtent{0, end_ns}), course_points);
  for_each_memory_event(capture, [&sums](const MemoryEvent& event) { sums.add(event); });
  return sums.finish();
}

LargestAllocations largest_allocations(const trace::Capture& capture, const MemoryTotals& totals, size_t most) {
  std::vector<bool> alive_at_peak;
  std::vector<bool> freed;
  uint64_t events = 0;
  for_each_memory_event(capture, [&](const MemoryEvent& event) {
    const bool is_before_peak = events++ < totals.events_before_peak;
    if (event.kind == Change::allocated) {
      alive_at_peak.push_back(is_before_peak);
      freed.push_back(false);
    }
    if (releases(event) && is_before_peak) alive_at_peak[event.allocation] = false;
    if (event.kind == Change::freed) freed[event.allocation] = true;
  });

  LargestAllocations found;
  for_each_memory_event(capture, [&](const MemoryEvent& event) {
    if (event.kind != Change::allocated || event.is_layers) return;
    if (alive_at_peak[event.allocation]) keep_if_large(found.at_peak, most, event, freed[event.allocation]);
    if (!freed[event.allocation]) keep_if_large(found.never_freed, most, event, false);
  });

  // With the number of events before which a resource must have been destroyed to be left out.
  std::unordered_multimap<uint64_t, std::pair<Allocation*, uint64_t>> listed;
  for (std::vector<Allocation>* list : {&found.at_peak, &found.never_freed}) {
    std::ranges::sort(*list, is_larger);
    for (Allocation& one : *list)
      listed.emplace(one.made.allocation, std::pair(&one, list == &found.at_peak ? totals.events_before_peak : 0));
  }
  events = 0;
  for_each_memory_event(capture, [&](const MemoryEvent& event) {
    ++events;
    if (has_heap(event)) return;
    for (auto [at, end] = listed.equal_range(event.allocation); at != end; ++at) {
      Allocation& allocation = *at->second.first;
      if (event.kind == Change::named) allocation.made.name = event.name;
      if (event.kind == Change::bound) add_resource(allocation, event);
      if (event.kind == Change::unbound && events <= at->second.second) allocation.resources.erase(event.object);
    }
  });
  return found;
}

}  // namespace wr::analysis
