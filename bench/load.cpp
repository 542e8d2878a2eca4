// A frame of equal dispatches, which times itself. With --own-stamps it is the floor: the least that timing them costs.

#include <getopt.h>
#include <algorithm>
#include <array>
#include <barrier>
#include <chrono>
#include <cstdio>
#include <thread>

#include "support/commands.hpp"

namespace {

constexpr const char* kUsage = R"(usage: wr-load [OPTION]...
Records, submits and waits for frames of equal dispatches, and prints its own medians as JSON.
  --frames N      after a tenth as many to warm up (100)
  --dispatches N  for each thread in each frame (1000)
  --groups N      of 64 invocations in each dispatch (1)
  --threads N     that record a command buffer each (1)
  --overlap       leave out the barriers between dispatches
  --writes        write a set of four buffers for each dispatch, and time that apart
  --own-stamps    write a timestamp after each dispatch, and copy the results
)";

constexpr uint32_t kBuffersPerSet = 4;

struct Options {
  uint32_t frames = 100;
  uint32_t dispatches = 1000;
  uint32_t groups = 1;
  uint32_t threads = 1;
  bool overlap = false;
  bool own_stamps = false;
  bool writes = false;
};

bool parse(int argc, char** argv, Options& options) {
  const option known[] = {{"frames", required_argument, nullptr, 0}, {"dispatches", required_argument, nullptr, 1},
                          {"groups", required_argument, nullptr, 2}, {"threads", required_argument, nullptr, 3},
                          {"overlap", no_argument, nullptr, 'o'},    {"own-stamps", no_argument, nullptr, 's'},
                          {"writes", no_argument, nullptr, 'w'},     {}};
  uint32_t* const numbers[] = {&options.frames, &options.dispatches, &options.groups, &options.threads};
  for (int key = 0; (key = getopt_long(argc, argv, "", known, nullptr)) != -1;) {
    if (key == '?') return false;
    options.overlap |= key == 'o';
    options.own_stamps |= key == 's';
    options.writes |= key == 'w';
    if (optarg == nullptr) continue;
    *numbers[key] = static_cast<uint32_t>(std::strtoul(optarg, nullptr, 10));
    if (*numbers[key] == 0) return false;
  }
  return optind == argc;
}

