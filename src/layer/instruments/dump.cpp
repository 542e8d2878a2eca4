// --dump: copies a dispatch's storage buffers and images before and after it.

#include "layer/instruments/dump_sources.hpp"
#include "layer/instruments/instruments.hpp"
#include "layer/record/bound_state.hpp"
#include "layer/record/command_context.hpp"
#include "layer/record/descriptor_tables.hpp"
#include "trace/writer.hpp"

namespace wr::layer {
namespace {

/// For one dispatch. A bindless set could otherwise ask for all of the device's memory.
constexpr uint64_t kLimitsPerDispatch = 8;

/// The descriptor sets as they are now. A dump needs them while recording, long before the worker has them.
struct CurrentSets {
  explicit CurrentSets(DeviceState& of) : device(of), tables(of.objects.resources, of.capture.budget) {}

  void apply(const DescriptorFact& fact) {
    const std::lock_guard lock(mutex);
    if (fact.kind != DescriptorFact::Kind::allocated) return void(tables.apply(fact));
    const uint64_t layout = fact.body<DescriptorFact::Allocated>().layout;
    tables.set_layout(layout, device.objects.layout(reinterpret_cast<VkDescriptorSetLayout>(layout)));
    tables.apply(fact);
    tables.set_layout(layout, nullptr);
  }

  DeviceState& device;
  std::mutex mutex;
  DescriptorTables tables;
};

class Dumps : public Measurement {
 public:
  Dumps(CurrentSets& sets, DumpClaims& claims) : sets_(sets), claims_(claims) {}
  ~Dumps() override { claims_.recorded &= ~patterns_; }

  void before_work(CommandContext& context, WorkItem& work) override {
    if (work.matches.dumps == 0 || work.command.kind != trace::WorkKind::dispatch ||
        context.obstacle(true) != Unavailable::none)
      return;
    const PipelineObject* pipeline = context.pipeline(trace::PipelineKind::compute);
    if (pipeline == nullptr || !pipeline->info->layout || !context.recording->log.keeps(Need::details)) return;
    const uint64_t patterns = claim(context, work.matches.dumps);
    if (patterns == 0) return;

    Dispatch& dispatch = dispatches_.emplace_back(Dispatch{work.index, patterns});
    uint64_t kept_bytes = 0;
    for (const DumpSource& source : sources_of(context, *pipeline->info->layout)) {
      Resource& resource = dispatch.resources.emplace_back(Resource{source});
      Unavailable& missing = resource.source.record.missing;
      if (missing == Unavailable::none) missing = make_room(context, resource, kept_bytes);
    }
    copy(context, false);
  }

  void after_work(CommandContext& context, const WorkItem& work) override {
    if (!dispatches_.empty() && dispatches_.back().work == work.index) copy(context, true);
  }

  /// The tag is the patterns for which this is the execution that is kept.
  Reservation reserve(const ExecutionFacts& facts) const override {
    if (patterns_ == 0 || !facts.has_results || !facts.in_recorded_frame) return {};
    const uint64_t won = patterns_ & ~claims_.taken.fetch_or(patterns_);
    return {won == 0 ? 0 : words_, won};
  }

  void plan_readback(const ReadbackTarget& target, InjectedCommands& commands) const override {
    for (const Dispatch& dispatch : dispatches_) {
      for (const Resource& resource : dispatch.resources) {
        for (const Copy& copy : resource.copies) {
          if (copy.scratch)
            target.copy_scratch({copy.scratch->buffer, copy.scratch->offset}, resource.source.record.size,
                                copy.first_word, commands);
        }
      }
    }
  }

  bool decodes() const override { return !dispatches_.empty(); }

  void on_listed(const ResultView& results, trace::Writer& writer) const override {
    for (const Dispatch& dispatch : dispatches_) {
      if (results.work_ids[dispatch.work] == ResultView::kUnlisted) continue;
      for (uint64_t bits = dispatch.patterns & results.tag; bits != 0; bits &= bits - 1)
        ++writer.running_totals().totals().instrumentation.dump_matches[static_cast<size_t>(std::countr_zero(bits))];
    }
  }

  void decode(const ResultView& results, trace::Writer& writer) const override {
    for (const Dispatch& dispatch : dispatches_) {
      if (results.work_ids[dispatch.work] == ResultView::kUnlisted || (dispatch.patterns & results.tag) == 0) continue;
      for (const Resource& resource : dispatch.resources) {
        trace::Dump record = resource.source.record;
        record.work = results.work_ids[dispatch.work];
        if (record.missing == Unavailable::none) record.missing = results.missing;
        for (const Copy& copy : resource.copies) {
          const bool kept = record.missing == Unavailable::none;
          writer.add_dump(
              record,
              kept ? std::string_view(reinterpret_cast<const char*>(&results.words[copy.first_word]), record.size)
                   : "");
          record.after = true;
        }
      }
    }
  }

