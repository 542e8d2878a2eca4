#include "layer/record/descriptor_set.hpp"

#include <map>
#include <random>
#include <thread>

#include "catch.hpp"
#include "layer/record/descriptor_tables.hpp"
#include "layer/worker/stale_nodes.hpp"

namespace wr::layer {
namespace {

constexpr VkDescriptorType kStorage = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;

struct Sets {
  Budget budget{uint64_t{64} << 20};
  ResourceIds resources;

  std::shared_ptr<const SetLayout> layout_of(const std::vector<VkDescriptorSetLayoutBinding>& bindings) {
    return make_layout({.bindingCount = static_cast<uint32_t>(bindings.size()), .pBindings = bindings.data()},
                       resources, budget);
  }
};

Descriptor at_offset(uint64_t offset) {
  return {.missing = Unavailable::none, .type = kStorage, .resource = 1, .offset = offset};
}

TEST_CASE_METHOD(Sets, "a set holds what a plain map holds") {
  for (const uint32_t size : {1, 32, 33, 1024, 1025, 40000}) {
    CAPTURE(size);
    std::mt19937 random(size);
    DescriptorSet set(layout_of({{0, kStorage, size}}), 0, budget);
    std::map<uint32_t, uint64_t> model;
    for (int step = 0; step < 300; ++step) {
      const uint32_t place = step == 0 ? size - 1 : random() % size;
      set.write(place, at_offset(model[place] = 1 + random() % 4));
    }
    size_t wrong = 0;
    for (uint32_t place = 0; place <= size; ++place) {
      const Descriptor held = set.at(place);
      wrong += (held.missing == Unavailable::not_set ? 0 : held.offset) == model[place] ? 0 : 1;
    }
    CHECK(wrong == 0);
  }
}

TEST_CASE_METHOD(Sets, "a change to a bindless set marks one path, and writing what it holds marks nothing") {
  constexpr uint32_t kSize = 32 * 32;
  DescriptorSet set(layout_of({{0, kStorage, kSize}}), 0, budget);
  for (uint32_t place = 0; place < kSize; ++place) set.write(place, at_offset(place));
  DescriptorNode& root = *set.root();
  root.stored_at = 1;
  for (const auto& leaf : root.children) leaf->stored_at = 1;
  set.write(777, at_offset(777));
  CHECK(root.stored_at == 1);
  set.write(777, at_offset(1));
  CHECK((root.stored_at == 0 && root.children[777 / 32]->stored_at == 0));
  CHECK(std::ranges::count(root.children, 0U, &DescriptorNode::stored_at) == 1);
}

TEST_CASE_METHOD(Sets, "what a set has no room for is unavailable, and is known again once it is written") {
  Budget small(uint64_t{64} << 10);
  DescriptorSet set(layout_of({{0, kStorage, 10000}}), 0, small);
  set.write(0, at_offset(5));
  {
    const Charge pressure(small, small.limit());
    CHECK(!set.write(9000, at_offset(6)));
  }
  CHECK((set.at(0).offset == 5 && set.at(9000).missing == Unavailable::budget));
  CHECK(set.write(9000, at_offset(7)));
  CHECK((set.at(9000).offset == 7 && set.at(9001).missing == Unavailable::budget));
}

TEST_CASE_METHOD(Sets, "a layout's memory goes with its last user") {
  const uint64_t before = budget.used();
  auto layout = layout_of({{0, kStorage, 4}});
  std::optional<DescriptorSet> set(std::in_place, std::move(layout), 0, budget);
  CHECK(budget.used() > before);
  set.reset();
  CHECK(budget.used() == before);
}

/// Sets as the worker would have them, with one layout.
struct LoggedSets : Sets {
  static constexpr uint64_t kLayout = 1;
  static constexpr uint64_t kPool = 2;

  EventQueue events{budget};
  DescriptorLog log{events, budget};
  DescriptorTables tables{resources, budget};
  const DescriptorLog::Source source{};

