#include "shader/launch_costs.hpp"

#include <spirv/unified1/GLSL.std.450.h>
#include <algorithm>

#include "shader/costs.hpp"
#include "shader/spirv.hpp"

namespace wr::shader {

LaunchCosts::LaunchCosts(const Program& program, const Launch& launch) : program_(program), launch_(launch) {
  if (launch.is_from_wgsl) find_guards();
}

/// naga counts each loop down so that it ends, and clamps each computed index into an array that is not in a buffer.
void LaunchCosts::find_guards() {
  const Module& module = program_.module;
  for (const Instruction& in : module.instructions()) {
    if (in.op == spv::OpStore && module.name(in[1]) == "loop_bound") guards_.insert(in[2]);
    if (in.op != spv::OpAccessChain) continue;
    const uint32_t storage = program_.declarations.type(in.type).storage_class;
    if (storage == spv::StorageClassStorageBuffer || storage == spv::StorageClassUniform) continue;
    for (const uint32_t id : in.from(4)) {
      const Instruction& index = module.definition(id);
      if (index.op == spv::OpExtInst && index[4] == GLSLstd450UMin) guards_.insert(id);
    }
  }
}

std::optional<TexelBytes> texel_bytes_of(const Module& module, uint32_t image, const TexelSizes& sizes) {
  if (sizes.empty()) return std::nullopt;
  std::optional<TexelBytes> bytes;
  std::unordered_set<uint32_t> seen;
  for (std::vector<uint32_t> open{image}; !open.empty();) {
    const Instruction& in = module.definition(open.back());
    open.pop_back();
    if (!seen.insert(in.result).second) continue;
    if (in.op == spv::OpLoad || in.op == spv::OpAccessChain || in.op == spv::OpSampledImage || in.op == spv::OpImage ||
        in.op == spv::OpCopyObject) {
      open.push_back(in[3]);
    } else if (in.op == spv::OpFunctionParameter) {
      size_t word = 4;
      const Instruction* function = &in;
      while (function != module.instructions().data() && function->op != spv::OpFunction) {
        --function;
        word += function->op == spv::OpFunctionParameter ? 1 : 0;
      }
      for (const Instruction& call : module.instructions()) {
        if (call.op == spv::OpFunctionCall && call[3] == function->result) open.push_back(call[word]);
      }
    } else {
      const auto binding = module.decoration(in.result, spv::DecorationBinding);
      const uint32_t set = module.decoration(in.result, spv::DecorationDescriptorSet).value_or(0);
      const auto found = binding ? sizes.find({set, *binding}) : sizes.end();
      if (found == sizes.end()) return std::nullopt;
      bytes = found->second.joined(bytes.value_or(found->second));
    }
  }
  return bytes;
}

Measured<Counts> LaunchCosts::of(std::span<const Instruction> code) {
  Measured<Counts> cost = cost_of(program_, code, launch_.subgroup_size);
  auto* total = std::get_if<Counts>(&cost);
  if (total == nullptr) return cost;
  for (const Instruction& in : code) {
    const size_t image = image_operand(in.op);
    if (image == 0 && !guards_.contains(in.result)) continue;
    const Counts own = std::get<Counts>(cost_of(program_, {&in, 1}, launch_.subgroup_size));
    (*total)[Count::integer_ops] -= own[Count::integer_ops];
    if (image == 0) continue;
    const bool writes = in.op == spv::OpImageWrite;
    // The bound view's format also takes the place of one that the shader names, which programs get wrong.
    if (const auto bytes = texel_bytes_of(program_.module, in[image], launch_.texel_bytes)) {
      const Count traffic = writes ? Count::bytes_written : Count::bytes_read;
      (*total)[Count::unsized_texels] -= own[Count::unsized_texels];
      (*total)[traffic] = (*total)[traffic] - own[traffic] + bytes->most;
      doubts_.exact = doubts_.exact && bytes->least == bytes->most;
    } else if (own[Count::unsized_texels] != 0) {
      (writes ? doubts_.writes_unsized : doubts_.reads_unsized) = true;
    }
  }
  return cost;
}

void LaunchCosts::qualify(Operations& operations) const {
  operations.exact = operations.exact && doubts_.exact;
  if (operations.counts[Count::unsized_texels] == 0) return;
  operations.reads_unsized = doubts_.reads_unsized;
  operations.writes_unsized = doubts_.writes_unsized;
}

}  // namespace wr::shader
