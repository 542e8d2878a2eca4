#include "compile/wgsl.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <spirv/unified1/spirv.hpp>

#include "compile/wgpu.hpp"
#include "spirv/walker.hpp"

namespace wr::compile {
namespace {

std::string stage_attribute(const WgslDeclaration& declaration) {
  for (const char* stage : {"compute", "vertex", "fragment"}) {
    if (declaration.keyword == "fn" && declaration.attributes.contains(stage)) return stage;
  }
  return {};
}

std::vector<uint32_t> words_in(const std::string& spirv) {
  std::vector<uint32_t> words(spirv.size() / sizeof(uint32_t));
  std::copy_n(spirv.data(), words.size() * sizeof(uint32_t), reinterpret_cast<char*>(words.data()));
  return words;
}

/// wgpu takes every override as a double, and would cut off a fraction in silence.
std::string number_for(const WgslDeclaration& override, const std::string& value) {
  if (value == "true" || value == "false") return value == "true" ? "1" : "0";
  char* end = nullptr;
  const double number = std::strtod(value.c_str(), &end);
  const bool is_typed = override.rest.size() > 1 && override.rest[0] == ":";
  const std::string& hint = override.rest.size() > 1 ? override.rest[1] : value;
  const bool is_integer = is_typed ? hint == "u32" || hint == "i32" || hint == "bool"
                                   : override.rest.size() == 2 && hint.find_first_not_of("0123456789ui") == hint.npos;
  if (value.empty() || *end != '\0' || !std::isfinite(number) || (is_integer && number != std::trunc(number)))
    throw Error(fmt::format("the override {} can't have the value '{}'", override.name, value));
  return value;
}

}  // namespace

WgslFile::WgslFile(std::string path, std::string text) : path_(std::move(path)), text_(std::move(text)) {
  const WgpuOutput checked = run_wgpu(text_, {path_});
  if (checked.succeeded) {
    outline_ = outline_of_wgsl(text_);
  } else {
    errors_ = own_words(checked.bytes);
  }
}

/// Without the lines about wgpu's own call, and with the file's name where naga says "wgsl".
std::string WgslFile::own_words(std::string message) const {
  if (const size_t call = message.find("  In wgpu"); call != std::string::npos)
    message.erase(0, message.find_first_not_of(" \n", message.find('\n', call)));
  if (const std::string subject = "Shader '" + path_ + "' "; message.starts_with(subject))
    message.erase(0, subject.size());
  constexpr std::string_view kPlace = "┌─ ";
  if (const size_t place = message.find(std::string(kPlace) + "wgsl:"); place != std::string::npos)
    message.replace(place + kPlace.size(), std::strlen("wgsl"), path_);
  message.erase(message.find_last_not_of(" \n") + 1);
  return message.empty() ? "wgpu-native failed, and gave no reason" : message;
}

std::vector<std::string> WgslFile::entry_points() const {
  std::vector<std::string> names;
  for (const WgslDeclaration& declaration : outline_) {
    if (!stage_attribute(declaration).empty()) names.push_back(declaration.name);
  }
  return names;
}

std::vector<std::string> WgslFile::overrides() const {
  std::vector<std::string> names;
  for (const WgslDeclaration& declaration : outline_) {
    if (declaration.keyword != "override") continue;
    names.push_back(declaration.name);
    if (declaration.attributes.contains("id")) names.push_back(key_of(declaration));
  }
  return names;
}

std::optional<uint32_t> WgslFile::attribute_value(const WgslDeclaration& declaration,
                                                  const std::string& attribute) const {
  const auto found = declaration.attributes.find(attribute);
  if (found == declaration.attributes.end()) return std::nullopt;
  const std::string& expression = found->second;
  std::optional<uint32_t> value = 0;
  const char* const end = expression.data() + expression.size();
  if (std::from_chars(expression.data(), end, *value).ptr == end) return value;

  // The compiler works out any other expression, as the size of an entry point that is added for the purpose.
  const std::string probe =
      fmt::format("\n@compute @workgroup_size(u32({}) + 1u) fn wayrender_probe() {{}}", expression);
  const WgpuOutput output = run_wgpu(text_ + probe, {path_, "compute", "wayrender_probe"});
  if (!output.succeeded) throw Error(fmt::format("{}: @{}({}) has no value", path_, attribute, expression));
  spirv::walk(words_in(output.bytes), [&](const spirv::Instruction& in) {
    if (in.op == spv::OpExecutionMode && in.word(2) == spv::ExecutionModeLocalSize) value = in.word(3) - 1;
  });
  return value;
}

/// An override that has an id is known to wgpu by that alone.
std::string WgslFile::key_of(const WgslDeclaration& override) const {
  const std::optional<uint32_t> id = attribute_value(override, "id");
  return id ? std::to_string(*id) : override.name;
}

void WgslFile::restore_bindings(std::string& spirv) const {
  std::map<uint32_t, std::string> names;
  spirv::walk(words_in(spirv), [&](const spirv::Instruction& in) {
    if (in.op == spv::OpName) names[in.word(1)] = in.string_at(2);
    if (in.op != spv::OpDecorate || in.word(2) != spv::DecorationBinding || in.size() != 4) return;
    const auto variable = std::ranges::find(outline_, names[in.word(1)], &WgslDeclaration::name);
    const auto binding = variable != outline_.end() ? attribute_value(*variable, "binding") : std::nullopt;
    if (binding) std::memcpy(&spirv[(in.offset + size_t{3}) * sizeof(uint32_t)], &*binding, sizeof(uint32_t));
  });
}

Result WgslFile::compile(const std::string& entry_point, const std::vector<Macro>& overrides) const {
  const auto function = std::ranges::find(outline_, entry_point, &WgslDeclaration::name);
  if (function == outline_.end() || stage_attribute(*function).empty()) {
    if (entry_points().empty()) throw Error(fmt::format("{} has no entry point", path_));
    throw Error(fmt::format("{} has no entry point '{}'; give one with --entry: {}", path_, entry_point,
                            fmt::join(entry_points(), ", ")));
  }
  std::vector<std::string> arguments{path_, stage_attribute(*function), entry_point};
  for (const WgslDeclaration& declaration : outline_) {
    if (declaration.keyword != "override" || overrides.empty()) continue;
    const std::string key = key_of(declaration);
    const auto given = std::find_if(overrides.rbegin(), overrides.rend(), [&](const Macro& each) {
      return each.name == key || each.name == declaration.name;
    });
    if (given != overrides.rend()) arguments.insert(arguments.end(), {key, number_for(declaration, given->value)});
  }
  WgpuOutput output = run_wgpu(text_, std::move(arguments));
  if (!output.succeeded) return {"", own_words(std::move(output.bytes)), {path_}};
  restore_bindings(output.bytes);
  return {std::move(output.bytes), "", {path_}};
}

std::optional<WgslDeclaration> WgslFile::unset_override(const Result& failed) const {
  if (failed.messages.find("Missing value for pipeline-overridable constant") == std::string::npos) return std::nullopt;
  for (const WgslDeclaration& declaration : outline_) {
    if (declaration.keyword == "override" && failed.messages.ends_with("'" + key_of(declaration) + "'"))
      return declaration;
  }
  return std::nullopt;
}

Result compile_wgsl(const std::string& path, const std::string& text, const Options& options) {
  const WgslFile file(path, text);
  if (!file.errors().empty()) return {"", file.errors(), {path}};
  const std::vector<std::string> known = file.overrides();
  for (const Macro& macro : options.macros) {
    if (std::ranges::count(known, macro.name) == 0)
      throw Error(fmt::format("-D sets an override in WGSL, and {} has none called {}", path, macro.name));
  }
  std::vector<std::string> kernels;
  for (const WgslDeclaration& declaration : outline_of_wgsl(text)) {
    if (stage_attribute(declaration) == "compute") kernels.push_back(declaration.name);
  }
  const bool takes_only = kernels.size() == 1 && options.entry_point == Options().entry_point;
  return file.compile(takes_only ? kernels[0] : options.entry_point, options.macros);
}

}  // namespace wr::compile
