// --dump and --extract: choose a dispatch for each pattern, and copy what it can reach before and after it.
//
// Copies must be recorded with the dispatch, but which one is a pattern's Nth is only known at submission. So a
// recording gets copies for the dispatch that will be the one if command buffers are submitted once and in order, and,
// within a limit, for others that could be.

#include <algorithm>
#include <bit>

#include "layer/gpu/device_request.hpp"
#include "layer/instruments/dump/copy_results.hpp"
#include "layer/instruments/dump/device_features.hpp"
#include "layer/instruments/instruments.hpp"
#include "trace/writer.hpp"

namespace wr::layer {
namespace {

/// What all the recordings of one device share.
struct CopyTools {
  explicit CopyTools(DeviceState& device) : sets(device), shaders(device.capture.budget) {}

  CurrentSets sets;
  ComputeShaders shaders;
};

template <class Visit>
void for_each_pattern(uint64_t patterns, const Visit& visit) {
  for (; patterns != 0; patterns &= patterns - 1) visit(static_cast<size_t>(std::countr_zero(patterns)));
}

class Copies : public Measurement {
 public:
  Copies(const CommandContext& context, CopyTools& tools, std::span<const uint64_t> ordinals,
         std::shared_ptr<const trace::Extract> device_facts)
      : tools_(tools),
        settings_(context.device.capture.settings),
        claims_(context.device.capture.copy_claims),
        ordinals_(ordinals),
        device_facts_(std::move(device_facts)),
        is_secondary_(context.is_secondary),
        // One that is recorded before the chosen frames may never run in them, so it keeps no other from its turn.
        is_waiting_(context.recording->begun_in_frame >= settings_.frames.first) {}

  ~Copies() override {
    stop_waiting();
    claims_.speculative_bytes -= speculative_bytes_;
  }

  void before_work(CommandContext& context, WorkItem& work) override {
    const uint64_t patterns = work.matches.dumps & ~claims_.taken;
    if (patterns == 0 || work.command.kind != trace::WorkKind::dispatch) return;
    context.recording->charge.add(2 * sizeof(Match));
    Match& match = matches_.emplace_back(Match{patterns});
    own_counts_.resize(ordinals_.size());
    uint64_t expected = 0;
    uint64_t possible = 0;
    for_each_pattern(patterns, [&](size_t pattern) {
      const uint64_t own = own_counts_[pattern]++;
      const uint64_t ahead = is_waiting_ ? claims_.waiting[pattern]++ : own;
      const uint64_t remaining =
          ordinals_[pattern] - std::min<uint64_t>(ordinals_[pattern], claims_.submitted[pattern]);
      const bool runs_once = context.recording->one_time && !is_secondary_;
      if (ahead == remaining) expected |= uint64_t{1} << pattern;
      if (own == remaining || (own < remaining && !runs_once)) possible |= uint64_t{1} << pattern;
    });
    if ((expected | possible) != 0) match.dispatch = prepare(context, work, expected | possible, expected == 0);
    if (match.dispatch != nullptr) match.dispatch->plan.record(context, false);
  }

  void after_work(CommandContext& context, const WorkItem& work) override {
    if (!dispatches_.empty() && dispatches_.back()->work == work.index) dispatches_.back()->plan.record(context, true);
  }

  void on_secondary(CommandContext& context, const Recording& secondary) override {
    const Copies* theirs = secondary.find<Copies>();
    if (theirs == nullptr) return;
    context.recording->charge.add(2 * sizeof(Match) * theirs->matches_.size());
    matches_.insert(matches_.end(), theirs->matches_.begin(), theirs->matches_.end());
  }

  /// The tag is the patterns for which this is the execution that is kept. A primary decides for its secondaries too,
  /// which are asked just after it.
  Reservation reserve(const ExecutionFacts& facts) const override {
    stop_waiting();
    if (!is_secondary_ && facts.in_recorded_frame) {
      for (const Match& match : matches_) count(match, facts.has_results);
    }
    uint64_t won = 0;
    for (const auto& dispatch : dispatches_) won |= dispatch->just_won.exchange(0);
    return {words_before(nullptr, won), won};
  }

  void plan_readback(const ReadbackTarget& target, InjectedCommands& commands) const override {
    for (const auto& dispatch : dispatches_) {
      if ((dispatch->won & target.tag) != 0)
        dispatch->plan.plan_readback(target, words_before(dispatch.get(), target.tag), commands);
    }
  }

  bool decodes() const override { return !dispatches_.empty(); }

