#include <fmt/core.h>
#include <map>
#include <set>

#include "shader/atomic_loops.hpp"
#include "shader/call_tree.hpp"
#include "shader/costs.hpp"
#include "shader/declaration_lines.hpp"
#include "shader/rules.hpp"
#include "shader/spirv.hpp"

namespace wr::shader {
namespace {

using trace::Severity;

/// The positions, in words, of the instructions that a rule objects to.
using Places = std::set<uint32_t>;

/// Visits the code that can run after specialization.
class Survey {
 public:
  explicit Survey(const Program& program) : program_(program), module_(program.module), tree_(program) {
    for (const Call& call : tree_.calls()) {
      if (call.instruction != nullptr)
        arguments_.insert(call.instruction->from(4).begin(), call.instruction->from(4).end());
    }
    for (const Call& call : tree_.calls()) {
      for (const auto& block : call.flow->blocks()) {
        if (!block.reachable) continue;
        for (const Instruction& in : block.code) note(call, block, in);
      }
    }
  }

  /// A function that takes a copy of it may index that copy.
  bool is_passed_on(uint32_t variable) const {
    return std::ranges::any_of(originals, [&](const auto& copy) { return copy.second == variable; });
  }

  Places barriers;
  Places buffer_atomics;
  Places shared_atomics;
  Places doubles;
  Places prints;
  std::set<uint32_t> written;  ///< Variables that get more than a constant or an argument, so not lookup tables.
  std::map<uint32_t, uint32_t> originals;  ///< For the copies that GLSL makes of arguments: the author's variable.
  std::map<uint32_t, const Instruction*> first_stores;  ///< By variable.
  /// Variables that are written in parts, or indexed by more than constants. An optimizer splits any other up.
  std::set<uint32_t> addressed;

 private:
  /// The variable that a value is, or is a part of, or else the instruction that computes it.
  const Instruction& source_of(const Call& call, uint32_t value) const {
    const Instruction* in = &module_.definition(value);
    for (uint32_t depth = 0;
         depth < kMaxTypeDepth && (in->op == spv::OpCompositeExtract || in->op == spv::OpCopyLogical); ++depth)
      in = &module_.definition((*in)[3]);
    const bool loads_whole = in->op == spv::OpLoad && program_.declarations.type(in->type).is_composite() &&
                             program_.declarations.type(in->type).op != spv::OpTypeVector;
    return loads_whole ? *tree_.root_of(call, (*in)[3]).definition : *in;
  }

  /// An optimizer removes the copy of an argument, unless the function changes it.
  void note_store(const Call& call, const Instruction& store) {
    const Instruction& target = *tree_.root_of(call, store[1]).definition;
    if (!is_variable(target)) return;
    const Instruction& source =
        store.op == spv::OpStore ? source_of(call, store[2]) : *tree_.root_of(call, store[2]).definition;
    const bool is_whole = store[1] == target.result;
    first_stores.try_emplace(target.result, &store);
    if (!is_whole) addressed.insert(target.result);
    if (is_variable(source) && module_.name(source.result) == "param") originals[source.result] = target.result;
    if (is_variable(source) && arguments_.contains(target.result)) {
      if (module_.name(target.result) == "param") originals[target.result] = source.result;
    } else if (!is_whole || (source.op != spv::OpFunctionParameter &&
                             program_.declarations.find_constant(source.result) == nullptr)) {
      written.insert(target.result);
    }
  }

  bool is_double(const Instruction& in) const {
    const bool is_arithmetic = within(in.op, spv::OpFNegate, spv::OpDot) || in.op == newer::OpFma ||
                               module_.extended_set(in) == "GLSL.std.450";
    if (!is_arithmetic || in.type == 0) return false;
    const ScalarType scalar = program_.declarations.type(in.type).scalar;
    return scalar.is_float() && scalar.width == 64;
  }

  void note(const Call& call, const ControlFlow::Block& block, const Instruction& in) {
    const bool in_loop = call.in_loop || block.repeats;
    if (in.op == spv::OpStore || in.op == spv::OpCopyMemory) {
      note_store(call, in);
    } else if (in.op == spv::OpAccessChain || in.op == spv::OpInBoundsAccessChain) {
      const auto is_constant = [this](uint32_t id) { return program_.declarations.find_constant(id) != nullptr; };
      if (!std::ranges::all_of(in.from(4), is_constant))
        addressed.insert(tree_.root_of(call, in[3]).definition->result);
    } else if (in.op == spv::OpControlBarrier && in_loop) {
      if (program_.declarations.integer(in[1]) != Measured<uint64_t>(uint64_t{spv::ScopeSubgroup}))
        barriers.insert(in.offset);
    } else if (is_atomic_update(in.op) && in_loop && may_repeat_address(program_, tree_, call, block, in)) {
      const bool is_shared = program_.declarations.type_of(in[3]).storage_class == spv::StorageClassWorkgroup;
      (is_shared ? shared_atomics : buffer_atomics).insert(in.offset);
    } else if (module_.extended_set(in) == "NonSemantic.DebugPrintf") {
      prints.insert(in.offset);
    } else if (is_double(in)) {
      doubles.insert(in.offset);
    }
  }

