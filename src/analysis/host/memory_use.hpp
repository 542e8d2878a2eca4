#pragma once

// Device memory over the course of a capture. A reader keeps two bits for each allocation, and the few that it lists.

#include <functional>
#include <map>

#include "trace/capture.hpp"
#include "trace/host_records.hpp"

namespace wr::analysis {

/// In order of time. It throws Error if the events don't fit the capture or each other.
void for_each_memory_event(const trace::Capture& capture, const std::function<void(const trace::MemoryEvent&)>& visit);

struct HeapUse {
  uint32_t device = 0;
  uint32_t heap = 0;
  uint64_t live_bytes = 0;  ///< Of the program, as is all below unless it says otherwise.
  uint64_t peak_bytes = 0;
  uint64_t never_freed_bytes = 0;
  uint64_t layer_bytes = 0;
  uint64_t layer_peak_bytes = 0;
  std::optional<uint64_t> budget_bytes;       ///< When the driver counted the most in use.
  std::optional<uint64_t> driver_peak_bytes;  ///< Of the whole process.
  uint64_t refused = 0;
  uint64_t largest_refused_bytes = 0;
  std::vector<uint64_t> course;  ///< The most in each of some equal steps of time.
};

/// Tells of each change to what the program has allocated in a heap.
void for_each_heap_level(const trace::Capture& capture,
                         const std::function<void(int64_t host_ns, const HeapUse& heap)>& visit);
std::string heap_name(const trace::Capture& capture, uint32_t device, uint32_t heap);

struct MemoryTotals {
  trace::TimeExtent extent;
  uint64_t peak_bytes = 0;
  uint64_t peak_ns = 0;
  uint64_t peak_frame = 0;  ///< As the layer counted.
  uint64_t events_before_peak = 0;
  uint64_t live_at_peak = 0;
  uint64_t never_freed_bytes = 0;
  uint64_t never_freed = 0;
  uint64_t on_living_devices = 0;  ///< Of those. A static destructor may have freed them after the capture closed.
  uint64_t allocations = 0;        ///< Within the extent.
  uint64_t layer_peak_bytes = 0;
  std::vector<HeapUse> heaps;  ///< Of the devices that had work or allocations.
};

/// Peaks are of that time, or else of the whole capture. What was never freed is always of the whole capture.
MemoryTotals sum_memory(const trace::Capture& capture, const std::optional<trace::TimeExtent>& within,
                        size_t course_points = 0);

struct BoundResource {
  std::string name;
  bool is_image = false;
  uint64_t bytes = 0;
};

struct Allocation {
  static constexpr size_t kMostResources = 32;

  trace::MemoryEvent made;  ///< With its last name.
  bool freed = false;
  /// By object: the largest of those that were bound at the moment in question, or later.
  std::map<uint64_t, BoundResource> resources;
  bool has_more_resources = false;
};

/// Each list has the largest first.
struct LargestAllocations {
  std::vector<Allocation> at_peak;
  std::vector<Allocation> never_freed;
};
LargestAllocations largest_allocations(const trace::Capture& capture, const MemoryTotals& totals, size_t most);

}  // namespace wr::analysis
