// The list of an ensemble's models.
#pragma once

#include <memory>

#include "models/model.hpp"

namespace ocb {

struct Member {
  const char* name;
  // In nats behind the best when it joins: the more a model can fit, the luckier it can look.
  double handicap;
  std::unique_ptr<Model> model;
  double misfit = model->misfit();
  bool by_position = model->by_position();
};

// A model may build on those before it.
struct Members : std::vector<Member> {
  template <class Concrete, class... Arguments>
  Concrete& add(const char* name, double handicap, Arguments&&... arguments) {
    push_back({name, handicap, std::make_unique<Concrete>(std::forward<Arguments>(arguments)...)});
    return static_cast<Concrete&>(*back().model);
  }
};

using MemberList = Members (*)(const FeatureMap& features);

Members auto_members(const FeatureMap& features);
Members boosted_trees_members(const FeatureMap& features);

}  // namespace ocb