  void write(uint64_t set, uint32_t binding, uint32_t element, uint32_t count, uint64_t offset) {
    std::vector<VkDescriptorBufferInfo> buffers(count, {reinterpret_cast<VkBuffer>(7), offset});
    for (uint32_t i = 0; i < count; ++i) buffers[i].range = i;
    log.write(source, set,
              update_of({.dstBinding = binding,
                         .dstArrayElement = element,
                         .descriptorCount = count,
                         .descriptorType = kStorage,
                         .pBufferInfo = buffers.data()}));
  }
  void read_before(uint64_t order) {
    log.read_before(order, [this](const DescriptorFact& fact) { tables.apply(fact); });
  }
};

TEST_CASE_METHOD(LoggedSets,
                 "a write rolls over an empty binding and a gap in the numbers, and stops at the set's end") {
  tables.set_layout(kLayout, layout_of({{9, kStorage, 2}, {4, kStorage, 0}, {3, kStorage, 2}}));
  log.allocate(source, 10, {kPool, kLayout});
  write(10, 3, 1, 4, 64);
  read_before(events.next_order());
  const DescriptorSet& set = *tables.find(10);
  CHECK(set.at(0).missing == Unavailable::not_set);
  CHECK(std::vector{set.at(1).range, set.at(2).range, set.at(3).range} == std::vector<uint64_t>{0, 1, 2});
  CHECK(set.at(4).missing == Unavailable::not_set);
}

TEST_CASE_METHOD(LoggedSets, "a write that is longer than a block arrives whole") {
  tables.set_layout(kLayout, layout_of({{0, kStorage, 10000}}));
  log.allocate(source, 10, {kPool, kLayout});
  write(10, 0, 5, 9995, 64);
  read_before(events.next_order());
  size_t wrong = 0;
  for (uint32_t place = 5; place < 10000; ++place) wrong += tables.find(10)->at(place).range == place - 5 ? 0 : 1;
  CHECK(wrong == 0);
}

TEST_CASE_METHOD(LoggedSets, "threads that take turns with sets are seen in the order in which they acted") {
  constexpr uint64_t kSets = 5;
  constexpr uint64_t kSteps = 4000;
  tables.set_layout(kLayout, layout_of({{0, kStorage, 1}}));
  std::array<uint64_t, kSets> model{};
  std::vector<std::pair<uint64_t, decltype(model)>> submissions;
  std::mt19937 random(1);
  std::atomic<uint64_t> step = 0;
  std::vector<uint64_t> thread_of(kSteps);
  std::ranges::generate(thread_of, [&] { return random() % 4; });
  const auto act = [&] {
    const uint64_t set = random() % kSets;
    const uint64_t choice = random() % 40;
    if (choice == 0) {
      submissions.emplace_back(events.next_order(), model);
    } else if (choice == 1) {
      log.empty_pool(source, kPool);
      model = {};
    } else if (choice < 6) {
      log.free(source, 10 + set);
      model[set] = 0;
    } else {
      if (model[set] == 0) log.allocate(source, 10 + set, {kPool, kLayout});
      write(10 + set, 0, 0, 1, model[set] = step + 1);
    }
  };
  std::vector<std::thread> threads;
  for (uint64_t thread = 0; thread < 4; ++thread) {
    threads.emplace_back([&, thread] {
      for (uint64_t now = 0; (now = step) < kSteps; step.wait(now)) {
        if (thread_of[now] != thread) continue;
        act();
        ++step;
        step.notify_all();
      }
    });
  }
  for (std::thread& thread : threads) thread.join();

  size_t wrong = 0;
  for (const auto& [order, then] : submissions) {
    read_before(order);
    for (uint64_t set = 0; set < kSets; ++set) {
      const DescriptorSet* found = tables.find(10 + set);
      wrong += (found == nullptr ? 0 : found->at(0).offset) == then[set] ? 0 : 1;
    }
  }
  CHECK(submissions.size() > 50);
  CHECK(wrong == 0);
}

TEST_CASE("threads that keep to their own sets are hardly ever taken for new writers, and any other thread is") {
  constexpr uint64_t kSets = 8000;
  constexpr uint16_t kThreads = 8;
  std::mt19937_64 random(1);
  std::vector<uint64_t> sets(kSets);
  std::ranges::generate(sets, [&] { return random() >> 20 << 4; });
  SetWriters writers;
  const auto takeovers = [&](uint64_t shift) {
    uint64_t count = 0;
    for (uint64_t at = 0; at < kSets; ++at)
      count += writers.take_over(sets[at], static_cast<uint16_t>(1 + (at + shift) % kThreads), random()) ? 1 : 0;
    return count;
  };
  CHECK(takeovers(0) == kSets);
  CHECK(takeovers(0) < kSets / 200);
  CHECK(takeovers(1) == kSets);
  CHECK(takeovers(0) == kSets);
}

TEST_CASE_METHOD(LoggedSets, "writes that the log has no room for are reported once, and never shown as made") {
  tables.set_layout(kLayout, layout_of({{0, kStorage, 1}}));
  log.allocate(source, 10, {kPool, kLayout});
  {
    const Charge pressure(budget, budget.limit());
    for (uint64_t offset = 1; offset < 5000; ++offset) write(10, 0, 0, 1, offset);
  }
  const EventQueue::Taken taken = events.take();
  REQUIRE(taken.entries.size() == 1);
  read_before(taken.entries[0].order);
  tables.lose(std::get<event::DescriptorsLost>(taken.entries[0].event));
  CHECK(tables.find(10)->at(0).missing == Unavailable::budget);
  write(10, 0, 0, 1, 9000);
  read_before(events.next_order());
  CHECK(tables.find(10)->at(0).offset == 9000);
}

TEST_CASE("a resource that changes makes only the nodes above its own leaves stale") {
  Budget budget(uint64_t{1} << 20);
  StaleNodes nodes;
  const uint64_t stored = nodes.now();
  CHECK(nodes.is_stale(0, 5, 0));
  StaleNodes::Leaves leaves;
  nodes.invalidate(leaves);
  CHECK(!nodes.is_stale(0, 0, stored));

  for (int repeat = 0; repeat < 100; ++repeat) leaves.add(1100, budget);
  nodes.invalidate(leaves);
  CHECK((nodes.is_stale(0, 1100, stored) && nodes.is_stale(1, 34, stored) && nodes.is_stale(2, 1, stored) &&
         nodes.is_stale(3, 0, stored)));
  CHECK(!(nodes.is_stale(0, 1101, stored) || nodes.is_stale(1, 35, stored) || nodes.is_stale(2, 0, stored)));
  CHECK(!nodes.is_stale(0, 1100, nodes.now()));

  for (uint32_t leaf = 0; leaf < 100; ++leaf) leaves.add(leaf, budget);
  nodes.invalidate(leaves);
  CHECK(nodes.is_stale(0, 99, stored));
  CHECK(!nodes.is_stale(0, 100, stored));
}

}  // namespace
}  // namespace wr::layer
