#include "compile/wgsl_outline.hpp"

#include <algorithm>
#include <cctype>
#include <memory>
#include <utility>

namespace wr::compile {
namespace {

/// Gives words and single signs, without spaces and comments.
class Tokens {
 public:
  explicit Tokens(std::string_view text) : text_(text) {}

  /// Empty at the end.
  std::string_view next() {
    skip_blanks();
    const auto in_word = [](unsigned char letter) {
      return std::isalnum(letter) != 0 || letter == '_' || letter > 127;
    };
    const auto length = static_cast<size_t>(std::find_if_not(text_.begin(), text_.end(), in_word) - text_.begin());
    const std::string_view token = text_.substr(0, std::max<size_t>(length, 1));
    text_.remove_prefix(token.size());
    return token;
  }

  bool take(char sign) {
    skip_blanks();
    return text_.starts_with(sign) && !next().empty();
  }

  /// The text up to the sign that closes one which was just taken.
  std::string enclosed(char open, char close) {
    const char* const start = text_.data();
    for (size_t depth = 1;;) {
      const std::string_view token = next();
      if (token.starts_with(open)) ++depth;
      if (token.empty() || (token.starts_with(close) && --depth == 0)) return {start, std::to_address(token.begin())};
    }
  }

 private:
  void skip_blanks() {
    for (size_t comments = 0; !text_.empty();) {
      size_t length = 1;
      if (text_.starts_with("/*") || (comments != 0 && text_.starts_with("*/"))) {
        text_[0] == '/' ? ++comments : --comments;
        length = 2;
      } else if (comments == 0 && text_.starts_with("//")) {
        length = std::min(text_.find('\n'), text_.size());
      } else if (comments == 0 && std::isspace(static_cast<unsigned char>(text_[0])) == 0) {
        return;
      }
      text_.remove_prefix(length);
    }
  }

  std::string_view text_;
};

}  // namespace

std::vector<WgslDeclaration> outline_of_wgsl(std::string_view text) {
  std::vector<WgslDeclaration> declarations;
  std::map<std::string, std::string> attributes;
  Tokens tokens(text);
  for (std::string_view token; !(token = tokens.next()).empty();) {
    if (token == "@") {
      const std::string name(tokens.next());
      attributes[name] = tokens.take('(') ? tokens.enclosed('(', ')') : "";
    } else if (token == "fn" || token == "var" || token == "override") {
      if (tokens.take('<')) tokens.enclosed('<', '>');
      WgslDeclaration declaration{std::string(token), std::string(tokens.next()), std::exchange(attributes, {})};
      while (declaration.keyword == "override" && !(token = tokens.next()).empty() && token != ";")
        declaration.rest.emplace_back(token);
      declarations.push_back(std::move(declaration));
    } else if (token == "{") {
      tokens.enclosed('{', '}');
      attributes.clear();
    }
  }
  return declarations;
}

}  // namespace wr::compile
