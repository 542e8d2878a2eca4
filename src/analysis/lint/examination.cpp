#include "analysis/lint/examination.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "shader/declaration_lines.hpp"

namespace wr::analysis {
namespace {

using shader::SpecializationConstant;

Examination apply_rules(const shader::Program& program, const Subject& subject) {
  Examination found{program.local_size, shader::shared_bytes(program), Unavailable::unreadable_shader,
                    shader::check_sizes(program, subject.thresholds)};
  if (!subject.code.is_invalid()) found.operations = shader::count_operations(program, subject.launch);
  for (shader::Finding& finding : shader::check_code(program, subject.thresholds))
    found.findings.push_back(std::move(finding));
  return found;
}

Examination in_common(Examination first, const Examination& second, const std::vector<std::string>& constants,
                      const shader::Program& program) {
  first.has_unset_constants = true;
  const bool size_is_open = first.local_size != second.local_size;
  if (size_is_open) first.local_size = Unavailable::not_set;
  if (first.shared_bytes != second.shared_bytes) first.shared_bytes = Unavailable::not_set;
  if (first.operations != second.operations) first.operations = Unavailable::not_set;
  std::erase_if(first.findings, [&](const shader::Finding& finding) {
    return std::ranges::count(second.findings, finding.message, &shader::Finding::message) == 0;
  });
  const bool is_one = constants.size() == 1;
  // WGSL's overrides are all that the entry point uses, so of several, only some may set the size.
  const bool all_set_size = size_is_open && (is_one || !shader::size_constants(program).empty());
  first.findings.push_back(
      {"constant-unset", trace::Severity::info,
       fmt::format("{} depends on the constant{} {}, which the program must set; what follows from {} was not checked",
                   all_set_size ? "the workgroup size" : "the shader", is_one ? "" : "s", fmt::join(constants, ", "),
                   is_one ? "it" : "them"),
       fmt::format("Give the program's value{} with --spec {}=VALUE, or lint a capture.", is_one ? "" : "s",
                   fmt::join(constants, "=VALUE --spec ")),
       size_is_open ? shader::locate_workgroup_size(program) : shader::locate_entry_point(program)});
  return first;
}

Examination with_stand_ins(const Subject& subject, trace::Stage stage,
                           const std::vector<SpecializationConstant>& constants, uint32_t value) {
  for (const SpecializationConstant& constant : constants)
    stage.specialization.push_back({constant.id, {reinterpret_cast<const char*>(&value), sizeof value}});
  return apply_rules(shader::Program(subject.code.module, stage), subject);
}

/// Programs ask the device for its subgroup size, and specialize a workgroup to it.
void excuse_one_subgroup(Examination& found) {
  for (shader::Finding& finding : found.findings) {
    if (finding.rule != "workgroup-small" && finding.rule != "workgroup-partial-subgroup") continue;
    finding.severity = trace::Severity::info;
    finding.suggestion =
        "The program set it to one subgroup of the captured device, so on another GPU it may choose another size. "
        "Give that one with --spec.";
  }
}

}  // namespace

Examination examine(const shader::Program& program, const trace::Stage& stage, const Subject& subject) {
  if (subject.source != nullptr && !subject.source->unset_overrides.empty()) {
    Examination second{Unavailable::not_set, Unavailable::not_set, Unavailable::not_set};
    if (const std::string& spirv = subject.source->second_spirv; !spirv.empty())
      second = apply_rules(shader::Program(std::make_shared<const shader::Module>(spirv), stage), subject);
    return in_common(apply_rules(program, subject), second, subject.source->unset_overrides, program);
  }
  const std::vector<SpecializationConstant> constants = shader::size_constants(program);
  const bool is_set = std::ranges::any_of(constants, &SpecializationConstant::overridden);
  const Measured<uint64_t> size = shader::invocations_in(program.local_size);
  // Defaults of 1 are placeholders, unless a capture shows that the program ran with them.
  const auto is_one = [](const SpecializationConstant& each) {
    return each.value == Measured<shader::Literal>(int64_t{1});
  };
  if (!subject.is_captured && !constants.empty() && !is_set && std::ranges::all_of(constants, is_one)) {
    std::vector<std::string> names(constants.size());
    std::ranges::transform(constants, names.begin(), [](const auto& each) { return std::to_string(each.id); });
    Examination found = in_common(with_stand_ins(subject, stage, constants, 64),
                                  with_stand_ins(subject, stage, constants, 128), names, program);
    // A group that is too large at 1 is so at every value.
    for (shader::Finding& finding : shader::check_sizes(program, subject.thresholds)) {
      if (finding.rule == "workgroup-large") found.findings.push_back(std::move(finding));
    }
    return found;
  }
  Examination found = apply_rules(program, subject);
  if (subject.is_for_other_gpu && is_set && size == Measured<uint64_t>(uint64_t{subject.launch.subgroup_size}))
    excuse_one_subgroup(found);
  return found;
}

}  // namespace wr::analysis
