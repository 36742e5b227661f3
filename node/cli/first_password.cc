#include "node/cli/first_password.h"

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
constexpr Duration kPauseAfterDiskError = 5s;
constexpr size_t kPasswordLength = 32;
constexpr char kFile[] = "admin-password";

// Made afresh, so that no earlier file's owner or mode carries over.
Status WriteForOwner(Disk& disk, const std::string& password) {
  (void)disk.Remove(kFile + std::string(kTemporarySuffix));
  return ReplaceFile(disk, kFile, password + "\n");
}

Task<> Announce(const Runtime& runtime, const std::string& folder, const std::string& password) {
  for (;; co_await Sleep(runtime.clock, kPauseAfterDiskError)) {
    const Status written = co_await Offload(runtime.executor, Pool::kDisk,
                                            [&] { return WriteForOwner(runtime.disk, password); });
    if (written.ok()) break;
    LogError("the first password cannot be kept: {}", written.error().message());
  }
  LogInfo("the first password of the user admin is in {}/{}", folder, kFile);
}

}  // namespace

Task<> SettleFirstPassword(net::EventLoop& loop, Node& node, Authenticator& authenticator,
                           FirstPassword first) {
  const Runtime& runtime = node.services().runtime;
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
  if (is_made && (proposes || is_founding)) co_await Announce(runtime, first.folder, password);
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
  if (is_made) co_await Offload(loop, Pool::kDisk, [&] { (void)runtime.disk.Remove(kFile); });
}

}  // namespace colonnade::node
