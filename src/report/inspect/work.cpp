#include <fmt/core.h>
#include <algorithm>
#include <set>

#include "analysis/capture_sample.hpp"
#include "analysis/nearest.hpp"
#include "report/inspect.hpp"
#include "report/inspect/executed.hpp"
#include "report/inspect/work_rows.hpp"
#include "report/instrumentation.hpp"
#include "trace/error.hpp"
#include "trace/scope_paths.hpp"

namespace wr::report {
namespace {

using trace::Capture;
using trace::WorkBlock;
using Visit = std::function<void(const WorkBlock&, size_t item)>;

bool selects_command(const WorkBlock& block, const trace::Site& site, const std::string& pattern) {
  return site.pipeline == trace::kNone && matches_command(pattern, block.strings[site.command]);
}

std::vector<bool> selected_sites(const WorkBlock& block, const WorkOptions& options,
                                 const std::vector<bool>& pipelines) {
  const std::vector<uint32_t> scopes = trace::outermost_matches(block, options.scopes);
  std::vector<bool> sites;
  for (const trace::Site& site : block.sites) {
    const auto is_command = [&](const std::string& pattern) { return selects_command(block, site, pattern); };
    const bool named = (options.scopes.empty() && options.pipelines.empty()) ||
                       (site.scope != trace::kNone && scopes[site.scope] != trace::kNone) ||
                       (site.pipeline != trace::kNone && pipelines[site.pipeline]) ||
                       std::ranges::any_of(options.pipelines, is_command);
    sites.push_back(named &&
                    (options.kinds.empty() || std::count(options.kinds.begin(), options.kinds.end(), site.kind) > 0));
  }
  return sites;
}

/// Leaves the patterns that match no pipeline.
std::vector<bool> select_pipelines(const Capture& capture, std::vector<std::string>& patterns) {
  std::vector<bool> selected(capture.pipelines().size());
  std::erase_if(patterns, [&](const std::string& pattern) {
    bool any = false;
    for (size_t index = 0; index < selected.size(); ++index) {
      if (matches_pipeline(pattern, capture.pipelines()[index])) selected[index] = any = true;
    }
    return any;
  });
  return selected;
}

/// Throws Error if a pattern matches nothing. Reads only as far as the first match of each.
void require_matches(const Capture& capture, const FrameRange& frames, std::vector<std::string> scopes,
                     std::vector<std::string> commands) {
  analysis::Suggestions scope_names;
  std::set<std::string> command_names;
  WorkBlock block;
  for (size_t index = 0; index < capture.block_count() && !(scopes.empty() && commands.empty()); ++index) {
    if (!capture.block_frames(index).overlaps(frames)) continue;
    capture.read_block(index, block);
    std::erase_if(scopes, [&](const std::string& pattern) {
      return std::ranges::any_of(trace::outermost_matches(block, {pattern}),
                                 [](uint32_t match) { return match != trace::kNone; });
    });
    if (!scopes.empty()) analysis::add_scope_names(block, scope_names);
    for (const trace::Site& site : block.sites) {
      if (site.pipeline != trace::kNone || site.kind == trace::WorkKind::batch) continue;
      std::erase_if(commands, [&](const std::string& pattern) { return selects_command(block, site, pattern); });
      command_names.insert(block.strings[site.command]);
    }
  }
  if (!commands.empty()) {
    std::vector<std::string> names = analysis::pipeline_names(capture);
    names.insert(names.end(), command_names.begin(), command_names.end());
    throw Error(fmt::format("--pipeline '{}' matches no pipeline; {}", commands.front(),
                            analysis::describe_nearest(commands.front(), names)));
  }
  if (scopes.empty()) return;
  throw Error(fmt::format("--scope '{}' matches no scope; {}", scopes.front(),
                          analysis::describe_nearest(scopes.front(), scope_names.names())));
}

struct Query {
  const Capture& capture;
  WorkOptions options;
  FrameRange frames;
  std::vector<bool> pipelines;

  void for_each(const Visit& visit) const {
    capture.for_each_block(frames, [&](const WorkBlock& block) {
      const std::vector<bool> sites = selected_sites(block, options, pipelines);
      for (const trace::BlockPart& part : block.parts) {
        if (!frames.contains(part.frame)) continue;
        for (size_t item = part.first_item; item < size_t{part.first_item} + part.items; ++item) {
          if (sites[block.site_of[item]]) visit(block, item);
        }
      }
    });
  }