 private:
  struct Copy {
    HostMemory::Lease scratch;
    uint64_t first_word = 0;
  };
  struct Resource {
    DumpSource source;
    std::array<Copy, 2> copies;  ///< From before the dispatch, and after it.
  };
  struct Dispatch {
    uint32_t work;
    uint64_t patterns;
    std::vector<Resource> resources;
  };

  uint64_t claim(const CommandContext& context, uint64_t patterns) {
    patterns &= ~claims_.taken & ~patterns_;
    // One that is recorded before the chosen frames may never run in them, so it keeps no other from its turn.
    if (context.recording->begun_in_frame >= context.device.capture.settings.frames.first)
      patterns &= ~claims_.recorded.fetch_or(patterns);
    patterns_ |= patterns;
    return patterns;
  }

  std::vector<DumpSource> sources_of(const CommandContext& context, const PipelineLayout& layout) const {
    BoundState bound(context.device.objects.resources, context.device.capture.budget);
    context.recording->log.for_each([&bound](const auto& op) {
      if constexpr (requires { bound.apply(op); }) bound.apply(op);
    });
    std::vector<DumpSource> sources;
    const std::lock_guard lock(sets_.mutex);
    for (uint32_t index = 0; index < layout.sets.size(); ++index) {
      const Measured<BoundState::Set*> found = bound.set(trace::PipelineKind::compute, layout, index);
      if (found.index() != 0 || !layout.sets[index]) continue;
      const BoundState::Set& set = *std::get<0>(found);
      Measured<const DescriptorSet*> contents = set.missing != Unavailable::none ? set.missing : Unavailable::budget;
      const DescriptorSet* known = set.pushed ? &*set.pushed : sets_.tables.find(set.handle);
      if (set.missing == Unavailable::none && known != nullptr) contents = known;
      add_dump_sources(index, *layout.sets[index], contents, set.dynamic_offsets, context.device.readable, sources);
    }
    return sources;
  }

  Unavailable make_room(CommandContext& context, Resource& resource, uint64_t& kept_bytes) {
    const uint64_t limit = context.device.capture.settings.dump_limit;
    const uint64_t size = resource.source.record.size;
    if (size > limit || kept_bytes + size > kLimitsPerDispatch * limit) return Unavailable::too_large;
    // Each of the two copies will also be in the submission's readback memory, and in what the host takes from that.
    Charge& charge = context.recording->charge;
    if (!charge.budget().allows(Need::details, 6 * size + 2 * words_ * sizeof(uint64_t))) return Unavailable::budget;
    std::array scratch{context.device.host_memory->take(size), context.device.host_memory->take(size)};
    if (!scratch[0] || !scratch[1]) return Unavailable::allocation_failed;
    charge.add(2 * size);
    kept_bytes += size;
    for (size_t i = 0; i < scratch.size(); ++i)
      resource.copies[i] = {std::move(scratch[i]),
                            std::exchange(words_, words_ + (size + sizeof(uint64_t) - 1) / sizeof(uint64_t))};
    return Unavailable::none;
  }

  void copy(CommandContext& context, bool after) const {
    const std::vector<Resource>& resources = dispatches_.back().resources;
    if (std::ranges::none_of(resources, [](const Resource& resource) { return resource.copies[0].scratch != nullptr; }))
      return;
    const OwnCalls own;
    const Driver& driver = context.device.driver;
    driver.full_barrier(context.commands);
    for (const auto& [source, copies] : resources) {
      const Slice* scratch = copies[after ? 1 : 0].scratch.get();
      if (scratch == nullptr) continue;
      if (source.image != VK_NULL_HANDLE) {
        VkBufferImageCopy region = source.region;
        region.bufferOffset = scratch->offset;
        driver.CmdCopyImageToBuffer(context.commands, source.image, source.layout, scratch->buffer, 1, &region);
      } else {
        const VkBufferCopy region{source.offset, scratch->offset, source.record.size};
        driver.CmdCopyBuffer(context.commands, source.buffer, scratch->buffer, 1, &region);
      }
    }
    driver.full_barrier(context.commands);
    context.recording->barriers_added += 2;
    context.interrupt();
  }

  CurrentSets& sets_;
  DumpClaims& claims_;
  uint64_t patterns_ = 0;  ///< The --dump patterns that a dispatch in this recording has already matched.
  std::vector<Dispatch> dispatches_;
  uint64_t words_ = 0;
};

class DumpInstrument : public Instrument {
 public:
  void start(DeviceState& device, trace::Device&) override {
    sets_.emplace(device);
    device.descriptor_source.mirror = [this](const DescriptorFact& fact) { sets_->apply(fact); };
  }
  std::unique_ptr<Measurement> begin(CommandContext& context) override {
    return std::make_unique<Dumps>(*sets_, context.device.capture.dump_claims);
  }

 private:
  std::optional<CurrentSets> sets_;
};

}  // namespace

std::unique_ptr<Instrument> make_dump_instrument(const trace::Settings& settings) {
  return settings.dump.empty() ? nullptr : std::make_unique<DumpInstrument>();
}

}  // namespace wr::layer
