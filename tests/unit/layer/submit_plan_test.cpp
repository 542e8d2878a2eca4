#include "layer/submit/submit_plan.hpp"

#include <array>
#include <map>
#include <random>

#include "catch.hpp"
#include "layer/gpu/postponed_readback.hpp"

namespace wr::layer {
namespace {

using Points = std::pmr::vector<InjectionPoint>;

TEST_CASE("resets go before a submit info, and copies after it") {
  const std::vector<SubmitInfoFacts> infos{{2}};
  const std::vector<PrimaryFacts> primaries{{0, 0, true}, {0, 1, true}};
  CHECK(plan_submit(infos, primaries, false).points ==
        Points{{.position = 0, .resets = {0, 2}}, {.position = 2, .copies = {0, 2}}});
}

TEST_CASE("one interval spans submit infos, unless the later one waits") {
  const std::vector<PrimaryFacts> primaries{{0, 0, true}, {1, 0, true}};
  for (const bool waits : {false, true}) {
    const std::vector<SubmitInfoFacts> infos{{1}, {.command_buffers = 1, .waits = waits}};
    const SubmitPlan plan = plan_submit(infos, primaries, true);
    REQUIRE(plan.points.size() == 4);
    CHECK((plan.points[0].opens == 0U && plan.points[3].closes == 1U));
    CHECK((plan.points[1].closes.has_value() == waits && plan.points[2].opens.has_value() == waits));
    CHECK(plan.cuts.size() == (waits ? 2 : 1));
  }
}

TEST_CASE("a protected submit info gets no command buffer of the layer's") {
  const std::vector<SubmitInfoFacts> infos{{1, Room::nowhere}};
  const std::vector<PrimaryFacts> primaries{{0, 0, true}};
  CHECK(plan_submit(infos, primaries, true).points.empty());
}

TEST_CASE("nothing is put between the parts of a suspended pass") {
  const std::vector<SubmitInfoFacts> infos{{2}};
  const std::vector<PrimaryFacts> primaries{{0, 0, true, true, true}, {0, 1, true, true, false}};
  CHECK(plan_submit(infos, primaries, false).points ==
        Points{{.position = 0, .resets = {0, 2}, .opens = 0}, {.position = 2, .closes = 1, .copies = {0, 2}}});
}

TEST_CASE("in any call, each run's slots are reset before it and copied before they are written again") {
  std::mt19937 random(1);
  const std::array<int, 3> recordings{};
  size_t wrong = 0;
  for (int trial = 0; trial < 500; ++trial) {
    std::vector<SubmitInfoFacts> infos(1 + random() % 3);
    std::vector<PrimaryFacts> primaries;
    for (uint32_t info = 0; info < infos.size(); ++info) {
      infos[info] = {.command_buffers = static_cast<uint32_t>(random() % 5), .waits = random() % 2 == 0};
      for (uint32_t position = 0; position < infos[info].command_buffers; ++position)
        primaries.push_back({info, position, true, random() % 3 == 0, {}, &recordings[random() % 3]});
    }
    const SubmitPlan plan = plan_submit(infos, primaries, random() % 2 == 0);

    enum class Slots { free, reset, written };
    std::map<const void*, Slots> slots;
    const auto change = [&](size_t primary, Slots from, Slots to) {
      wrong += std::exchange(slots[primaries[primary].slots], to) == from ? 0 : 1;
    };
    size_t next = 0;
    for (const InjectionPoint& point : plan.points) {
      for (; next < primaries.size() &&
             std::pair(primaries[next].info, primaries[next].position) < std::pair(point.info, point.position);
           ++next)
        change(next, Slots::reset, Slots::written);
      for (size_t at = point.copies.first; at < point.copies.end; ++at) change(at, Slots::written, Slots::free);
      for (size_t at = point.resets.first; at < point.resets.end; ++at) change(at, Slots::free, Slots::reset);
    }
    wrong += primaries.size() - next;
    for (const auto& [recording, state] : slots) wrong += state == Slots::free ? 0 : 1;
  }
  CHECK(wrong == 0);
}

TEST_CASE("readback is postponed only after several quick runs, and no longer after a slow one") {
  PostponedReadback postponed;
  uint64_t now = 1;
  const auto run_of = [&](uint64_t length_ns) {
    const bool admitted = postponed.admits(false, now += 1000);
    CHECK(!postponed.admits(true, now += length_ns));
    return admitted;
  };
  for (int alone = 0; alone < 20; ++alone) postponed.admits(true, now += 1000);
  for (int run = 0; run < 8; ++run) CHECK(!run_of(1'000'000));
  CHECK(run_of(1'000'000));
  CHECK(run_of(100'000'000));
  CHECK(!run_of(1'000'000));
}

TEST_CASE("readback trails a signal only for a program that keeps waiting for its last one") {
  for (const uint64_t in_flight : {1, 2}) {
    PostponedReadback postponed;
    CHECK(!postponed.may_trail(1, 0));
    for (uint64_t serial = 2; serial < 20; ++serial) postponed.may_trail(serial, serial - in_flight);
    CHECK(postponed.may_trail(20, 20 - in_flight) == (in_flight == 1));
  }
}

}  // namespace
}  // namespace wr::layer
