#pragma once

// The validation layer runs beneath this one, and reports to a messenger of the layer's own.
// Messages come on any thread, and go to the worker as events.

#include "layer/hooks/profiler.hpp"

namespace wr::layer {

VkDebugUtilsMessengerCreateInfoEXT messenger_info(Profiler& profiler);

/// Why no message will come at all, if that is so. The validation layer tells of lesser gaps itself.
std::vector<std::string> validation_gaps(bool has_messenger);

/// While one lives, this thread repeats a call of the program's, whose faults have been reported already.
class RepeatedCalls {
 public:
  RepeatedCalls() { is_active = true; }
  RepeatedCalls(const RepeatedCalls&) = delete;
  RepeatedCalls& operator=(const RepeatedCalls&) = delete;
  ~RepeatedCalls() { is_active = false; }

  static bool active() { return is_active; }

 private:
  static inline thread_local bool is_active = false;
};

}  // namespace wr::layer
