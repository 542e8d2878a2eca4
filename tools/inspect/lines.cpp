#include "inspect/lines.hpp"

#include <memory>

#include "cli/console.hpp"
#include "report/lines.hpp"
#include "trace/error.hpp"

namespace wr::inspect {

LinesCommand::LinesCommand(Request& request) {
  using Text = const std::string&;
  const auto work = std::make_shared<std::optional<uint64_t>>();
  command = {
      .name = "lines",
      .summary = "Each source line's share of a pipeline's instructions, from a capture with --count",
      .description =
          "Without --pipeline it shows the one that ran the most instructions. A shader without debug "
          "information is shown as its disassembly, by basic block.",
      .options = {{"--pipeline", "PATTERN", "By name or id. NAME:STAGE picks one of its stages.",
                   &request.work.pipelines},
                  {"--frames", "RANGE", "Only these frames: N, A..B, A.., ..B or last:N.",
                   [&request](Text text) { request.work.frames = analysis::FrameSelection::parse(text); }},
                  {"--work", "ID", "Only this dispatch or draw.", [work](Text id) { *work = cli::parse_count(id); }},
                  {"--top", "N", "Only the N lines with the most instructions, the first of them first.",
                   [&request](Text text) {
                     request.work.top = cli::parse_count(text);
                     if (request.work.top == 0) throw Error("it must be at least 1");
                   }}},
      .examples = {{"wr-inspect lines run.wrtrace --pipeline blur", "See where a kernel spends its instructions."},
                   {"wr-inspect lines run.wrtrace --pipeline '*' --top 10", "Find the hottest lines of all."}}};
  action = [work](const trace::Capture& capture, const Request& asked) {
    const report::WorkOptions& options = asked.work;
    if (*work && (!options.pipelines.empty() || options.frames != analysis::FrameSelection{}))
      throw Error("--work names one dispatch or draw: leave out --pipeline and --frames");
    cli::print(*work ? report::lines_report(capture, **work, options.top)
                     : report::lines_report(capture, {options.frames, options.pipelines, options.top}),
               asked.format);
    return 0;
  };
}

}  // namespace wr::inspect
