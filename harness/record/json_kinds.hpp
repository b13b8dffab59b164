// The containers that are written as JSON objects and lists.
#pragma once

#include <string>
#include <type_traits>

namespace kjudge {

template <class T>
concept JsonMap = requires {
  typename T::mapped_type;
};
template <class T>
concept JsonList = !std::is_same_v<T, std::string> && requires(T list) {
  list.push_back({});
};

}  // namespace kjudge
