#include "shader/declaration_lines.hpp"

#include <algorithm>
#include <cctype>

#include "shader/spirv.hpp"

namespace wr::shader {
namespace {

struct Word {
  std::string_view text;
  uint32_t line = 0;
  bool is_global = false;  ///< Outside all braces.
};
using Words = std::vector<Word>;

/// Without comments.
Words words_in_source(std::string_view text) {
  const auto in_word = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_' || letter > 127; };
  Words words;
  uint32_t line = 1;
  int depth = 0;
  while (!text.empty()) {
    auto length = static_cast<size_t>(std::find_if_not(text.begin(), text.end(), in_word) - text.begin());
    if (length != 0) words.push_back({text.substr(0, length), line, depth == 0});
    if (text.starts_with("//")) length = text.find('\n');
    if (text.starts_with("/*")) length = std::min(text.find("*/", 2), text.size()) + 2;
    depth += text[0] == '{' ? 1 : text[0] == '}' ? -1 : 0;
    const std::string_view passed = text.substr(0, std::max<size_t>(length, 1));
    line += static_cast<uint32_t>(std::ranges::count(passed, '\n'));
    text.remove_prefix(passed.size());
  }
  return words;
}

/// The last mention outside braces, since a prototype comes before the definition.
Words::const_iterator find_function(const Words& words, const std::string& name) {
  const auto found =
      std::find_if(words.rbegin(), words.rend(), [&](const Word& word) { return word.is_global && word.text == name; });
  return found == words.rend() ? words.end() : std::prev(found.base());
}

/// `choose` picks one of a file's words, or their end.
template <class Choose>
std::optional<Location> locate_word(const Module& module, Location location, Choose choose) try {
  const SourceText source(module);
  for (const SourceFile& file : embedded_sources(module)) {
    const Words words = words_in_source(file.text);
    const auto chosen = choose(words);
    if (chosen == words.end() || source.line_count(file.name) == 0) continue;
    location.file = file.name;
    location.line = chosen->line;
    location.text = source.line(file.name, chosen->line);
    location.text.erase(0, location.text.find_first_not_of(" \t"));
    return location;
  }
  return std::nullopt;
} catch (const Unreadable&) {
  return std::nullopt;  // Broken debug information is no reason to lose a finding.
}

Location at_entry_point(const Program& program) {
  return {program.module.definition(program.entry.function).offset, program.entry.name};
}

}  // namespace

std::optional<Location> locate_entry_point(const Program& program) {
  return locate_word(program.module, at_entry_point(program),
                     [&](const Words& words) { return find_function(words, program.entry.name); });
}

std::optional<Location> locate_workgroup_size(const Program& program) {
  const auto is_size = [](const Word& word) {
    return word.text.starts_with("local_size_") || word.text == "workgroup_size" || word.text == "numthreads";
  };
  return locate_word(program.module, at_entry_point(program), [&](const Words& words) {
    const auto function = find_function(words, program.entry.name);
    const auto before = std::find_if(std::make_reverse_iterator(function), words.rend(),
                                     [&](const Word& word) { return word.is_global && is_size(word); });
    return before != words.rend() ? std::prev(before.base()) : std::find_if(function, words.end(), is_size);
  });
}

std::optional<Location> locate_variable(const Program& program, const Instruction& variable) {
  const std::string name = program.module.name(variable.result);
  const Location location{variable.offset, locate(program.module, variable.offset).function};
  const bool is_local = variable[3] == spv::StorageClassFunction;
  return locate_word(program.module, location, [&](const Words& words) {
    return std::find_if(is_local ? find_function(words, location.function) : words.begin(), words.end(),
                        [&](const Word& word) { return word.text == name && (is_local || word.is_global); });
  });
}

}  // namespace wr::shader
