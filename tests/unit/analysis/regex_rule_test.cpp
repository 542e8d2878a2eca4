#include "analysis/range/regex_rule.hpp"

#include "catch.hpp"

namespace wr::analysis {

TEST_CASE("a rename replaces as ECMAScript does") {
  CHECK(RegexRule("\\d+", "N").apply("layer 12/head 3") == "layer N/head N");
  CHECK(RegexRule("^(\\w+)_(\\d+)?(x)$", "$3$2-$1$9").apply("blur_x") == "x-blur");
  CHECK(RegexRule("b", "[$`|$&|$'|$$|$|\\1]").apply("abc") == "a[a|b|c|$|$|\\1]c");
  CHECK(RegexRule("a*", "X").apply("baac") == "XbXXcX");
  CHECK(RegexRule("^a", "X").apply("aaa") == "Xaa");
  CHECK(RegexRule("x*", "-").apply("éa") == "-é-a-");
  CHECK(RegexRule("\\u00e9|[(?=]", "_").apply("é(a") == "__a");
}

TEST_CASE("patterns that backtrack without end in other engines just don't match") {
  const std::string name(1000, 'x');
  CHECK(RegexRule("(x+)+y", "z").apply(name) == name);
  CHECK(RegexRule(".*.*.*\\d+ ms", "N").apply(name) == name);
}

TEST_CASE("what needs backtracking is refused by name") {
  CHECK_THROWS_WITH(RegexRule("(a)\\1", ""), ContainsSubstring("a backreference"));
  CHECK_THROWS_WITH(RegexRule("a(?!b)", ""), ContainsSubstring("a lookahead"));
  CHECK_THROWS_WITH(RegexRule("\\C", ""), ContainsSubstring("a single byte"));
  CHECK_THROWS_WITH(RegexRule("a\\", ""), ContainsSubstring("no regular expression"));
  CHECK(RegexRule("\\\\1", "x").apply("\\1") == "x");
}

}  // namespace wr::analysis
