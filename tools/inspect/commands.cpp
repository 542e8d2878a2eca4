#include "inspect/commands.hpp"

#include "cli/console.hpp"
#include "inspect/actions.hpp"
#include "inspect/lines.hpp"
#include "trace/error.hpp"

namespace wr::inspect {
namespace {

using cli::Command;
using cli::Option;
using trace::Capture;
using Text = const std::string&;

/// Completes a command with what all have: the capture first, and --frame-boundary and --format last.
Command on_capture(Request& request, bool prints_list, Command command,
                   const std::function<int(const Capture&, const Request&)>& action) {
  command.options.insert(command.options.begin(),
                         {.value = "FILE", .help = "A capture.", .target = &request.file, .required = true});
  command.options.push_back({"--frame-boundary", "WHERE", analysis::kFrameBoundaryHelp,
                             [&request](Text text) { request.frame_boundary = analysis::parse_frame_boundary(text); }});
  command.options.push_back(cli::format_option(request.format, prints_list));
  command.run = [&request, action] {
    const Capture capture =
        analysis::open_capture(request.file, request.frame_boundary, cli::progress("Reading " + request.file));
    return action(capture, request);
  };
  return command;
}

std::function<int(const Capture&, const Request&)> printing(report::Report (*make)(const Capture&, const Request&)) {
  return [make](const Capture& capture, const Request& request) {
    cli::print(make(capture, request), request.format);
    return 0;
  };
}

Option frames_option(Request& request) {
  return {"--frames", "RANGE", "Only these frames: N, A..B, A.., ..B or last:N.", [&request](Text text) {
            request.work.frames = analysis::FrameSelection::parse(text);
            request.has_frames = true;
          }};
}

Option kind_option(Request& request) {
  Option option{.names = "--kind", .value = "KIND", .help = "Only work of this kind.", .repeatable = true};
  std::vector<trace::WorkKind> kinds;
  for (uint32_t kind = 0; kind <= static_cast<uint32_t>(trace::WorkKind::other); ++kind) {
    kinds.push_back(static_cast<trace::WorkKind>(kind));
    option.choices.emplace_back(name_of(kinds.back()));
  }
  option.target = [&request, kinds](Text name) {
    for (const trace::WorkKind kind : kinds) {
      if (name_of(kind) == name) request.work.kinds.push_back(kind);
    }
  };
  return option;
}

cli::Handler positive(uint64_t& target) {
  return [&target](Text text) {
    target = cli::parse_count(text);
    if (target == 0) throw Error("it must be at least 1");
  };
}

Command summary(Request& request) {
  return on_capture(request, false,
                    {.name = "summary",
                     .summary = "What was recorded and how, and what was lost or never finished",
                     .examples = {{"wr-inspect run.wrtrace | jq .counts", "Count frames, submissions and work."}}},
                    printing([](const Capture& capture, const Request&) { return report::summary_report(capture); }));
}

Command frames(Request& request) {
  return on_capture(request, true,
                    {.name = "frames",
                     .summary = "The GPU, busy and wall time of each frame",
                     .options = {frames_option(request)},
                     .examples = {{"wr-inspect frames run.wrtrace --frames last:20", "See how the run ended."}}},
                    printing([](const Capture& capture, const Request& asked) {
                      return report::frames_report(capture, asked.work.frames);
                    }));
}

std::optional<analysis::FrameSelection> chosen_frames(const Request& request) {
  return request.has_frames ? std::optional(request.work.frames) : std::nullopt;
}

Command breakdown(Request& request) {
  return on_capture(request, true,
                    {.name = "breakdown",
                     .summary = "Where the wall time goes: GPU work, gaps, and an idle GPU by cause",
                     .description = "Start-up is kept apart from the steady state, unless --frames selects the frames.",
                     .options = {frames_option(request),
                                 {"--top", "N", "List the N longest stalls (default 10).", positive(request.work.top)}},
                     .examples = {{"wr-inspect breakdown run.wrtrace", "See whether the GPU is the problem."},
                                  {"wr-inspect breakdown run.wrtrace --frames 50", "Explain one slow frame."}}},
                    printing([](const Capture& capture, const Request& asked) {
                      return asked.work.top > 0
                                 ? report::breakdown_report(capture, chosen_frames(asked), asked.work.top)
                                 : report::breakdown_report(capture, chosen_frames(asked));
                    }));
}

Command memory(Request& request) {
  return on_capture(
      request, true,
      {.name = "memory",
       .summary = "Device memory: each heap's peak, the largest allocations, and what was never freed",
       .options = {frames_option(request),
                   {"--top", "N", "List the N largest allocations (default 10 in a table, and else 1,000).",
                    positive(request.work.top)}},
       .examples = {{"wr-inspect memory run.wrtrace | jq .peak_bytes", "Read the peak."}}},
      printing([](const Capture& capture, const Request& asked) {
        return report::memory_report(capture, chosen_frames(asked), asked.work.top);
      }));
}

Command work(Request& request) {
  return on_capture(
      request, true,
      {.name = "work",
       .summary = "Each executed dispatch, draw, ray trace, transfer and pass",
       .description = "A PATTERN is an exact name or a shell-style glob. Several select what any of them matches, and "
                      "one that matches nothing is refused.",
       .options = {frames_option(request),
                   {"--scope", "PATTERN", "Only work inside a scope, by its last name or its path.",
                    &request.work.scopes},
                   {"--pipeline", "PATTERN", "Only work of a pipeline, by name or id.", &request.work.pipelines},
                   kind_option(request),
                   {"--top", "N", "Only the N longest, by span where there is one.", positive(request.work.top)}},
       .examples = {{"wr-inspect work run.wrtrace --top 10", "Find the slowest work."},
                    {"wr-inspect work run.wrtrace --scope blur --format csv", "Export one scope's work."}}},
      printing([](const Capture& capture, const Request& asked) { return report::work_report(capture, asked.work); }));
}

Command detail(Request& request) {
  return on_capture(
      request, false,
      {.name = "detail",
       .summary = "What one work item ran with: shaders, launch, constants, bindings and state",
       .options = {{.value = "ID",
                    .help = "A work id, as 'wr-inspect work' lists it.",
                    .target = &request.id,
                    .required = true},
                   {"--elements", "N",
                    "List N elements of each descriptor array (default 16 in a table, and all in JSON).",
                    positive(request.elements)}},
       .examples = {{"wr-inspect detail run.wrtrace 41 | jq .compute.push_constants", "Read a dispatch's constants."}}},
      printing([](const Capture& capture, const Request& asked) {
        return report::detail_report(capture, asked.id, asked.elements);
      }));
}

Command pipelines(Request& request) {
  return on_capture(request, true,
                    {.name = "pipelines",
                     .summary = "The pipelines, with their shaders, compile times and the driver's statistics",
                     .examples = {{"wr-inspect pipelines run.wrtrace | jq -r '.pipelines[].name'", "List the names."}}},
                    printing([](const Capture& capture, const Request&) { return report::pipelines_report(capture); }));
}

Command shader(Request& request) {
  return on_capture(
      request, false,
      {.name = "shader",
       .summary = "A shader, as the program supplied it or translated",
       .options = {{.value = "SHADER",
                    .help = "A shader's id, a prefix of one, or a pipeline's name. NAME:STAGE picks one of its stages.",
                    .target = &request.shader,
                    .required = true},
                   {"--as",
                    "LANGUAGE",
                    "The default is spirv, or asm on a terminal.",
                    &request.language,
                    {"spirv", "asm", "glsl", "hlsl", "msl"}},
                   {"-o,--output", "OUT", "The file to write, in place of standard output.", &request.output},
                   cli::force_option(request.force)},
       .examples = {{"wr-inspect shader run.wrtrace blur --as glsl", "Read a compute pipeline's shader."},
                    {"wr-inspect shader run.wrtrace sky:fragment -o sky.spv", "Save one stage, byte for byte."}}},
      export_shader);
}

Command lines(Request& request) {
  const LinesCommand lines(request);
  return on_capture(request, true, lines.command, lines.action);
}

Command messages(Request& request) {
  return on_capture(
      request, true,
      {.name = "messages",
       .summary = "Validation messages and shader printf output",
       .description = "The gate passes only if the run was wholly validated. Without --validate, with a check that did "
                      "not run, with lost messages or with no clean end, it can't decide.",
       .options = {{"--fail-on",
                    "SEVERITY",
                    "Exit 1 on a message this severe or worse.",
                    &request.fail_on,
                    {"info", "warning", "error"}}},
       .examples = {{"wr-inspect messages run.wrtrace --fail-on error", "Fail a CI job on a validation error."}}},
      check_messages);
}

Command dump(Request& request) {
  report::DumpRequest& dump = request.dump;
  return on_capture(
      request, true,
      {.name = "dump",
       .summary = "The storage buffers and images that --dump kept, before and after a dispatch",
       .description =
           "Counts the zero, NaN, infinite and changed elements. Without ID or --binding it lists every dump.",
       .options = {{.value = "ID",
                    .help = "The dispatch's work id.",
                    .target = [&dump](Text id) { dump.work = cli::parse_count(id); }},
                   {"--binding", "SET.BINDING", "The resource. Add .ELEMENT for one of an array.",
                    [&dump](Text text) { dump.slot = report::BindingSlot::parse(text); }},
                   {"--when",
                    "MOMENT",
                    "The default is after.",
                    [&dump](Text when) { dump.after = when == "after"; },
                    {"before", "after"}},
                   {"--as", "TYPE",
                    "Read elements as float16 to float64, bfloat16, int8 to int64 or uint8 to uint64. The default is "
                    "an image's format, and float32 for a buffer.",
                    [&dump](Text type) { dump.as = analysis::ElementLayout::of_type(type); }},
                   {"-o,--output", "OUT", "Write the raw bytes, or a picture if OUT ends in .png.", &request.output},
                   {"--width", "N", "The elements in each row of a buffer's picture.", positive(request.width)},
                   cli::force_option(request.force)},
       .examples = {{"wr-inspect dump run.wrtrace", "See what each dumped dispatch changed."},
                    {"wr-inspect dump run.wrtrace 3 --binding 0.1 -o out.png", "Look at its output."}}},
      show_dump);
}

Command timeline(Request& request) {
  return on_capture(
      request, false,
      {.name = "timeline",
       .summary = "A trace that Perfetto opens, with queues, scopes, frames, host calls, stalls and memory",
       .options = {frames_option(request),
                   {"-o,--output", "OUT", "The file to write, in place of standard output.", &request.output},
                   cli::force_option(request.force)},
       .examples = {{"wr-inspect timeline run.wrtrace --frames 10..20 -o trace.json", "Export some frames."}}},
      export_timeline);
}

}  // namespace

std::vector<Command> commands(Request& request) {
  return {summary(request),   frames(request), breakdown(request), memory(request),   work(request), detail(request),
          pipelines(request), lines(request),  shader(request),    messages(request), dump(request), timeline(request)};
}

}  // namespace wr::inspect
