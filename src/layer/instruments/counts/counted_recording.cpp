#include "layer/instruments/counts/counted_recording.hpp"

#include "spirv/counts.hpp"
#include "trace/counts.hpp"
#include "trace/writer.hpp"

namespace wr::layer {
namespace {

constexpr step::Access kAnyShader{VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                                  VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT};

/// Why work here can have no record, whatever its shaders are.
Unavailable why_no_record(const CommandContext& context, const WorkItem& work) {
  const Recording& recording = *context.recording;
  if (context.is_never_timed() && context.no_stamps != Unavailable::shared_interval) return context.no_stamps;
  if (!work.selected) return Unavailable::not_selected;
  // Two executions would add to one record, with no place between them to read it.
  if (recording.simultaneous &&
      (context.is_secondary || recording.starts_resumed || context.device.driver.families[context.family].queues > 1))
    return Unavailable::simultaneous_use;
  if (recording.damaged || context.device.short_of_commands) return Unavailable::allocation_failed;
  // Generated commands may bind state of their own.
  if (work.command.own_pipeline || work.command.launch == trace::Launch::none) return Unavailable::untracked;
  // Without details, what the program has bound is not known.
  return recording.log.keeps(Need::details) ? Unavailable::none : Unavailable::budget;
}

trace::StageCounts stage_counts(const CopiedStage& stage, std::span<const uint64_t> record) {
  if (stage.missing != Unavailable::none) return {stage.stage, stage.missing};
  const std::optional<spirv::ShaderRuns> runs = stage.counts->read(record);
  if (!runs) return {stage.stage, Unavailable::too_large};
  trace::StageCounts counts{stage.stage, Unavailable::none, runs->subgroup_size};
  counts.blocks.reserve(runs->blocks.size());
  for (const spirv::BlockRuns& block : runs->blocks)
    counts.blocks.push_back({block.label, block.invocations, block.subgroups});
  return counts;
}

}  // namespace

CountedRecording::~CountedRecording() {
  // Backwards, so that the next recording gets them in the same order and its injected commands can be reused.
  std::for_each(chunks_.rbegin(), chunks_.rend(), [this](const UsedChunk& used) { records_->give_back(used.chunk); });
}

void CountedRecording::on_bind_graphics_shader(CommandContext&, uint32_t stage, VkShaderEXT shader) {
  shader_objects_[stage_slot(stage)] = shader;
}

void CountedRecording::on_bind_descriptor_buffers(CommandContext&) {
  compute_.forget_buffer_offsets();
  graphics_.forget_buffer_offsets();
}

void CountedRecording::on_push_constants(CommandContext&, const PushedConstants& pushed) {
  compute_.note(pushed);
  graphics_.note(pushed);
}

void CountedRecording::after_secondaries(CommandContext&) {
  compute_.forget_all();
  graphics_.forget_all();
  shader_objects_ = {};
}

std::vector<CountedRecording::Replaced> CountedRecording::bound_shaders(const CommandContext& context) const {
  const uint64_t own =
      context.bound[static_cast<size_t>(is_draw_ ? trace::PipelineKind::graphics : trace::PipelineKind::compute)];
  if (!is_draw_ && context.compute_is_shader_object)
    return {{own, shaders_.find(reinterpret_cast<VkShaderEXT>(own)), VK_SHADER_STAGE_COMPUTE_BIT}};
  if (!is_draw_ || own != 0) return {{own, shaders_.find(reinterpret_cast<VkPipeline>(own))}};
  std::vector<Replaced> objects;
  for (uint32_t slot = 0; slot < shader_objects_.size(); ++slot) {
    VkShaderEXT shader = shader_objects_[slot];
    if (shader != VK_NULL_HANDLE) objects.push_back({handle_bits(shader), shaders_.find(shader), 1U << slot});
  }
  return objects;
}

/// Gives the item its stages and a record, or says why it has none.
Unavailable CountedRecording::prepare(const CommandContext& context, std::span<const Replaced> bound,
                                      CountedItem& item) {
  size_t words = 0;
  for (const Replaced& shader : bound) {
    if (shader.copy == nullptr) return Unavailable::untracked;
    if (shader.copy->missing != Unavailable::none) return shader.copy->missing;
    for (const CopiedStage& stage : shader.copy->stages) {
      item.stages.push_back(stage);
      if (stage.counts) words = std::max(words, stage.counts->record_words());
    }
  }
  if (words == 0) return item.stages.empty() ? Unavailable::untracked : item.stages.front().missing;
  if (!bindings().has_room(bound.front().copy->layout)) return Unavailable::no_free_binding;

  const VkDeviceSize bytes = CountRecords::record_bytes(words);
  const auto open = open_chunks_.find(bytes);
  if (open == open_chunks_.end() || chunks_[open->second].used == chunks_[open->second].chunk.records) {
    const Measured<CountChunk> chunk = records_->take(bytes);
    if (const auto* why = std::get_if<Unavailable>(&chunk)) return *why;
    chunks_.push_back({std::get<CountChunk>(chunk), 0, bytes});
    open_chunks_[bytes] = static_cast<uint32_t>(chunks_.size() - 1);
    context.recording->charge.add(2 * sizeof(UsedChunk));
  }
  item.chunk = open_chunks_[bytes];
  item.record = chunks_[item.chunk].used++;
  return Unavailable::none;
}

void CountedRecording::bind(const CommandContext& context, bool copies) const {
  const Driver& driver = context.device.driver;
  for (const Replaced& shader : replaced_) {
    if (shader.object_stage == 0) {
      driver.CmdBindPipeline(context.commands,
                             is_draw_ ? VK_PIPELINE_BIND_POINT_GRAPHICS : VK_PIPELINE_BIND_POINT_COMPUTE,
                             copies ? shader.copy->pipeline : reinterpret_cast<VkPipeline>(shader.own));
      continue;
    }
    const auto stage = static_cast<VkShaderStageFlagBits>(shader.object_stage);
    VkShaderEXT object = copies ? shader.copy->shader : reinterpret_cast<VkShaderEXT>(shader.own);
    driver.CmdBindShadersEXT(context.commands, 1, &stage, &object);
  }
}

void CountedRecording::before_work(CommandContext& context, WorkItem& work) {
  is_draw_ = work.command.kind == trace::WorkKind::draw;
  if ((!is_draw_ && work.command.kind != trace::WorkKind::dispatch) || !context.recording->log.keeps(Need::work_list))
    return;
  std::vector<Replaced> bound = bound_shaders(context);
  CountedItem item{work.index, why_no_record(context, work)};
  if (item.missing == Unavailable::none) item.missing = prepare(context, bound, item);
  if (item.missing != Unavailable::none) item.stages = {};
  context.recording->charge.add(2 * (sizeof item + item.stages.size() * sizeof(CopiedStage)));
  const CountedItem& kept = work_.emplace_back(std::move(item));
  if (kept.missing != Unavailable::none) return;

  const CountChunk& chunk = chunks_[kept.chunk].chunk;
  bindings().bind_record(context, bound.front().copy->layout, chunk.block->sets.sets[chunk.first + kept.record],
                         chunk.block->buffer.address + chunk.place(kept.record).offset);
  replaced_ = std::move(bound);
  bind(context, true);
}

void CountedRecording::restore(const CommandContext& context) {
  if (replaced_.empty()) return;
  bind(context, false);
  bindings().restore(context, replaced_.front().copy->layout);
  replaced_.clear();
}

void CountedRecording::after_work(CommandContext& context, const WorkItem&) { restore(context); }

void CountedRecording::on_failure(CommandContext& context) noexcept { restore(context); }

Reservation CountedRecording::reserve(const ExecutionFacts&) const {
  uint64_t bytes = 0;
  for (const UsedChunk& used : chunks_) bytes += used.bytes();
  return {bytes / sizeof(uint64_t)};
}

void CountedRecording::plan_reset(InjectedCommands& commands) const {
  for (const UsedChunk& used : chunks_) {
    const step::Place start = used.chunk.place(0);
    commands.add(Phase::after_copies,
                 step::Barrier{start, used.bytes(), kAnyShader | step::kTransferWrite, step::kTransferWrite});
    commands.add(Phase::resets, step::Fill{start, used.bytes(), 0});
    commands.add(Phase::after_resets,
                 step::Barrier{start, used.bytes(), step::kTransferWrite, kAnyShader | step::kTransferRead});
  }
}

void CountedRecording::plan_readback(const ReadbackTarget& target, InjectedCommands& commands) const {
  uint64_t word = 0;
  for (const UsedChunk& used : chunks_) {
    commands.add(Phase::before_copies,
                 step::Barrier{used.chunk.place(0), used.bytes(), kAnyShader, step::kTransferRead});
    commands.add(Phase::copies, step::CopyBytes{used.chunk.place(0), target.word(word), used.bytes()});
    word += used.bytes() / sizeof(uint64_t);
  }
}

void CountedRecording::decode(const ResultView& results, trace::Writer& writer) const {
  std::vector<uint64_t> chunk_starts{0};
  for (const UsedChunk& used : chunks_) chunk_starts.push_back(chunk_starts.back() + used.bytes() / sizeof(uint64_t));
  for (const CountedItem& item : work_) {
    if (item.index >= results.work_ids.size() || results.work_ids[item.index] == ResultView::kUnlisted) continue;
    trace::CountedWork record{results.work_ids[item.index],
                              item.missing == Unavailable::none ? results.missing : item.missing};
    if (record.missing == Unavailable::none) {
      const size_t words = chunks_[item.chunk].record_bytes / sizeof(uint64_t);
      for (const CopiedStage& stage : item.stages)
        record.stages.push_back(
            stage_counts(stage, results.words.subspan(chunk_starts[item.chunk] + item.record * words, words)));
    }
    writer.add_record(record, record.work);
  }
}

}  // namespace wr::layer
