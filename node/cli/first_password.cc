#include "node/cli/first_password.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <optional>

#include "base/async/promise.h"
#include "base/async/signal.h"
#include "base/crypto.h"
#include "base/log.h"
#include "base/scram.h"
#include "catalog/edit.pb.h"
#include "node/cluster/data/data_plane.h"
#include "node/cluster/services.h"

namespace colonnade::node {
namespace {

constexpr Duration kPause = 20ms;
constexpr Duration kLeftToFounders = 5s;
constexpr size_t kPasswordLength = 32;

// Made afresh, so that no earlier file's owner or mode carries over.
Status WriteForOwner(const std::string& path, const std::string& text) {
  unlink(path.c_str());
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
  const bool written = file >= 0 &&
                       write(file, text.data(), text.size()) == static_cast<ssize_t>(text.size()) &&
                       fsync(file) == 0;
  const int problem = errno;
  close(file);
  if (written) return Ok();
  return Error(sqlstate::kIoError, "cannot write {}: {}", path, std::strerror(problem));
}

Task<> Announce(net::EventLoop& loop, const FirstPassword& first, const std::string& password) {
  const Status written = co_await Offload(
      loop, Pool::kDisk, [&] { return WriteForOwner(first.file, password + "\n"); });
  if (!written.ok()) co_return LogError("{}", written.error().message());
  LogInfo("the first password of the user admin is in {}", first.file);
}

}  // namespace

Task<> SettleFirstPassword(net::EventLoop& loop, Node& node, Authenticator& authenticator,
                           FirstPassword first) {
  const auto is_set = [&node] { return node.catalog()->access.first_password_set; };
  const bool is_founding = first.is_founder && node.status().cluster == ClusterId{};
  while (!is_set() && !(co_await node.CheckReady()).ok()) co_await Sleep(loop, kPause);
  if (!is_set() && !first.is_founder) co_await Sleep(loop, kLeftToFounders);

  const bool is_made = first.given.empty();
  const std::string password =
      is_made ? ToHex(HmacSha256(first.key, std::to_string(Raw(node.status().cluster))))
                    .substr(0, kPasswordLength)
              : first.given;
  const bool proposes = !is_set();
  // Before it can hold, so that a crash cannot leave a password that nobody knows.
  if (is_made && (proposes || is_founding)) co_await Announce(loop, first, password);
  while (!is_set()) {
    const std::string verifier = co_await Offload(
        loop, Pool::kCompute, [&] { return ScramVerifier::Of(password).ToString(); });
    catalog::pb::Commit record;
    record.add_changes()->mutable_access()->set_first_password(verifier);
    Committer& committer = node.services().data->committer;
    if (!(co_await committer.CommitAlone(record, Patience(loop))).ok())
      co_await Sleep(loop, kPause);
  }
  authenticator.BeginLogins();

  if (!proposes && !is_founding) co_return;
  const std::optional<ScramVerifier> held =
      ScramVerifier::Parse(node.catalog()->access.roles.at(catalog::kFirstAdministrator)->verifier);
  if (co_await Offload(loop, Pool::kCompute, [&] { return held && held->Matches(password); }))
    co_return;
  LogWarning("admin has the password that another node was given, and not this node's");
  if (is_made) co_await Offload(loop, Pool::kDisk, [&] { unlink(first.file.c_str()); });
}

}  // namespace colonnade::node
