#include "shader/operands.hpp"

#include "shader/spirv.hpp"
#include "spirv/grammar.hpp"

namespace wr::shader {

uint32_t selector_width(const Module& module, const Instruction& branch) {
  const Instruction& type = module.definition(module.definition(branch[1]).type);
  return type.op == spv::OpTypeInt ? type[2] : 32;
}

void mark_ids(const Module& module, const Instruction& in, std::vector<bool>& is_id) {
  spirv::mark_ids(in, in.op == spv::OpSwitch && selector_width(module, in) > 32 ? 2 : 1, is_id);
}

}  // namespace wr::shader
