#include "layer/record/descriptor_set.hpp"

#include <map>
#include <random>

#include "catch.hpp"
#include "layer/worker/stale_nodes.hpp"

namespace wr::layer {
namespace {

constexpr VkDescriptorType kStorage = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;

struct Sets {
  Budget budget{uint64_t{64} << 20};
  ResourceIds resources;
  Layouts layouts{budget};
  uint64_t copied = 0;

  const SetLayout& layout_of(const std::vector<VkDescriptorSetLayoutBinding>& bindings) {
    return *layouts.intern({.bindingCount = static_cast<uint32_t>(bindings.size()), .pBindings = bindings.data()},
                           resources);
  }
};

Descriptor at_offset(uint64_t offset) {
  return {.missing = Unavailable::none, .type = kStorage, .resource = 1, .offset = offset};
}

TEST_CASE_METHOD(Sets, "every snapshot keeps what a plain map held then, whatever is written later") {
  for (const uint32_t size : {1, 32, 33, 1024, 1025, 40000}) {
    CAPTURE(size);
    std::mt19937 random(size);
    DescriptorSet set(layout_of({{0, kStorage, size}}), 0, budget);
    std::map<uint32_t, uint64_t> model;
    std::vector<std::pair<SetSnapshot, std::map<uint32_t, uint64_t>>> history;
    for (int step = 0; step < 300; ++step) {
      const uint32_t place = step == 0 ? size - 1 : random() % size;
      set.write(place, at_offset(model[place] = 1 + random() % 4));
      if (random() % 8 == 0) history.emplace_back(set.snapshot(copied), model);
    }
    size_t wrong = 0;
    for (auto& [snapshot, then] : history) {
      for (const auto& written : model) {
        const Descriptor held = snapshot.at(written.first);
        wrong += (held.missing == Unavailable::not_set ? 0 : held.offset) == then[written.first] ? 0 : 1;
      }
      wrong += snapshot.at(size).missing == Unavailable::not_set ? 0 : 1;
    }
    CHECK(history.size() > 10);
    CHECK(wrong == 0);
  }
}

TEST_CASE_METHOD(Sets, "a change to a bindless set copies one path, and writing what it holds copies nothing") {
  constexpr uint32_t kSize = 100000;
  DescriptorSet set(layout_of({{0, kStorage, kSize}}), 0, budget);
  for (uint32_t place = 0; place < kSize; ++place) set.write(place, at_offset(place));
  const SetSnapshot before = set.snapshot(copied);
  set.write(777, at_offset(777));
  CHECK(set.snapshot(copied).root == before.root);
  CHECK(copied == 0);
  set.write(777, at_offset(1));
  CHECK(set.snapshot(copied).at(777).offset == 1);
  CHECK((copied > 0 && copied < 4096));
}

TEST_CASE_METHOD(Sets, "a set that outgrows the budget is unavailable as a whole, and gives its memory back") {
  Budget small(uint64_t{64} << 10);
  DescriptorSet set(layout_of({{0, kStorage, 10000}}), 0, small);
  const uint64_t empty = small.used();
  for (uint32_t place = 0; place < 10000; ++place) set.write(place, at_offset(place));
  CHECK(set.snapshot(copied).at(0).missing == Unavailable::budget);
  CHECK(small.used() == empty);
}

TEST_CASE_METHOD(Sets, "a write rolls over an empty binding and a gap in the numbers, and stops at the set's end") {
  const SetLayout& layout = layout_of({{9, kStorage, 2}, {4, kStorage, 0}, {3, kStorage, 2}});
  const std::array<VkDescriptorBufferInfo, 4> buffers{};
  std::vector<uint32_t> places;
  for_each_written(update_of({.dstBinding = 3,
                              .dstArrayElement = 1,
                              .descriptorCount = 4,
                              .descriptorType = kStorage,
                              .pBufferInfo = buffers.data()}),
                   layout, resources, [&](uint32_t place, const Descriptor&) { places.push_back(place); });
  CHECK(places == std::vector{*layout.place(3, 1), *layout.place(9, 0), *layout.place(9, 1)});
  CHECK(!layout.place(5, 0));
}

TEST_CASE("a resource that changes makes only the nodes above its own leaves stale") {
  StaleNodes nodes;
  const uint64_t stored = nodes.now();
  CHECK(nodes.is_stale(0, 5, 0));
  StaleNodes::Leaves leaves;
  nodes.invalidate(leaves);
  CHECK(!nodes.is_stale(0, 0, stored));

  for (int repeat = 0; repeat < 100; ++repeat) leaves.add(1100);
  nodes.invalidate(leaves);
  CHECK((nodes.is_stale(0, 1100, stored) && nodes.is_stale(1, 34, stored) && nodes.is_stale(2, 1, stored) &&
         nodes.is_stale(3, 0, stored)));
  CHECK(!(nodes.is_stale(0, 1101, stored) || nodes.is_stale(1, 35, stored) || nodes.is_stale(2, 0, stored)));
  CHECK(!nodes.is_stale(0, 1100, nodes.now()));

  for (uint32_t leaf = 0; leaf < 100; ++leaf) leaves.add(leaf);
  nodes.invalidate(leaves);
  CHECK(nodes.is_stale(0, 99, stored));
}

}  // namespace
}  // namespace wr::layer
