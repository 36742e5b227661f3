#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "base/async/signal.h"
#include "base/async/task.h"
#include "base/runtime/runtime.h"
#include "node/cluster/control/driver.h"
#include "node/cluster/control/image_file.h"

namespace colonnade::node::control {

// Keeps this node's images: writes them in the background, drops the log that they replace, and
// passes them between nodes. Event loop only.
class Checkpointer {
 public:
  Checkpointer(Runtime runtime, Peers& peers, Driver& driver, std::vector<Version> images,
               ImageDigest newest);

  // Writes an image if one is due, and drops the log that nobody needs. Call it now and then.
  void Poll();
  // In the background. Of those that wait their turn, only the latest is written.
  void SaveLater(const State& state);
  // Returns once there is a durable image of that version.
  Task<Status> Save(State state);
  // Gets the source's newest image, in the background, and restores from it.
  void Fetch(NodeId source);

  // Of the latest images, oldest first.
  const std::deque<ImageDigest>& digests() const { return digests_; }

 private:
  // An image that another node is fetching. Its open file outlasts its name.
  struct Transfer {
    Version index;
    std::shared_ptr<File> file;
    uint64_t bytes;
    Instant used_at;
  };

  Version newest() const { return images_.empty() ? 0 : images_.back(); }
  Task<> SaveWaiting();
  Task<Result<Image>> Keep(Version index, Callback<Result<Image>()> write);
  void TrimLog();

  // image_transfer.cc
  Task<> RunFetch(NodeId source);
  Task<Status> FetchAndRestore(NodeId source);
  Task<Result<Message>> ServeChunk(NodeId to, Message request);
  Task<Result<Transfer>> BeginTransfer(Version damaged);

  Runtime runtime_;
  Peers& peers_;
  Driver& driver_;
  std::vector<Version> images_;  // Rising.
  std::deque<ImageDigest> digests_;
  Instant saved_at_;
  Instant retry_at_;
  uint64_t inline_bytes_saved_;  // The catalog's count, as of the last image that was begun.
  std::optional<State> waiting_;
  bool saving_ = false;
  bool writing_ = false;  // One file at a time.
  Signal written_;

  std::map<NodeId, Transfer> transfers_;
  bool fetching_ = false;
  Version fetched_damaged_ = 0;
  TaskScope tasks_;
};

}  // namespace colonnade::node::control
