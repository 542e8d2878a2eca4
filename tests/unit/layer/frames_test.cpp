#include <array>
#include <string>

#include "catch.hpp"
#include "layer/control/window_turns.hpp"
#include "trace/sampling.hpp"

namespace wr::layer {
namespace {

/// Presents the window of each letter, and puts a bar after each present that ends a frame.
std::string frames_of(WindowTurns& turns, const std::string& presents) {
  std::string divided;
  for (const char window : presents) {
    divided += window;
    if (turns.present(std::array{static_cast<uint64_t>(window)})) divided += '|';
  }
  return divided;
}

TEST_CASE("windows share frames, however they come and go") {
  WindowTurns turns;
  turns.add('a', 0);
  CHECK(frames_of(turns, "aa") == "a|a|");
  turns.add('b', 0);
  CHECK(frames_of(turns, "bababa") == "ba|ba|ba|");
  SECTION("a slower window joins the frames of the faster") { CHECK(frames_of(turns, "abaaba") == "a|ba|a|ba|"); }
  SECTION("the lead passes on when the leader stops") { CHECK(frames_of(turns, "bbbb") == "bb|b|b|"); }
  SECTION("a resized window keeps the lead") {
    turns.add('c', 'a');
    turns.remove('a');
    CHECK(frames_of(turns, "bcbc") == "bc|bc|");
  }
  SECTION("the last window ends every frame") {
    turns.remove('a');
    CHECK(frames_of(turns, "bb") == "b|b|");
  }
}

TEST_CASE("sampling takes one frame of each block, and meets every phase of every period") {
  for (uint64_t every = 2; every <= 16; ++every) {
    for (uint64_t period = 2; period <= 16; ++period) {
      std::array<uint64_t, 16> seen{};
      for (uint64_t block = 0; block < 1000; ++block) {
        uint64_t sampled = 0;
        for (uint64_t frame = block * every; frame < (block + 1) * every; ++frame) {
          if (!trace::is_sampled(frame, every)) continue;
          ++sampled;
          ++seen[frame % period];
        }
        if (sampled != 1) FAIL("block " << block << " of " << every << " has " << sampled);
      }
      CHECK(std::count(seen.begin(), seen.begin() + static_cast<ptrdiff_t>(period), 0) == 0);
    }
  }
}

}  // namespace
}  // namespace wr::layer
