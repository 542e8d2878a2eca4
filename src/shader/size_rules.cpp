#include <fmt/core.h>
#include <algorithm>
#include <set>

#include "shader/declaration_lines.hpp"
#include "shader/operands.hpp"
#include "shader/operations.hpp"
#include "shader/program.hpp"
#include "shader/rules.hpp"
#include "shader/spirv.hpp"

namespace wr::shader {
namespace {

using trace::Severity;

/// One size that every rule accepts, so that two findings about one workgroup agree.
std::string advice_on(uint64_t size, const Thresholds& limits) {
  const uint64_t step = std::max<uint64_t>(limits.subgroup_size, 1);
  const uint64_t most = limits.device_workgroup_limit != 0
                            ? std::min(limits.max_workgroup, limits.device_workgroup_limit)
                            : limits.max_workgroup;
  uint64_t better = std::min(std::max(size, limits.min_workgroup), most);
  if (const uint64_t rest = better % step; rest != 0 && (most - better >= step - rest || better > step))
    better = most - better >= step - rest ? better + step - rest : better - rest;
  if (better < size)
    return fmt::format("Use {} invocations, and launch more groups or give each invocation several elements.", better);
  const bool is_small = size < limits.min_workgroup;
  const bool is_partial = size % std::max<uint64_t>(limits.subgroup_size_for(size), 1) != 0;
  return fmt::format("Try {} invocations, with fewer groups, so that {}.", better,
                     !is_small ? "every subgroup is full"
                     : is_partial
                         ? "every subgroup is full and a compute unit has others to run while one waits for memory"
                         : "a compute unit has more subgroups to run while one waits for memory");
}

void check_workgroup(const Program& program, const Thresholds& limits, std::vector<Finding>& findings) {
  const Measured<uint64_t> invocations = invocations_in(program.local_size);
  const auto* known = std::get_if<uint64_t>(&invocations);
  if (known == nullptr && std::get<Unavailable>(invocations) != Unavailable::undefined_result &&
      std::get<Unavailable>(invocations) != Unavailable::too_large) {
    return;
  }
  if (known == nullptr || *known == 0) {
    findings.push_back({"workgroup-undefined", Severity::error,
                        "after specialization the workgroup size is zero, out of range or undefined",
                        "Check the constants that it is computed from for a zero, a negative value, a division by zero "
                        "or an over-wide shift. Without a capture, give the program's values with --spec."});
    return;
  }

  const uint64_t size = *known;
  const auto [x, y, z] = std::get<Extent>(program.local_size);
  const std::string has =
      fmt::format("a workgroup of {}x{}x{} has {} invocation{}", x, y, z, size, size == 1 ? "" : "s");
  const auto add = [&](const char* rule, Severity severity, const std::string& fault) {
    findings.push_back({rule, severity, has + ", " + fault, advice_on(size, limits)});
  };
  if (limits.device_workgroup_limit != 0 && size > limits.device_workgroup_limit) {
    add("workgroup-large", Severity::error,
        fmt::format("over the device's limit of {}", limits.device_workgroup_limit));
  } else if (size > limits.max_workgroup) {
    add("workgroup-large", Severity::warning, fmt::format("more than {}", limits.max_workgroup));
  }
  if (size < limits.min_workgroup)
    add("workgroup-small", Severity::warning, fmt::format("fewer than {}", limits.min_workgroup));
  const uint64_t lanes = limits.subgroup_size_for(size);
  if (lanes != 0 && size % lanes != 0) {
    add("workgroup-partial-subgroup", Severity::warning,
        fmt::format("which leaves {} of its last subgroup's {} lanes idle", lanes - size % lanes, lanes));
  }
}

std::optional<Location> locate_largest_shared(const Program& program) {
  const Instruction* largest = nullptr;
  for (const Instruction* variable : program.variables(spv::StorageClassWorkgroup)) {
    if (program.used.contains(variable->result) &&
        (largest == nullptr || program.contents(*variable).size > program.contents(*largest).size))
      largest = variable;
  }
  return largest != nullptr ? locate_variable(program, *largest) : std::nullopt;
}

void check_shared(const Program& program, const Thresholds& limits, std::vector<Finding>& findings) {
  const Measured<uint64_t> used = shared_bytes(program);
  const auto* bytes = std::get_if<uint64_t>(&used);
  if (bytes == nullptr) return;
  const bool is_invalid = limits.device_shared_limit != 0 && *bytes > limits.device_shared_limit;
  if (!is_invalid && *bytes <= limits.max_shared_bytes) return;
  findings.push_back(
      {"shared-memory", is_invalid ? Severity::error : Severity::warning,
       is_invalid
           ? fmt::format("a workgroup takes {} bytes of shared memory, over the device's limit of {}", *bytes,
                         limits.device_shared_limit)
           : fmt::format("a workgroup takes {} bytes of shared memory, more than {}", *bytes, limits.max_shared_bytes),
       "Use smaller tiles or narrower types, or size the arrays from maxComputeSharedMemorySize with a specialization "
       "constant.",
       locate_largest_shared(program)});
}

}  // namespace

Measured<uint64_t> shared_bytes(const Program& program) {
  if (program.local_size == Measured<Extent>(Unavailable::not_applicable)) return Unavailable::not_applicable;
  Measured<uint64_t> separate = uint64_t{0};
  Measured<uint64_t> aliased = uint64_t{0};  // Blocks with an explicit layout all lie on the same memory.
  for (const Instruction* variable : program.variables(spv::StorageClassWorkgroup)) {
    if (!program.used.contains(variable->result)) continue;
    const Type& type = program.contents(*variable);
    if (program.module.decoration(type.id, spv::DecorationBlock)) {
      aliased = larger(aliased, type.size);
    } else {
      separate = sum(separate, type.size);
    }
  }
  return sum(separate, aliased);
}

std::vector<SpecializationConstant> size_constants(const Program& program) {
  const Module& module = program.module;
  std::vector<uint32_t> open;
  for (const Instruction& in : module.globals()) {
    if (in.op == spv::OpExecutionModeId && in[1] == program.entry.function && in[2] == spv::ExecutionModeLocalSizeId)
      open.insert(open.end(), in.from(3).begin(), in.from(3).end());
    if (!is_variable(in) && module.decoration(in.result, spv::DecorationBuiltIn) == spv::BuiltInWorkgroupSize)
      open.push_back(in.result);
  }
  std::set<uint32_t> seen;
  std::set<uint32_t> ids;
  for (std::vector<bool> is_id; !open.empty();) {
    const Instruction& in = module.definition(open.back());
    open.pop_back();
    if (!seen.insert(in.result).second) continue;
    if (const auto id = module.decoration(in.result, spv::DecorationSpecId)) ids.insert(*id);
    mark_ids(module, in, is_id);
    for (size_t word = 3; word < in.size(); ++word) {
      if (is_id[word]) open.push_back(in[word]);
    }
  }
  std::vector<SpecializationConstant> constants = program.declarations.specialization();
  std::erase_if(constants, [&](const SpecializationConstant& each) { return !ids.contains(each.id); });
  return constants;
}

std::vector<Finding> check_sizes(const Program& program, const Thresholds& thresholds) {
  std::vector<Finding> findings;
  check_workgroup(program, thresholds, findings);
  for (Finding& finding : findings) finding.location = locate_workgroup_size(program);
  check_shared(program, thresholds, findings);
  return findings;
}

}  // namespace wr::shader
