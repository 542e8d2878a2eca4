#include "layer/instruments/message_place.hpp"

#include "catch.hpp"

namespace wr::layer {

TEST_CASE("validation 1.4.309 names a pipeline without 0x, and numbers draws and dispatches together") {
  const MessagePlace read(
      "vkQueueSubmit(): pSubmits[0] DebugPrintf:\n\nStage = Vertex. Vertex Index = 0 Instance Index = 0. \n"
      "Command buffer (0x55b20073f9c0)\n\tDraw Index 2\nPipeline (sky (far))(1c000000001c)\n"
      "Shader Module (170000000017) (internal ID 3)\n");
  CHECK(read.pipeline == 0x1c000000001c);
  CHECK(read.command_buffer == 0x55b20073f9c0);
  CHECK(read.index == 2);
  CHECK(read.index_counts_all_kinds);
}

}  // namespace wr::layer