  void on_listed(const ResultView& results, trace::Writer& writer) const override {
    std::vector<uint64_t>& dumped = writer.running_totals().totals().instrumentation.dump_matches;
    for (const auto& dispatch : dispatches_) {
      if (results.work_ids[dispatch->work] == ResultView::kUnlisted) continue;
      for_each_pattern(dispatch->won & results.tag & dump_patterns(), [&](size_t pattern) { ++dumped[pattern]; });
    }
  }

  void decode(const ResultView& results, trace::Writer& writer) const override {
    for (const auto& dispatch : dispatches_) {
      const uint64_t work = results.work_ids[dispatch->work];
      const uint64_t won = dispatch->won & results.tag;
      if (work == ResultView::kUnlisted || won == 0) continue;
      const Unavailable missing = (dispatch->stale & won) != 0 ? Unavailable::update_after_bind : results.missing;
      const uint64_t first = std::min<uint64_t>(words_before(dispatch.get(), results.tag), results.words.size());
      CopyResults copied(dispatch->plan, work, missing, results.words.subspan(first),
                         dispatch->late_buffers[std::countr_zero(won)], writer);
      copied.write_dumps();
      for_each_pattern(won & ~dump_patterns(), [&](size_t pattern) {
        trace::Extract facts = *device_facts_;
        facts.pattern = static_cast<uint32_t>(pattern - settings_.dump.size());
        facts.ordinal = dispatch->ordinals[pattern];
        copied.write_extract(facts);
      });
    }
  }

 private:
  struct Dispatch {
    Dispatch(const CommandLog& in, uint32_t index, uint64_t wanted_by, CopyPlan copies)
        : log(in), work(index), patterns(wanted_by), plan(std::move(copies)) {}

    const CommandLog& log;
    const uint32_t work;
    const uint64_t patterns;  ///< Those that it may be kept for.
    CopyPlan plan;
    // A pattern is won once, so each of these bits and entries is written once.
    std::atomic<uint64_t> won = 0;
    std::atomic<uint64_t> just_won = 0;
    std::atomic<uint64_t> stale = 0;
    std::array<uint64_t, CopyClaims::kPatterns> ordinals{};
    std::array<std::vector<trace::ExtractAddress>, CopyClaims::kPatterns> late_buffers;
  };
  struct Match {
    uint64_t patterns;
    Dispatch* dispatch = nullptr;  ///< If it has copies.
  };

  uint64_t dump_patterns() const {
    return settings_.dump.size() >= CopyClaims::kPatterns ? UINT64_MAX : (uint64_t{1} << settings_.dump.size()) - 1;
  }

  Dispatch* prepare(CommandContext& context, const WorkItem& work, uint64_t patterns, bool is_speculative) {
    constexpr uint64_t kLeastSpeculativeBytes = uint64_t{1} << 20;  // So that their number is limited too.
    const Unavailable obstacle = context.obstacle(true);
    if (obstacle == Unavailable::sampled_out || !context.recording->log.keeps(Need::details)) return nullptr;
    if (work.command.own_pipeline || context.pipeline(trace::PipelineKind::compute) == nullptr) return nullptr;
    const bool for_extract = (patterns & ~dump_patterns()) != 0;
    const uint64_t limit = for_extract ? settings_.extract_limit : settings_.dump_limit;
    if (is_speculative && claims_.speculative_bytes > limit / 2) return nullptr;

    CopyPlan plan(find_inputs(context, work.command, tools_.shaders, tools_.sets), (patterns & dump_patterns()) != 0,
                  for_extract, settings_);
    const Unavailable failure = obstacle != Unavailable::none ? obstacle : plan.allocate(context);
    if (failure != Unavailable::none && is_speculative) return nullptr;
    if (failure == Unavailable::budget) {
      plan.give_up(failure, "its copies do not fit in the layer's --budget");
    } else if (failure != Unavailable::none) {
      plan.give_up(failure, "the layer could not add its copies there (" + std::string(name_of(failure)) + ")");
    }
    const uint64_t speculative = is_speculative ? std::max(plan.bytes(), kLeastSpeculativeBytes) : 0;
    speculative_bytes_ += speculative;
    claims_.speculative_bytes += speculative;
    return dispatches_
        .emplace_back(std::make_unique<Dispatch>(context.recording->log, work.index, patterns, std::move(plan)))
        .get();
  }

