#include "report/inspect/work_rows.hpp"

#include <fmt/core.h>
#include <algorithm>

#include "report/inspect/executed.hpp"
#include "report/range/range_document.hpp"
#include "report/text.hpp"
#include "trace/error.hpp"

namespace wr::report {
namespace {

using shader::Extent;
using trace::Launch;
using trace::Site;
using trace::WorkBlock;
using trace::WorkKind;

constexpr size_t kCachedSites = 2048;
constexpr size_t kMostCachedScopeBytes = 4096;

/// By bit of VkQueryPipelineStatisticFlags.
constexpr std::array kStatistics{"input_assembly_vertices",
                                 "input_assembly_primitives",
                                 "vertex_shader_invocations",
                                 "geometry_shader_invocations",
                                 "geometry_shader_primitives",
                                 "clipping_invocations",
                                 "clipping_primitives",
                                 "fragment_shader_invocations",
                                 "tessellation_control_shader_patches",
                                 "tessellation_evaluation_shader_invocations",
                                 "compute_shader_invocations",
                                 "task_shader_invocations",
                                 "mesh_shader_invocations"};

/// In the form of Site::size.
Measured<std::vector<Extent>> launch_sizes(Launch launch, const Measured<Arguments>& read) {
  // VkTraceRaysIndirectCommand2KHR has eleven addresses and sizes before the launch size.
  constexpr uint32_t kRayTableWords = 22;
  const auto* arguments = std::get_if<Arguments>(&read);
  if (arguments == nullptr) return std::get<Unavailable>(read);
  const uint32_t skip = launch == Launch::rays && arguments->width >= kRayTableWords + 3 ? kRayTableWords : 0;
  std::vector<Extent> sizes;
  for (size_t at = 0; at + arguments->width <= arguments->words.size(); at += arguments->width) {
    const uint32_t* words = &arguments->words[at + skip];
    if (launch == Launch::vertices || launch == Launch::indices) {
      sizes.push_back({words[0], words[1], 1});
    } else {
      // VkDrawMeshTasksIndirectCommandNV has a count and a first task.
      sizes.push_back(arguments->width == 2 ? Extent{words[0], 1, 1} : Extent{words[0], words[1], words[2]});
    }
  }
  return sizes;
}

Value count_invocations(const std::vector<Extent>& launches, const Measured<Extent>& local_size) {
  const auto* local = std::get_if<Extent>(&local_size);
  if (local == nullptr) return local_size;
  uint64_t total = 0;
  for (const Extent& groups : launches) {
    uint64_t product = 1;
    for (const uint32_t factor : {groups[0], groups[1], groups[2], (*local)[0], (*local)[1], (*local)[2]}) {
      if (__builtin_mul_overflow(product, factor, &product)) return Unavailable::too_large;
    }
    if (__builtin_add_overflow(total, product, &total)) return Unavailable::too_large;
  }
  return total;
}

void set_draw_counts(Object& row, const char* counted_key, const std::vector<Extent>& launches) {
  uint64_t vertices = 0;
  uint64_t draws = 0;
  Value instances = launches.empty() ? 0U : launches.front()[1];
  for (const Extent& launch : launches) {
    vertices += launch[0];
    draws += launch[2];
    if (launch[1] != launches.front()[1]) instances = Missing{"several_launches"};
  }
  row.set(counted_key, vertices).set("instances", instances).set("draws", draws);
}

/// Why an instrument that was asked for left no record of the item.
Unavailable why_no_readback(const WorkBlock& block, size_t item, Unavailable otherwise) {
  const Unavailable lost = block.part_of(item).lost;
  return lost != Unavailable::none ? lost : otherwise;
}

}  // namespace

WorkRows::WorkRows(const trace::Capture& capture)
    : capture_(capture), shaders_(capture), local_sizes_(capture), gaps_(capture), cache_(kCachedSites) {}

Value& WorkRows::cached_row(const WorkBlock& block, uint32_t site) {
  Cached& usual = cache_[site % kCachedSites];
  if (usual.holds(block, site)) return usual.row;
  if (deep_.holds(block, site)) return deep_.row;
  Cached& cached = block.scope_path(block.sites[site].scope).size() > kMostCachedScopeBytes ? deep_ : usual;
  cached = {block.first_work, site, site_row(block, block.sites[site])};
  return cached.row;
}

const Value& WorkRows::row(const WorkBlock& block, size_t item) {
  const Site& site = block.site(item);
  Value& cached = cached_row(block, block.site_of[item]);
  const trace::BlockPart& part = block.part_of(item);
  Object& row = cached.object();
  row.set("id", block.first_work + item).set("frame", part.frame).set("submission", part.submission);
  row.set("queue", part.queue).set("duration_ns", block.duration(item));
  row.set("start_ns", block.duration_ns[item] == WorkBlock::kNoTime ? block.duration(item) : block.start_ns[item]);
  const Measured<int64_t> span = block.span(item);
  row.set("span_ns", span).set("span_start_ns", block.has_span(item) ? block.span_start_ns[item] : span);
  row.set("gap_ns", gaps_.before(block, item)).set("timed_by", block.timed_by(item));
  if (site.bytes) {
    const int64_t ns = block.duration_ns[item];
    row.set("gbps", ns == WorkBlock::kNoTime ? Value(block.duration(item)) : gigabytes_per_second(*site.bytes, ns));
  }
  if (site.in_batch) row.set("batch", batch_of(block, item));
  if (site.indirect) set_launch(row, site, launch_sizes(site.launch, indirect_arguments(capture_, block, item)));
  if (capture_.settings().statistics) row.set("statistics", statistics_of(capture_, block, item));
  if (capture_.settings().count) row.set("executed", executed_of(capture_, site, counts_.read(block, item)));
  return cached;
}

const Value& WorkRows::row(uint64_t work) {
  if (work - block_.first_work >= block_.site_of.size()) {
    const uint64_t count = capture_.totals().work_ids;
    const std::optional<size_t> index = work < count ? capture_.block_of(work) : std::nullopt;
    if (!index && count == 0) throw Error(fmt::format("there is no work {}: the capture lists no work", work));
    if (!index) throw Error(fmt::format("there is no work {}: the ids are 0..{}", work, count - 1));
    capture_.read_block(*index, block_);
  }
  return row(block_, work - block_.first_work);
}

Object WorkRows::site_row(const WorkBlock& block, const Site& site) {
  constexpr Unavailable kNothing = Unavailable::not_applicable;
  const bool needs_pipeline = site.kind <= WorkKind::trace;
  Object row;
  for (const char* key : {"id", "frame", "submission", "queue"}) row.set(key, nullptr);
  row.set("kind", name_of(site.kind));
  row.set("command", site.kind == WorkKind::batch ? Value(kNothing) : Value(block.strings[site.command]));
  row.set("scope", block.scope_names(site.scope));
  row.set("pipeline", needs_pipeline && site.pipeline == trace::kNone ? Value(Unavailable::untracked)
                                                                      : pipeline_reference(capture_, site.pipeline));
  for (const char* key : {"duration_ns", "start_ns", "span_ns", "span_start_ns", "gap_ns", "timed_by"})
    row.set(key, nullptr);
  for (const char* key : {"groups", "local_size", "invocations"}) row.set(key, kNothing);
  if (!site.indirect) set_launch(row, site, std::vector{site.size});
  if (site.kind == WorkKind::transfer) {
    const Value why = capture_.program().has_host_records ? Value(Unavailable::untracked) : Missing{"older_capture"};
    row.set("bytes", site.bytes ? Value(*site.bytes) : why).set("gbps", why);
  }
  if (site.indirect) row.set("indirect", true);
  if (site.conditional) row.set("conditional", true);
  return row;
}

void WorkRows::set_launch(Object& row, const Site& site, const Measured<std::vector<Extent>>& sizes) {
  const auto* launches = std::get_if<std::vector<Extent>>(&sizes);
  const Value only = launches == nullptr     ? Value(std::get<Unavailable>(sizes))
                     : launches->size() == 1 ? Value(launches->front())
                                             : Value(Missing{launches->empty() ? "no_launch" : "several_launches"});
  const char* counted_key = site.launch == Launch::indices ? "indices" : "vertices";
  switch (site.launch) {
    case Launch::none: break;
    case Launch::members: row.set("members", site.size[0]); break;
    case Launch::groups: {
      const Measured<Extent> local_size = local_sizes_.of(site.pipeline);
      row.set("groups", only).set("local_size", local_size);
      row.set("invocations", launches != nullptr ? count_invocations(*launches, local_size) : only);
      break;
    }
    case Launch::rays:
      row.set("rays", only)
          .set("invocations", launches != nullptr ? count_invocations(*launches, Extent{1, 1, 1}) : only);
      break;
    case Launch::vertices:
    case Launch::indices:
      if (launches != nullptr) return set_draw_counts(row, counted_key, *launches);
      row.set(counted_key, only).set("instances", only).set("draws", only);
  }
}

uint64_t WorkRows::batch_of(const WorkBlock& block, size_t item) {
  // Stopping at the member that was asked about last keeps a walk over a long batch linear.
  size_t at = item;
  while (block.site(at).in_batch && last_member_ != block.first_work + at) --at;
  if (!block.site(at).in_batch) last_batch_ = block.first_work + at;
  last_member_ = block.first_work + item;
  return last_batch_;
}

Measured<Arguments> indirect_arguments(const trace::Capture& capture, const WorkBlock& block, size_t item) {
  if (!capture.settings().indirect) return Unavailable::indirect;
  std::optional<trace::Readback> readback = capture.readback(block.first_work + item);
  if (!readback) return why_no_readback(block, item, Unavailable::indirect);
  if (readback->no_arguments != Unavailable::none) return readback->no_arguments;
  if (readback->argument_words < 2) return Unavailable::indirect;
  return Arguments{readback->argument_words, std::move(readback->arguments)};
}

Value statistics_of(const trace::Capture& capture, const WorkBlock& block, size_t item) {
  const Site& site = block.site(item);
  if (site.kind != WorkKind::dispatch && site.kind != WorkKind::draw) return Unavailable::not_applicable;
  if (!capture.settings().statistics) return Unavailable::not_requested;
  const trace::Device& device = capture.devices()[capture.queues()[block.part_of(item).queue].device];
  if (device.statistics != Unavailable::none) return device.statistics;
  const std::optional<trace::Readback> readback = capture.readback(block.first_work + item);
  if (!readback || readback->no_statistics == Unavailable::not_requested) {
    return why_no_readback(block, item, site.untimed != Unavailable::none ? site.untimed : Unavailable::untracked);
  }
  if (readback->no_statistics != Unavailable::none) return readback->no_statistics;
  Object statistics;
  size_t next = 0;
  for (size_t bit = 0; bit < kStatistics.size() && next < readback->statistics.size(); ++bit) {
    if ((readback->statistic_flags >> bit & 1) != 0) statistics.set(kStatistics[bit], readback->statistics[next++]);
  }
  return statistics;
}

Value pipeline_reference(const trace::Capture& capture, uint32_t pipeline) {
  if (pipeline == trace::kNone) return Unavailable::not_applicable;
  return Object().set("id", capture.pipelines()[pipeline].id.hex()).set("name", capture.pipelines()[pipeline].name());
}

Value work_name(const Value& row) { return row["pipeline"].is_null() ? row["command"] : row["pipeline.name"]; }

Value work_launch(const Value& row) {
  const auto count = [&](const char* key, const char* noun, const char* plural = "") {
    const auto* number = row[key].get<uint64_t>();
    return number != nullptr ? counted(*number, noun, plural) : format_cell(row[key], Unit::count);
  };
  std::string text =
      count("members", "member") + count("vertices", "vertex", "vertices") + count("indices", "index", "indices");
  if (row["instances"].number().value_or(1) != 1) text += ", " + count("instances", "instance");
  if (row["draws"].number().value_or(1) != 1) text += ", " + count("draws", "draw");
  if (!row["bytes"].is_null()) text = format_cell(row["bytes"], Unit::bytes);
  if (const std::string rays = format_cell(row["rays"], Unit::size); !rays.empty()) text = rays + " rays";
  if (const std::string groups = format_cell(row["groups"], Unit::size); !groups.empty()) {
    text = groups + " of " + format_cell(row["local_size"], Unit::size);
  }
  return row["conditional"].is_true() ? text + ", conditional" : text;
}

std::vector<Column> span_columns(const trace::Capture& capture) {
  if (capture.timing() != trace::TimingMode::clock) return {};
  // Each reason is shown once in a row: that of a missing duration under "duration", and the span's under "span".
  const auto unless_null = [](const char* field, const char* before) {
    return [=](const Value& row) { return row[before].is_null() ? Value() : row[field]; };
  };
  return {{"span", "span_ns", Unit::duration, Shown::people_only, unless_null("span_ns", "duration_ns")},
          {"gap", "gap_ns", Unit::duration, Shown::people_only, unless_null("gap_ns", "span_ns")}};
}

FrameRange existing_frames(const trace::Capture& capture, const analysis::FrameSelection& selection) {
  const FrameRange frames = selection.resolve(capture);
  const std::optional<FrameRange> recorded = analysis::recorded_frames(capture);
  if (frames == FrameRange{} || (recorded && recorded->overlaps(frames))) return frames;
  throw Error(fmt::format("--frames {} selects nothing: the capture has {}", selection.text(),
                          recorded ? "frames " + to_string(*recorded) : "no frames"));
}

}  // namespace wr::report
