#include "analysis/lint/paths.hpp"

#include <fmt/core.h>
#include <fnmatch.h>
#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>
#include <fstream>
#include <set>
#include <span>

#include "shader/module.hpp"

namespace wr::analysis {
namespace {

namespace fs = std::filesystem;

/// In lower case, since Windows tells no case apart.
std::string extension_of(const fs::path& path) {
  std::string extension = path.extension();
  std::ranges::transform(extension, extension.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return extension;
}

bool is_stage_extension(const std::string& extension) {
  constexpr std::array kStages{".comp", ".vert", ".tesc", ".tese",  ".geom",  ".frag",  ".task",
                               ".mesh", ".rgen", ".rint", ".rahit", ".rchit", ".rmiss", ".rcall"};
  return std::ranges::count(kStages, extension) != 0;
}

/// Only the compiler finds HLSL's entry points. Zero bytes are dropped, so that UTF-16 reads like the rest.
bool is_whole_shader(const fs::path& path) {
  std::error_code unknown;
  if (extension_of(path) == ".hlsl" || fs::file_size(path, unknown) > shader::kMaxModuleBytes) return true;
  std::ifstream file(path, std::ios::binary);
  std::string text(std::istreambuf_iterator<char>(file), {});
  std::erase(text, '\0');
  const auto has = [&](const char* word) { return !file.is_open() || text.find(word) != std::string::npos; };
  if (extension_of(path) == ".wgsl") return has("@compute") || has("@vertex") || has("@fragment");
  const bool has_stage = extension_of(path) != ".glsl" || is_stage_extension(extension_of(path.stem()));
  return has("#pragma shader_stage") || ((has("#version") || has("void main")) && (has_stage || has("local_size_")));
}

/// Adds the files beneath `base` that match the parts of a glob. `**` follows no link, since one could lead in a
/// circle.
void add_matches(const fs::path& base, std::span<const std::string> parts, std::set<std::string>& found) {
  std::error_code error;
  if (parts.empty()) {
    if (fs::is_regular_file(base, error)) found.insert(base);
    return;
  }
  if (parts[0].find_first_of("*?[") == std::string::npos) return add_matches(base / parts[0], parts.subspan(1), found);
  const bool is_deep = parts[0] == "**";
  if (is_deep) add_matches(base, parts.subspan(1), found);
  const fs::path folder = base.empty() ? "." : base;
  if (!fs::is_directory(folder, error)) return;
  const fs::directory_iterator entries(folder, error);
  if (error) throw Error(fmt::format("can't read {}: {}", folder.string(), error.message()));
  for (const fs::directory_entry& entry : entries) {
    const fs::path name = entry.path().filename();
    if (fnmatch(parts[0].c_str(), name.c_str(), FNM_PERIOD) != 0) continue;
    if (!is_deep || !entry.is_symlink()) add_matches(base / name, is_deep ? parts : parts.subspan(1), found);
  }
}

}  // namespace

bool is_shader_source(const std::string& path) {
  const std::string extension = extension_of(path);
  return extension == ".wgsl" || extension == ".hlsl" || extension == ".glsl" || is_stage_extension(extension);
}

LintPaths expand_paths(const std::vector<std::string>& arguments) {
  LintPaths paths;
  std::set<fs::path> seen;
  const auto add = [&](std::vector<std::string>& list, const std::string& path) {
    if (seen.insert(fs::absolute(path).lexically_normal()).second) list.push_back(path);
  };
  for (const std::string& argument : arguments) {
    std::error_code error;
    const bool is_folder = fs::is_directory(argument, error);
    if (!is_folder && (fs::exists(argument, error) || argument.find_first_of("*?[") == std::string::npos)) {
      argument.empty() ? paths.files.push_back(argument) : add(paths.files, argument);
      continue;
    }
    const fs::path glob = is_folder ? "**" : argument;
    std::vector<std::string> parts(glob.begin(), glob.end());
    if (parts.back() == "**") parts.emplace_back("*");
    std::set<std::string> found;
    add_matches(is_folder && argument != "." ? argument : "", parts, found);
    std::erase_if(found, [&](const std::string& path) {
      return !is_shader_source(path) && extension_of(path) != ".spv" && (is_folder || !argument.ends_with(".wrtrace"));
    });
    if (found.empty()) {
      throw Error(fmt::format("{} {} no GLSL, HLSL, WGSL or .spv file",
                              is_folder ? "the directory " + argument : argument, is_folder ? "holds" : "matches"));
    }
    for (const std::string& path : found)
      add(is_shader_source(path) && !is_whole_shader(path) ? paths.skipped : paths.files, path);
  }
  return paths;
}

}  // namespace wr::analysis
