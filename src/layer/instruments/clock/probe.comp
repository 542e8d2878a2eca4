#version 450
#extension GL_EXT_shader_realtime_clock : require

// Reads the device's clock until it has changed a few times, to find its value and its step.

layout(local_size_x = 1) in;

layout(binding = 0, std430) buffer Reading {
  uvec2 first;
  uvec2 last;
  uint smallest_step;  // 0 if it never changed.
};

void main() {
  uvec2 start = clockRealtime2x32EXT();
  uvec2 now = start;
  uint smallest = 0;
  for (uint reads = 0, changes = 0; reads < 20000 && changes < 32; ++reads) {
    uvec2 next = clockRealtime2x32EXT();
    uint step = next.x - now.x;
    if (step != 0) ++changes;
    if (step != 0 && (smallest == 0 || step < smallest)) smallest = step;
    now = next;
  }
  first = start;
  last = now;
  smallest_step = smallest;
}
