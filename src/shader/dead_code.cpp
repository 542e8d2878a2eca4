#include "shader/dead_code.hpp"

#include <spirv/unified1/GLSL.std.450.h>
#include <unordered_map>

#include "shader/costs.hpp"
#include "shader/operands.hpp"
#include "shader/spirv.hpp"

namespace wr::shader {
namespace {

/// The invocation's own variable that a pointer leads into, or 0.
uint32_t own_variable(const Module& module, uint32_t pointer) {
  const Instruction* in = &module.definition(pointer);
  for (uint32_t depth = 0;
       depth < kMaxTypeDepth && (in->op == spv::OpAccessChain || in->op == spv::OpInBoundsAccessChain); ++depth)
    in = &module.definition((*in)[3]);
  const bool is_own =
      is_variable(*in) && ((*in)[3] == spv::StorageClassFunction || (*in)[3] == spv::StorageClassPrivate);
  return is_own ? in->result : 0;
}

bool has_effect(const Module& module, const Instruction& in) {
  if (in.op == spv::OpExtInst)
    return module.extended_set(in) != "GLSL.std.450" || in[4] == GLSLstd450Modf || in[4] == GLSLstd450Frexp;
  // Any instruction of an extension might have one.
  return in.result == 0 || in.op == spv::OpFunctionCall || is_atomic_update(in.op) || in.op > spv::OpPtrDiff;
}

}  // namespace

LiveCode find_live_code(const Program& program) {
  const Module& module = program.module;
  LiveCode code{std::vector<bool>(module.instructions().size())};
  std::vector<const Instruction*> open;
  const auto keep = [&](const Instruction& in) {
    if (code.is_live[module.index_of(in)]) return;
    code.is_live[module.index_of(in)] = true;
    open.push_back(&in);
  };
  std::unordered_map<uint32_t, std::vector<const Instruction*>> stores;  // They matter only if their variable does.
  for (const uint32_t function : program.functions) {
    for (const Instruction& in : module.function(function)) {
      if (const uint32_t variable = in.op == spv::OpStore ? own_variable(module, in[1]) : 0; variable != 0) {
        stores[variable].push_back(&in);
      } else if (!module.is_debug(in) && has_effect(module, in)) {
        keep(in);
      }
    }
  }
  std::vector<bool> is_id;
  while (!open.empty()) {
    const Instruction& in = *open.back();
    open.pop_back();
    if (const auto found = stores.find(in.result); found != stores.end()) {
      for (const Instruction* store : found->second) keep(*store);
    }
    mark_ids(module, in, is_id);
    for (size_t word = 1; word < in.size(); ++word) {
      const Instruction* used = is_id[word] && in[word] != in.result ? module.find(in[word]) : nullptr;
      if (used == nullptr) continue;
      code.may_vary |= is_atomic_update(used->op) || used->op == spv::OpAtomicLoad || used->op == spv::OpReadClockKHR;
      keep(*used);
    }
  }
  return code;
}

}  // namespace wr::shader
