#include "replay/changes.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <charconv>
#include <cmath>
#include <set>
#include <utility>

#include "analysis/lint/input.hpp"
#include "analysis/nearest.hpp"
#include "compile/glslang.hpp"
#include "replay/executor_process.hpp"
#include "replay/fit.hpp"
#include "replay/push_members.hpp"
#include "shader/contain.hpp"
#include "shader/spirv.hpp"
#include "shader/stages.hpp"
#include "shader/validation.hpp"
#include "trace/codec.hpp"

namespace wr::replay {
namespace {

using analysis::Setting;

[[noreturn]] void reject(const std::string& why) { throw LaunchFailure(analysis::VariantStatus::invalid, why); }

std::string choose_entry_point(const shader::Module& module, const std::vector<std::string>& preferred) {
  std::vector<std::string> names;
  for (const shader::EntryPoint& entry : module.entry_points()) {
    if (entry.stage() == shader::kComputeStage) names.push_back(entry.name);
  }
  for (const std::string& name : preferred) {
    if (std::ranges::count(names, name) > 0) return name;
  }
  if (names.size() == 1) return names.front();
  reject(names.empty() ? "the shader is not a compute shader"
                       : "the module has several entry points: name one with --entry");
}

std::optional<double> literal_number(const shader::Literal& literal) {
  if (const auto* text = std::get_if<std::string>(&literal)) return number_of(*text);
  if (const auto* flag = std::get_if<bool>(&literal)) return *flag ? 1 : 0;
  return std::holds_alternative<double>(literal) ? std::get<double>(literal)
                                                 : static_cast<double>(std::get<int64_t>(literal));
}

shader::Extent to_groups(const std::vector<double>& values) {
  if (values.size() > 3) throw Error("--groups takes one to three sizes, as in 60,34,1");
  shader::Extent groups{1, 1, 1};
  for (size_t axis = 0; axis < values.size(); ++axis) {
    const bool fits = values[axis] > 0 && values[axis] <= UINT32_MAX;
    if (!fits) reject(fmt::format("--groups gives {}, which is no number of groups", values[axis]));
    groups[axis] = static_cast<uint32_t>(std::ceil(values[axis]));
  }
  return groups;
}

void set_groups(Launch& launch, const Launch& original, const Changes& changes) {
  if (changes.groups.empty() && !changes.keep_invocations) return;
  Variables variables = variables_of(launch, original);
  for (const compile::Macro& macro : changes.compile.macros) {
    if (const std::optional<double> value = number_of(macro.value)) variables[macro.name] = *value;
  }
  if (!variables.contains("local_x")) reject("with these constants the shader has no local size");
  const std::string kept = "invocations_x/local_x, invocations_y/local_y, invocations_z/local_z";
  launch.groups = to_groups(evaluate("--groups", changes.keep_invocations ? kept : changes.groups, variables));
}

}  // namespace

Changes Changes::for_source(const std::string& path) const {
  Changes changes = *this;
  if (compile::lower_extension(path) != ".wgsl") return changes;
  for (Setting& constant : std::exchange(changes.constants, {}))
    changes.compile.macros.push_back({std::move(constant.name), std::move(constant.value)});
  return changes;
}

Setting parse_setting(const std::string& text) {
  const size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos || equals + 1 == text.size())
    throw Error(fmt::format("'{}' sets nothing: write NAME=VALUE", text));
  return {text.substr(0, equals), text.substr(equals + 1)};
}