  /// If a pattern's own dispatch had no copies, the next one that has takes its place, and keeps its true ordinal.
  void count(const Match& match, bool has_results) const {
    for_each_pattern(match.patterns & ~claims_.taken, [&](size_t pattern) {
      const uint64_t bit = uint64_t{1} << pattern;
      const uint64_t ordinal = claims_.submitted[pattern]++;
      Dispatch* const dispatch = match.dispatch;
      if (ordinal < ordinals_[pattern] || !has_results || dispatch == nullptr || (dispatch->patterns & bit) == 0)
        return;
      if ((claims_.taken.fetch_or(bit) & bit) != 0) return;
      dispatch->ordinals[pattern] = ordinal;
      dispatch->late_buffers[pattern] = find_late_buffers(dispatch->plan.inputs, tools_.sets.device.readable);
      if (tools_.sets.have_changed(dispatch->plan.inputs.watched, dispatch->log)) dispatch->stale |= bit;
      dispatch->won |= bit;
      dispatch->just_won |= bit;
    });
  }

  /// The words of the dispatches that are kept for `tag`, up to `end`.
  uint64_t words_before(const Dispatch* end, uint64_t tag) const {
    uint64_t words = 0;
    for (const auto& dispatch : dispatches_) {
      if (dispatch.get() == end) break;
      if ((dispatch->won & tag) != 0) words += dispatch->plan.words;
    }
    return words;
  }

  void stop_waiting() const {
    if (!is_waiting_.exchange(false)) return;
    for (size_t pattern = 0; pattern < own_counts_.size(); ++pattern) claims_.waiting[pattern] -= own_counts_[pattern];
  }

  CopyTools& tools_;
  const trace::Settings& settings_;
  CopyClaims& claims_;
  std::span<const uint64_t> ordinals_;
  std::shared_ptr<const trace::Extract> device_facts_;  // The worker may need them after the device is gone.
  bool is_secondary_;
  mutable std::atomic<bool> is_waiting_;  // Whether its own counts are in CopyClaims::waiting.
  std::vector<uint64_t> own_counts_;
  std::vector<Match> matches_;  // With those of its secondaries, in order.
  std::vector<std::unique_ptr<Dispatch>> dispatches_;
  uint64_t speculative_bytes_ = 0;
};

class CopyInstrument : public Instrument {
 public:
  explicit CopyInstrument(const trace::Settings& settings) : ordinals_(settings.dump.size()) {
    for (const std::string& text : settings.extract) ordinals_.push_back(trace::ExtractPattern(text).ordinal);
  }

  void request(DeviceRequest& device) override {
    const VkDeviceCreateInfo& info = device.info;
    *facts_ = describe_device(info);
    const auto* core = find_in_chain<VkPhysicalDeviceVulkan12Features>(
        info.pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
    const auto* own = find_in_chain<VkPhysicalDeviceImagelessFramebufferFeatures>(
        info.pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_IMAGELESS_FRAMEBUFFER_FEATURES);
    imageless_ = (core != nullptr && core->imagelessFramebuffer != VK_FALSE) ||
                 (own != nullptr && own->imagelessFramebuffer != VK_FALSE);
  }

  void start(DeviceState& device, trace::Device&) override {
    tools_.emplace(device);
    device.readable.keeps_view_usage = imageless_;
    device.descriptor_source.mirror = [this](const DescriptorFact& fact) { tools_->sets.apply(fact); };
  }
  void trim() override { release(false); }
  void stop() override { release(true); }

  void on_created(VkShaderModule handle, const VkShaderModuleCreateInfo& info) override {
    tools_->shaders.add(handle, info);
  }
  void on_created(VkPipeline handle, const VkComputePipelineCreateInfo& info) override {
    tools_->shaders.add(handle, info);
  }
  void on_created(VkShaderEXT handle, const VkShaderCreateInfoEXT& info) override { tools_->shaders.add(handle, info); }
  void on_destroyed(VkObjectType type, uint64_t handle) override { tools_->shaders.remove(type, handle); }

  std::unique_ptr<Measurement> begin(CommandContext& context) override {
    return std::make_unique<Copies>(context, *tools_, ordinals_, facts_);
  }

 private:
  void release(bool everything) {
    DeviceState& device = tools_->sets.device;
    device.readable.release(device.driver, everything);
  }

  std::vector<uint64_t> ordinals_;  // By pattern.
  std::shared_ptr<trace::Extract> facts_ = std::make_shared<trace::Extract>();
  bool imageless_ = false;
  std::optional<CopyTools> tools_;
};

}  // namespace

std::unique_ptr<Instrument> make_dump_instrument(const trace::Settings& settings) {
  return settings.copies_resources() ? std::make_unique<CopyInstrument>(settings) : nullptr;
}

}  // namespace wr::layer