double now_ns() {
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

double median(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

/// One thread's share of a frame.
class Lane {
 public:
  Lane(fx::Gpu& gpu, const Options& options, const fx::Pipeline& pipeline, VkDescriptorSet set)
      : commands(gpu),
        options_(options),
        pipeline_(pipeline),
        set_(set),
        slots_(options.dispatches + 1),
        pool_(gpu.make(vkCreateQueryPool, vkDestroyQueryPool,
                       {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, nullptr, 0, VK_QUERY_TYPE_TIMESTAMP, slots_})),
        ticks_(fx::make_buffer(gpu, {.size = slots_ * sizeof(uint64_t), .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT})) {}

  void add_sets(fx::Gpu& gpu, const fx::Layout& layout, const fx::Buffer& values) {
    const uint32_t count = options_.dispatches;
    const VkDescriptorPoolSize size{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, count * kBuffersPerSet};
    VkDescriptorPool pool = gpu.make(vkCreateDescriptorPool, vkDestroyDescriptorPool,
                                     {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, count, 1, &size});
    const std::vector layouts(count, layout.set);
    const VkDescriptorSetAllocateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, pool, count,
                                           layouts.data()};
    sets_.resize(count);
    fx::check(vkAllocateDescriptorSets(device_ = gpu.device, &info, sets_.data()));
    buffers_.fill({values.handle, 0, VK_WHOLE_SIZE});
  }

  void write_sets() {
    const double start = now_ns();
    // Each frame changes one descriptor of every set.
    buffers_.back().range = buffers_.back().range == 4 ? 8 : 4;
    for (VkDescriptorSet set : sets_) {
      const VkWriteDescriptorSet write{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                       nullptr,
                                       set,
                                       0,
                                       0,
                                       kBuffersPerSet,
                                       VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                       nullptr,
                                       buffers_.data()};
      vkUpdateDescriptorSets(device_, 1, &write, 0, nullptr);
    }
    write_ns = now_ns() - start;
  }

  void record() {
    write_sets();
    const double start = now_ns();
    commands.begin().bind(pipeline_, set_);
    if (options_.own_stamps) vkCmdResetQueryPool(commands, pool_, 0, slots_);
    stamp(0);
    for (uint32_t i = 0; i < options_.dispatches; ++i) {
      if (!options_.overlap) barrier(VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_ACCESS_SHADER_WRITE_BIT);
      if (options_.writes) commands.bind(pipeline_, sets_[i]);
      commands.push(i).dispatch(options_.groups);
      stamp(i + 1);
    }
    if (options_.own_stamps) {
      vkCmdCopyQueryPoolResults(commands, pool_, 0, slots_, ticks_.handle, 0, sizeof(uint64_t),
                                VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
      commands.barrier();
    }
    commands.end();
    record_ns = now_ns() - start;
  }

  double own_ticks() const {
    const std::span<uint64_t> ticks = ticks_.as<uint64_t>();
    return static_cast<double>(ticks.back() - ticks.front());
  }

  fx::Commands commands;
  double record_ns = 0;
  double write_ns = 0;

 private:
  void stamp(uint32_t slot) {
    if (options_.own_stamps) vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool_, slot);
  }

  void barrier(VkPipelineStageFlags stage, VkAccessFlags access) {
    const VkMemoryBarrier memory{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, access, access | VK_ACCESS_SHADER_READ_BIT};
    vkCmdPipelineBarrier(commands, stage, stage, 0, 1, &memory, 0, nullptr, 0, nullptr);
  }

  const Options& options_;
  fx::Pipeline pipeline_;
  VkDescriptorSet set_;
  uint32_t slots_;
  VkQueryPool pool_;
  fx::Buffer ticks_;
  VkDevice device_ = VK_NULL_HANDLE;
  std::vector<VkDescriptorSet> sets_;
  std::array<VkDescriptorBufferInfo, kBuffersPerSet> buffers_{};
};

void run(const Options& options) {
  fx::Gpu gpu;
  const fx::Layout layout = fx::make_layout(
      gpu, std::vector(options.writes ? kBuffersPerSet : 1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER), sizeof(uint32_t));
  const fx::Pipeline pipeline = fx::make_compute(gpu, {.name = "load", .shader = "load.comp", .layout = layout.handle});
  const fx::Buffer values = fx::make_buffer(gpu, {.size = sizeof(float) * 64 * options.groups, .device_local = true});
  VkDescriptorSet set = fx::make_set(gpu, layout, {values});
  VkFence fence = gpu.fence();

  std::vector<Lane> lanes;
  std::vector<VkCommandBuffer> buffers;
  lanes.reserve(options.threads);
  for (uint32_t i = 0; i < options.threads; ++i)
    buffers.push_back(lanes.emplace_back(gpu, options, pipeline, set).commands);

  for (size_t i = 0; options.writes && i < lanes.size(); ++i) lanes[i].add_sets(gpu, layout, values);

  const uint32_t warm_up = options.frames / 10;
  std::barrier together(options.threads);
  const auto record = [&together](Lane& lane) {
    together.arrive_and_wait();
    lane.record();
    together.arrive_and_wait();
  };
  std::vector<std::jthread> others;
  for (Lane& lane : std::span(lanes).subspan(1)) {
    others.emplace_back([&, own = &lane] {
      for (uint32_t frame = 0; frame < warm_up + options.frames; ++frame) record(*own);
    });
  }

  std::vector<double> frame_ns;
  std::vector<double> record_ns;
  std::vector<double> write_ns;
  std::vector<double> submit_ns;
  std::vector<double> wait_ns;
  std::vector<double> own_ns;
  for (uint32_t frame = 0; frame < warm_up + options.frames; ++frame) {
    const double start = now_ns();
    record(lanes.front());
    const double recorded = now_ns();
    fx::submit(gpu.queue, buffers, {.fence = fence});
    const double submitted = now_ns();
    gpu.wait(fence);
    if (frame < warm_up) continue;
    const double end = now_ns();
    frame_ns.push_back(end - start);
    submit_ns.push_back(submitted - recorded);
    wait_ns.push_back(end - submitted);
    for (const Lane& lane : lanes) record_ns.push_back(lane.record_ns / options.dispatches);
    for (const Lane& lane : lanes) write_ns.push_back(lane.write_ns / options.dispatches);
    own_ns.push_back(lanes.front().own_ticks() * gpu.properties.limits.timestampPeriod);
  }
  std::printf(R"({"frame_ns": %.0f, "record_ns": %.1f, "warm_up": %u)", median(frame_ns), median(record_ns), warm_up);
  std::printf(R"(, "submit_ns": %.0f, "wait_ns": %.0f)", median(submit_ns), median(wait_ns));
  if (options.writes) std::printf(R"(, "write_ns": %.1f)", median(write_ns));
  if (options.own_stamps) std::printf(R"(, "own_ns": %.0f)", median(own_ns));
  std::puts("}");
}

}  // namespace

int main(int argc, char** argv) {
  Options options;
  if (!parse(argc, argv, options)) {
    std::fputs(kUsage, stderr);
    return 2;
  }
  try {
    run(options);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "wr-load: %s\n", error.what());
    return 1;
  }
}
