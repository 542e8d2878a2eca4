#pragma once

// Which descriptors and addresses a compute entry point can reach. It passes over instructions that it does not know,
// and takes them to read and write whatever they name. It keeps no state, so any thread may call it.

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace wr::spirv {

/// Where the index into an array of descriptors comes from. A single descriptor has the constant index 0.
struct ElementAccess {
  enum class Index : uint8_t { constant, specialized, pushed, computed };

  Index index = Index::constant;
  uint32_t value = 0;    ///< The constant, or the default of the specialization constant.
  uint32_t source = 0;   ///< The id of the specialization constant, or the offset of the push constant.
  bool certain = false;  ///< Every invocation makes this access, before any branch.

  bool operator==(const ElementAccess&) const = default;
};

struct BindingUse {
  uint32_t set = 0;
  uint32_t binding = 0;
  bool read = false;  ///< Both are false if only its size is asked for.
  bool written = false;
  std::vector<ElementAccess> accesses;
  std::vector<uint32_t> written_variables;  ///< Of those that alias here.
};

struct ResourceUse {
  std::vector<BindingUse> bindings;  ///< By set and number.
  bool uses_addresses = false;
  bool writes_addresses = false;
  bool loads_addresses = false;  ///< From a buffer, so that push constants don't tell which memory it reaches.

  const BindingUse* find(uint32_t set, uint32_t binding) const;
};

/// Nothing if the words have no such entry point. Any words are safe to pass.
std::optional<ResourceUse> find_resource_use(std::span<const uint32_t> words, std::string_view entry_point);

}  // namespace wr::spirv
