#version 450

// Reduces each dispatch's record to its earliest start and latest end, and clears the record for its next use.
// One workgroup takes one record. The layout is that of spirv/clock.hpp and clock_records.hpp.

layout(local_size_x = 32) in;

layout(push_constant) uniform Run {
  uint is_narrow;  // The clock has only 32 bits, and may wrap within a dispatch.
};

const uint kSlots = 32;
const uint kVectorsPerSlot = 8;

// In a slot, xy is an end and zw a start, or 0. In a summary, xy is the start and zw the end.
layout(binding = 0, std430) buffer Chunk {
  uvec4 summaries[kSlots * kVectorsPerSlot];
  uvec4 slots[];
};

shared uvec4 times[kSlots];

bool is_before(uvec2 a, uvec2 b) {
  if (is_narrow != 0) return int(a.x - b.x) < 0;
  return a.y == b.y ? a.x < b.x : a.y < b.y;
}

void main() {
  uint record = gl_WorkGroupID.x;
  uint place = (record * kSlots + gl_LocalInvocationIndex) * kVectorsPerSlot;
  uvec4 own = slots[place];
  if (own != uvec4(0)) slots[place] = uvec4(0);
  times[gl_LocalInvocationIndex] = own;
  barrier();
  if (gl_LocalInvocationIndex != 0) return;

  for (uint slot = 1; slot < kSlots; ++slot) {
    uvec4 other = times[slot];
    if (other.zw != uvec2(0) && (own.zw == uvec2(0) || is_before(other.zw, own.zw))) own.zw = other.zw;
    if (other.xy != uvec2(0) && (own.xy == uvec2(0) || is_before(own.xy, other.xy))) own.xy = other.xy;
  }
  summaries[record] = own.zwxy;
}
