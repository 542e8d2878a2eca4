#include "analysis/validation_text.hpp"

#include "catch.hpp"

namespace wr::trace {
namespace {

Message raw_message(std::string id, std::string raw, Severity severity = Severity::error) {
  return {.severity = severity, .id = std::move(id), .raw = std::move(raw)};
}

Message raw_printf(std::string raw) {
  return {.source = MessageSource::printf, .severity = Severity::info, .id = "DEBUG-PRINTF", .raw = std::move(raw)};
}

/// One line for each message that is left.
std::string as_read(std::vector<Message> stored, const Settings& settings = {}) {
  std::string lines;
  for (const Message& message : analysis::read_messages(std::move(stored), settings)) {
    lines += (message.source == MessageSource::gap ? "gap " : "") + std::to_string(message.count) + " " + message.text +
             "\n";
  }
  return lines;
}

TEST_CASE("a finding loses its heading and Wayrender's tags, and nothing else") {
  const std::string tag = "wayrender-00000000deadbeef";
  CHECK(as_read({raw_message("VUID-x",
                             "Validation Error: [ VUID-x ] Object 0: handle = 0x1; | MessageID = 0x2 | a | b\n")}) ==
        "1 a | b\n");
  CHECK(as_read({raw_message("SYNC-x", "[ Debug region: " + tag + " ] at post::" + tag + ", [" + tag +
                                           "]wayrender-demo")}) == "1 at post, wayrender-demo\n");
  CHECK(as_read({raw_message("new", "words of a later release")}) == "1 words of a later release\n");
}

TEST_CASE("of a printf, only the shader's own text is kept") {
  CHECK(as_read({raw_printf("vkQueueSubmit(): pSubmits[0] DebugPrintf:\nfirst vertex\nStage = Vertex. Vertex Index = 0 "
                            "Instance Index = 0. \nCommand buffer (0x55b20073f9c0)\n\tDraw Index 2\n")}) ==
        "1 first vertex\n");
  CHECK(as_read({raw_printf(
            "Command buffer (0x1). Compute Dispatch Index 0. Shader Instruction Index = 7.  Stage = Compute. "
            " Global invocation ID (x, y, z) = (0, 0, 0 ) Internal Error 5 Unable to find SPIR-V OpLine")}) ==
        "1 Internal Error 5\n");
}

TEST_CASE("repeats add up: findings whatever their numbers, and printf lines only if they are equal") {
  Message tied = raw_message("VUID-x", "buffer 0xbeef at 12");
  tied.work = 7;
  tied.count = 2;
  Message elsewhere = tied;
  elsewhere.pipeline = 1;
  const std::vector stored{raw_message("VUID-x", "buffer 0x1a at 3"), tied, elsewhere};
  CHECK(as_read(stored) == "3 buffer 0x1a at 3\n2 buffer 0xbeef at 12\n");
  CHECK(analysis::read_messages(stored, {}).front().work == 7);
  const auto line = [](const std::string& text, const char* at) {
    return raw_printf("DebugPrintf:\n" + text + "\nStage = " + at);
  };
  CHECK(as_read({line("x 1", "a"), line("x 2", "a"), line("x 1", "b")}) == "2 x 1\n1 x 2\n");
}

TEST_CASE("what went unchecked is a gap, and the set-up is no message") {
  const auto warning = [](const char* id, const char* raw) {
    return as_read({raw_message(id, raw, Severity::warning)});
  };
  const std::string gap = "gap 1 the validation layer could not do all that was asked: ";
  CHECK(warning("GPU-AV", "Setup Error. No room") == gap + "Setup Error. No room\n");
  CHECK(warning("GPU-AV", "[Disabling gpuav_buffers]").starts_with(gap));
  CHECK(as_read({raw_printf("Debug Printf message was truncated")}).starts_with(gap));
  CHECK(warning("GPU-AV", "[Disabling gpuav_validate_ray_query]").empty());
  CHECK(warning("Loader Message", "a layer is old").empty());
  CHECK(warning("BestPractices-specialuse-extension", "VK_EXT_debug_utils").empty());
  CHECK(warning("BestPractices-specialuse-extension", "VK_EXT_transform_feedback") == "1 VK_EXT_transform_feedback\n");
  CHECK(warning("VUID-x", "a buffer named Internal Error") == "1 a buffer named Internal Error\n");
}

TEST_CASE("the greeting shows which checks are off") {
  const Message greeting = raw_message(
      "status", "Khronos Validation Layer Active:\n Current Enables: VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION.\n",
      Severity::info);
  CHECK(as_read({greeting}, {.validate = {"core", "sync"}}).empty());
  const std::string gaps = as_read({greeting}, {.validate = {"gpu"}, .printf = true});
  CHECK_THAT(gaps, ContainsSubstring("gap 1 the validation layer did not turn on --validate gpu"));
  CHECK_THAT(gaps, ContainsSubstring("gap 1 the validation layer did not turn on --printf"));
}

TEST_CASE("a message that the layer read itself stays as it is") {
  const Message old{.id = "Loader Message", .text = "Setup Error 1"};
  CHECK(as_read({old, old}) == "1 Setup Error 1\n1 Setup Error 1\n");
}

}  // namespace
}  // namespace wr::trace
