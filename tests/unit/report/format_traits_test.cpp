#include "trace/format_traits.hpp"

#include "analysis/dump.hpp"
#include "catch.hpp"
#include "report/vulkan_names.hpp"

namespace wr::report {

using trace::plane_divisors;
using trace::texel_bytes;

TEST_CASE("the headers' sizes agree with what each format's name spells out") {
  size_t plain = 0;
  size_t planar = 0;
  for (const uint32_t first : {0U, 1000156000U, 1000330000U}) {
    for (uint32_t format = first; format < first + 200; ++format) {
      const std::string name = vulkan_name(Vulkan::format, format);
      const auto has = [&](const char* part) { return name.find(part) != std::string::npos; };
      INFO(name);
      if (const auto layout = analysis::ElementLayout::of_format(name)) {
        CHECK(texel_bytes(format) == layout->bytes);
        ++plain;
      } else if (has("PLANE")) {
        CHECK(plane_divisors(format, 1) == std::array<uint32_t, 2>{has("_444_") ? 1U : 2U, has("_420_") ? 2U : 1U});
        ++planar;
      } else if (has("_BLOCK") || has("VkFormat(")) {
        CHECK(texel_bytes(format) == 0);
      }
    }
  }
  CHECK(plain > 100);
  CHECK(planar > 20);
}

}  // namespace wr::report