std::optional<double> number_of(const std::string& text) {
  if (text == "true" || text == "false") return text == "true" ? 1 : 0;
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

compile::Result compile_shader(const std::string& path, compile::Options options) {
  // glslang 12 declares HLSL's buffers in a way that later versions of SPIR-V forbid.
  if (path.ends_with(".hlsl")) options.spirv_minor = 3;
  constexpr const char* kCompiler = "the shader compiler";
  compile::Result result;
  try {
    result = trace::decode<compile::Result>(
        shader::contain(kCompiler, [&] { return trace::encode(compile::compile_file(path, options)); }));
  } catch (const Error& error) {
    if (!std::string_view(error.what()).starts_with(kCompiler)) throw;
    return {"", error.what(), {path}};
  }
  if (result.spirv.empty()) return result;
  try {
    const std::vector<uint32_t> words = shader::words_of(result.spirv);
    result.spirv.assign(reinterpret_cast<const char*>(words.data()), words.size() * sizeof(uint32_t));
    const shader::Validation validation = shader::validate(words, shader::Rules::vulkan);
    if (validation.validity == shader::Validity::invalid) throw Error(validation.problem);
  } catch (const Error& error) {
    return {"", fmt::format("{} is not valid SPIR-V: {}", path, error.what()), result.files};
  }
  return result;
}

std::vector<std::string> unused_macros(const Changes& changes, const compile::Result& compiled,
                                       const std::string& expressions) {
  std::string text = changes.groups + "\n" + expressions;
  for (const std::string& file : compiled.files) text += compile::read_source(file).value_or("");
  std::vector<std::string> warnings;
  for (const compile::Macro& macro : changes.compile.macros) {
    if (text.find(macro.name) == std::string::npos)
      warnings.push_back(fmt::format("-D {} changes nothing, since the shader's source never names it", macro.name));
  }
  return warnings;
}

compile::Options options_for(const Launch& original, compile::Options options) {
  // From SPIR-V 1.6 on, a shader's subgroup size may vary.
  constexpr size_t kMinorByte = 5;
  if (original.spirv.size() > kMinorByte && original.spirv[kMinorByte] >= 6) options.spirv_minor = 6;
  return options;
}

void set_shader(Launch& launch, const compile::Result& compiled, const std::string& entry_point) {
  if (compiled.spirv.empty()) reject(compiled.messages);
  try {
    const shader::Module module(compiled.spirv);
    launch.spirv = compiled.spirv;
    launch.stage.stage = shader::kComputeStage;
    launch.stage.entry_point = choose_entry_point(module, {entry_point, launch.stage.entry_point});
    const shader::Declarations declared(module, {});
    std::set<std::pair<uint32_t, size_t>> sizes;
    for (const shader::Instruction& in : module.globals()) {
      const std::optional<uint32_t> id = module.decoration(in.result, spv::DecorationSpecId);
      if (id && in.type != 0) sizes.emplace(*id, declared.type(in.type).scalar.width / 8);
    }
    std::erase_if(launch.stage.specialization, [&sizes](const auto& value) {
      return !sizes.contains({value.id, value.bytes.size()});
    });
  } catch (const shader::Unreadable& error) {
    reject(error.what());
  }
}

void apply_changes(Launch& launch, const Launch& original, const Changes& changes) try {
  std::vector<std::string> assignments;
  assignments.reserve(changes.constants.size());
  for (const Setting& constant : changes.constants) assignments.push_back(constant.name + "=" + constant.value);
  analysis::Overrides overrides(assignments, true);
  overrides.apply(launch.program(), launch.stage);
  overrides.check_all_applied();
  if (const std::string unset = set_push_constants(launch, changes.pushed); !unset.empty())
    reject(fmt::format("nothing sets the push constant '{0}': give --push {0}=VALUE", unset));
  set_groups(launch, original, changes);
} catch (const shader::Unreadable& error) {
  reject(error.what());
}

Launch make_variant(const Kernel& kernel, const Changes& changes, const compile::Result* compiled) {
  Launch launch = kernel.original;
  if (compiled != nullptr) set_shader(launch, *compiled, changes.compile.entry_point);
  apply_changes(launch, kernel.original, changes);
  try {
    fit(kernel, launch);
  } catch (const Error& error) {
    reject(error.what());
  }
  return launch;
}

Variables variables_of(const Launch& launch, const Launch& original) {
  const shader::Program program = launch.program();
  Variables variables;
  for (const PushNumber& number : push_numbers_of(program)) {
    if (number.offset + number.type.width / 8 > launch.push_constants.size()) continue;
    const std::string_view bytes = std::string_view(launch.push_constants).substr(number.offset, number.type.width / 8);
    const double value = literal_number(shader::Scalar::from_bytes(number.type, bytes).literal()).value_or(NAN);
    variables[fmt::format("push_{}", number.offset)] = variables[number.name] = value;
  }
  for (const shader::SpecializationConstant& constant : program.declarations.specialization()) {
    const auto value = constant.value.index() == 0 ? literal_number(std::get<0>(constant.value)) : std::nullopt;
    if (value) variables[fmt::format("spec_{}", constant.id)] = variables[constant.name] = *value;
  }
  for (size_t axis = 0; axis < 3; ++axis) {
    const char letter = "xyz"[axis];
    variables[fmt::format("groups_{}", letter)] = original.groups[axis];
    variables[fmt::format("invocations_{}", letter)] =
        static_cast<double>(original.groups[axis]) * original.local_size[axis];
    if (program.local_size.index() == 0)
      variables[fmt::format("local_{}", letter)] = std::get<0>(program.local_size)[axis];
  }
  return variables;
}

}  // namespace wr::replay
