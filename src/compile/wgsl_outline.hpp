#pragma once

// The names and attributes of what a WGSL file declares at its top level. wgpu has no reflection, yet must be told
// which entry point to translate. Only the compiler judges the text: this is for text that it has accepted.

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace wr::compile {

struct WgslDeclaration {
  std::string keyword;  ///< fn, var or override.
  std::string name;
  std::map<std::string, std::string> attributes;  ///< Each with what stands between its parentheses.
  std::vector<std::string> rest;                  ///< Of an override: the tokens after its name.
};

std::vector<WgslDeclaration> outline_of_wgsl(std::string_view text);

}  // namespace wr::compile
