#include "analysis/replay/output_check.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <cmath>
#include <cstring>

#include "trace/findings.hpp"

namespace wr::analysis {
namespace {

using shader::Kind;

/// The first byte from `start` on at which the two differ, or their size.
size_t next_difference(std::string_view a, std::string_view b, size_t start) {
  constexpr size_t kPiece = 256;
  while (start < a.size()) {
    const size_t end = std::min(a.size(), start + kPiece);
    if (a[start] == b[start] && std::memcmp(&a[start], &b[start], end - start) == 0) {
      start = end;
      continue;
    }
    while (a[start] == b[start]) ++start;
    break;
  }
  return std::min(start, a.size());
}

class ViewComparison {
 public:
  ViewComparison(const OutputView& view, std::string_view expected, std::string_view actual, const Tolerance& tolerance)
      : expected_(expected.substr(view.offset, view.size)),
        actual_(actual.substr(view.offset, view.size)),
        tolerance_(tolerance),
        result_{view} {}

  ResourceDifference run(std::span<const OutputView> earlier) {
    const OutputView& view = result_.view;
    std::vector<std::pair<uint64_t, uint64_t>> counted;
    for (const OutputView& other : earlier) {
      if (other.region == view.region) counted.emplace_back(other.offset, other.offset + other.size);
    }
    for (size_t at = 0; (at = next_difference(expected_, actual_, at)) < expected_.size();) {
      const auto holder = std::ranges::find_if(counted, [&](const auto& range) {
        return range.first <= view.offset + at && view.offset + at < range.second;
      });
      at = holder != counted.end() ? holder->second - view.offset : compare_at(at);
    }
    return std::move(result_);
  }

 private:
  /// Returns the end of the number or texel that holds this byte.
  size_t compare_at(size_t byte) {
    const OutputView& view = result_.view;
    const BlockLayout::Element element =
        view.texels ? BlockLayout::Element{byte - byte % view.texels->bytes} : view.block->at(byte);
    const size_t end = element.offset + (view.texels ? view.texels->bytes : element.type.width / 8);
    if (end > expected_.size()) {  // The range ends inside it.
      compare(byte, {.bits = 8, .kind = Kind::unsigned_integer});
      return byte + 1;
    }
    if (!view.texels) {
      const bool is_number = element.type.is_integer() || element.type.is_float();
      compare(element.offset,
              {.bits = element.type.width, .kind = is_number ? element.type.kind : Kind::unsigned_integer});
    }
    for (const Channel& channel : view.texels ? std::span(view.texels->channels) : std::span<const Channel>())
      compare(element.offset, channel);
    return end;
  }

  void compare(uint64_t offset, const Channel& channel) {
    const uint64_t expected = channel.raw(&expected_[offset]);
    const uint64_t actual = channel.raw(&actual_[offset]);
    if (expected == actual) return;
    const double wanted = channel.number(expected);
    const double got = channel.number(actual);
    const bool both_nan = std::isnan(wanted) && std::isnan(got);
    const double error = both_nan ? 0 : std::isfinite(wanted) && std::isfinite(got) ? std::abs(got - wanted) : INFINITY;
    const bool is_real = channel.normalized || channel.kind >= Kind::real;
    const bool is_close = is_real && !tolerance_.is_exact() && std::isfinite(error) &&
                          (both_nan || error <= tolerance_.absolute + tolerance_.relative * std::abs(wanted));
    if (result_.inexact++ == 0 || (!is_close && result_.differing == 0))
      result_.first = describe(offset, channel, expected, actual);
    result_.differing += is_close ? 0 : 1;
    result_.largest_error = std::max(result_.largest_error, error);
    if (error > 0) {
      const double relative = std::isfinite(error) ? error / std::abs(wanted) : INFINITY;
      result_.largest_relative_error = std::max(result_.largest_relative_error, relative);
    }
  }

  ElementDifference describe(uint64_t offset, const Channel& channel, uint64_t expected, uint64_t actual) const {
    const OutputView& view = result_.view;
    const auto literal = [&channel](uint64_t raw) {
      return channel.normalized ? shader::Literal(channel.number(raw)) : channel.scalar(raw).literal();
    };
    ElementDifference found{.offset = offset, .expected = literal(expected), .actual = literal(actual)};
    if (!view.texels) {
      BlockLayout::Name name = view.block->name(offset);
      found.name = std::move(name.path);
      found.index = name.index;
      found.type = channel.scalar(0).type.name();
      return found;
    }
    const uint64_t index = found.index = offset / view.texels->bytes;
    const uint64_t width = view.extent[0];
    const uint64_t height = std::max(view.extent[1], 1U);
    found.type = view.texels->name;
    found.name = view.name + (width == 0 ? fmt::format("[{}]", index)
                                         : fmt::format("({},{},{})", index % width, index / width % height,
                                                       index / width / height));
    if (channel.name != 0) found.name += std::string{'.', channel.name};
    return found;
  }

  std::string_view expected_;
  std::string_view actual_;
  const Tolerance& tolerance_;
  ResourceDifference result_;
};

}  // namespace

std::string_view name_of(OutputMatch match) {
  constexpr std::array<std::string_view, 3> kNames{"exact", "within_tolerance", "differs"};
  return kNames.at(static_cast<size_t>(match));
}

std::string OutputView::slot() const {
  if (set == trace::Dump::kByAddress) return fmt::format("address.{}", binding);
  return fmt::format("{}.{}", set, binding) + (element == 0 ? "" : fmt::format(".{}", element));
}

OutputCheck compare_outputs(std::span<const OutputView> views, std::span<const std::string_view> expected,
                            std::span<const std::string_view> actual, const Tolerance& tolerance) {
  OutputCheck check;
  for (size_t index = 0; index < views.size(); ++index) {
    const OutputView& view = views[index];
    ResourceDifference found =
        ViewComparison(view, expected[view.region], actual[view.region], tolerance).run(views.first(index));
    if (found.inexact == 0) continue;
    check.match = std::max(check.match, found.differing > 0 ? OutputMatch::differs : OutputMatch::within_tolerance);
    check.resources.push_back(std::move(found));
  }
  return check;
}

}  // namespace wr::analysis
