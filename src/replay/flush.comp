#version 450
// Pushes a kernel's data out of the caches by reading a larger buffer. Writing one would leave lines behind whose
// write-back the kernel would pay for.
layout(local_size_x = 128) in;
layout(binding = 0) buffer Filler { uint words[]; };

void main() {
  const uint kWordsPerLine = 8;
  uint sum = 0;
  for (uint at = gl_GlobalInvocationID.x * kWordsPerLine; at < words.length();
       at += gl_NumWorkGroups.x * gl_WorkGroupSize.x * kWordsPerLine) {
    sum += words[at];
  }
  // The buffer holds zeros, which the compiler can't know.
  if (sum != 0) words[0] = sum;
}
