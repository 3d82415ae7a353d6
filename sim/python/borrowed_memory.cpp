#include "sim/python/borrowed_memory.h"

#include <fmt/format.h>

#include <cstring>

#include "host_ref/element.h"

namespace gfxsim::python {
namespace {

TensorView::Index index_in(const TensorView& view, const std::string& option) {
  const std::vector<u64> numbers =
      debug::parse_numbers(std::string_view(option).substr(option.find(':') + 1));
  TensorView::Index index(numbers.begin(), numbers.end());
  // A vector is also a matrix of one row.
  while (index.size() > view.shape.size() && index.front() == 0) index.erase(index.begin());
  if (numbers.empty() || !std::ranges::equal(index, view.shape, [](i64 number, i64 size) {
        return number >= 0 && number < size;
      }))
    throw InputError("--explain {}: it is NAME:I,J with an index for each axis, and {} has {}", option,
                     view.name, view.layout());
  return index;
}

}  // namespace

const isa::Region& BorrowedMemory::borrow(Storage storage) {
  const std::scoped_lock lock(borrowing_);
  Borrowed& added = borrowed_.emplace_back();
  const std::string name = storage.views.empty() ? fmt::format("the tensor at {:#x}", storage.address)
                                                 : storage.views.front().name;
  const auto allocation = std::make_shared<Allocation>(name, storage.host, storage.address);
  if (!storage.views.empty()) allocation->set_contents(&added.views.emplace(std::move(storage.views)));
  if (storage.is_writable) {
    allocation->set_undo_log(added.log.emplace(storage.host));
  } else {
    allocation->make_read_only();
  }
  added.storage = std::move(storage);
  memory_.replace(0, 0, {&allocation, 1});
  added.allocation = allocation;
  return allocation->region();
}

void BorrowedMemory::give_back() {
  for (Borrowed& each : borrowed_) {
    if (const auto allocation = std::exchange(each.allocation, nullptr)) memory_.release(*allocation);
  }
}

bool BorrowedMemory::has_partial_views() const {
  return std::ranges::any_of(borrowed_, [](const Borrowed& each) {
    return each.views && !each.views->fill(each.storage.host.size());
  });
}

void BorrowedMemory::undo() const {
  for (const Borrowed& each : borrowed_) {
    if (each.log) each.log->restore(each.storage.host.data());
  }
}

void BorrowedMemory::undo_in_copy(const std::byte* host, std::byte* copy) const {
  for (const Borrowed& each : borrowed_) {
    if (each.log && each.storage.host.data() == host) each.log->restore(copy);
  }
}

std::vector<u64> BorrowedMemory::written() const {
  std::vector<u64> starts;
  for (const Borrowed& each : borrowed_) {
    if (each.log && !each.log->empty()) starts.push_back(std::bit_cast<u64>(each.storage.host.data()));
  }
  return starts;
}

std::pair<const BorrowedMemory::Borrowed*, const TensorView*> BorrowedMemory::find(
    const std::string& option) const {
  const std::size_t colon = option.find(':');
  const std::string name = colon == std::string::npos ? "d" : option.substr(0, colon);
  for (const Borrowed& each : borrowed_) {
    if (!each.views) continue;
    const auto view = std::ranges::find(each.views->all(), name, &TensorView::name);
    if (view != each.views->all().end()) return {&each, &*view};
  }
  return {};
}

std::vector<debug::PlacedTensor> BorrowedMemory::placed_tensors() const {
  std::vector<debug::PlacedTensor> tensors;
  for (const Borrowed& each : borrowed_) {
    if (!each.views) continue;
    for (const TensorView& view : each.views->all()) {
      tensors.push_back({view.name, each.storage.address, each.storage.host.size(),
                         std::bind_front(&TensorView::index_at, &view), view});
    }
  }
  return tensors;
}

bool BorrowedMemory::explain(const std::string& option, debug::Debugger& debugger) const {
  const auto [home, view] = find(option);
  if (view == nullptr || !home->storage.is_writable) return false;
  const TensorView::Index index = index_in(*view, option);
  debugger.explain({option, view->name_of(index), home->allocation->region().name,
                    static_cast<u64>(view->byte_of(index)), view->element_bytes},
                   placed_tensors());
  return true;
}

std::string BorrowedMemory::value_of(const debug::Element& element) const {
  const auto [home, view] = find(element.option);
  const ref::Element* type = ref::find_element(view->type);
  u64 code = 0;
  std::memcpy(&code, home->storage.host.data() + element.offset, std::min<u64>(element.bytes, sizeof code));
  return type == nullptr ? fmt::format(" is {:#x}", code) : fmt::format(" is {:.9g}", type->decode(code));
}

}  // namespace gfxsim::python
