#pragma once

// What the program's threads did besides submitting work: creating pipelines, and allocating device memory.

#include <optional>
#include <string>

#include "trace/container.hpp"
#include "trace/work.hpp"

namespace wr::trace {

/// One creation of a pipeline, a library or a shader object. Its key is `begin_ns`.
struct Compile {
  static constexpr ChunkKind kChunk = ChunkKind::compiles;

  uint32_t pipeline = kNone;  ///< Into the capture's pipelines. kNone for what runs only as a part of others.
  std::string name;           ///< Only of such a part.
  uint32_t thread = 0;
  uint64_t frame = 0;
  uint64_t begin_ns = 0;  ///< Of the driver's call, which all that it created share.
  uint64_t call_ns = 0;
  uint32_t created_together = 1;
  /// Its own share of the call, or why that is unknown.
  Unavailable no_duration = Unavailable::unsupported;
  uint64_t duration_ns = 0;
  std::optional<bool> cache_hit;  ///< In the program's VkPipelineCache. Missing if the driver does not say.
  WR_FIELDS(pipeline, name, thread, frame, begin_ns, call_ns, created_together, no_duration, duration_ns, cache_hit)
};

/// A change to device memory. The file has them in the order in which they happened. Its key is `host_ns`.
struct MemoryEvent {
  static constexpr ChunkKind kChunk = ChunkKind::memory;

  enum class Kind : uint32_t {
    allocated,
    freed,
    leaked,   ///< Its device was destroyed while it was still allocated.
    refused,  ///< The driver did not give `bytes`.
    named,
    bound,    ///< Also when what is bound gets another name. `bytes` is a buffer's size, and 0 for an image.
    unbound,  ///< What was bound has been destroyed.
    budget,   ///< The driver's figures for a heap: `bytes` is what the process uses.
  };

  Kind kind = Kind::allocated;
  uint64_t host_ns = 0;  ///< For `named`, `bound` and `unbound`, that of the event before.
  uint64_t frame = 0;
  uint64_t allocation = 0;  ///< Allocations count from 0, over all devices.
  uint32_t device = 0;
  uint32_t heap = 0;
  uint64_t bytes = 0;
  bool is_layers = false;
  bool imported = false;  ///< The memory existed before, in the host's heap or in another process or API.
  uint32_t memory_type = 0;
  uint64_t object = 0;  ///< What is bound, as in Resource.
  bool is_image = false;
  std::string name;
  uint64_t budget_bytes = 0;
  WR_FIELDS(kind, host_ns, frame, allocation, device, heap, bytes, is_layers, imported, memory_type, object, is_image,
            name, budget_bytes)
};

}  // namespace wr::trace
