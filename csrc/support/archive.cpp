#include "support/archive.hpp"

#include "platform/aligned.hpp"

namespace ocb {

using Kind = State::Kind;

Archive::Archive(State& part, bool loading, const Archive* parent)
    : part_(part), loading_(loading), parent_(parent) {
  if (part.kind != Kind::part) reject("", "has the wrong type");
  if (loading) read_.reserve(part.children.size());
  stored_version_ = natural("version", 1, UINT64_MAX);
  expect(stored_version_ > 0);
}

uint64_t Archive::version(uint64_t current) {
  known_version_ = current;
  if (!loading_) find("version")->natural = stored_version_ = current;
  expect(stored_version_ <= known_version_);
  return stored_version_;
}

State* Archive::find(std::string_view name) const {
  const auto found = std::ranges::find(part_.children, name, &State::name);
  return found == part_.children.end() ? nullptr : &*found;
}

State& Archive::field(std::string_view name, Kind kind) {
  State* found = find(name);
  if (!loading_) {
    if (found) throw std::logic_error("two fields are named " + std::string(name));
    return part_.add(std::string(name), kind);
  }
  if (!found) reject(name, "is missing");
  if (found->kind != kind) reject(name, "has the wrong type");
  read_.push_back(found);
  return *found;
}

double Archive::real(std::string_view name, double value) {
  State& stored = field(name, Kind::real);
  if (!loading_) stored.real = value;
  return stored.real;
}

uint64_t Archive::natural(std::string_view name, uint64_t value, uint64_t largest) {
  State& stored = field(name, Kind::natural);
  if (!loading_) stored.natural = value;
  if (stored.natural > largest) reject(name, "is out of range");
  return stored.natural;
}

int64_t Archive::integer(std::string_view name, int64_t value, int64_t largest) {
  const State* found = find(name);
  if (loading_ ? found && found->kind == Kind::natural : value >= 0) {
    return static_cast<int64_t>(natural(name, value, largest));
  }
  State& stored = field(name, Kind::negative);
  if (!loading_) stored.negative = value;
  if (stored.negative < -largest - 1) reject(name, "is out of range");
  return stored.negative;
}

size_t Archive::length(std::string_view name, size_t present) const {
  if (!loading_) return present;
  const State* found = find(name);
  if (!found) reject(name, "is missing");
  if (found->shape.empty()) reject(name, "has the wrong type");
  return found->shape[0];
}

char* Archive::array_data(std::string_view name, char type, size_t item_size,
                          std::span<const size_t> shape) {
  State& stored = field(name, Kind::array);
  if (loading_) {
    if (stored.type != type || stored.item_size != item_size) reject(name, "has the wrong type");
    if (!std::ranges::equal(stored.shape, shape)) reject(name, "has the wrong shape");
    return stored.data;
  }
  stored.type = type, stored.item_size = item_size;
  stored.shape.assign(shape.begin(), shape.end());
  size_t bytes = item_size;
  for (const size_t extent : shape) bytes *= extent;
  if (measured_) {
    *measured_ += bytes;
    return nullptr;
  }
  stored.owned.reset(new char[bytes]);
  prefer_huge_pages(stored.owned.get(), bytes);
  return stored.data = stored.owned.get();
}

void Archive::finish() const {
  if (!loading_) return;
  expect(stored_version_ <= known_version_);
  for (const State& child : part_.children) {
    if (std::ranges::find(read_, &child) == read_.end()) reject(child.name, "is unknown");
  }
}

void Archive::reject(std::string_view name, const char* fault) const {
  std::string path(name);
  bool later = false;
  for (const Archive* at = this; at; at = at->parent_) {
    later |= at->stored_version_ > at->known_version_;
    if (!at->part_.name.empty()) path = at->part_.name + (path.empty() ? "" : ".") + path;
  }
  if (later) refuse("the stored state has a later version of a part; upgrade oraclecb");
  refuse("the stored state is damaged or belongs to another model: ", path.empty() ? "it" : path,
         " ", fault);
}

}  // namespace ocb
