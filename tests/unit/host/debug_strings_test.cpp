#include "compile/debug_strings.hpp"

#include <spirv/unified1/spirv.hpp>
#include <vector>

#include "catch.hpp"
#include "spirv/walker.hpp"

TEST_CASE("names and source that were packed as signed bytes are restored") {
  using wr::spirv::first_word;
  // The file "ü.c" holds "aéb\nxyzé", of which OpSourceContinued has the last three bytes.
  const auto module = [](uint32_t name, uint32_t text, uint32_t rest) {
    std::vector<uint32_t> words(wr::spirv::kHeaderWords);
    words.insert(words.end(), {first_word(spv::OpString, 4), 1, name, 0});
    words.insert(words.end(), {first_word(spv::OpSource, 6), spv::SourceLanguageGLSL, 450, 1, text, 0x0079780a});
    words.insert(words.end(), {first_word(spv::OpSourceContinued, 2), rest});
    return words;
  };
  const std::vector<uint32_t> right = module(0x632ebcc3, 0x62a9c361, 0x00a9c37a);
  for (std::vector<uint32_t> words : {right, module(0xffffffc3, 0xffffc361, 0xffffc37a)}) {
    wr::compile::restore_debug_strings(words, {{"ü.c", "aéb\nxyzé"}});
    CHECK(words == right);
  }
}
