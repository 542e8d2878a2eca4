// --indirect: the arguments that the GPU reads are copied where it reads them.

#include <set>

#include "layer/instruments/instruments.hpp"
#include "layer/record/command_context.hpp"
#include "trace/writer.hpp"

namespace wr::layer {
namespace {

constexpr VkDeviceSize kMaxArgumentBytes = VkDeviceSize{4} << 20;

/// A copy of indirect arguments: the count's word, and then the launches.
struct ArgumentCopy {
  uint32_t work = 0;
  Unavailable missing = Unavailable::none;
  IndirectArguments source;  ///< Its offset is that of the first launch's size in its buffer.
  HostMemory::Lease scratch;
  uint64_t first_word = 0;

  VkDeviceSize launch_bytes() const {
    return source.launches == 0
               ? 0
               : VkDeviceSize{source.launches - 1} * source.stride + source.launch_words * sizeof(uint32_t);
  }
  VkDeviceSize bytes() const { return sizeof(uint64_t) + launch_bytes(); }
};

class IndirectCopies : public Measurement {
 public:
  explicit IndirectCopies(const CommandContext&) {}

  void before_work(CommandContext& context, WorkItem& work) override {
    if (work.command.kind == trace::WorkKind::draw) before_draws(context);
    if (work.command.indirect == nullptr || !context.recording->log.keeps(Need::work_list)) return;
    context.recording->charge.add(sizeof(ArgumentCopy));
    ArgumentCopy& copy =
        *copies_.emplace_back(new ArgumentCopy{work.index, context.obstacle(work.selected), *work.command.indirect});
    if (copy.missing == Unavailable::none) copy.missing = prepare(context, copy);
    copy_waiting(context, VK_PIPELINE_STAGE_DRAW_INDIRECT_BIT);
  }

