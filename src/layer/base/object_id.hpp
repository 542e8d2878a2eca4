#pragma once

// The layer's own names for the program's objects. Any thread may make one.

#include <atomic>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "trace/limits.hpp"

namespace wr::layer {

/// One for each creation, since handles are reused. 0 is a null handle.
using ObjectId = uint64_t;

/// A handle that the layer has no record of.
inline constexpr ObjectId kUntracked = ~ObjectId{0};

using DeviceId = uint32_t;

inline ObjectId new_object_id() {
  static std::atomic<ObjectId> last = 0;
  return ++last;
}

/// A label or name from the program, cut to the format's limit.
inline std::string_view name_text(const char* name) {
  return name == nullptr ? std::string_view() : std::string_view(name, strnlen(name, trace::kMaxNameBytes));
}

}  // namespace wr::layer
