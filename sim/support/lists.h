// Making lists from other collections.
#pragma once

#include <algorithm>
#include <functional>
#include <vector>

namespace gfxsim {

/// What `make` gives for each item, in order.
auto transformed(const auto& items, auto make) {
  std::vector<std::decay_t<decltype(std::invoke(make, *items.begin()))>> made;
  made.reserve(std::distance(items.begin(), items.end()));
  for (const auto& item : items) made.push_back(std::invoke(make, item));
  return made;
}

template <class Map>
auto keys_of(const Map& map) {
  return transformed(map, &Map::value_type::first);
}

template <class Map>
auto values_of(const Map& map) {
  return transformed(map, &Map::value_type::second);
}

void add_once(auto& list, const auto& item) {
  if (std::ranges::find(list, item) == list.end()) list.push_back(item);
}

}  // namespace gfxsim
