#include <fmt/core.h>
#include <algorithm>
#include <cstring>
#include <iterator>

#include "trace/capture_contents.hpp"

namespace wr::trace {
namespace {

template <class T>
void append(std::vector<T>& all, std::vector<T>& more) {
  std::ranges::move(more, std::back_inserter(all));
}

Definitions read_definitions(ChunkFile& file) {
  Definitions all;
  size_t allowance = kMaxDecodedBytes;
  for (const Chunk& chunk : file.chunks()) {
    if (chunk.kind != ChunkKind::definitions) continue;
    file.with_payload(chunk, [&](std::string_view payload) {
      auto more = decode<Definitions>(payload, allowance);
      for (const Device& device : more.devices) {
        require(device.timestamp_period > 0 && device.timestamp_period < 1e9, "a device's tick has no valid length");
      }
      append(all.devices, more.devices);
      for (const Queue& queue : more.queues) require(queue.device < all.devices.size(), "a device is missing");
      for (const DeviceLoss& loss : more.device_losses) {
        require(loss.device < all.devices.size(), "a device is missing");
      }
      append(all.program, more.program);
      append(all.queues, more.queues);
      append(all.pipelines, more.pipelines);
      append(all.device_losses, more.device_losses);
      append(all.leaked_labels, more.leaked_labels);
      append(all.saved, more.saved);
    });
  }
  mark_shared_names(all.pipelines);
  if (all.program.size() != 1) throw file.damaged(file.chunks().front(), "it does not name one program");
  return all;
}

std::unordered_set<uint64_t> leaked_labels(const Definitions& definitions, const Checkpoint& totals) {
  std::unordered_set<uint64_t> serials(definitions.leaked_labels.begin(), definitions.leaked_labels.end());
  serials.insert(totals.labels.open_serials.begin(), totals.labels.open_serials.end());
  return serials;
}

std::vector<std::string> file_warnings(const ChunkFile& file, const Checkpoint& totals) {
  std::vector<std::string> warnings;
  const WriteFailure& failure = file.write_failure();
  if (file.write_failure_is_damaged()) {
    warnings.emplace_back("the file's record of failed writes is damaged");
  } else if (failure.error == ECANCELED) {
    warnings.push_back(
        fmt::format("{} submissions with {} work items came while the program was exiting, after the "
                    "capture had ended, and are missing",
                    failure.submissions, failure.work));
  } else if (failure.error != 0) {
    warnings.push_back(fmt::format("writing failed ({}): {} later submissions with {} work items are missing",
                                   std::strerror(static_cast<int>(failure.error)), failure.submissions, failure.work));
  }
  if (const uint64_t rest = file.size() - file.chunks().back().end(); rest > 0 && !totals.clean_end) {
    warnings.push_back(
        fmt::format("the last {} bytes are cut off or damaged: work from id {} on is missing", rest, totals.work_ids));
  }
  return warnings;
}

}  // namespace

Capture::Contents::Contents(const std::string& path)
    : file(path),
      totals(file.read<Checkpoint>(file.chunks().back())),
      definitions(read_definitions(file)),
      warnings(file_warnings(file, totals)),
      blocks(file, definitions, leaked_labels(definitions, totals)),
      states(file, ChunkKind::states, decode_states),
      blobs(file, ChunkKind::blobs, decode_blobs),
      readbacks(file, ChunkKind::readbacks,
                [](const Chunk&, std::string_view payload) { return decode<std::vector<Readback>>(payload); }) {
  for (const Chunk& chunk : file.chunks()) {
    if (chunk.kind == ChunkKind::shader) shaders[{chunk.keys.first, chunk.keys.end}] = &chunk;
  }
  const auto& work = blocks.blocks().all();
  const Settings& settings = definitions.program.front().settings;
  const bool gaps_fit = std::ranges::all_of(
      totals.gaps, [](const FrameRange& gap) { return gap.first <= gap.last && gap.last < kMaxFrames; });
  if (totals.work_ids != (work.empty() ? 0 : work.back()->keys.end) || totals.first_frame >= kMaxFrames ||
      totals.counts.frames >= kMaxFrames || !gaps_fit ||
      totals.instrumentation.selector_matches.size() != settings.selectors.size() ||
      totals.instrumentation.dump_matches.size() != settings.dump.size()) {
    throw file.damaged(file.chunks().back(), "its totals do not fit the capture");
  }
}

Capture::Capture(const std::string& path) : contents_(std::make_shared<Contents>(path)) {}
Capture::Capture(std::shared_ptr<Contents> contents) : contents_(std::move(contents)) {}
Capture::Capture(Capture&&) noexcept = default;
Capture& Capture::operator=(Capture&&) noexcept = default;
Capture::~Capture() = default;

bool Capture::has_magic(std::string_view bytes) { return bytes.starts_with(bytes_of(kMagic)); }

std::optional<Capture> Capture::divided_at(const Selector& boundary) const {
  Capture divided(contents_);
  auto division = std::make_unique<FrameDivision>(divided, contents_->blocks, boundary, contents_->progress);
  if (division->facts().matches == 0) return std::nullopt;
  // The layer saw each label open, so its division at the same scope is the better one.
  const bool as_captured = boundary.kind == SelectorKind::scope && settings().boundary == Boundary::scope &&
                           settings().boundary_scope == boundary.pattern;
  if (!as_captured) divided.division_ = std::move(division);
  return divided;
}

const DivisionFacts* Capture::division() const { return division_ ? &division_->facts() : nullptr; }

std::string_view Capture::boundary_name(Boundary boundary) const {
  return division_ && boundary == Boundary::scope ? name_of(division_->facts().boundary.kind) : name_of(boundary);
}

const std::string& Capture::path() const { return contents_->file.path(); }
uint64_t Capture::file_bytes() const { return contents_->file.size(); }
bool Capture::complete() const { return contents_->totals.clean_end; }
const std::vector<std::string>& Capture::warnings() const { return contents_->warnings; }
const Program& Capture::program() const { return contents_->definitions.program.front(); }
const std::vector<Device>& Capture::devices() const { return contents_->definitions.devices; }
const std::vector<Queue>& Capture::queues() const { return contents_->definitions.queues; }
const std::vector<Pipeline>& Capture::pipelines() const { return contents_->definitions.pipelines; }
const std::vector<DeviceLoss>& Capture::device_losses() const { return contents_->definitions.device_losses; }
const Checkpoint& Capture::totals() const { return division_ ? division_->totals() : contents_->totals; }

const Saved* Capture::saved() const {
  return contents_->definitions.saved.empty() ? nullptr : contents_->definitions.saved.data();
}

TimingMode Capture::timing() const {
  const TimingMode asked = settings().timing;
  if (asked != TimingMode::clock && asked != TimingMode::automatic) return asked;
  return std::ranges::any_of(used_devices(), &Device::uses_clock) ? TimingMode::clock : TimingMode::work;
}

std::vector<const Device*> Capture::used_devices() const {
  // The layer defines a queue at its first submission.
  std::vector<bool> used(devices().size());
  for (const Queue& queue : queues()) used[queue.device] = true;
  std::vector<const Device*> found;
  for (size_t index = 0; index < used.size(); ++index) {
    if (used[index]) found.push_back(&devices()[index]);
  }
  return found;
}

size_t Capture::block_count() const { return contents_->blocks.blocks().all().size(); }

FrameRange Capture::block_frames(size_t index) const {
  return division_ ? division_->block_frames(index) : contents_->blocks.blocks().all().at(index)->frames;
}

void Capture::read_block(size_t index, WorkBlock& block) const {
  division_ ? division_->read(index, block) : contents_->blocks.read(index, block);
}

void Capture::on_progress(std::function<void(double)> report) { contents_->progress = std::move(report); }

std::optional<size_t> Capture::block_of(uint64_t work) const {
  const std::vector<size_t> found = contents_->blocks.blocks().overlapping({work, work + 1});
  return found.empty() ? std::nullopt : std::optional(found.front());
}

void Capture::for_each_block(const FrameRange& frames, const std::function<void(const WorkBlock&)>& visit) const {
  const auto& all = contents_->blocks.blocks().all();
  const auto frames_of = [&](const Chunk* const& at) { return block_frames(static_cast<size_t>(&at - all.data())); };
  const auto first = std::ranges::partition_point(
      all, [&](FrameRange at) { return at.last < frames.first; }, frames_of);
  const auto end = std::ranges::partition_point(
      all, [&](FrameRange at) { return at.first <= frames.last; }, frames_of);
  WorkBlock block;
  for (auto at = first; at < end; ++at) {
    if (contents_->progress) contents_->progress(static_cast<double>(at - first) / static_cast<double>(end - first));
    read_block(static_cast<size_t>(at - all.begin()), block);
    visit(block);
  }
  if (contents_->progress) contents_->progress(1);
}

uint64_t Capture::frame_at(uint64_t host_ns, uint64_t captured_frame) const {
  return division_ ? division_->frame_at_time(host_ns) : captured_frame;
}

void Capture::for_each_host_span(const FrameRange& frames, const std::function<void(const HostSpan&)>& visit) const {
  ChunkFile& file = contents_->file;
  const FrameRange captured = division_ ? division_->captured_frames(frames) : frames;
  for (const Chunk& chunk : file.chunks()) {
    if (chunk.kind != ChunkKind::host || !chunk.frames.overlaps(captured)) continue;
    for (HostSpan& span : file.read<std::vector<HostSpan>>(chunk)) {
      if (span.begin_ns > kMaxHostNs || span.duration_ns > kMaxHostNs) throw file.damaged(chunk, "a time is too large");
      if (span.layer_before_ns > span.duration_ns || span.layer_after_ns > span.duration_ns - span.layer_before_ns)
        throw file.damaged(chunk, "a call is shorter than its parts");
      // A submission's own time lies inside the call that made it.
      const uint64_t host_ns = span.begin_ns + (span.call == HostCall::submit ? span.duration_ns : 0);
      if (division_) span.frame = division_->frame_at_time(host_ns);
      if (frames.contains(span.frame)) visit(span);
    }
  }
}

}  // namespace wr::trace
