#include "compile/entry_points.hpp"

#include <fmt/format.h>
#include <re2/re2.h>
#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <sstream>

#include "compile/glslang.hpp"
#include "compile/wgpu.hpp"
#include "compile/wgsl.hpp"

namespace wr::compile {
namespace {

using trace::CompiledEntryPoint;
using trace::SourceError;

constexpr size_t kMostErrors = 20;  // Later ones mostly follow from the first.
constexpr size_t kMostLineBytes = 1024;
constexpr size_t kMostEntryPoints = 1024;

std::string read_or_throw(const std::string& path) {
  std::optional<std::string> text = read_source(path);
  if (!text) throw Error(fmt::format("can't read {}: {}", path, std::strerror(errno)));
  return std::move(*text);
}

void quote_line(SourceError& error, const std::string& text) {
  std::istringstream lines(text);
  for (uint32_t number = 0; number < error.line && lines; ++number) std::getline(lines, error.text);
  error.text = lines ? error.text.erase(0, error.text.find_first_not_of(" \t")).substr(0, kMostLineBytes) : "";
}

std::vector<SourceError> glslang_errors(const std::string& path, const std::string& messages) {
  const RE2 placed("ERROR: (" + RE2::QuoteMeta(path) + R"(|.+?):(\d+): (.*?) *)", RE2::Latin1);
  std::vector<SourceError> errors;
  std::istringstream lines(messages);
  for (std::string line; errors.size() < kMostErrors && std::getline(lines, line);) {
    SourceError error;
    if (!RE2::FullMatch(line, placed, &error.file, &error.line, &error.message)) continue;
    if (error.message.ends_with("compilation terminated")) continue;
    quote_line(error, read_source(error.file).value_or(""));
    errors.push_back(std::move(error));
  }
  if (errors.empty()) {
    errors.push_back({messages, path});
    std::ranges::replace(errors[0].message, '\n', ' ');
  }
  return errors;
}

/// naga draws the lines at fault, with notes under them. The notes stay, and the place is given apart.
SourceError naga_error(const WgslFile& file, const std::string& message) {
  static const RE2 place(R"( *┌─ .*:(\d+):\d+)");
  static const RE2 quoted(R"( *(\d+ │|·).*)");
  static const RE2 drawing(R"(^[ │╭╰─^'=]*)");
  SourceError error{.file = file.path()};
  std::istringstream lines(message);
  for (std::string line; std::getline(lines, line);) {
    if (RE2::FullMatch(line, quoted) || (error.line == 0 && RE2::FullMatch(line, place, &error.line))) continue;
    RE2::Replace(&line, drawing, "");
    if (error.message.find(line) == std::string::npos) error.message += (error.message.empty() ? "" : "; ") + line;
  }
  quote_line(error, file.text());
  return error;
}

void check_count(const std::string& path, const std::vector<std::string>& names) {
  if (names.size() > kMostEntryPoints)
    throw Error(fmt::format("{} is over the limit of {} entry points", path, kMostEntryPoints));
}

std::vector<std::string> hlsl_entry_points(std::string text, const std::vector<std::string>& wanted) {
  static const RE2 comment(R"((?s)//[^\n]*|/\*.*?\*/)", RE2::Latin1);
  static const RE2 kernel(R"((?i)\[\s*numthreads\s*\([^\]]*\](?:\s*\[+[^\]]*\]+)*\s*void\s+(\w+))", RE2::Latin1);
  RE2::GlobalReplace(&text, comment, " ");
  std::vector<std::string> names;
  const auto add = [&](const std::string& name) {
    if (std::ranges::count(names, name) == 0 && names.size() <= kMostEntryPoints) names.push_back(name);
  };
  re2::StringPiece rest(text);
  for (std::string name; RE2::FindAndConsume(&rest, kernel, &name);) add(name);
  const auto add_if_defined = [&](const std::string& name) {
    if (RE2::PartialMatch(text, RE2("\\b" + RE2::QuoteMeta(name) + "\\s*\\(", RE2::Latin1))) add(name);
  };
  add_if_defined("main");
  std::ranges::for_each(wanted, add_if_defined);
  return names;
}

/// HLSL leaves the stage to the compiler's command line, but a signature mostly gives it away.
std::string hlsl_stage(const std::string& text, const std::string& entry_point) {
  const auto has = [&](const std::string& pattern) { return RE2::PartialMatch(text, RE2(pattern, RE2::Latin1)); };
  const std::string name = "\\b" + RE2::QuoteMeta(entry_point) + "\\s*\\(";
  if (has("(?i:numthreads)[^{;]*" + name)) return "comp";
  if (has(name + "[^{;]*(?i:SV_Target|SV_Depth)")) return "frag";
  return has("(?i)SV_Position") ? "vert" : "comp";
}

CompiledEntryPoint compile_wgsl_entry(const WgslFile& file, const std::string& name, const std::vector<Macro>& given) {
  // The stand-ins differ, so that the linter can tell which figures follow from them.
  std::vector<Macro> first = given;
  std::vector<Macro> second = given;
  CompiledEntryPoint entry{name};
  Result result = file.compile(name, first);
  while (const auto unset = file.unset_override(result)) {
    if (std::ranges::count(entry.unset_overrides, unset->name) != 0) break;
    const bool is_flag = std::ranges::count(unset->rest, "bool") != 0;
    entry.unset_overrides.push_back(unset->name);
    first.push_back({unset->name, is_flag ? "0" : "64"});
    second.push_back({unset->name, is_flag ? "1" : "128"});
    result = file.compile(name, first);
  }
  entry.spirv = std::move(result.spirv);
  if (entry.spirv.empty()) entry.errors = {naga_error(file, result.messages)};
  if (!entry.unset_overrides.empty()) entry.second_spirv = file.compile(name, second).spirv;
  return entry;
}

trace::CompiledSource compile_all_wgsl(const std::string& path, std::string text,
                                       const EntryPointOptions& options) try {
  trace::CompiledSource source{"wgsl"};
  for (const std::string& other : options.appended) {
    if (std::error_code absent; std::filesystem::equivalent(path, other, absent)) continue;
    text += '\n';
    source.appended.push_back({other, static_cast<uint32_t>(std::ranges::count(text, '\n'))});
    text += read_or_throw(other);
  }
  const WgslFile file(path, std::move(text));
  source.overrides = file.overrides();
  if (!file.errors().empty()) source.entry_points.push_back({.errors = {naga_error(file, file.errors())}});
  check_count(path, file.entry_points());
  for (const std::string& name : file.entry_points())
    source.entry_points.push_back(compile_wgsl_entry(file, name, options.overrides));
  return source;
} catch (const MissingCompiler& missing) {
  return {.language = "wgsl", .missing_compiler = missing.what()};
}

}  // namespace

Result compile_hlsl(const std::string& path, const std::string& text, Options options) {
  std::vector<std::string> names = hlsl_entry_points(text, {});
  Result result = compile_with_glslang(path, text, Language::hlsl, options);
  if (!lacks_entry_point(result)) return result;
  const std::string wanted = options.entry_point;
  std::erase_if(names, [&](const std::string& name) {
    options.entry_point = name;
    Result other = compile_with_glslang(path, text, Language::hlsl, options);
    if (lacks_entry_point(other)) return true;
    result = std::move(other);
    return false;
  });
  if (names.size() == 1 && wanted == Options().entry_point) return result;
  throw Error(fmt::format("{} has no entry point '{}'; give one with --entry{}{}", path, wanted,
                          names.empty() ? "" : ": ", fmt::join(names, ", ")));
}

trace::CompiledSource compile_entry_points(const std::string& path, const EntryPointOptions& options) {
  const std::string text = read_or_throw(path);
  if (text.find('\0') != std::string::npos) throw Error("it is neither SPIR-V nor source text");
  const Language language = language_of(path, text);
  if (language == Language::wgsl) return compile_all_wgsl(path, text, options);

  const bool is_hlsl = language == Language::hlsl;
  trace::CompiledSource source{is_hlsl ? "hlsl" : "glsl"};
  const auto names = is_hlsl ? hlsl_entry_points(text, options.entry_points) : std::vector<std::string>{"main"};
  check_count(path, names);
  Options each = options.compile;
  each.keeps_names = true;
  for (const std::string& name : names) {
    each.entry_point = name;
    if (is_hlsl) each.default_stage = hlsl_stage(text, name);
    Result result = compile_with_glslang(path, text, language, each);
    if (lacks_entry_point(result)) continue;  // The preprocessor left it out.
    CompiledEntryPoint& entry = source.entry_points.emplace_back(CompiledEntryPoint{name, std::move(result.spirv)});
    if (entry.spirv.empty()) entry.errors = glslang_errors(path, result.messages);
  }
  return source;
}

}  // namespace wr::compile
