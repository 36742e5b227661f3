// Plays the scripts of test/raft/scripts. Nodes are named a to g. After each command, messages are
// delivered and disks synced until nothing moves; time passes only where a command says so. What a
// command prints follows it, on lines that begin with "> ". REWRITE=1 puts the present output
// there.
#include <gtest/gtest.h>

#include <cstdlib>
#include <deque>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "test/raft/group.h"

namespace colonnade::raft {
namespace {

NodeId IdOf(char name) { return NodeId(name - 'a' + 1); }
char NameOf(NodeId id) { return static_cast<char>('a' + Raw(id) - 1); }

std::vector<NodeId> IdsOf(const std::string& names) {
  std::vector<NodeId> ids;
  for (const char name : names) ids.push_back(IdOf(name));
  return ids;
}

class Player {
 public:
  std::string Play(const std::string& line) {
    std::string verb;
    std::istringstream(line) >> verb >> subject_ >> first_ >> second_;
    Obey(verb);
    Settle();
    if (!group_->violation().empty()) Print(group_->violation());
    subject_ = first_ = second_ = "";
    return std::exchange(output_, "");
  }

 private:
  Member& member() { return (*group_)[IdOf(subject_[0])]; }
  void Print(std::string_view text) { output_ += fmt::format("> {}\n", text); }
  void Report(const Status& status) {
    if (!status.ok()) Print(status.error().message());
  }

  void Obey(const std::string& verb) {
    // cluster VOTERS [LEARNERS]; each append carries one entry, and none is kept in memory.
    if (verb == "cluster") {
      group_.emplace(Options{.max_append_bytes = 1, .cache_bytes = 0}, 7,
                     Configuration{IdsOf(subject_), IdsOf(first_)}, 1);
      sides_.clear();
      hung_.clear();
    } else if (verb == "timeout") {
      member().core().Tick(Millis(2000));
    } else if (verb == "elect") {  // The same, when all have given up on their leader.
      for (Member& each : group_->members()) {
        if (each.is_up()) each.core().OnUnreachable(each.core().leader());
      }
      member().core().Tick(Millis(2000));
    } else if (verb == "heartbeat") {  // heartbeat NODE [TIMES]
      for (int left = first_.empty() ? 1 : std::stoi(first_); left > 0; --left, Settle()) {
        member().core().Tick(Options().heartbeat);
      }
    } else if (verb == "propose") {  // A command for each letter.
      for (const char command : first_) {
        if (!member().core().Propose(Buffer::Copy({&command, 1}))) Print("refused");
      }
    } else if (verb == "read") {
      group_->RequestRead(member());
    } else if (verb == "members") {  // members LEADER VOTERS [LEARNERS]
      Report(member().core().Reconfigure(
          std::make_shared<Configuration>(Configuration{IdsOf(first_), IdsOf(second_)})));
    } else if (verb == "transfer") {
      Report(member().core().TransferLeadership(IdOf(first_[0])));
    } else if (verb == "image") {
      member().TakeImage();
    } else if (verb == "status") {
      for (const NodeId id : IdsOf(subject_)) Print(Describe((*group_)[id]));
    } else {
      CauseFault(verb);
    }
  }

  void CauseFault(const std::string& verb) {
    if (verb == "split") {  // Only links within a side stay, and unnamed nodes are alone.
      sides_ = {subject_, first_, second_};
    } else if (verb == "heal") {
      sides_.clear();
    } else if (verb == "hang") {
      hung_.insert(member().id());
    } else if (verb == "resume") {
      hung_.erase(member().id());
    } else if (verb == "crash") {
      member().Crash(/*keep_some=*/false);
      hung_.erase(member().id());
    } else if (verb == "lose") {  // lose NODE COUNT [unknowingly]
      member().LoseEntries(std::stoi(first_), second_.empty());
    } else if (verb == "start") {
      member().Start();
    } else {
      Print("unknown command");
    }
  }

  bool AreLinked(NodeId a, NodeId b) const {
    return sides_.empty() || std::ranges::any_of(sides_, [&](const std::string& side) {
             return side.find(NameOf(a)) != side.npos && side.find(NameOf(b)) != side.npos;
           });
  }

  void Settle() {
    for (bool moved = true; std::exchange(moved, false);) {
      for (Member& each : group_->members()) moved |= each.is_up() && Step(each);
    }
  }

  bool Step(Member& member) {
    Effects effects = group_->Step(member);
    const char name = NameOf(member.id());
    if (effects.read) Print(fmt::format("{} reads at {}", name, effects.read->index));
    const bool installed =
        effects.needs_snapshot && member.Install((*group_)[member.core().leader()].image());
    if (installed) Print(fmt::format("{} installs snapshot {}", name, member.core().commit()));
    for (Message& message : effects.to_send) {
      Member& receiver = (*group_)[message.to];
      if (receiver.is_up() && AreLinked(message.from, message.to)) {
        receiver.core().Receive(std::move(message));
      }
    }
    const bool syncs = member.has_unsynced() && !hung_.contains(member.id());
    if (syncs) member.Sync();
    return installed || syncs || !effects.to_send.empty();
  }

  std::string Describe(Member& member) {
    const Core& core = member.core();
    std::string commands;
    for (Index i = 0; i < core.commit(); ++i) commands += group_->committed()[i].command.view();
    std::string voters;
    for (const NodeId voter : core.configuration().voters) voters += NameOf(voter);
    const std::string role = core.is_leader()      ? "leads"
                             : core.is_candidate() ? "stands"
                             : core.leader() == kNobody
                                 ? "waits"
                                 : fmt::format("follows {}", NameOf(core.leader()));
    return fmt::format("{} {}, term={} voters={} last={}.{} commit={} applied=[{}]{}",
                       NameOf(member.id()), role, core.term(), voters, core.log().last().term,
                       core.log().last().index, core.commit(), commands,
                       core.is_repairing() ? " repairing" : "");
  }

  std::optional<Group> group_;
  std::string subject_, first_, second_;
  std::vector<std::string> sides_;
  std::set<NodeId> hung_;
  std::string output_;
};

TEST(RaftScripts, PlayAsWritten) {
  size_t scripts = 0;
  for (const auto& file : std::filesystem::directory_iterator("test/raft/scripts")) {
    std::ifstream in(file.path());
    Player player;
    std::string written;
    std::string played;
    for (std::string line; std::getline(in, line);) {
      written += line + "\n";
      if (line.starts_with(">")) continue;
      played += line + "\n";
      if (!line.empty() && !line.starts_with("#")) played += player.Play(line);
    }
    if (std::getenv("REWRITE") != nullptr) std::ofstream(file.path()) << played;
    EXPECT_EQ(written, played) << file.path();
    ++scripts;
  }
  EXPECT_GT(scripts, 0U);
}

}  // namespace
}  // namespace colonnade::raft
