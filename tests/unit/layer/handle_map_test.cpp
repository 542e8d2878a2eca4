#include "layer/base/handle_map.hpp"

#include <algorithm>
#include <map>
#include <random>
#include <thread>
#include <utility>

#include "catch.hpp"

namespace wr::layer {
namespace {

TEST_CASE("a handle map agrees with a plain map through growth and erasure") {
  // Drivers give counters, or aligned addresses.
  for (const uint64_t step : {1, 64, 1 << 20}) {
    CAPTURE(step);
    std::mt19937_64 random(step);
    HandleMap map;
    std::map<uint64_t, uint64_t> model;
    const auto any_key = [&] { return step * (1 + random() % 1000); };
    size_t wrong = 0;
    for (uint64_t turn = 1; turn <= 20000; ++turn) {
      const uint64_t key = any_key();
      const uint64_t value = random() % 3 == 0 ? 0 : turn;
      wrong += map.exchange(key, value) == std::exchange(model[key], value) ? 0 : 1;
      const uint64_t other = any_key();
      wrong += map.find(other) == model[other] ? 0 : 1;
    }
    CHECK(wrong == 0);
    std::erase_if(model, [](const auto& entry) { return entry.second == 0; });
    CHECK(map.values().size() == model.size());
    CHECK(map.find(0) == 0);
  }
}

TEST_CASE("a lookup finds a living handle while another thread moves its neighbours") {
  constexpr uint64_t kKeys = 2000;
  HandleMap map;
  const auto put_odd_keys = [&map](uint64_t value) {
    for (uint64_t key = 1; key < kKeys; key += 2) map.exchange(key * key, value);
  };
  put_odd_keys(1);
  for (uint64_t key = 2; key < kKeys; key += 2) map.exchange(key * key, key);
  std::atomic<bool> done = false;
  std::thread changer([&] {
    for (uint64_t round = 0; round < 100; ++round) put_odd_keys(round % 2);
    done = true;
  });
  size_t wrong = 0;
  while (!done) {
    for (uint64_t key = 2; key < kKeys; key += 2) wrong += map.find(key * key) == key ? 0 : 1;
  }
  changer.join();
  CHECK(wrong == 0);
}

}  // namespace
}  // namespace wr::layer
