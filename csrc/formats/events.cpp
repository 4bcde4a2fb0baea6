#include "formats/events.hpp"

#include "core/logged.hpp"
#include "platform/system.hpp"
#include "support/hash.hpp"

namespace ocb {

void Events::add_label(size_t at, int64_t played, double its_cost, double chance) {
  if (!kLoggedProbabilities.holds(chance)) {
    refuse("line ", at, ": the probability ", chance, " is outside (0, 1]");
  }
  line.push_back(static_cast<int64_t>(at));
  action.push_back(played);
  cost.push_back(its_cost + 0.0);
  probability.push_back(chance);
  weight.push_back(1);
}

void Events::add_number(size_t at, double played, double its_cost, double density) {
  if (!(density > 0)) refuse("line ", at, ": the density ", density, " is not positive");
  add_label(at, 0, its_cost, 1);
  value.push_back(played), probability.back() = density;
}

void Events::truncate(size_t count, size_t listed_count) {
  const auto cut = [](size_t size, auto&... vectors) {
    (vectors.resize(std::min(size, vectors.size())), ...);
  };
  cut(count, action, line, cost, probability, weight, context_spans, set_of_event, value);
  while (!slots.empty() && slots.back().event >= static_cast<double>(count)) slots.pop_back();
  cut(listed_count, listed, listed_event);
  contexts.truncate(count);
  sets.discard_list();
}

bool parse_number(std::string_view text, double& value) {
  // Most numbers in logs are short decimals. Digits and a power of ten that are both exact in a
  // double divide to the correctly rounded result.
  static constexpr double kPowers[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                       1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  int64_t digits = 0;
  size_t point = text.npos, at = 0;
  for (; at < text.size() && text.size() <= 15; ++at) {
    if (text[at] >= '0' && text[at] <= '9') {
      digits = 10 * digits + (text[at] - '0');
    } else if (text[at] == '.' && point == text.npos) {
      point = at;
    } else {
      break;
    }
  }
  if (at == text.size() && at > (point != text.npos)) {
    value = static_cast<double>(digits) / kPowers[point == text.npos ? 0 : at - point - 1];
  } else {
    if (text.empty() || text[0] == '-' || !parse_double(text, value)) return false;
  }
  value = negative ? -value : value;
  return std::abs(value) <= kLargestNumber;
}

std::string excerpt(std::string_view text) {
  std::string shown(text.substr(0, 40));
  for (char& letter : shown) letter = letter < ' ' || letter > '~' ? '?' : letter;
  return "'" + shown + (text.size() > 40 ? "...'" : "'");
}

}  // namespace ocb
