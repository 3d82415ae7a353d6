// A queue that costs nothing until it is used. Each wave has a dozen, and `std::deque` allocates when it is
// made.
#pragma once

#include <vector>

namespace gfxsim::check {

template <class Item>
class Fifo {
 public:
  bool empty() const { return first_ == items_.size(); }
  std::size_t size() const { return items_.size() - first_; }
  const Item& front() const { return items_[first_]; }
  auto begin() const { return items_.begin() + static_cast<std::ptrdiff_t>(first_); }
  auto end() const { return items_.end(); }
  auto rbegin() const { return items_.rbegin(); }
  auto rend() const { return std::make_reverse_iterator(begin()); }

  void push_back(const Item& item) {
    if (items_.size() == items_.capacity() && first_ > size()) {
      items_.erase(items_.begin(), begin());
      first_ = 0;
    }
    if (items_.capacity() == 0) items_.reserve(kFirstCapacity);
    items_.push_back(item);
  }
  void pop_front() { ++first_; }

 private:
  static constexpr std::size_t kFirstCapacity = 16;

  std::vector<Item> items_;
  std::size_t first_ = 0;
};

}  // namespace gfxsim::check
