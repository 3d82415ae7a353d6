// The messages between gfxsim and its device worker: a JSON object, and the bytes that go with it.
#pragma once

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace gfxsim::device {

/// Where the worker finds its end of the socket.
constexpr int kWorkerDescriptor = 100;

struct Message {
  nlohmann::ordered_json fields;
  std::string bytes;
};

class Channel {
 public:
  struct Closed : std::exception {};
  struct Silent : std::exception {};

  /// It throws `Silent` after waiting that long for the other end; -1 waits for ever.
  Channel(int socket, int milliseconds) : socket_(socket), milliseconds_(milliseconds) {}

  void send(const nlohmann::ordered_json& fields, std::string_view bytes = {}) const {
    const std::string text = fields.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace);
    const std::array sizes = {text.size(), bytes.size()};
    for (const std::string_view part :
         {std::string_view(reinterpret_cast<const char*>(sizes.data()), sizeof sizes), {text}, bytes})
      transfer(::send, POLLOUT, part.data(), part.size());
  }

  Message receive() const {
    std::array<std::size_t, 2> sizes{};
    transfer(::recv, POLLIN, reinterpret_cast<char*>(sizes.data()), sizeof sizes);
    const auto take = [&](std::size_t size) {
      std::string part(size, '\0');
      transfer(::recv, POLLIN, part.data(), size);
      return part;
    };
    return {nlohmann::ordered_json::parse(take(sizes[0])), take(sizes[1])};
  }

 private:
  template <class Move, class Byte>
  void transfer(Move move, short readiness, Byte* data, std::size_t size) const {
    for (std::size_t done = 0; done < size;) {
      pollfd wanted{socket_, readiness, 0};
      if (poll(&wanted, 1, milliseconds_) == 0) throw Silent();
      const ssize_t moved = move(socket_, data + done, size - done, MSG_DONTWAIT | MSG_NOSIGNAL);
      if (moved == 0 || (moved < 0 && errno != EAGAIN && errno != EINTR)) throw Closed();
      done += std::max<ssize_t>(moved, 0);
    }
  }

  int socket_;
  int milliseconds_;
};

}  // namespace gfxsim::device
