// Builds parts by name, so that a new oracle or rule needs no bindings of its own.
#pragma once

#include <map>
#include <memory>
#include <string>

namespace ocb {

// A part's numeric settings, already checked by its Python class.
using Settings = std::map<std::string, double>;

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
    return factories().at(name)(settings);
  }

 private:
  using Factory = std::shared_ptr<Part> (*)(const Settings&);

  static std::map<std::string, Factory>& factories() {
    static std::map<std::string, Factory> by_name;
    return by_name;
  }
};

}  // namespace ocb
