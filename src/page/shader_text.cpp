#include "page/shader_text.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <dtl/dtl.hpp>

#include "report/text.hpp"
#include "shader/export.hpp"
#include "shader/source.hpp"
#include "shader/stages.hpp"
#include "trace/error.hpp"

namespace wr::page {
namespace {

/// Comparing takes time and memory by the square of the difference.
constexpr size_t kMostComparedLines = 5000;

struct ShaderText {
  std::string text;  ///< Empty if there is none.
  bool is_decompiled = false;
  std::string why_none;
};

ShaderText text_of(const trace::Capture& capture, const trace::Stage& stage, bool must_decompile = false) {
  const Measured<std::string> spirv = capture.shader(stage);
  if (const auto* why = std::get_if<Unavailable>(&spirv)) return {.why_none = std::string(name_of(*why))};
  try {
    ShaderText found;
    if (!must_decompile) {
      for (const shader::SourceFile& file : shader::embedded_sources(shader::Module(std::get<std::string>(spirv))))
        found.text += file.text;
    }
    if (!found.text.empty()) return found;
    return {shader::translate(std::get<std::string>(spirv), stage, shader::Language::glsl), true};
  } catch (const std::runtime_error&) {
    return {.why_none = "the module holds none, and can't be decompiled"};
  }
}

std::string title_of(const char* what, const trace::Stage& stage, const ShaderText& source) {
  return fmt::format("{} the {} shader{}", what, shader::stage_word(stage.stage),
                     source.is_decompiled ? ", recovered from its SPIR-V" : "");
}

void show_hunks(Html& html, const std::vector<std::string>& before, const std::vector<std::string>& after) {
  dtl::Diff<std::string> difference(before, after);
  difference.compose();
  difference.composeUnifiedHunks();
  if (difference.getUniHunks().empty()) return html.note({"The text is the same, so it was compiled in another way."});
  html.markup("<pre class=\"diff\" tabindex=\"0\">");
  for (const auto& hunk : difference.getUniHunks()) {
    html.code_line(fmt::format("@@ -{},{} +{},{} @@", hunk.a, hunk.b, hunk.c, hunk.d), "dim");
    for (const auto* lines : {&hunk.common[0], &hunk.change, &hunk.common[1]}) {
      for (const auto& [line, edit] : *lines) {
        if (edit.type == dtl::SES_COMMON) html.code_line(" " + line);
        if (edit.type == dtl::SES_DELETE) html.code_line("-" + line, "removed");
        if (edit.type == dtl::SES_ADD) html.code_line("+" + line, "added");
      }
    }
  }
  html.markup("</pre>\n");
}

}  // namespace

const trace::Pipeline* pipeline_of(const trace::Capture& capture, const report::Value& row) {
  const std::vector<trace::Pipeline>& all = capture.pipelines();
  auto found = std::ranges::find(all, row["id"].text(), [](const trace::Pipeline& one) { return one.id.hex(); });
  if (found == all.end()) found = std::ranges::find(all, row["name"].text(), &trace::Pipeline::name);
  return found == all.end() ? nullptr : &*found;
}

void show_source(Html& html, const trace::Capture& capture, const trace::Pipeline& pipeline) {
  for (const trace::Stage& stage : pipeline.stages) {
    if (!html.has_room()) return html.note({"There is no room for more source."});
    const ShaderText source = text_of(capture, stage);
    html.begin_block(title_of("Source of", stage, source));
    source.text.empty() ? html.note({"Unavailable: " + source.why_none + "."}) : html.code(source.text, "");
  }
}

void show_source_difference(Html& html, const trace::Capture& base_capture, const trace::Pipeline& base,
                            const trace::Capture& head_capture, const trace::Pipeline& head) {
  for (const trace::Stage& stage : head.stages) {
    const auto old = std::ranges::find(base.stages, stage.stage, &trace::Stage::stage);
    if (old == base.stages.end() || old->shader == stage.shader) continue;
    ShaderText before = text_of(base_capture, *old);
    const ShaderText after = text_of(head_capture, stage, before.is_decompiled);
    if (after.is_decompiled && !before.is_decompiled) before = text_of(base_capture, *old, true);
    html.begin_block(head.name() + ": " + title_of("changes to", stage, after));
    const std::vector<std::string> old_lines = report::printable_lines(before.text);
    const std::vector<std::string> new_lines = report::printable_lines(after.text);
    if (before.text.empty() || after.text.empty()) {
      html.note({"A side's source is unavailable: " + (before.text.empty() ? before : after).why_none + "."});
    } else if (std::max(old_lines.size(), new_lines.size()) > kMostComparedLines) {
      html.note({fmt::format("The source has over {} lines, and is not compared.", kMostComparedLines)});
    } else {
      show_hunks(html, old_lines, new_lines);
    }
  }
}

}  // namespace wr::page
