#include "spirv/early_tests.hpp"

#include <spirv/unified1/GLSL.std.450.h>
#include <spirv/unified1/spirv.hpp>

namespace wr::spirv {
namespace {

bool decides_coverage(const Instruction& annotation) {
  const size_t kind = annotation.op == spv::OpMemberDecorate ? 3 : 2;
  const uint32_t built_in = annotation.word(kind + 1);
  return annotation.word(kind) == spv::DecorationBuiltIn &&
         (built_in == spv::BuiltInFragDepth || built_in == spv::BuiltInSampleMask ||
          built_in == spv::BuiltInFragStencilRefEXT);
}

bool points_outside_invocation(const ModuleIndex& module, uint32_t pointer) {
  const uint32_t storage = module.definition(module.definition(pointer).word(1)).word(2);
  return storage != spv::StorageClassFunction && storage != spv::StorageClassPrivate &&
         storage != spv::StorageClassOutput;
}

bool may_have_effect(const ModuleIndex& module, const Instruction& in) {
  if (in.op == spv::OpStore || in.op == spv::OpCopyMemory) return points_outside_invocation(module, in.word(1));
  if (in.op == spv::OpExtInst) {
    const std::string_view set = module.definition(in.word(3)).string_at(2);
    const bool stores = set == "GLSL.std.450" && (in.word(4) == GLSLstd450Modf || in.word(4) == GLSLstd450Frexp);
    return set == "NonSemantic.DebugPrintf" || (stores && points_outside_invocation(module, in.word(6)));
  }
  // Any instruction of an extension might.
  return in.op > spv::OpPtrDiff || ends_invocation(in.op) || in.op == spv::OpImageWrite ||
         (in.op >= spv::OpAtomicLoad && in.op <= spv::OpAtomicXor);
}

}  // namespace

bool can_test_early(const ModuleIndex& module, std::span<const CountedBlock> blocks) {
  const auto is_attachment = [](const Instruction& in) {
    return in.op == spv::OpTypeImage && in.word(3) == spv::DimSubpassData;
  };
  const auto has_effect = [&module](const CountedBlock& block) {
    return std::ranges::any_of(block.code, [&module](const Instruction& in) { return may_have_effect(module, in); });
  };
  return std::ranges::none_of(module.section(Section::annotations), decides_coverage) &&
         std::ranges::none_of(module.section(Section::globals), is_attachment) &&
         std::ranges::none_of(blocks, has_effect);
}

}  // namespace wr::spirv