  const Program& program_;
  const Module& module_;
  CallTree tree_;
  std::set<uint32_t> arguments_;
};

std::optional<Finding> check_private_arrays(const Program& program, const Survey& survey, uint64_t limit) {
  const Instruction* largest = nullptr;
  uint64_t most = limit;
  for (const uint32_t id : survey.written) {
    const Instruction& variable = program.module.definition(id);
    if (variable[3] != spv::StorageClassFunction && variable[3] != spv::StorageClassPrivate) continue;
    if (!survey.addressed.contains(id) && !survey.is_passed_on(id)) continue;
    // An array of cooperative matrices is spread over many invocations.
    const uint32_t element = program.block(variable).op;
    if (element == newer::OpTypeCooperativeMatrix || element == spv::OpTypeCooperativeMatrixNV) continue;
    const auto* bytes = std::get_if<uint64_t>(&program.contents(variable).bytes);
    if (bytes == nullptr || *bytes <= most) continue;
    most = *bytes;
    largest = &variable;
  }
  if (largest == nullptr) return std::nullopt;
  if (const auto original = survey.originals.find(largest->result); original != survey.originals.end())
    largest = &program.module.definition(original->second);
  const std::string name = program.module.name(largest->result);
  const bool has_workgroups = program.local_size != Measured<Extent>(Unavailable::not_applicable);
  // A compiler's own copy has neither name nor line, but the store that fills it has a line.
  const auto store = survey.first_stores.find(largest->result);
  const Instruction& place = name.empty() && store != survey.first_stores.end() ? *store->second : *largest;
  return Finding{
      "private-array", Severity::warning,
      fmt::format("{} takes {} bytes in every invocation, more than the {} that fit in registers",
                  name.empty() ? fmt::format("a local array (%{})", largest->result) : "'" + name + "'", most, limit),
      fmt::format("It will live in scratch memory. Work through it in smaller pieces, or keep it in {}.",
                  has_workgroups ? "shared memory" : "a buffer or an image"),
      locate_variable(program, *largest).value_or(locate(program.module, place.offset))};
}

}  // namespace

std::vector<Finding> check_code(const Program& program, const Thresholds& thresholds) {
  const Survey survey(program);
  std::vector<Finding> findings;
  const auto report = [&](const Places& places, Finding finding) {
    if (places.empty()) return;
    if (places.size() > 1) finding.message += fmt::format(", in {} places", places.size());
    finding.location = locate(program.module, *places.begin());
    findings.push_back(std::move(finding));
  };

  if (auto finding = check_private_arrays(program, survey, thresholds.max_private_bytes)) {
    findings.push_back(std::move(*finding));
  }
  // A workgroup of one subgroup has nothing to wait for.
  const Measured<uint64_t> invocations = invocations_in(program.local_size);
  if (!std::holds_alternative<uint64_t>(invocations) || std::get<uint64_t>(invocations) > thresholds.subgroup_size) {
    report(survey.barriers,
           {"barrier-in-loop", Severity::info, "the whole workgroup waits at a barrier in each round of a loop",
            "In a reduction, use subgroup operations and one barrier. In a tiled loop, do more work "
            "for each tile, or alternate between two buffers to drop one barrier."});
  }
  if (!survey.buffer_atomics.empty()) {
    report(survey.buffer_atomics,
           {"atomic-in-loop", Severity::warning, "a loop makes an atomic update of device memory",
            "Accumulate in a local variable, a subgroup or shared memory, and make one atomic "
            "update after the loop."});
  } else {
    report(survey.shared_atomics,
           {"atomic-in-loop", Severity::info, "a loop makes an atomic update of shared memory",
            "If invocations often hit one address, combine their values in the subgroup first."});
  }
  report(survey.doubles, {"float64", Severity::warning, "it computes with 64-bit floats",
                          "Most GPUs run them many times slower than 32-bit ones, and some lack them. Use float where "
                          "the precision allows, and look for literals and constants that are doubles by accident."});
  report(survey.prints, {"printf", Severity::warning, "a debug printf is left in",
                         "Remove it from release builds. To read its output, capture with --printf."});
  return findings;
}

}  // namespace wr::shader
