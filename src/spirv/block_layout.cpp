#include "spirv/block_layout.hpp"

#include <map>
#include <spirv/unified1/spirv.hpp>

namespace wr::spirv {
namespace {

// Beyond every offset, and small enough that sums can't overflow.
constexpr uint64_t kEndless = uint64_t{1} << 40;
constexpr int kDeepestNesting = 64;

struct Footprint {
  uint64_t bytes = 0;
  uint64_t alignment = 1;
};

class Footprints {
 public:
  explicit Footprints(const ModuleIndex& module) : module_(module) {}

  uint64_t offset_of(const Instruction& structure, uint32_t member) const {
    return required(structure.word(1), spv::DecorationOffset, member);
  }

  Footprint of_member(const Instruction& structure, uint32_t member, int depth) {
    const Instruction& type = module_.definition(structure.word(2 + member));
    Footprint footprint = of_type(type, depth + 1);
    // A matrix's stride and order are decorations of the member.
    if (type.op == spv::OpTypeMatrix) {
      const bool by_rows = module_.decoration(structure.word(1), spv::DecorationRowMajor, member).has_value();
      const uint32_t vectors = by_rows ? module_.definition(type.word(2)).word(3) : type.word(3);
      footprint.bytes = product(vectors, required(structure.word(1), spv::DecorationMatrixStride, member));
    }
    return footprint;
  }

 private:
  static uint64_t product(uint32_t count, uint32_t bytes) { return std::min(uint64_t{count} * bytes, kEndless); }

  uint32_t required(uint32_t id, uint32_t kind, uint32_t member = ModuleIndex::kWhole) const {
    const std::optional<uint32_t> operand = module_.decoration(id, kind, member);
    if (!operand) throw Refused{Refusal::unusual_push_constants};
    return *operand;
  }

  Footprint of_type(const Instruction& type, int depth) {
    require(depth < kDeepestNesting, Refusal::unusual_push_constants);
    if (const auto known = known_.find(type.offset); known != known_.end()) return known->second;
    return known_[type.offset] = measure(type, depth);
  }

  Footprint measure(const Instruction& type, int depth) {
    const auto element = [&] { return of_type(module_.definition(type.word(2)), depth + 1); };
    switch (type.op) {
      case spv::OpTypeInt:
      case spv::OpTypeFloat: {
        const uint64_t bytes = std::clamp(type.word(2) / 8, 1U, 8U);
        return {bytes, bytes};
      }
      case spv::OpTypePointer: return {8, 8};
      case spv::OpTypeVector: {
        const auto bytes = static_cast<uint32_t>(std::min<uint64_t>(element().bytes, 8));
        return {product(type.word(3), bytes), std::max(1U, bytes * (type.word(3) == 2 ? 2 : 4))};
      }
      case spv::OpTypeMatrix: {
        // The larger of its alignments by rows and by columns.
        const bool has_longer_rows = type.word(3) > 2 && module_.definition(type.word(2)).word(3) == 2;
        return {kEndless, std::min<uint64_t>(element().alignment * (has_longer_rows ? 2 : 1), 32)};
      }
      case spv::OpTypeArray: {
        const Instruction& length = module_.definition(type.word(3));
        const bool is_fixed = length.op == spv::OpConstant && length.word(4) == 0;
        const uint32_t stride = required(type.word(1), spv::DecorationArrayStride);
        return {is_fixed ? product(length.word(3), stride) : kEndless, element().alignment};
      }
      case spv::OpTypeStruct: return of_structure(type, depth);
      default: throw Refused{Refusal::unusual_push_constants};
    }
  }

  Footprint of_structure(const Instruction& structure, int depth) {
    Footprint whole;
    for (uint32_t member = 0; member + 2 < structure.size(); ++member) {
      const Footprint part = of_member(structure, member, depth);
      whole.bytes = std::max(whole.bytes, std::min(offset_of(structure, member) + part.bytes, kEndless));
      whole.alignment = std::max(whole.alignment, part.alignment);
    }
    whole.bytes = (whole.bytes + whole.alignment - 1) / whole.alignment * whole.alignment;
    return whole;
  }

  const ModuleIndex& module_;
  std::map<uint32_t, Footprint> known_;
};

}  // namespace

bool has_room(const ModuleIndex& module, const Instruction& structure, uint64_t offset, uint64_t bytes) {
  Footprints footprints(module);
  for (uint32_t member = 0; member + 2 < structure.size(); ++member) {
    const uint64_t start = footprints.offset_of(structure, member);
    // Even an empty member may not lie inside another.
    const uint64_t end = start + std::max<uint64_t>(footprints.of_member(structure, member, 0).bytes, 1);
    if (start < offset + bytes && offset < end) return false;
  }
  return true;
}

}  // namespace wr::spirv
