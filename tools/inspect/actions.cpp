#include "inspect/actions.hpp"

#include <fmt/core.h>
#include <png.h>
#include <strings.h>
#include <unistd.h>
#include <algorithm>
#include <filesystem>

#include "analysis/shader_export.hpp"
#include "cli/console.hpp"
#include "report/text.hpp"
#include "trace/error.hpp"

namespace wr::inspect {
namespace {

using report::Sink;

bool to_standard_output(const Request& request) { return request.output.value_or("-") == "-"; }
bool to_terminal(const Request& request) { return to_standard_output(request) && isatty(STDOUT_FILENO) != 0; }

void write_output(const Request& request, const std::function<void(const Sink&)>& produce) {
  const std::string path = request.output.value_or("-");
  if (std::error_code ignored;
      !to_standard_output(request) && std::filesystem::equivalent(path, request.file, ignored)) {
    throw Error(path + " is the capture that is being read: choose another path");
  }
  cli::write_file(path, request.force, produce);
}

/// With a file, standard output is free for the report that says so.
void write_export(const Request& request, const std::function<void(const Sink&)>& produce) {
  const std::string path = request.output.value_or("-");
  uint64_t bytes = 0;
  write_output(request, [&](const Sink& sink) {
    produce([&](std::string_view piece) {
      bytes += piece.size();
      sink(piece);
    });
  });
  if (!to_standard_output(request)) cli::print(report::export_report(path, bytes), request.format);
}

std::string encode_png(const analysis::Picture& picture) {
  png_image image{
      .version = PNG_IMAGE_VERSION, .width = picture.width, .height = picture.height, .format = PNG_FORMAT_RGBA};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string png(size, '\0');
  if (png_image_write_to_memory(&image, png.data(), &size, 0, picture.rgba.data(), 0, nullptr) == 0) {
    throw Error(fmt::format("a picture of {}×{} can't be a PNG ({}); choose another --width", picture.width,
                            picture.height, static_cast<const char*>(image.message)));
  }
  png.resize(size);
  return png;
}

}  // namespace

int check_messages(const trace::Capture& capture, const Request& request) {
  std::optional<trace::Severity> fail_on;
  if (request.fail_on == "info") fail_on = trace::Severity::info;
  if (request.fail_on == "warning") fail_on = trace::Severity::warning;
  if (request.fail_on == "error") fail_on = trace::Severity::error;
  const report::Report messages = report::messages_report(capture, fail_on);
  cli::print(messages, request.format);
  const std::string_view verdict = messages.document["gate.verdict"].text();
  return verdict == "fail" ? 1 : verdict == "inconclusive" ? 3 : 0;
}

int export_shader(const trace::Capture& capture, const Request& request) {
  const bool terminal = to_terminal(request);
  const shader::Language language = shader::parse_language(!request.language.empty() ? request.language
                                                           : terminal                ? "asm"
                                                                                     : "spirv");
  if (terminal && language == shader::Language::spirv)
    throw Error("SPIR-V is binary; pass -o OUT, or --as asm to read it");
  std::string bytes = analysis::export_shader(capture, request.shader, language);
  if (terminal) bytes = report::join(report::printable_lines(bytes), "\n") + "\n";
  write_export(request, [&](const Sink& sink) { sink(bytes); });
  return 0;
}

int show_dump(const trace::Capture& capture, const Request& request) {
  if (!request.output) {
    const bool one = request.dump.work && request.dump.slot;
    cli::print(one ? report::dump_report(capture, request.dump) : report::dumps_report(capture, request.dump),
               request.format);
    return 0;
  }
  if (to_terminal(request)) throw Error("a dump is binary; give -o a file, or redirect the output");
  const std::string& path = *request.output;
  report::Report counts = report::dump_report(capture, request.dump);
  std::string bytes;
  if (path.size() >= 4 && strcasecmp(&path[path.size() - 4], ".png") == 0) {
    const auto width = static_cast<uint32_t>(std::min<uint64_t>(request.width, UINT32_MAX));
    const analysis::Picture picture = report::dumped_picture(capture, request.dump, width);
    counts.notes.push_back(
        {fmt::format("In the picture {:g} is black, {:g} is white, NaN is magenta and infinity is cyan.", picture.black,
                     picture.white)});
    bytes = encode_png(picture);
  } else {
    bytes = report::dumped_bytes(capture, request.dump);
  }
  write_output(request, [&](const Sink& sink) { sink(bytes); });
  if (!to_standard_output(request)) cli::print(counts, request.format);
  return 0;
}

int export_timeline(const trace::Capture& capture, const Request& request) {
  if (!request.output && to_terminal(request)) throw Error("name the trace to write with -o OUT.json");
  const report::Value timeline = report::timeline_document(capture, request.work.frames);
  write_export(request, [&](const Sink& sink) { report::write_json(timeline, sink); });
  for (const std::string& warning : report::timeline_warnings(capture)) cli::print_warning(warning);
  return 0;
}

}  // namespace wr::inspect
