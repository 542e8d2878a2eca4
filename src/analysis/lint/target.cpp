#include "analysis/lint/target.hpp"

#include <fmt/core.h>
#include <vulkan/vulkan_core.h>
#include <algorithm>
#include <bit>
#include <cctype>
#include <utility>

#include "shader/declaration_lines.hpp"
#include "shader/spirv.hpp"

namespace wr::analysis {
namespace {

VkDescriptorType descriptor_type(const shader::Program& program, const shader::Instruction& variable) {
  const shader::Instruction& type = program.module.definition(program.block(variable).id);
  switch (type.op) {
    case spv::OpTypeSampler: return VK_DESCRIPTOR_TYPE_SAMPLER;
    case spv::OpTypeAccelerationStructureKHR: return VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR;
    case spv::OpTypeSampledImage:
      return program.module.definition(type[2])[3] == spv::DimBuffer ? VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER
                                                                     : VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
    case spv::OpTypeImage: {
      const bool stores = type[7] == 2;
      if (type[3] == spv::DimSubpassData) return VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT;
      if (type[3] != spv::DimBuffer)
        return stores ? VK_DESCRIPTOR_TYPE_STORAGE_IMAGE : VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE;
      return stores ? VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER : VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER;
    }
    default:
      return variable[3] == spv::StorageClassUniform && program.module.decoration(type.result, spv::DecorationBlock)
                 ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER
                 : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
  }
}

std::vector<trace::TargetBinding> bindings_used_by(const shader::Program& program) {
  constexpr uint64_t kLongArray = 1024;  // The length of an array changes no code.
  std::map<std::pair<uint32_t, uint32_t>, trace::TargetBinding> by_place;
  for (const shader::Instruction& in : program.module.globals()) {
    const auto binding = program.module.decoration(in.result, spv::DecorationBinding);
    if (!binding || !shader::is_variable(in) || !program.used.contains(in.result)) continue;
    const uint32_t set = program.module.decoration(in.result, spv::DecorationDescriptorSet).value_or(0);
    const shader::Type& contents = program.contents(in);
    const auto* length = std::get_if<uint64_t>(&contents.length);
    const uint64_t count = !contents.is_array() ? 1 : length != nullptr ? std::min(*length, kLongArray) : kLongArray;
    const uint32_t type = descriptor_type(program, in);
    auto& known = by_place.try_emplace({set, *binding}, trace::TargetBinding{set, *binding, type}).first->second;
    known.count = std::max(known.count, static_cast<uint32_t>(count));
    // HLSL puts an image and its sampler on one binding.
    if (known.type != type && (known.type == VK_DESCRIPTOR_TYPE_SAMPLER || type == VK_DESCRIPTOR_TYPE_SAMPLER))
      known.type = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
  }
  std::vector<trace::TargetBinding> bindings;
  bindings.reserve(by_place.size());
  for (const auto& [place, binding] : by_place) bindings.push_back(binding);
  return bindings;
}

CompiledShader figures_of(trace::TargetCode code) {
  const auto figure = [&](std::string_view name) -> Measured<uint64_t> {
    const auto found = std::ranges::find(code.statistics, name, &trace::DriverStatistic::name);
    if (found == code.statistics.end()) return Unavailable::unsupported;
    return found->bits;
  };
  CompiledShader compiled{.vgprs = figure("VGPRs"),
                          .sgprs = figure("SGPRs"),
                          .spilled_vgprs = figure("Spilled VGPRs"),
                          .spilled_sgprs = figure("Spilled SGPRs"),
                          .scratch_bytes = figure("Scratch size"),
                          .instructions = figure("Instructions"),
                          .waves_per_simd = figure("Subgroups per SIMD")};
  compiled.spills = shader::sum(compiled.spilled_vgprs, compiled.spilled_sgprs);
  compiled.code = std::move(code);
  return compiled;
}

}  // namespace

std::optional<shader::Finding> check_spills(const std::vector<trace::DriverStatistic>& statistics,
                                            const std::string& compiler) {
  std::string figures;
  bool reaches_memory = false;
  for (const trace::DriverStatistic& statistic : statistics) {
    std::string name = statistic.name;
    std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
    // Turnip counts the stores to private memory, and the loads from it.
    if (name.find("spill") == std::string::npos && name.find("scratch") == std::string::npos && name != "stp count" &&
        name != "ldp count")
      continue;
    const double value = statistic.type == trace::StatisticType::real ? std::bit_cast<double>(statistic.bits)
                         : statistic.type == trace::StatisticType::signed_integer
                             ? static_cast<double>(static_cast<int64_t>(statistic.bits))
                             : static_cast<double>(statistic.bits);
    if (value <= 0) continue;
    figures += fmt::format("{}{} {}", figures.empty() ? "" : ", ", statistic.name, value);
    reaches_memory = reaches_memory || name != "spilled sgprs";
  }
  if (figures.empty()) return std::nullopt;
  const std::string message = fmt::format("{} reports {}", compiler, figures);
  if (!reaches_memory) {
    return shader::Finding{"register-spill", trace::Severity::info, message,
                           "These stay in vector registers, which costs little. Fewer bindings and push constants in "
                           "use at once would avoid it."};
  }
  return shader::Finding{"register-spill", trace::Severity::warning, message,
                         "Keep fewer values alive at once: smaller tiles for each invocation, less unrolling, narrower "
                         "types, and no private array with a computed index."};
}

void compile_for_target(const LintOptions& options, const shader::Program& program, LintedShader& linted,
                        std::vector<shader::Finding>& findings) {
  const std::vector<uint32_t>& words = program.module.words();
  trace::TargetRequest request{{reinterpret_cast<const char*>(words.data()), words.size() * sizeof(uint32_t)},
                               linted.stage,
                               bindings_used_by(program),
                               options.wants_assembly};
  // A size that the program asked of another GPU is left to the compiler if this one lacks it.
  const shader::Thresholds gpu = shader::amd_thresholds(options.target->gpu.name);
  uint32_t& size = request.stage.required_subgroup_size;
  if (size != gpu.subgroup_size && size != gpu.narrow_subgroup_size) size = 0;

  CompiledShader compiled;
  try {
    constexpr uint64_t kMostSharedBytes = 65536;
    if (const auto* bytes = std::get_if<uint64_t>(&linted.shared_bytes); bytes != nullptr && *bytes > kMostSharedBytes)
      throw Error(fmt::format("it takes more than the GPU's {} bytes of shared memory", kMostSharedBytes));
    const Measured<uint64_t> invocations = shader::invocations_in(program.local_size);
    if (const auto* known = std::get_if<uint64_t>(&invocations);
        known != nullptr && (*known == 0 || *known > gpu.max_workgroup))
      throw Error(fmt::format("the GPU's workgroups have from 1 to {} invocations", gpu.max_workgroup));
    compiled = figures_of(options.target->compile(request));
  } catch (const Error& error) {
    linted.compiled = Unavailable::unsupported;
    linted.compile_problem = error.what();
    if (linted.compile_problem.find("capability") == std::string::npos) return;
    // An older compiler has only a number for a newer capability.
    const char* separator = "; it uses ";
    for (const shader::Instruction& in : program.module.globals()) {
      if (in.op == spv::OpExtension)
        linted.compile_problem += std::exchange(separator, ", ") + in.text(1).substr(0, shader::kMaxNameBytes);
    }
    return;
  }
  if (options.wants_assembly) compiled.assembly = Unavailable::unsupported;
  if (!compiled.code.assembly.empty()) compiled.assembly = std::exchange(compiled.code.assembly, {});
  if (compiled.scratch_bytes == Measured<uint64_t>(uint64_t{0}))
    std::erase_if(findings, [](const shader::Finding& finding) { return finding.rule == "private-array"; });
  if (auto spills = check_spills(compiled.code.statistics, "for " + options.target->gpu.name + ", AMD's compiler")) {
    spills->location = shader::locate_entry_point(program);
    findings.push_back(std::move(*spills));
  }
  linted.compiled = std::move(compiled);
}

}  // namespace wr::analysis