  /// What guards the arguments from their next write may be the pass's own dependency, which comes before this copy.
  void after_work(CommandContext& context, const WorkItem&) override {
    copy_waiting(context, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
  }

  void on_barrier(CommandContext& context, VkPipelineStageFlags2) override {
    if (context.inside_pass) has_barrier_in_pass_ = follows_barrier_ = true;
  }

  void on_secondary(CommandContext& context, const Recording& secondary) override {
    const IndirectCopies& theirs = *secondary.find<IndirectCopies>();
    follows_barrier_ |= theirs.has_barrier_in_pass_;
    before_draws(context);
    follows_barrier_ = theirs.follows_barrier_;
    waiting_.insert(waiting_.end(), theirs.waiting_.begin(), theirs.waiting_.end());
    given_up_.insert(theirs.given_up_.begin(), theirs.given_up_.end());
  }

  Reservation reserve(const ExecutionFacts&) const override { return {words_}; }

  void plan_readback(const ReadbackTarget& target, InjectedCommands& commands) const override {
    for (const auto& copy : copies_) {
      if (copy->scratch)
        target.copy_scratch({copy->scratch->buffer, copy->scratch->offset}, copy->bytes(), copy->first_word, commands);
    }
  }

  bool decodes() const override { return !copies_.empty(); }

  void decode(const ResultView& results, trace::Writer& writer) const override {
    const IndirectCopies& primary = *results.primary.find<IndirectCopies>();
    for (const auto& copy : copies_) {
      trace::Readback record{.work = results.work_ids[copy->work],
                             .no_arguments = copy->missing == Unavailable::none ? results.missing : copy->missing};
      if (record.work == ResultView::kUnlisted) continue;
      if (record.no_arguments == Unavailable::none) {
        record.argument_words = copy->source.launch_words;
        if (std::ranges::count(primary.waiting_, copy.get()) > 0) record.no_arguments = Unavailable::suspended_pass;
        if (primary.given_up_.contains(copy.get())) record.no_arguments = Unavailable::may_be_rewritten;
      }
      if (record.no_arguments == Unavailable::none)
        record.arguments = launches_of(copy->source, results.words.subspan(copy->first_word));
      writer.add_readback(std::move(record));
    }
  }

 private:
  /// Only after a dependency inside the pass may a draw write what an earlier one has read. The copy would come too
  /// late.
  void before_draws(const CommandContext& context) {
    const bool is_new_subpass = std::exchange(subpass_changes_, context.subpass_changes) != context.subpass_changes;
    if (!std::exchange(follows_barrier_, false) && !is_new_subpass) return;
    given_up_.insert(waiting_.begin(), waiting_.end());
    waiting_.clear();
  }

  static std::vector<uint32_t> launches_of(const IndirectArguments& source, std::span<const uint64_t> words) {
    const size_t launches = source.count_buffer != VK_NULL_HANDLE
                                ? std::min(static_cast<uint32_t>(words[0]), source.launches)
                                : source.launches;
    std::vector<uint32_t> arguments(launches * source.launch_words);
    for (size_t i = 0; i < launches; ++i) {
      std::memcpy(&arguments[i * source.launch_words], reinterpret_cast<const char*>(&words[1]) + i * source.stride,
                  source.launch_words * sizeof(uint32_t));
    }
    return arguments;
  }

  /// Turns an address into a buffer and an offset. False if the layer can't copy from there.
  static bool locate(const DeviceState& device, VkBuffer& buffer, VkDeviceSize& offset) {
    if (buffer != VK_NULL_HANDLE) return device.readable.find(device.objects.resources.of(buffer)).has_value();
    const auto found = device.readable.buffer_at(offset);
    if (!found) return false;
    buffer = reinterpret_cast<VkBuffer>(found->handle);
    offset -= found->address;
    return true;
  }

  Unavailable prepare(CommandContext& context, ArgumentCopy& copy) {
    DeviceState& device = context.device;
    IndirectArguments& source = copy.source;
    if (source.launch_words == 0) return Unavailable::unsupported;
    if (source.has_count() && !locate(device, source.count_buffer, source.count_offset)) return Unavailable::untracked;
    if (!locate(device, source.buffer, source.offset)) return Unavailable::untracked;
    source.offset += source.skip;

    if (copy.bytes() > kMaxArgumentBytes) return Unavailable::too_large;
    if (!context.recording->charge.try_add(Need::details, 2 * copy.bytes())) return Unavailable::budget;
    copy.scratch = device.host_memory->take(copy.bytes());
    if (!copy.scratch) return Unavailable::allocation_failed;
    // One more, so that there is a word to point at even with no launches.
    copy.first_word = std::exchange(words_, words_ + copy.bytes() / sizeof(uint64_t) + 1);
    waiting_.push_back(&copy);
    return Unavailable::none;
  }

  void copy_waiting(CommandContext& context, VkPipelineStageFlags later_stages) {
    // Nothing may be copied inside a pass.
    if (waiting_.empty() || context.inside_pass || !context.can_record()) return;
    const OwnCalls own;
    const Driver& driver = context.device.driver;
    // These chain onto the program's own barriers, which know only of the read at the indirect stage.
    driver.memory_barrier(context.commands, VK_PIPELINE_STAGE_DRAW_INDIRECT_BIT, 0, VK_PIPELINE_STAGE_TRANSFER_BIT,
                          VK_ACCESS_TRANSFER_READ_BIT);
    for (const ArgumentCopy* copy : std::exchange(waiting_, {})) {
      const IndirectArguments& source = copy->source;
      const Slice& scratch = *copy->scratch;
      const VkBufferCopy count{source.count_offset, scratch.offset, sizeof(uint32_t)};
      const VkBufferCopy launches{source.offset, scratch.offset + sizeof(uint64_t), copy->launch_bytes()};
      if (source.count_buffer != VK_NULL_HANDLE)
        driver.CmdCopyBuffer(context.commands, source.count_buffer, scratch.buffer, 1, &count);
      if (launches.size > 0) driver.CmdCopyBuffer(context.commands, source.buffer, scratch.buffer, 1, &launches);
    }
    driver.memory_barrier(context.commands, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, later_stages, 0);
    context.recording->barriers_added += 2;
    context.interrupt();
  }

  std::vector<std::unique_ptr<ArgumentCopy>> copies_;
  std::vector<const ArgumentCopy*> waiting_;  ///< For the end of a pass, which may be in the primary.
  std::set<const ArgumentCopy*> given_up_;
  uint64_t words_ = 0;
  uint32_t subpass_changes_ = 0;
  bool follows_barrier_ = false;
  bool has_barrier_in_pass_ = false;
};

}  // namespace

std::unique_ptr<Instrument> make_indirect_instrument(const trace::Settings& settings) {
  return settings.indirect ? std::make_unique<EveryRecording<IndirectCopies>>() : nullptr;
}

}  // namespace wr::layer
