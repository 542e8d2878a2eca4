#include "page/private_paths.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include "shader/source.hpp"
#include "shader/spirv.hpp"
#include "trace/error.hpp"

namespace wr::page {
namespace {

constexpr size_t kMostFolders = 256;
constexpr size_t kMostPipelinesSearched = 2000;

// Programs also name their work like paths, as in /encoder/layer.0/MatMul. So a path must begin in a folder that
// machines have, or end in a file's extension.
constexpr std::string_view kBeforePath = R"re((^|[\s"'`(=<\[,:])(?:file://)?)re";
constexpr std::string_view kUsualRoot =
    "/(?:Users|Volumes|builds?|data|home[0-9]*|media|mnt|net|nfs|nix|opt|private|projects?|root|run|scratch|srv|tmp|"
    "usr|"
    "var|work|workspaces?)/";
constexpr std::string_view kFolder = R"re((?:[^/\s"'<>]+/))re";

void remove_folders_of_files(std::string& text) {
  static const RE2 kOfFile(
      fmt::format(R"re({}/{}+([^/\s"'<>]+\.[A-Za-z][\w.]*(?:$|[^\w/.])))re", kBeforePath, kFolder));
  // Twice, since a match takes the character before the next path.
  for (int round = 0; round < 2; ++round) RE2::GlobalReplace(&text, kOfFile, "\\1\\2");
}

}  // namespace

void PrivatePaths::add_file(std::string_view path) {
  const size_t last = path.rfind('/');
  if (path.starts_with('/') && last > 0 && folders_.size() < kMostFolders) folders_.emplace(path.substr(0, last + 1));
}

void PrivatePaths::add_files_of(const trace::Capture& capture) {
  add_file(capture.path());
  add_file(capture.program().path);
  std::set<std::string> seen;
  for (const trace::Pipeline& pipeline : capture.pipelines()) {
    static const RE2 kFileName(R"(.*\.[A-Za-z]\w*(@\w+)?)");
    if (RE2::FullMatch(pipeline.name(), kFileName)) add_file(pipeline.name());
    for (const trace::Stage& stage : pipeline.stages) {
      if (seen.size() == kMostPipelinesSearched || !seen.insert(stage.shader.hex()).second) continue;
      const Measured<std::string> spirv = capture.shader(stage);
      if (spirv.index() != 0) continue;
      try {
        const shader::Module module(std::get<std::string>(spirv));
        for (const shader::Instruction& in : module.instructions()) {
          if (in.op == spv::OpString) add_file(in.text(2));
        }
      } catch (const shader::Unreadable&) {
        continue;  // No report can show a path from it either.
      }
    }
  }
}

std::string PrivatePaths::without_known_folders(std::string_view text) const {
  std::string result(text);
  if (result.find('/') == std::string::npos) return result;
  for (const std::string& folder : folders_) {
    for (size_t at = result.find(folder); at != std::string::npos; at = result.find(folder, at)) {
      // The same letters may also be the middle of a scope's path, or the start of a deeper folder.
      const size_t end = at + folder.size();
      const bool is_inside =
          at > 0 && (std::isalnum(static_cast<unsigned char>(result[at - 1])) != 0 || result[at - 1] == '.');
      const size_t stop = result.find_first_of("/ \"'\n", end);
      if (is_inside || (stop != std::string::npos && result[stop] == '/')) {
        at = end;
      } else {
        result.erase(at, folder.size());
      }
    }
  }
  return result;
}

std::string PrivatePaths::without_folders(std::string_view text) const {
  static const RE2 kRooted(fmt::format(R"re({}(?:{}|~/|(?:\.\./)+){}*)re", kBeforePath, kUsualRoot, kFolder));
  std::string result = without_known_folders(text);
  RE2::GlobalReplace(&result, kRooted, "\\1");
  remove_folders_of_files(result);
  return result;
}

std::string PrivatePaths::code_without_folders(std::string_view code) const {
  static const RE2 kQuoted(R"re((["<])/(?:[^/*"<>\n]+/)+)re");
  static const RE2 kRooted(fmt::format("{}{}{}+", kBeforePath, kUsualRoot, kFolder));
  std::string result = without_known_folders(code);
  RE2::GlobalReplace(&result, kRooted, "\\1");
  RE2::GlobalReplace(&result, kQuoted, "\\1");
  const size_t comment_start = std::min(result.find("// "), result.size());
  std::string comment = result.substr(comment_start);
  remove_folders_of_files(comment);
  return result.substr(0, comment_start) + comment;
}

}  // namespace wr::page