  void emit_all(const Emit& emit) const {
    WorkRows rows(capture);
    for_each([&](const WorkBlock& block, size_t item) { emit(rows.row(block, item)); });
  }

  void emit_longest(const Emit& emit) const {
    std::set<std::pair<int64_t, uint64_t>> longest;  // Negated times, and ids.
    for_each([&](const WorkBlock& block, size_t item) {
      // A kernel that is hidden under another has a duration of 0.
      const int64_t duration = block.running_ns(item);
      if (duration == WorkBlock::kNoTime || (longest.size() == options.top && -duration >= longest.rbegin()->first))
        return;
      longest.emplace(-duration, block.first_work + item);
      if (longest.size() > options.top) longest.erase(std::prev(longest.end()));
    });
    // Described in the order of their ids, so that each block is read once.
    std::vector<std::pair<uint64_t, size_t>> ranks;
    ranks.reserve(longest.size());
    for (const auto& entry : longest) ranks.emplace_back(entry.second, ranks.size());
    std::sort(ranks.begin(), ranks.end());
    List ranked(ranks.size());
    WorkRows rows(capture);
    for (const auto& [id, rank] : ranks) ranked[rank] = rows.row(id);
    for (const Value& row : ranked) emit(row);
  }
};

std::vector<Column> work_columns(const Capture& capture) {
  const auto duration = [](const Value& row) {
    return row["batch"].is_null() ? row["duration_ns"] : Value(fmt::format("in {}", *row["batch"].get<uint64_t>()));
  };
  const auto tone = [](const Value& row) { return row["duration_ns"].is_null() ? Tone::dim : Tone::plain; };
  std::vector<Column> columns{{"id", "id", Unit::id},
                              {"frame", "frame", Unit::id},
                              csv_column("submission"),
                              {"queue", "queue", Unit::id},
                              {"kind", "kind"},
                              csv_column("command"),
                              {"scope", "scope", Unit::path},
                              csv_column("pipeline.id"),
                              {.title = "pipeline or command", .field = "pipeline.name", .value = work_name},
                              {"duration", "duration_ns", Unit::duration, Shown::everywhere, duration, tone}};
  for (Column& column : span_columns(capture)) columns.push_back(std::move(column));
  columns.push_back({.title = "launch", .value = work_launch});
  for (const char* field : {"start_ns", "batch", "groups.0", "groups.1", "groups.2", "local_size.0", "local_size.1",
                            "local_size.2", "vertices", "indices", "instances"}) {
    columns.push_back(csv_column(field));
  }
  columns.push_back({"GB/s", "gbps", Unit::count, Shown::people_only,
                     [](const Value& row) { return row["gbps"].is_null() ? Value() : row["gbps"]; }});
  columns.push_back({"invocations", "invocations", Unit::count});
  if (capture.settings().statistics) {
    columns.push_back({"compute", "statistics.compute_shader_invocations", Unit::count});
    columns.push_back({"vertex", "statistics.vertex_shader_invocations", Unit::count});
    columns.push_back({"primitives", "statistics.input_assembly_primitives", Unit::count});
    columns.push_back({"fragment", "statistics.fragment_shader_invocations", Unit::count});
  }
  // These come last in CSV, so that the other columns keep their positions.
  for (const char* field : {"span_ns", "span_start_ns", "gap_ns", "timed_by", "bytes", "gbps"})
    columns.push_back(csv_column(field));
  if (!capture.settings().count) return columns;
  for (Column& column : executed_columns("executed")) {
    if (column.title != "instructions") column.shown = Shown::csv_only;
    columns.push_back(std::move(column));
  }
  return columns;
}

}  // namespace

Report work_report(const Capture& capture, const WorkOptions& options) {
  if (options.top > WorkOptions::kMaxTop) {
    throw Error(fmt::format("--top is limited to {}; leave it out to list all work", WorkOptions::kMaxTop));
  }
  std::vector<std::string> commands = options.pipelines;
  const Query query{capture, options, existing_frames(capture, options.frames), select_pipelines(capture, commands)};
  require_matches(capture, query.frames, options.scopes, commands);
  const Stream work{
      [query](const Emit& emit) { query.options.top > 0 ? query.emit_longest(emit) : query.emit_all(emit); }};
  return {.document = document("work").set("work", work),
          .sections = {{.field = "work",
                        .columns = work_columns(capture),
                        .if_empty = options.top > 0 ? "No timed work is selected." : "No work is selected."}},
          .warnings = capture_warnings(capture),
          .list = "work"};
}

}  // namespace wr::report
