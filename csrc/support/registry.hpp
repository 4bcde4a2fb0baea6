// Builds parts by name, so that a new rule, oracle or policy class needs no bindings of its own.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "support/errors.hpp"

namespace ocb {

// Contiguous, rows first. The host keeps it alive and unchanged.
template <class T>
struct Array {
  const T* values = nullptr;
  std::vector<size_t> shape;
};

// A part's numbers and arrays, already checked by its Python class.
class Settings {
 public:
  void set(const std::string& name, double number) { numbers_[name] = number; }
  void set(const std::string& name, const void* values, size_t item_bytes,
           std::vector<size_t> shape) {
    arrays_[{name, item_bytes}] = {values, std::move(shape)};
  }

  bool contains(const std::string& name) const { return numbers_.contains(name); }
  double at(const std::string& name) const {
    if (!contains(name)) refuse("this part needs the number ", name);
    return numbers_.at(name);
  }
  size_t count(const std::string& name) const { return static_cast<size_t>(at(name)); }

  template <class T = double>
  Array<T> array(const std::string& name) const {
    const auto found = arrays_.find({name, sizeof(T)});
    if (found == arrays_.end()) refuse("this part needs the array ", name);
    return {static_cast<const T*>(found->second.values), found->second.shape};
  }

 private:
  std::map<std::string, double> numbers_;
  std::map<std::pair<std::string, size_t>, Array<void>> arrays_;
};

// The base of parts that can make untrained twins of themselves. The registry tells them how.
template <class Part>
struct Twinned {
  std::function<std::shared_ptr<Part>()> make_twin;
};

template <class Part>
class Registry {
 public:
  template <class Concrete>
  static bool add(const char* name) {
    factories()[name] = [](const Settings& settings) -> std::shared_ptr<Part> {
      if constexpr (std::is_constructible_v<Concrete, const Settings&>) {
        return std::make_shared<Concrete>(settings);
      } else {
        return std::make_shared<Concrete>();
      }
    };
    return true;
  }

  static std::shared_ptr<Part> make(const std::string& name, const Settings& settings) {
    if (!factories().contains(name)) refuse("no part of this kind is registered as ", name);
    const Factory factory = factories().at(name);
    std::shared_ptr<Part> part = factory(settings);
    if constexpr (std::is_base_of_v<Twinned<Part>, Part>) {
      part->make_twin = [=] { return factory(settings); };
    }
    return part;
  }

  static std::vector<std::string> names() {
    std::vector<std::string> all;
    for (const auto& entry : factories()) all.push_back(entry.first);
    return all;
  }

 private:
  using Factory = std::shared_ptr<Part> (*)(const Settings&);

  static std::map<std::string, Factory>& factories() {
    static std::map<std::string, Factory> by_name;
    return by_name;
  }
};

}  // namespace ocb
