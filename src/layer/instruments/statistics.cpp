// --statistics: a pipeline statistics query around each timed dispatch and draw.

#include "layer/gpu/device_request.hpp"
#include "layer/instruments/instruments.hpp"
#include "layer/record/command_context.hpp"
#include "trace/writer.hpp"

namespace wr::layer {
namespace {

class Statistics : public Measurement {
 public:
  Statistics(const CommandContext& context, Unavailable missing)
      : device_missing_(missing),
        compute_(context.device.query_pools, QueryKind::compute_statistics),
        graphics_(context.device.query_pools, QueryKind::graphics_statistics) {}

  void before_work(CommandContext& context, WorkItem& work) override {
    if (!runs_shaders(work.command.kind) || !context.recording->log.keeps(Need::work_list)) return;
    const bool graphics = work.command.kind == trace::WorkKind::draw;
    Queries& queries = graphics ? graphics_ : compute_;
    context.recording->charge.add(2 * sizeof(Counted));
    Counted& counted = counted_.emplace_back(
        Counted{work.index, why_uncounted(context, work), graphics, queries.words(), context.views});
    if (counted.missing != Unavailable::none) return;
    const Measured<QueryRange> query = queries.next(context.views);
    if (const auto* why = std::get_if<Unavailable>(&query)) {
      counted.missing = *why;
      return;
    }
    active_ = std::get<QueryRange>(query);
    context.device.driver.CmdBeginQuery(context.commands, active_->pool, active_->first, 0);
    ++context.recording->statistics_queries;
  }

  void after_work(CommandContext& context, const WorkItem&) override {
    if (const auto query = std::exchange(active_, std::nullopt))
      context.device.driver.CmdEndQuery(context.commands, query->pool, query->first);
  }

  Reservation reserve(const ExecutionFacts&) const override { return {uint64_t{compute_.words()} + graphics_.words()}; }

  void plan_reset(InjectedCommands& commands) const override {
    compute_.reset(commands);
    graphics_.reset(commands);
  }

  void plan_readback(const ReadbackTarget& target, InjectedCommands& commands) const override {
    compute_.copy(commands, target.start);
    graphics_.copy(commands, target.word(compute_.words()));
  }

  bool decodes() const override { return !counted_.empty(); }

  void decode(const ResultView& results, trace::Writer& writer) const override {
    for (const Counted& counted : counted_) {
      const QueryKind kind = counted.graphics ? QueryKind::graphics_statistics : QueryKind::compute_statistics;
      trace::Readback record{results.work_ids[counted.work],
                             counted.missing == Unavailable::none ? results.missing : counted.missing,
                             statistic_flags(kind)};
      if (record.work == ResultView::kUnlisted) continue;
      if (record.no_statistics == Unavailable::none) {
        const size_t first = counted.first_word + (counted.graphics ? compute_.words() : 0);
        const size_t width = result_words(kind);
        record.statistics.resize(width);
        for (size_t i = 0; i < counted.views * width; ++i) record.statistics[i % width] += results.words[first + i];
      }
      writer.add_readback(std::move(record));
    }
  }

 private:
  struct Counted {
    uint32_t work;
    Unavailable missing;
    bool graphics;
    uint32_t first_word;  ///< Among those of its kind.
    uint32_t views;
  };

  Unavailable why_uncounted(const CommandContext& context, const WorkItem& work) const {
    if (const Unavailable why = context.obstacle(work.selected); why != Unavailable::none) return why;
    if (device_missing_ != Unavailable::none) return device_missing_;
    // These counters say nothing of rays, and Vulkan forbids them around mesh draws.
    const WorkCommand& command = work.command;
    const bool is_mesh = command.kind == trace::WorkKind::draw && command.launch == trace::Launch::groups;
    if (command.kind == trace::WorkKind::trace || command.own_pipeline || is_mesh) return Unavailable::unsupported;
    if (context.program_statistics) return Unavailable::program_query_active;
    // A secondary can't know what its primary has set.
    const bool would_crash = context.device.driver.queries_need_graphics_pipeline &&
                             (context.recording->has_graphics_inputs || context.is_secondary) &&
                             context.bound[static_cast<size_t>(trace::PipelineKind::graphics)] == 0;
    return would_crash ? Unavailable::unsupported : Unavailable::none;
  }

  Unavailable device_missing_;
  Queries compute_;
  Queries graphics_;
  std::vector<Counted> counted_;
  std::optional<QueryRange> active_;
};

class StatisticsInstrument : public Instrument {
 public:
  void request(DeviceRequest& device) override {
    missing_ = device.record.statistics = device.enable(&VkPhysicalDeviceFeatures::pipelineStatisticsQuery);
  }
  std::unique_ptr<Measurement> begin(CommandContext& context) override {
    return std::make_unique<Statistics>(context, missing_);
  }

 private:
  Unavailable missing_ = Unavailable::unsupported;
};

}  // namespace

std::unique_ptr<Instrument> make_statistics_instrument(const trace::Settings& settings) {
  return settings.statistics ? std::make_unique<StatisticsInstrument>() : nullptr;
}

}  // namespace wr::layer
