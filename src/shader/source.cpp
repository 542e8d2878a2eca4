#include "shader/source.hpp"

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>
#include <algorithm>
#include <unordered_set>

#include "shader/spirv.hpp"

namespace wr::shader {
namespace {

bool is_debug_info(const Module& module, const Instruction& in, uint32_t kind) {
  return module.extended_set(in) == "NonSemantic.Shader.DebugInfo.100" && in[4] == kind;
}

std::string string_of(const Module& module, uint32_t id) {
  const Instruction* in = module.find(id);
  return in != nullptr && in->op == spv::OpString ? in->text(2) : std::string();
}

/// Whether the instruction settles which line those after it are from.
bool settles_line(const Module& module, const Instruction& in, uint32_t& file, std::optional<uint32_t>& line) {
  if (in.op == spv::OpLine) {
    file = in[1];
    line = in[2];
  } else if (is_debug_info(module, in, NonSemanticShaderDebugInfo100DebugLine)) {
    file = module.definition(in[5])[5];
    line = module.definition(in[6])[3];
  }
  return line || in.op == spv::OpLabel || in.op == spv::OpFunctionEnd || in.op == spv::OpNoLine ||
         is_debug_info(module, in, NonSemanticShaderDebugInfo100DebugNoLine);
}

}  // namespace

std::vector<SourceFile> embedded_sources(const Module& module) {
  std::vector<SourceFile> files;
  std::unordered_set<uint32_t> taken;  // A string counts once, so the result is no larger than the module.
  const auto take = [&](uint32_t id) { return taken.insert(id).second ? string_of(module, id) : std::string(); };
  for (const Instruction& in : module.globals()) {
    if (in.op == spv::OpSource && in.size() > 4) {
      files.push_back({in[3], take(in[3]), in.text(4)});
    } else if (is_debug_info(module, in, NonSemanticShaderDebugInfo100DebugSource) && in.size() > 6) {
      files.push_back({in[5], take(in[5]), take(in[6])});
    } else if (in.op == spv::OpSourceContinued && !files.empty()) {
      files.back().text += in.text(1);
    } else if (is_debug_info(module, in, NonSemanticShaderDebugInfo100DebugSourceContinued) && !files.empty()) {
      files.back().text += take(in[5]);
    }
  }
  // For SPIR-V 1.0, glslang puts its options in front of the text.
  constexpr std::string_view kRestart = "#line 1\n";
  for (SourceFile& file : files) {
    const size_t restart = file.text.starts_with("// OpModuleProcessed") ? file.text.find(kRestart) : std::string::npos;
    if (restart != std::string::npos) file.text.erase(0, restart + kRestart.size());
  }
  std::erase_if(files, [](const SourceFile& file) { return file.text.empty(); });
  return files;
}

SourceText::SourceText(const Module& module) {
  for (SourceFile& source : embedded_sources(module)) {
    if (source.text.find("#line") != std::string::npos) continue;
    constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
    File file{std::move(source.text), {0}};
    if (file.text.starts_with(kByteOrderMark)) file.text.erase(0, kByteOrderMark.size());
    for (size_t at = 0; at + 1 < file.text.size(); ++at) {
      if (file.text[at] == '\n') file.starts.push_back(at + 1);
    }
    files_.try_emplace(string_of(module, source.name_id).substr(0, kMaxNameBytes), std::move(file));
  }
}

size_t SourceText::line_count(const std::string& file) const {
  const auto found = files_.find(file);
  return found == files_.end() ? 0 : found->second.starts.size();
}

std::string SourceText::line(const std::string& file, uint32_t number) const {
  if (number == 0 || number > line_count(file)) return {};
  const File& found = files_.at(file);
  const std::string_view rest = std::string_view(found.text).substr(found.starts[number - 1], kMaxNameBytes);
  return std::string(rest.substr(0, rest.find_first_of("\r\n")));
}

void LineFollower::pass(const Instruction& instruction) {
  uint32_t file = 0;
  std::optional<uint32_t> line;
  try {
    if (instruction.op == spv::OpLabel || !settles_line(module_, instruction, file, line)) return;
  } catch (const Unreadable&) {
    line.reset();  // Broken debug information is no reason to lose the counts.
  }
  line_ = line.value_or(0);
  file_ = line_ == 0 ? "" : string_of(module_, file).substr(0, kMaxNameBytes);
}

Location locate(const Module& module, uint32_t word) {
  const auto all = module.instructions();
  const auto before = all.first(
      std::partition_point(all.begin(), all.end(), [&](const auto& in) { return in.offset <= word; }) - all.begin());
  Location location{.word = word};
  const auto function =
      std::find_if(before.rbegin(), before.rend(), [](const auto& in) { return in.op == spv::OpFunction; });
  if (function != before.rend()) {
    const std::string mangled = module.name(function->result);
    location.function = mangled.substr(0, mangled.find('('));
    if (location.function.starts_with('@')) location.function.erase(0, 1);  // glslang's mark on HLSL's entry point.
  }
  try {
    uint32_t file = 0;
    auto in = before.rbegin();
    while (in != before.rend() && !settles_line(module, *in, file, location.line)) ++in;
    if (!location.line) return location;
    location.file = string_of(module, file).substr(0, kMaxNameBytes);
    const std::string text = SourceText(module).line(location.file, *location.line);
    location.text = text.substr(std::min(text.find_first_not_of(" \t"), text.size()));
  } catch (const Unreadable&) {
    location.line.reset();  // Broken debug information is no reason to lose the position.
  }
  return location;
}

}  // namespace wr::shader
